// Tests the errors with which the programs check their answers.
#include "common/accuracy.hpp"

#include <gtest/gtest.h>

#include <cmath>
#include <vector>

namespace rubato::app {
namespace {

class BackwardError : public testing::Test {
 protected:
  Matrix<double> matrix(const std::vector<std::vector<double>>& rows, double scale = 1) const {
    Matrix<double> result(context_, Layout{std::ssize(rows), std::ssize(rows[0]), 1, 1});
    result.fill([&](Index i, Index j) { return scale * rows[i][j]; });
    return result;
  }

 private:
  Context context_{MPI_COMM_WORLD, {.backend = Backend::cpu}};
};

// The first column is large and exact, and must not hide the second, where r = (0, 1).
TEST_F(BackwardError, IsThatOfTheWorstColumnAtAnyScale) {
  for (const double scale : {1.0, 0x1p-600, 0x1p600}) {
    const double error =
        backward_error(matrix({{1, 2}, {0, 1}}, scale), matrix({{1024, 3, 0}, {0, 2, 0}}, scale),
                       matrix({{1024, 1, 0}, {0, 1, 0}}));
    EXPECT_DOUBLE_EQ(error, 1.0 / (3 * 1 + 3));
  }
}

// r = (3, 4), and A^H r = 11.
TEST_F(BackwardError, OfLeastSquaresNeitherOverflowsNorUnderflows) {
  for (const double scale : {1.0, 0x1p-600, 0x1p600}) {
    const double error =
        backward_error(matrix({{1}, {2}}, scale), matrix({{4}, {6}}, scale), matrix({{1}}));
    EXPECT_DOUBLE_EQ(error, 11.0 / (2 * (2 * 1 + 6)));
  }
}

TEST_F(BackwardError, IsNaNIfAnyColumnIsNotFinite) {
  for (const double bad : {std::nan(""), HUGE_VAL}) {
    const Matrix<double> x = matrix({{1, bad, 1}});
    const Matrix<double> b = matrix({{2, 2, 2}, {2, 2, 2}});
    EXPECT_TRUE(std::isnan(backward_error(matrix({{1}, {1}}), b, x)));
    EXPECT_TRUE(std::isnan(backward_error(matrix({{1}}), matrix({{2, 2, 2}}), x)));
  }
}

using SvdError = BackwardError;

TEST_F(SvdError, ShowsWrongValuesAndVectorsAtAnyScale) {
  const Matrix<double> u = matrix({{0, 1}, {1, 0}, {0, 0}});
  const Matrix<double> v = matrix({{1, 0}, {0, 1}});
  for (const double scale : {1.0, 0x1p-900, 0x1p900}) {
    const Matrix<double> a = matrix({{0, 1}, {2, 0}, {0, 0}}, scale);
    const auto measures = [&](const std::vector<double>& values) {
      return std::vector{measure_svd(a, values, u, v),
                         measure_singular_vectors(a, Op::none, values, u),
                         measure_singular_vectors(a, Op::adjoint, values, v)};
    };
    for (const Accuracy& right : measures({2 * scale, scale}))
      EXPECT_LT(right.residual + right.orthogonality, 1e-15);
    for (const Accuracy& wrong : measures({2 * scale, scale / 2})) EXPECT_GT(wrong.residual, 0.05);
    EXPECT_GT(measure_svd(a, {2 * scale, scale}, u, matrix({{1, 1}, {0, 1}})).orthogonality, 0.1);
  }
}

}  // namespace
}  // namespace rubato::app
