// A factorization whose method is chosen at run time.
#pragma once

#include <variant>

#include "rubato/rubato.hpp"

namespace rubato::app {

template <Scalar T>
class AnyFactorization {
 public:
  /// Overwrites A. Both QRs take any shape, and the others a square.
  AnyFactorization(Method method, const Matrix<T>& a, const FactorOptions& options = {},
                   const RankOptions& rank = {})
      : wide_(method == Method::qr && a.rows() < a.cols()),
        factors_(factor(method, wide_ ? a.transposed() : a, options, rank)) {}

  /// Overwrites A with what `save` wrote.
  AnyFactorization(Method method, const std::string& path, const Matrix<T>& a)
      : wide_(a.rows() < a.cols()), factors_(load(method, path, wide_ ? a.transposed() : a)) {}

  void save(const std::string& path) const { save_factors(path, **this, {.of_transpose = wide_}); }

  const Factorization<T>& operator*() const { return *operator->(); }
  const Factorization<T>* operator->() const {
    return std::visit([](const Factorization<T>& factors) { return &factors; }, factors_);
  }

  /// Null after any other method.
  const PivotedQR<T>* pivoted() const { return std::get_if<PivotedQR<T>>(&factors_); }

  /// The solution: of least squares if A is tall, and of least norm if it is wide.
  void solve(const Matrix<T>& b, const Matrix<T>& x) const {
    std::visit([&](const auto& factors) { this->solve_with(factors, b, x); }, factors_);
  }

 private:
  using Variant = std::variant<Cholesky<T>, LU<T>, QR<T>, PivotedQR<T>>;

  static Variant factor(Method method, const Matrix<T>& a, const FactorOptions& options,
                        const RankOptions& rank) {
    if (method == Method::qrcp) return qrcp(a, rank, options);
    if (method == Method::cholesky) return cholesky(a, Uplo::lower, options);
    if (method == Method::lu) return lu(a, options);
    return qr(a, options);
  }

  static Variant load(Method method, const std::string& path, const Matrix<T>& a) {
    if (method == Method::cholesky) return load_factors<Cholesky>(path, a);
    if (method == Method::lu) return load_factors<LU>(path, a);
    return load_factors<QR>(path, a);
  }

  void solve_with(const QR<T>& factors, const Matrix<T>& b, const Matrix<T>& x) const {
    factors.solve(b, x, wide_ ? Op::transpose : Op::none);
  }

  void solve_with(const PivotedQR<T>& factors, const Matrix<T>& b, const Matrix<T>& x) const {
    factors.solve(b, x);
  }

  void solve_with(const auto& factors, const Matrix<T>& b, const Matrix<T>& x) const {
    copy(b, x);
    factors.solve(x);
  }

  bool wide_;
  Variant factors_;
};

}  // namespace rubato::app
