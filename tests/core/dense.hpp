// Whole matrices in double complex, for checking results of any type without the library's help.
#pragma once

#include <complex>
#include <functional>
#include <limits>
#include <random>
#include <vector>

#include "rubato/types.hpp"

namespace rubato::test {

using Complex = std::complex<double>;

struct Dense {
  Index rows = 0;
  Index cols = 0;
  std::vector<Complex> entries = std::vector<Complex>(rows * cols);

  Complex& operator()(Index i, Index j) { return entries[i + j * rows]; }
  Complex operator()(Index i, Index j) const { return entries[i + j * rows]; }
};

using Entry = std::function<Complex(Index, Index)>;

Dense tabulate(Index m, Index n, const Entry& entry);
Dense identity(Index m, Index n);
Dense with(Op op, const Dense& a);
Dense corner(const Dense& a, Index m, Index n);
Dense triangle(const Dense& a, Uplo uplo, Diag diag = Diag::non_unit);
Dense operator*(const Dense& a, const Dense& b);
Dense operator*(Complex alpha, const Dense& a);
Dense operator+(const Dense& a, const Dense& b);
Dense operator-(const Dense& a, const Dense& b);

/// NaN if any entry is.
double one_norm(const Dense& a);

/// min(i, j), counting from 1. Its Cholesky factor is all ones.
inline Complex min_ij(Index i, Index j) { return static_cast<double>(std::min(i, j) + 1); }

template <Scalar T>
T narrowed(Complex value) {
  if constexpr (is_complex<T>) {
    return T(value);
  } else {
    return static_cast<T>(value.real());
  }
}

template <Scalar T>
Dense rounded(Dense a) {
  for (Complex& entry : a.entries) entry = narrowed<T>(entry);
  return a;
}

template <Scalar T>
constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();

/// LAPACK's test ratio, |error| / (n scale eps). A stable method keeps it under 30; NaN never is.
template <Scalar T>
double ratio(const Dense& error, double scale, Index n = 0) {
  const double size = one_norm(error);
  const auto order = static_cast<double>(std::max({n, error.rows, error.cols}));
  return size == 0 ? 0 : size / scale / order / epsilon<T>;
}

inline constexpr double stable = 30;

/// The same sequence on every rank.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  Index between(Index low, Index high) {
    return low + static_cast<Index>(engine_() % (high - low + 1));
  }
  bool chance(int one_in) { return between(1, one_in) == 1; }

  template <class T>
  T one_of(std::initializer_list<T> choices) {
    return choices.begin()[between(0, std::ssize(choices) - 1)];
  }

  Op op() { return one_of({Op::none, Op::transpose, Op::adjoint}); }

  template <Scalar T>
  Dense matrix(Index m, Index n) {
    std::uniform_real_distribution uniform(-0.5, 0.5);
    return rounded<T>(tabulate(m, n, [&](Index, Index) {
      return Complex{uniform(engine_), uniform(engine_)};
    }));
  }

  template <Scalar T>
  Dense positive_definite(Index n) {
    const Dense a = matrix<T>(n, n);
    return rounded<T>(a + with(Op::adjoint, a) + (1 + 2 * std::sqrt(n)) * identity(n, n));
  }

 private:
  std::mt19937 engine_;
};

}  // namespace rubato::test
