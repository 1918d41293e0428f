// Compares the errors of emulated factorizations with native ones, in updates of the usual depth.
// It prints the figures of docs/arithmetic.md.
#include <gtest/gtest.h>

#include <cfloat>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <thread>

#include "gpu/exact_errors.hpp"
#include "rubato/rubato.hpp"

namespace rubato::test {
namespace {

constexpr Index n = 12288;
using Entries = Matrix<double>;

/// Returns a number in (0, 1) that depends only on its arguments.
double uniform(Index i, Index j, Index stream = 0) {
  auto bits = static_cast<std::uint64_t>((stream * 2 * n + j) * 2 * n + i + 1);
  for (int round = 0; round < 3; ++round) bits = (bits ^ bits >> 29U) * 0x9E3779B97F4A7C15U;
  return (static_cast<double>(bits >> 12U) + 0.5) * 0x1p-52;
}

double centred(Index i, Index j) { return 2 * uniform(i, j) - 1; }
double decades(double count) { return std::exp2(-3.321928 * count); }

double lognormal(Index i, Index j) {
  const double radius = std::sqrt(-2 * std::log(uniform(i, j, 1)));
  return centred(i, j) * std::exp(3 * radius * std::cos(2 * M_PI * uniform(i, j, 2)));
}

/// This is a Gaussian kernel on random points in a cube, with a shift of 1e-9.
double kernel(Index i, Index j) {
  double squares = 0;
  for (Index axis = 0; axis < 3; ++axis)
    squares += std::pow(uniform(i, axis) - uniform(j, axis), 2);
  return std::exp(-8 * squares) + (i == j ? 1e-9 : 0);
}

struct Family {
  const char* name;
  double (*entry)(Index i, Index j);
  bool is_ordinary = false;  ///< Most of the work must then be emulated.
};

constexpr std::array families{
    Family{"uniform", centred, true},
    Family{"scaled_rows",
           [](Index i, Index j) { return centred(i, j) * decades(16 * uniform(i, 0, 1)); }, true},
    Family{"scaled_columns",
           [](Index i, Index j) { return centred(i, j) * decades(16 * uniform(j, 0, 1)); }, true},
    Family{"graded",
           [](Index i, Index j) {
             return centred(i, j) * decades(8.0 * static_cast<double>(i + j) / n);
           }},
    Family{"decaying",
           [](Index i, Index j) {
             return centred(i, j) * decades(16.0 * static_cast<double>(std::abs(i - j)) / n);
           }},
    Family{"lognormal", lognormal},
    Family{"banded", [](Index i, Index j) { return std::abs(i - j) < n / 4 ? centred(i, j) : 0; }},
    Family{"sparse",
           [](Index i, Index j) { return i == j || uniform(i, j, 1) < 1e-3 ? centred(i, j) : 0; }},
    Family{"kernel", kernel}};

template <class Work>
void for_each_column(Index count, Work work) {
  const Index threads = std::thread::hardware_concurrency();
  std::vector<std::jthread> team;
  for (Index first = 0; first < threads; ++first) {
    team.emplace_back([=] {
      for (Index j = first; j < count; j += threads) work(j);
    });
  }
}

template <class Entry>
void fill(const Entries& a, Entry entry) {
  for_each_column(a.cols(), [&](Index j) {
    for (Index i = 0; i < a.rows(); ++i) a.local(i, j) = entry(i, j);
  });
}

/// Returns the largest 2-norm of a column's error, over that of the column.
double worst_column_error(const Entries& found, const Entries& exact) {
  std::vector<double> errors(exact.cols());
  for_each_column(exact.cols(), [&](Index j) {
    double error = 0;
    double size = 0;
    for (Index i = 0; i < exact.rows(); ++i) {
      const double difference = found.local(i, j) - exact.local(i, j);
      error += difference * difference;
      size += exact.local(i, j) * exact.local(i, j);
    }
    errors[j] = std::isnan(error) ? HUGE_VAL : std::sqrt(error / size);
  });
  return std::ranges::max(errors);
}

struct Outcome {
  double error, emulated_share;
};

class LargeAccuracy : public testing::TestWithParam<Family> {
 protected:
  static const Context& context() {
    static const Context shared(MPI_COMM_WORLD, {.arithmetic = Arithmetic::native});
    return shared;
  }
  /// The tests share two host matrices, because pinning memory is slow.
  static const Entries& host(int which) {
    static const std::array shared{Entries(context(), n, n, Memory::pinned),
                                   Entries(context(), n, n, Memory::pinned)};
    return shared.at(which);
  }
  void SetUp() override {
    if (context().backend() != Backend::cuda) GTEST_SKIP() << "there is no GPU";
  }

