// Lists the ways in which a matrix could be factored, from the fastest to the one that needs the
// least memory. The planner takes the first that fits. The order is:
//
//   1. in core, in the best working layouts, in place or as a copy;
//   2. in core and in place, with smaller blocks;
//   3. out of core, in place, if the matrix has good blocks;
//   4. out of core, in place with poor blocks, or from a copy in host memory;
//   5. out of core, from a copy in a scratch file.
//
// A candidate is tried with each SizeChoice in turn.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/sweep/sweep_sizes.hpp"

namespace rubato::dist {

struct Candidate {
  View given;    ///< The caller's matrix.
  View working;  ///< A view of it in square blocks, or the shape of a copy that has no memory yet.
  bool copied = false;  ///< It is true if `working` is a copy.
  SizeChoice sizes = SizeChoice::plain;
  Index cycles = 0;  ///< A slab has this many blocks on each process column. It is 0 in core.

  /// Cuts the columns into slabs from the right. The first slab is thus the narrow one, which is
  /// best because its panels are fetched most often.
  Slabs slabs() const {
    const Axis& cols = working.cols;
    const Index end =
        local::ceil_div(cols.size + cols.offset, cols.block) * cols.block - cols.offset;
    return {end, cycles * cols.block * cols.ranks};
  }
};

/// Returns the number of cycles with which one slab holds all the columns.
inline Index all_cycles(const Axis& cols) {
  return std::max<Index>(local::ceil_div(cols.size + cols.offset, cols.block * cols.ranks), 1);
}

struct PlanRequest {
  View a;
  bool is_new;  ///< A is only a shape, so the planner may choose its block size and memory.
  std::optional<Index> block;  ///< The block size that the caller asked for, if any.
  Purpose purpose;
};

/// Returns the candidates, best first. An out-of-core candidate has the narrowest slab that is
/// worthwhile for its block size, and the planner widens it.
std::vector<Candidate> candidates(Runtime& runtime, const PlanRequest& request);

}  // namespace rubato::dist
