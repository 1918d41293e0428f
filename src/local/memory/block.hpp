// Block is a non-owning view of a local array. Its element type is a run-time value, so that the
// algorithms need not be templates.
#pragma once

#include <algorithm>
#include <complex>
#include <cstddef>
#include <limits>
#include <span>
#include <stdexcept>
#include <tuple>
#include <type_traits>
#include <utility>

#include "support/range.hpp"

namespace rubato::local {

/// The element types are BLAS's four, 64-bit indices, raw bytes and IEEE half precision.
enum class Type { s, d, c, z, index, byte, half };

template <class T>
constexpr Type type_of() {
  if constexpr (std::is_same_v<T, float>) return Type::s;
  if constexpr (std::is_same_v<T, double>) return Type::d;
  if constexpr (std::is_same_v<T, std::complex<float>>) return Type::c;
  if constexpr (std::is_same_v<T, std::complex<double>>) return Type::z;
  if constexpr (std::is_same_v<T, Index>) return Type::index;
  return Type::byte;
}

constexpr Type type_of(ScalarType type) { return static_cast<Type>(type); }
constexpr ScalarType scalar_type_of(Type type) { return static_cast<ScalarType>(type); }
constexpr char letter_of(Type type) { return "sdcz"[static_cast<int>(type)]; }
static_assert(type_of(ScalarType::float64) == Type::d && type_of(ScalarType::complex64) == Type::c);

constexpr bool has_imaginary_part(Type type) { return type == Type::c || type == Type::z; }

constexpr Type real_type(Type type) {
  return type == Type::s || type == Type::c ? Type::s : Type::d;
}

constexpr Type single_type(Type type) { return has_imaginary_part(type) ? Type::c : Type::s; }

constexpr Index size_of(Type type) {
  if (type == Type::byte) return 1;
  if (type == Type::half) return 2;
  if (type == Type::s) return 4;
  return type == Type::z ? 16 : 8;
}

constexpr double epsilon_of(Type type) { return real_type(type) == Type::s ? 0x1p-23 : 0x1p-52; }
constexpr double largest_number(Type type) {
  return real_type(type) == Type::s ? std::numeric_limits<float>::max()
                                    : std::numeric_limits<double>::max();
}

/// Returns the size of an array as a double, which cannot overflow even for absurd dimensions.
constexpr double bytes_of(Type type, Index rows, Index cols) {
  return static_cast<double>(rows) * static_cast<double>(cols) * static_cast<double>(size_of(type));
}

/// Calls `body(T{})` for the scalar type that `type` stands for.
template <class Body>
decltype(auto) with_scalar(Type type, Body&& body) {
  switch (type) {
    case Type::s:
      return body(float{});
    case Type::d:
      return body(double{});
    case Type::c:
      return body(std::complex<float>{});
    case Type::z:
      return body(std::complex<double>{});
    default:
      throw std::logic_error("arithmetic on a block that holds no scalars");
  }
}

/// Calls `body(R{})`, where R is the real type that has the precision of `type`.
template <class Body>
decltype(auto) with_real(Type type, Body&& body) {
  if (real_type(type) == Type::s) return body(float{});
  return body(double{});
}

/// Takes four arguments in the order s, d, c, z, and returns the one that corresponds to T.
template <Scalar T, class... Choices>
constexpr auto pick(Choices... choices) {
  constexpr std::size_t position = (is_complex<T> ? 2 : 0) + (sizeof(Real<T>) == 8 ? 1 : 0);
  return std::get<position>(std::tuple(choices...));
}

/// A coefficient of any scalar type.
using Number = std::complex<double>;

template <Scalar T>
T number_as(Number value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

constexpr Uplo opposite(Uplo uplo) { return uplo == Uplo::lower ? Uplo::upper : Uplo::lower; }
constexpr Side opposite(Side side) { return side == Side::left ? Side::right : Side::left; }

/// `rows` and `cols` are the dimensions after any transposition. `ld` is the leading dimension of
/// the underlying column-major array.
struct Block {
  void* data = nullptr;
  Index rows = 0;
  Index cols = 0;
  Index ld = 1;
  Type type = Type::d;
  Memory memory = Memory::host;
  bool transposed = false;
  bool conjugated = false;

  Index size() const { return rows * cols; }
  Index bytes() const { return size() * size_of(type); }
  bool empty() const { return rows == 0 || cols == 0; }
  bool on_device() const { return memory == Memory::device; }
  bool on_disk() const { return memory == Memory::scratch; }
  bool on_host() const { return is_addressable(memory); }
  constexpr Index row_stride() const { return transposed ? ld : 1; }
  constexpr Index col_stride() const { return transposed ? 1 : ld; }

  template <class T>
  T* as() const {
    return static_cast<T*>(data);
  }

  /// Returns the m x n sub-block that starts at (i, j).
  Block sub(Index i, Index j, Index m, Index n) const {
    if (i < 0 || j < 0 || m < 0 || n < 0 || i + m > rows || j + n > cols) {
      throw std::logic_error("a sub-block reaches outside its block");
    }
    Block part = *this;
    part.rows = m;
    part.cols = n;
    const bool exists = data != nullptr && !part.empty();
    const Index offset = (i * row_stride() + j * col_stride()) * size_of(type);
    part.data = exists ? as<std::byte>() + offset : nullptr;
    return part;
  }

  Block row_range(Index begin, Index end) const { return sub(begin, 0, end - begin, cols); }
  Block col_range(Index begin, Index end) const { return sub(0, begin, rows, end - begin); }
  Block row_range(Range range) const { return row_range(range.begin, range.end); }
  Block col_range(Range range) const { return col_range(range.begin, range.end); }
  Block rows_from(Index begin) const { return row_range(begin, rows); }

  /// Returns the main diagonal as one row.
  Block diagonal() const {
    return {data, 1, std::min(rows, cols), ld + 1, type, memory, false, conjugated};
  }

  Block t() const { return {data, cols, rows, ld, type, memory, !transposed, conjugated}; }

  Block conj() const {
    return {data, rows,   cols,       ld,
            type, memory, transposed, has_imaginary_part(type) && !conjugated};
  }

  Block adjoint() const { return t().conj(); }

  /// Returns the underlying array, without transposition or conjugation.
  Block stored() const {
    Block plain = transposed ? t() : *this;
    plain.conjugated = false;
    return plain;
  }

  /// Treats this block as a flat buffer, and returns a contiguous m x n array that starts `offset`
  /// elements into it.
  Block shaped(Index m, Index n, Index offset = 0) const {
    const Block flat{data, size(), 1, 1, type, memory};
    return {flat.sub(offset, 0, m * n, 1).data, m, n, std::max<Index>(m, 1), type, memory};
  }

  /// Works like `shaped`, but the result is a transposed view if `model` is.
  Block shaped_like(const Block& model, Index m, Index n, Index offset = 0) const {
    return model.transposed ? shaped(n, m, offset).t() : shaped(m, n, offset);
  }

  Block shaped_like(const Block& model) const { return shaped_like(model, model.rows, model.cols); }

  /// Treats this block as a flat buffer, and returns its bytes as one column of another type.
  Block retyped(Type other) const {
    const Index count = bytes() / size_of(other);
    return {data, count, 1, std::max<Index>(count, 1), other, memory};
  }
};

/// Returns true if two blocks have a byte in common.
bool overlap(const Block& a, const Block& b);

/// Returns a block that has dimensions but no memory.
inline Block shape_only(Type type, Index rows, Index cols, Memory memory = Memory::host) {
  return {nullptr, rows, cols, std::max<Index>(rows, 1), type, memory};
}

/// Returns a view of host values as one column.
template <class T>
Block column_of(std::span<T> values) {
  using Element = std::remove_const_t<T>;
  const auto count = static_cast<Index>(values.size());
  return {const_cast<Element*>(values.data()), count, 1, std::max<Index>(count, 1),
          type_of<Element>()};
}

/// Returns a range of the entries of an optional list. An empty list stays empty.
inline Block part_of_list(const Block& list, Range range) {
  return list.empty() ? list : list.row_range(range);
}

constexpr Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// Returns entry (i, j) of a block in host memory, as it is stored (without conjugation).
template <class T>
T& at(const Block& a, Index i, Index j) {
  return a.as<T>()[i * a.row_stride() + j * a.col_stride()];
}

/// Returns the same entry as `at`, for a block of any scalar type.
Number entry(const Block& a, Index i, Index j);

}  // namespace rubato::local
