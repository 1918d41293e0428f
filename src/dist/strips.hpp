// Working within a cap: on a matrix that the host cannot address, or on as many columns as fit.
#pragma once

#include <functional>

#include "dist/runtime.hpp"

namespace rubato::dist {

/// Collective. Calls `visit` for one range of A's columns after another, with a view in host memory
/// whose `part` has them. A matrix that is in host memory is itself the one strip.
void for_each_strip(Runtime& runtime, const View& a, Use use,
                    const std::function<void(const View& host, Range columns)>& visit);

/// Collective. Has `work` change a copy in host memory of some columns after others. If it throws
/// OutOfMemory, it gets fewer.
void update_in_pieces(Runtime& runtime, const View& a,
                      const std::function<void(const View& host)>& work);

/// Calls `attempt(width)` with half the width each time that it throws OutOfMemory, which it must
/// do on all ranks and before it has changed anything. Returns the width that worked.
template <class Attempt>
Index halve_until_it_fits(Index width, Attempt attempt) {
  for (;; width = local::ceil_div(width, 2)) {
    try {
      attempt(width);
      return width;
    } catch (const OutOfMemory&) {
      if (width <= 1) throw;
    }
  }
}

/// Calls `work(columns)`, on the same terms, for all of a range at once or for pieces that fit.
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
