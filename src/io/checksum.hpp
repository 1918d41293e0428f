// A sum of one hash for each entry and its place. Any rank can add up any part, in any order.
#pragma once

#include <cstdint>

#include "dist/runtime.hpp"

namespace rubato::io {

using Checksum = std::uint64_t;

/// The output function of the SplitMix64 generator, for step number `position` from 0.
constexpr std::uint64_t split_mix(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  return bits ^ (bits >> 31U);
}

/// Of a host block of one column, which stands for the entries from (row, col) down.
Checksum checksum(const local::Block& entries, Index row, Index col);

/// Collective. Of a whole matrix, or of its lower triangle.
Checksum checksum(dist::Runtime& runtime, const dist::View& a, bool lower);

/// Collective. Of the parts that the ranks have summed.
Checksum total(const dist::Communicator& comm, Checksum part);

}  // namespace rubato::io
