// The rule by which a block size follows from the size of a rank's local matrix.
#pragma once

#include "rubato/types.hpp"

namespace rubato::local {

/// The block size is `most`, halved until a rank holds at least `count` blocks in each direction,
/// and never below `least`. Wide blocks make the update efficient, but with too few blocks there is
/// no update left to hide the panel behind.
struct BlockRule {
  Index least = 1, most = 1, count = 1;

  /// `extent` is the smaller dimension of the local matrix.
  constexpr Index for_extent(Index extent) const {
    Index block = most;
    while (block / 2 >= least && extent < count * block) block /= 2;
    return block;
  }
  bool operator==(const BlockRule&) const = default;
};

template <BlockRule rule>
constexpr Index block_by(Index extent) {
  return rule.for_extent(extent);
}

}  // namespace rubato::local
