// Sizes beyond which input is taken to be damaged, and refused before anything is allocated.
#pragma once

#include <cstddef>

#include "rubato/types.hpp"

namespace rubato::io {

inline constexpr Index max_dimension = (Index{1} << 31) - 1;
inline constexpr Index max_entries = Index{1} << 50;
/// A row of 600,000 numbers with all their digits.
inline constexpr std::size_t max_line_bytes = std::size_t{16} << 20;
/// Of a .npy header, or a heading in a table.
inline constexpr std::size_t max_heading_bytes = std::size_t{4} << 20;

/// A gzipped file may expand to so many times its size, or to so many bytes if that is more.
/// At its quickest setting, gzip packs a run of one byte 229 times.
inline constexpr Index max_expansion = 200;
inline constexpr Index harmless_expanded_bytes = Index{64} << 20;

inline bool is_plausible_size(Index rows, Index cols) {
  return rows <= max_dimension && cols <= max_dimension && rows * cols <= max_entries;
}

inline constexpr const char* implausible_size =
    "is beyond the limits of 2^31 - 1 rows or columns and 2^50 entries";

}  // namespace rubato::io
