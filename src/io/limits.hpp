// Sizes beyond which input is taken to be damaged, and refused before anything is allocated.
#pragma once

#include <cstddef>

#include "rubato/types.hpp"

namespace rubato::io {

inline constexpr Index max_dimension = (Index{1} << 31) - 1;
inline constexpr Index max_entries = Index{1} << 50;
inline constexpr std::size_t max_line_bytes = std::size_t{1} << 20;

inline bool is_plausible_size(Index rows, Index cols) {
  return rows <= max_dimension && cols <= max_dimension && rows * cols <= max_entries;
}

inline constexpr const char* implausible_size =
    "is beyond the limits of 2^31 - 1 rows or columns and 2^50 entries";

}  // namespace rubato::io
