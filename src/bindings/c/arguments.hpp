// Checks the C interface's arguments, and converts them to those of C++.
#pragma once

#include <tuple>

#include "bindings/c/handles.hpp"

namespace rubato::c {

/// The C constants from `first` to `last` map to an enumeration's values, in order.
struct Constants {
  int first;
  int last;
  const char* name;
};

constexpr Constants constants_of(ScalarType /*tag*/) {
  return {RUBATO_FLOAT, RUBATO_COMPLEX_DOUBLE, "a type"};
}
constexpr Constants constants_of(Memory /*tag*/) {
  return {RUBATO_HOST, RUBATO_SCRATCH, "a memory"};
}
constexpr Constants constants_of(Op /*tag*/) {
  return {RUBATO_NO_TRANSPOSE, RUBATO_ADJOINT, "an op"};
}
constexpr Constants constants_of(Uplo /*tag*/) {
  return {RUBATO_LOWER, RUBATO_UPPER, "a triangle"};
}
constexpr Constants constants_of(Side /*tag*/) { return {RUBATO_LEFT, RUBATO_RIGHT, "a side"}; }
constexpr Constants constants_of(Norm /*tag*/) {
  return {RUBATO_ONE_NORM, RUBATO_MAX_NORM, "a norm"};
}
constexpr Constants constants_of(Method /*tag*/) {
  return {RUBATO_BY_CHOLESKY, RUBATO_BY_LDL, "a method"};
}
constexpr Constants constants_of(Diag /*tag*/) {
  return {RUBATO_NON_UNIT, RUBATO_UNIT, "a diagonal"};
}
constexpr Constants constants_of(Symmetry /*tag*/) {
  return {RUBATO_HERMITIAN, RUBATO_SYMMETRIC, "a symmetry"};
}
constexpr Constants constants_of(Pencil /*tag*/) {
  return {RUBATO_A_AND_B, RUBATO_B_TIMES_A, "a pencil"};
}
constexpr Constants constants_of(Use /*tag*/) { return {RUBATO_READ, RUBATO_UPDATE, "a use"}; }

template <class Enum>
Enum enum_from(int value) {
  constexpr Constants constants = constants_of(Enum{});
  require(value >= constants.first && value <= constants.last, value,
          " is not one of the constants for ", constants.name);
  return static_cast<Enum>(value - constants.first);
}

template <class Enum>
int constant_for(Enum value) {
  return constants_of(value).first + static_cast<int>(value);
}

/// Returns what a pointer points to, or zeros if it is null.
template <class Fields>
Fields or_zeros(const Fields* fields) {
  return fields != nullptr ? *fields : Fields{};
}

template <class Number>
std::optional<Number> unless_zero(Number number) {
  return number != 0 ? std::optional(number) : std::nullopt;
}

inline Layout layout_from(const rubato_layout& layout) {
  return {layout.rows,      layout.cols,       layout.row_block,
          layout.col_block, layout.row_source, layout.col_source};
}

inline rubato_layout layout_for(const Layout& layout) {
  return {layout.rows,      layout.cols,       layout.row_block,
          layout.col_block, layout.row_source, layout.col_source};
}

template <Scalar T>
rubato_complex complex_for(T value) {
  return {std::real(value), std::imag(value)};
}

template <Scalar T>
Matrix<T> matrix_of(rubato_matrix handle, const char* name) {
  const auto* matrix = std::get_if<Matrix<T>>(&state_of(handle, name).matrix);
  require(matrix != nullptr, name, " has another scalar type than the rest of the call");
  return *matrix;
}

template <Scalar T>
void require_type(int type, const char* name) {
  require(local::type_of(enum_from<ScalarType>(type)) == local::type_of<T>(), name,
          " has another scalar type than the rest of the call");
}

template <class Value>
std::vector<Value> copy_in(const Value* values, int64_t count, const char* name) {
  require(count >= 0, "the count of ", name, " is negative");
  if (count == 0) return {};
  return {non_null(values, name), values + count};
}

template <Scalar T>
std::vector<T> scalars_in(int type, const void* values, int64_t count, const char* name) {
  require_type<T>(type, name);
  return copy_in(static_cast<const T*>(values), count, name);
}

/// Throws unless an output array can take `count` entries.
inline void require_room(const void* array, int64_t room, Index count) {
  require(room >= count, "there is room for ", room, " entries, but there are ", count);
  if (count > 0) non_null(array, "the array");
}

/// Collective. Throws on all ranks if any of the named pointers is null on any rank.
inline void require_pointers(const Context& context,
                             std::initializer_list<std::pair<const void*, const char*>> pointers) {
  check_on_all_ranks(context, [&] {
    for (const auto& [pointer, name] : pointers) non_null(pointer, name);
  });
}

// Each of these holds an argument of `checked_call`. `as<T>()` converts it for matrices of type T.

template <class Enum>
struct Constant {
  int value;
  template <Scalar>
  Enum as() const {
    return enum_from<Enum>(value);
  }
};

struct MatrixArgument {
  rubato_matrix handle;
  const char* name;
  template <Scalar T>
  Matrix<T> as() const {
    return matrix_of<T>(handle, name);
  }
};

struct ScalarArgument {
  const void* value;
  template <Scalar T>
  T as() const {
    return *static_cast<const T*>(non_null(value, "a scalar"));
  }
};

struct RealArgument {
  double value;
  template <Scalar T>
  Real<T> as() const {
    return static_cast<Real<T>>(value);
  }
};

template <class Target>
struct Pointer {
  Target* value;
  const char* name;
  template <Scalar>
  Target* as() const {
    return non_null(value, name);
  }
};

/// Collective. Returns the converted arguments as a tuple. If any is bad on any rank, all throw.
template <Scalar T, class... Arguments>
auto convert_on_all_ranks(const Context& context, const Arguments&... arguments) {
  return check_on_all_ranks(context, [&] { return std::tuple{arguments.template as<T>()...}; });
}

/// Collective. Calls `work` with the converted arguments. `first` gives the context and the type.
template <class Work, class... Arguments>
rubato_status checked_call(rubato_matrix first, Work work, const Arguments&... arguments) {
  return with_matrix(first, [&]<class T>(const Matrix<T>& a) {
    std::apply(work, convert_on_all_ranks<T>(a.context(), arguments...));
  });
}

}  // namespace rubato::c
