// The matrix as it was before a factorization overwrote it.
#pragma once

#include <optional>
#include <string>

#include "rubato/io.hpp"
#include "rubato/rubato.hpp"

namespace rubato::app {

/// Keeps a copy where one is wanted and fits, and else reads the matrix again. Collective.
template <Scalar T>
class Original {
 public:
  Original(std::string name, const Matrix<T>& a, bool want_copy)
      : name_(std::move(name)), a_(a), copy_(want_copy ? try_clone(a) : std::nullopt) {}

  /// Puts it back in place of the factors.
  void restore() const {
    if (copy_) {
      copy(*copy_, a_);
    } else {
      read_matrix(name_, a_);
    }
  }

  /// May overwrite the factors.
  const Matrix<T>& get() const {
    if (copy_) return *copy_;
    restore();
    return a_;
  }

 private:
  static std::optional<Matrix<T>> try_clone(const Matrix<T>& a) {
    try {
      return a.clone();
    } catch (const OutOfMemory&) {
      return std::nullopt;
    }
  }

  std::string name_;
  Matrix<T> a_;
  std::optional<Matrix<T>> copy_;
};

}  // namespace rubato::app
