// The NumPy element types that can be read.
#pragma once

#include <cstddef>
#include <span>
#include <string_view>

#include "io/entry.hpp"
#include "rubato/io.hpp"

namespace rubato::io {

struct NpyType {
  std::string_view code;  ///< NumPy's name without the byte order, such as "f8".
  std::size_t bytes;
  ScalarType scalar;  ///< The type that it is read as, unless the caller chooses another.
  void (*decode)(const std::byte* from, bool swap_bytes, std::span<Value> to);
};

std::span<const NpyType> npy_types();
/// Returns the type whose entries are those of a scalar type.
const NpyType& npy_type_of(ScalarType scalar);

}  // namespace rubato::io
