// The index arithmetic of bulge chasing: the rows that each reflector acts on, and its storage.
#pragma once

#include "local/memory/block.hpp"

namespace rubato::local {

/// Sweep s annihilates column s of a band matrix below the subdiagonal. It then chases the bulge
/// down the band, with one reflector at each position.
///
/// Each `band` consecutive sweeps form a group. The reflectors of one group at one position form a
/// diamond, in which each reflector starts one row below the previous one. A reflector is stored as
/// a column of `band` entries, with tau in place of the leading 1. Those of a diamond are adjacent.
struct Diamonds {
  /// The GPU's kernels take only a band of this many real numbers, or half as many complex ones.
  static constexpr int gpu_band = 64;

  Index order;
  Index band;

  constexpr Index sweeps() const { return order > 0 ? order - 1 : 0; }
  constexpr Index positions(Index sweep) const { return ceil_div(order - 1 - sweep, band); }

  constexpr Range rows_of(Index sweep, Index position) const {
    const Index first = sweep + 1 + position * band;
    return {first, std::min(first + band, order)};
  }

  constexpr Index groups() const { return ceil_div(sweeps(), band); }
  constexpr Index diamonds_in(Index group) const { return groups() - group; }

  /// Returns the number of diamonds in a range of groups.
  constexpr Index diamonds_in(Range some) const {
    return some.size() * (diamonds_in(some.begin) + diamonds_in(some.end - 1)) / 2;
  }

  /// Returns a reflector's column in an array that starts with those of `first_group`.
  constexpr Index column_of(Index sweep, Index position, Index first_group) const {
    return (diamonds_in({first_group, sweep / band}) + position) * band + sweep % band;
  }
};

}  // namespace rubato::local
