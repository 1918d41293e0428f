// Finds by trial how many columns can be processed at once in the memory that is available.
#pragma once

#include <algorithm>

#include "dist/matrix/view.hpp"
#include "rubato/error.hpp"

namespace rubato::dist {

/// Memory has run out after an operand was changed, so the work must not be tried again.
class LateOutOfMemory : public OutOfMemory {
 public:
  explicit LateOutOfMemory(const OutOfMemory& error) : OutOfMemory(error) {}
};

/// Calls `attempt(width)`, and retries with half the width whenever it throws OutOfMemory. Returns
/// the width that worked. `attempt` must throw on all ranks or on none, and
/// only LateOutOfMemory once it has changed anything.
template <class Attempt>
Index halve_until_it_fits(Index width, Attempt attempt) {
  for (;; width = local::ceil_div(width, 2)) {
    try {
      attempt(width);
      return width;
    } catch (const LateOutOfMemory&) {
      throw;
    } catch (const OutOfMemory&) {
      if (width <= 1) throw;
    }
  }
}

/// Calls `work(columns)` for the whole range, or else for pieces that fit in memory. `work` must
/// throw OutOfMemory as `halve_until_it_fits` requires.
template <class Work>
void in_pieces_that_fit(Range all, Work work) {
  Index width = all.size();
  for (Index begin = all.begin; begin < all.end; begin += width) {
    width = halve_until_it_fits(std::min(width, all.end - begin), [&](Index tried) {
      work(Range{begin, begin + tried});
    });
  }
}

}  // namespace rubato::dist