  /// At this size `automatic` would stay native. With the wide block, `emulated` does what
  /// `automatic` does at larger sizes.
  template <class Run>
  static void compare(const char* method, const Family& family, Run run) {
    const Outcome native = run(FactorOptions{.block = 2048, .arithmetic = Arithmetic::native});
    const Outcome found = run(FactorOptions{.block = 2048, .arithmetic = Arithmetic::emulated});
    std::printf("| %s | %s | %.3g | %.3g | %.0f%% |\n", method, family.name,
                native.error / DBL_EPSILON, found.error / DBL_EPSILON, 100 * found.emulated_share);
    EXPECT_LT(native.error, 1e-2);
    EXPECT_LT(found.error, 4 * native.error);
    if (family.is_ordinary) {
      EXPECT_GT(found.emulated_share, 0.4);
    }
  }
};

TEST_P(LargeAccuracy, OfLuInEachEntry) {
  fill(host(0), GetParam().entry);
  compare("LU", GetParam(), [&](const FactorOptions& options) {
    const auto factored = lu(host(0).clone(Memory::device), options);
    std::vector<Index> rows(n);
    std::iota(rows.begin(), rows.end(), 0);
    for (Index i = 0; i < n; ++i) std::swap(rows[i], rows[factored.pivots()[i] - 1]);
    fill(host(1), [&](Index i, Index j) { return host(0).local(rows[i], j); });
    const Entries pa = host(1).clone(Memory::device);
    EXPECT_EQ(pa.ld(), n);
    return Outcome{worst_lu_error(pa.data(), factored.factors().data(), n),
                   factored.emulated_share()};
  });
}

TEST_P(LargeAccuracy, OfCholeskyInEachEntry) {
  fill(host(0), GetParam().entry);
  const Entries a = host(0).clone(Memory::device);
  if (GetParam().entry != kernel) {
    // A = G G^T, with its diagonal times 1 + 1e-9
    const Entries g = a.clone();
    gemm(Op::none, Op::transpose, 1.0, g, g, 0.0, a);
    copy(a, host(0));
    for (Index i = 0; i < n; ++i) host(0).local(i, i) *= 1 + 1e-9;
    copy(host(0), a);
  }
  compare("Cholesky", GetParam(), [&](const FactorOptions& options) {
    const auto factored = cholesky(a.clone(), Uplo::lower, options);
    return Outcome{worst_cholesky_error(a.data(), factored.factors().data(), n),
                   factored.emulated_share()};
  });
}

TEST_P(LargeAccuracy, OfQrInEachColumn) {
  fill(host(0), GetParam().entry);
  compare("QR", GetParam(), [&](const FactorOptions& options) {
    const auto factored = qr(host(0).clone(Memory::device), options);
    copy(factored.factors(), host(1));
    fill(host(1), [&](Index i, Index j) { return i <= j ? host(1).local(i, j) : 0; });
    const Entries product = host(1).clone(Memory::device);
    factored.apply_q(product);
    copy(product, host(1));
    return Outcome{worst_column_error(host(1), host(0)), factored.emulated_share()};
  });
}

INSTANTIATE_TEST_SUITE_P(, LargeAccuracy, testing::ValuesIn(families),
                         [](const auto& test) { return test.param.name; });

TEST_F(LargeAccuracy, OfWeightedLeastSquares) {
  constexpr Index m = 3 * n / 2;
  constexpr Index solutions = 4;
  const Entries a(context(), m, n, Memory::pinned);
  const Entries b(context(), m, solutions);
  const Entries exact(context(), n, solutions);
  fill(exact, centred);
  // The heavy rows come first, as Householder QR needs for a weighted problem.
  for (const Family& family :
       {Family{"falling_weights",
               [](Index i, Index j) {
                 return centred(i, j) * decades(12.0 * static_cast<double>(i) / m);
               }},
        Family{"two_weights",
               [](Index i, Index j) { return centred(i, j) * (i < n / 3 ? 1 : 1e-10); }},
        Family{"random_weights",
               [](Index i, Index j) { return centred(i, j) * decades(8 * uniform(i, 0, 1)); }}}) {
    fill(a, family.entry);
    const Entries on_device = a.clone(Memory::device);
    gemm(Op::none, Op::none, 1.0, on_device, exact, 0.0, b);
    compare("Least squares", family, [&](const FactorOptions& options) {
      const Entries x(context(), n, solutions);
      const auto factored = least_squares(on_device.clone(), b, x, options);
      return Outcome{worst_column_error(x, exact), factored.emulated_share()};
    });
  }
}

}  // namespace
}  // namespace rubato::test
