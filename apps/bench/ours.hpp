// Rubato as a contender. The whole public call is timed, with the workspace that it allocates.
#pragma once

#include <optional>
#include <utility>

#include "bench/contender.hpp"

namespace rubato::bench {

template <Scalar T>
class Ours : public Contender<T> {
 public:
  explicit Ours(FactorOptions options = {}) : options_(std::move(options)) {}

  /// Of the latest factorization.
  const std::optional<Plan>& plan() const { return plan_; }

  Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    return timed(watch, [&] { return rubato::cholesky(a, uplo, options_); });
  }

  LU<T> lu(const Matrix<T>& a, Stopwatch& watch) override {
    return timed(watch, [&] { return rubato::lu(a, options_); });
  }

  QR<T> qr(const Matrix<T>& a, Stopwatch& watch) override {
    return timed(watch, [&] { return rubato::qr(a, options_); });
  }

  void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Stopwatch& watch) override {
    watch.start();
    rubato::gemm(Op::none, Op::none, T(1), a, b, T(0), c);
    watch.stop();
  }

 private:
  template <class Factor>
  auto timed(Stopwatch& watch, Factor factor) {
    watch.start();
    auto factors = factor();
    watch.stop();
    plan_ = factors.plan();
    return factors;
  }

  FactorOptions options_;
  std::optional<Plan> plan_;
};

}  // namespace rubato::bench
