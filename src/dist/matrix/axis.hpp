// Index arithmetic on an Axis, which is the block-cyclic distribution of one dimension of a matrix.
// All ranges here are global indices.
#pragma once

#include <algorithm>
#include <vector>

#include "local/memory/block.hpp"
#include "rubato/layout.hpp"

namespace rubato::dist {

using local::Block;
using local::Range;

/// Returns how many indices of the range this rank holds.
inline Index local_count(const Axis& axis, Range range) {
  return axis.local(range.end) - axis.local(range.begin);
}

/// Returns this rank's rows of a range. The rows of `local` are this rank's indices of the axis.
inline Block rows_of(const Block& local, const Axis& axis, Range range) {
  return local.row_range(axis.local(range.begin), axis.local(range.end));
}

/// Works like `rows_of`, for a block that has only this rank's indices from `first` on.
inline Block rows_from_first(const Block& local, const Axis& axis, Index first, Range range) {
  return local.row_range(local_count(axis, {first, range.begin}),
                         local_count(axis, {first, range.end}));
}

/// Returns how many indices of the range each rank along the axis holds.
inline std::vector<Index> local_count_per_rank(const Axis& axis, Range range) {
  std::vector<Index> counts(axis.ranks);
  for (int rank = 0; rank < axis.ranks; ++rank)
    counts[rank] = local_count(axis.seen_from(rank), range);
  return counts;
}

/// Returns the most that any rank can hold of `count` consecutive indices.
inline Index max_local_count(const Axis& axis, Index count) {
  const Index cycle = axis.block * axis.ranks;
  return count / cycle * axis.block + std::min(count % cycle, axis.block);
}

/// Returns true if each index has the same owner on both axes.
inline bool same_distribution(const Axis& a, const Axis& b) {
  if (a.ranks != b.ranks || a.source != b.source) return false;
  const bool in_one_block = a.block_end(0) == a.size && b.block_end(0) == b.size;
  return a.ranks == 1 || in_one_block || (a.block == b.block && a.offset == b.offset);
}

/// Returns the end of the consecutive indices from `global` on that have its owner.
inline Index run_end(const Axis& axis, Index global) {
  return axis.ranks == 1 ? axis.size : axis.block_end(global);
}

/// Cuts a range at the block boundaries.
inline std::vector<Range> blocks_of(const Axis& axis, Range range) {
  std::vector<Range> blocks;
  for (Index begin = range.begin; begin < range.end; begin = blocks.back().end) {
    blocks.push_back({begin, std::min(axis.block_end(begin), range.end)});
  }
  return blocks;
}

/// Returns the pieces of `blocks_of` that this rank holds.
inline std::vector<Range> own_blocks_of(const Axis& axis, Range range) {
  std::vector<Range> blocks;
  const Index end = axis.local(range.end);
  for (Index local = axis.local(range.begin); local < end; local += blocks.back().size()) {
    const Index begin = axis.global(local);
    blocks.push_back({begin, std::min(axis.block_end(begin), range.end)});
  }
  return blocks;
}

/// Returns the block boundary that halves the number of blocks in a range, or the range's end if it
/// lies within one block.
inline Index middle_edge_of(const Axis& axis, Range range) {
  const Index first = (range.begin + axis.offset) / axis.block;
  const Index count = (range.end - 1 + axis.offset) / axis.block - first + 1;
  return count < 2 ? range.end : (first + count / 2) * axis.block - axis.offset;
}

}  // namespace rubato::dist
