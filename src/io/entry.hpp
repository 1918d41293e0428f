// A matrix entry as a file gives it, and its checked conversion to the matrix's scalar type.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <optional>
#include <string>

#include "rubato/matrix.hpp"
#include "support/text.hpp"

namespace rubato::io {

/// This type is wide enough for a value from any supported file.
using Value = std::complex<double>;

template <class T>
struct Entry {
  Index row = 0;
  Index col = 0;
  T value{};
};

/// A file lists every entry once, by rows or by columns, or else it lists any entries in any order.
enum class EntryOrder { by_rows, by_columns, any };

/// Rounds to T. A real T drops the imaginary part.
template <Scalar T>
T to_scalar(Value value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <Scalar T>
bool is_finite(T value) {
  return std::isfinite(std::real(value)) && std::isfinite(std::imag(value));
}

inline double max_abs_part(Value value) {
  return std::max(std::abs(value.real()), std::abs(value.imag()));
}

/// Returns a text such as "entry (3, 1)". Messages count from 1, as Matrix Market and LAPACK do.
inline std::string entry_name(Index row, Index col) {
  return concat("entry (", row + 1, ", ", col + 1, ")");
}

/// Returns the error text for an entry that is not finite after rounding.
inline std::string why_not_finite(const Entry<Value>& entry) {
  const auto [row, col, value] = entry;
  const std::string name = entry_name(row, col);
  if (std::isnan(value.real()) || std::isnan(value.imag())) return name + " is NaN";
  if (!is_finite(value)) return name + " is infinite";
  return concat(name, " has magnitude ", max_abs_part(value), ", which overflows single precision");
}

/// Decides which entries of a file are refused after rounding to the matrix's scalar type.
class RangeCheck {
 public:
  /// Refuses entries that are not finite. With `advice`, which ends the message, it also refuses
  /// those that lose digits to underflow.
  explicit RangeCheck(std::optional<std::string> advice) : advice_(std::move(advice)) {}

  template <Scalar T>
  bool admits(Value value, T rounded) const {
    return is_finite(rounded) && (!advice_ || (!underflows(value.real(), std::real(rounded)) &&
                                               !underflows(value.imag(), std::imag(rounded))));
  }

  /// Returns the error text for an entry that `admits` has refused.
  template <Scalar T>
  std::string cause(const Entry<Value>& entry, T rounded) const {
    const auto [row, col, value] = entry;
    if (!is_finite(rounded)) return why_not_finite(entry);
    const double part = underflows(value.real(), std::real(rounded)) ? value.real() : value.imag();
    return concat(entry_name(row, col), " holds ", part, ", which underflows single precision");
  }

  /// A value that is not finite in the file gets no advice, because no type would admit it.
  std::string advice_on(Value value) const { return is_finite(value) ? advice_.value_or("") : ""; }

 private:
  template <class Part>
  static bool underflows(double part, Part rounded) {
    return std::abs(part) < std::numeric_limits<Part>::min() && rounded != part;
  }

  std::optional<std::string> advice_;
};

}  // namespace rubato::io
