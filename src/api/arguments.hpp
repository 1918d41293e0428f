// Argument checks for the public calls, and the conversion of typed matrices to the type-erased
// views that the algorithms take.
#pragma once

#include <iomanip>
#include <limits>

#include "api/access.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/runtime.hpp"
#include "rubato/matrix.hpp"

/// Expands `INSTANTIATE(T)` for the four scalar types.
#define RUBATO_FOR_EACH_SCALAR(INSTANTIATE) \
  INSTANTIATE(float)                        \
  INSTANTIATE(double)                       \
  INSTANTIATE(std::complex<float>)          \
  INSTANTIATE(std::complex<double>)

namespace rubato::api {

template <Scalar T>
dist::View view_of(const Matrix<T>& a) {
  const local::Block block{a.data(),         a.local_rows(),      a.local_cols(),
                           a.ld(),           local::type_of<T>(), a.memory(),
                           a.is_transposed()};
  return {block, a.row_axis(), a.col_axis(), &runtime_of(a.context()).grid(), a.is_transposed()};
}

template <Scalar T>
std::string shape_of(const Matrix<T>& a) {
  return concat(a.rows(), " x ", a.cols());
}

inline std::string shape_of(const dist::View& a) { return concat(a.rows.size, " x ", a.cols.size); }

inline bool have_one_shape(const dist::View& a, const dist::View& b) {
  return a.rows.size == b.rows.size && a.cols.size == b.cols.size;
}

/// Returns a text with everything about an argument that must be the same on all ranks.
template <class Value>
std::string describe(const Value& value) {
  if constexpr (std::is_enum_v<Value>) {
    return std::to_string(static_cast<int>(value));
  } else if constexpr (requires { value.has_value(); }) {
    return value ? describe(*value) : "unset";
  } else {
    return concat(std::setprecision(std::numeric_limits<double>::max_digits10), value);
  }
}

inline std::string describe(const Axis& axis) {
  return concat(axis.size, " in blocks of ", axis.block, " from ", axis.source, '+', axis.offset);
}

inline std::string describe(const FactorOptions& options) {
  return concat("block ", describe(options.block), ", panel ", describe(options.panel),
                ", pivoting ", describe(options.pivoting), ", precision ",
                describe(options.precision), ", arithmetic ", describe(options.arithmetic),
                ", power ", describe(options.power), options.look_ahead ? "" : ", no look-ahead",
                options.checkpoint != nullptr ? ", a checkpoint" : "");
}

inline std::string describe(const Adoption& adoption) {
  return concat("block ", describe(adoption.block), adoption.checks_diagonal ? "" : ", unchecked");
}

template <Scalar T>
std::string describe(const Matrix<T>& a) {
  return concat('[', letter_of(local::type_of<T>()), ", ", describe(a.row_axis()), " by ",
                describe(a.col_axis()), a.is_transposed() ? ", transposed" : "",
                a.memory() == Memory::device    ? ", on the device]"
                : a.memory() == Memory::scratch ? ", on disk]"
                                                : "]");
}

/// Begins a public call. It checks that all ranks make this call with the same arguments, and that
/// all matrices belong to `context`. If a matrix is in device or pinned memory, it first waits for
/// the caller's work on the GPU.
template <class... Arguments>
dist::Call enter(const Context& context, const char* name, const Arguments&... arguments) {
  std::string description = name;
  bool foreign = false;
  bool may_be_in_use = false;
  [[maybe_unused]] const auto add = [&](const auto& argument) {
    description += ' ' + describe(argument);
    if constexpr (requires { argument.context(); }) {
      foreign = foreign || &runtime_of(argument.context()) != &runtime_of(context);
      may_be_in_use = may_be_in_use || argument.memory() == Memory::device ||
                      argument.memory() == Memory::pinned;
    }
  };
  (add(arguments), ...);
  if (foreign) {
    dist::require_same(runtime_of(context).comm(), "the call",
                       description + " of different contexts");
    throw InvalidArgument(concat(name, ": the matrices belong to different contexts"));
  }
  if (may_be_in_use) runtime_of(context).wait_for_caller();
  return {runtime_of(context), description};
}

template <Scalar T>
std::vector<T> as_scalars(const std::vector<local::Number>& numbers) {
  std::vector<T> scalars(numbers.size());
  std::ranges::transform(numbers, scalars.begin(), local::number_as<T>);
  return scalars;
}

/// Returns a hash with which the ranks can compare a long argument cheaply.
template <class T>
std::size_t checksum(const std::vector<T>& values) {
  const std::string_view bytes(reinterpret_cast<const char*>(values.data()),
                               values.size() * sizeof(T));
  return std::hash<std::string_view>{}(bytes);
}

template <Scalar T>
void require_square(const char* name, const Matrix<T>& a) {
  require(a.rows() == a.cols(), name, " needs a square matrix, not ", shape_of(a));
}

/// Collective. Throws if the output overlaps an input on any rank.
template <Scalar T, class... Inputs>
void require_apart(const char* name, const Matrix<T>& output, const Inputs&... inputs) {
  const bool apart = !(overlap(view_of(output).local, view_of(inputs).local) || ...);
  require(runtime_of(output.context()).comm().all(apart), name, ": the output overlaps an input");
}

}  // namespace rubato::api
