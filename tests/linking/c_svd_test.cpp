// Tests the C interface's singular value and polar decompositions.
#include <numeric>

#include "linking/c_fixture.hpp"

namespace rubato::test {
namespace {

constexpr int64_t width = 20;
constexpr const char* tall = "gen:random:37x20";
constexpr const char* square = "gen:random:20";

using CSvd = C;

TEST_F(CSvd, GivesTheValuesWithEitherSideOrNone) {
  std::vector<double> values(width);
  const rubato_matrix u = read(tall);
  const rubato_matrix v = read(square);
  SUCCEEDS(rubato_svd(read(tall), values.data(), width, u, {}));
  SUCCEEDS(rubato_svd(read(tall), values.data(), width, {}, v));

  // U^T A V = diag(S)
  const double zero = 0;
  const double one = 1;
  const rubato_matrix image = read(tall);
  const rubato_matrix s = read(square);
  SUCCEEDS(
      rubato_gemm(RUBATO_NO_TRANSPOSE, RUBATO_NO_TRANSPOSE, &one, read(tall), v, &zero, image));
  SUCCEEDS(rubato_scale(&zero, s));
  SUCCEEDS(rubato_shift_diagonal(s, RUBATO_DOUBLE, values.data(), width));
  EXPECT_LT(residual(RUBATO_TRANSPOSE, u, image, s), 1e-13);

  std::vector<double> alone(width);
  SUCCEEDS(rubato_singular_values(read(tall), alone.data(), width));
  for (int64_t i = 0; i < width; ++i) EXPECT_NEAR(alone[i], values[i], 1e-13);
}

TEST_F(CSvd, ThePolarFactorsMultiplyToA) {
  const rubato_matrix w = read(tall);
  const rubato_matrix h = read(square);
  SUCCEEDS(rubato_polar(read(tall), w, h, nullptr, 0));
  EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, w, h, read(tall)), 1e-13);
  std::vector<double> values(width);
  rubato_complex trace{};
  SUCCEEDS(rubato_polar(read(tall), w, h, values.data(), width));
  SUCCEEDS(rubato_matrix_trace(h, &trace));
  EXPECT_NEAR(trace.re, std::reduce(values.begin(), values.end()), 1e-12);
}

TEST_F(CSvd, OneRanksBadArgumentFailsOnAll) {
  std::vector<double> values(width);
  const rubato_matrix a = read(tall);
  const rubato_matrix w = read(tall);
  const rubato_matrix h = read(square);
  const int64_t room = on_last_rank(3, width);
  expect_failure(rubato_singular_values(a, values.data(), room), "room for 3");
  expect_failure(rubato_polar(a, w, h, values.data(), room), "room for 3");
  expect_failure(rubato_polar(a, w, on_last_rank({}, h), nullptr, 0), "H is empty");
  expect_failure(rubato_svd(a, values.data(), width, h, {}), "must be 37 x 20");
  expect_failure(rubato_svd(a, values.data(), width, {}, read(square, RUBATO_FLOAT)),
                 "V has another");
}

}  // namespace
}  // namespace rubato::test
