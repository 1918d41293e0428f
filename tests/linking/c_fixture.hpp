// The fixture of the C interface's tests, which owns a context and the handles of one test.
#pragma once

#include <gtest/gtest.h>
#include <rubato.h>

#include <cmath>
#include <complex>
#include <vector>

#include "support/world.hpp"

namespace rubato::test {

constexpr int64_t n = 37;

#define SUCCEEDS(call) ASSERT_EQ(call, RUBATO_SUCCESS) << rubato_last_error()

inline void expect_failure(rubato_status status, const char* cause,
                           rubato_status expected = RUBATO_INVALID_ARGUMENT) {
  EXPECT_EQ(status, expected);
  EXPECT_NE(std::string(rubato_last_error()).find(cause), std::string::npos) << rubato_last_error();
}

inline double number_in(rubato_summary summary, const char* name) {
  double value = NAN;
  EXPECT_EQ(rubato_summary_number(summary, name, &value), RUBATO_SUCCESS) << rubato_last_error();
  return value;
}

inline std::string text_in(rubato_summary summary, const char* name) {
  const char* value = "";
  EXPECT_EQ(rubato_summary_text(summary, name, &value), RUBATO_SUCCESS) << rubato_last_error();
  return value;
}

/// Returns `bad` on the last rank, and `good` on the others.
template <class Value>
Value on_last_rank(std::type_identity_t<Value> bad, Value good) {
  return world_rank() == world_size() - 1 ? bad : good;
}

class C : public testing::Test {
 protected:
  void SetUp() override { SUCCEEDS(rubato_context_create(MPI_COMM_WORLD, {}, &context)); }

  // The context is destroyed first, which is allowed.
  void TearDown() override {
    rubato_context_destroy(&context);
    for (rubato_matrix& matrix : matrices) rubato_matrix_destroy(&matrix);
    rubato_factors_destroy(&factors);
    rubato_factors_destroy(&factors);
    rubato_summary_destroy(&summary);
    rubato_solution_destroy(&solution);
  }

  rubato_matrix read(const char* name, int type = RUBATO_DOUBLE) {
    EXPECT_EQ(rubato_read_matrix(context, name, type, memory(), &matrices.emplace_back()), 0);
    return matrices.back();
  }

  /// Returns device memory if there is a GPU, and otherwise host memory.
  int memory() {
    rubato_matrix probe;
    const bool has_gpu = rubato_matrix_create(context, RUBATO_FLOAT, {1, 1, 1, 1, 0, 0},
                                              RUBATO_DEVICE, &probe) == RUBATO_SUCCESS;
    rubato_matrix_destroy(&probe);
    return has_gpu ? RUBATO_DEVICE : RUBATO_HOST;
  }

  /// Overwrites B with op(A) X - B, and returns its largest magnitude.
  template <class T = double>
  double residual(int op, rubato_matrix a, rubato_matrix x, rubato_matrix b) {
    const T plus = 1;
    const T minus = -1;
    double largest = NAN;
    EXPECT_EQ(rubato_gemm(op, RUBATO_NO_TRANSPOSE, &plus, a, x, &minus, b), RUBATO_SUCCESS);
    EXPECT_EQ(rubato_norm(b, RUBATO_MAX_NORM, &largest), RUBATO_SUCCESS);
    return largest;
  }

  template <class T>
  void expect_solves(int type, double tolerance) {
    for (const bool by_lu : {false, true}) {
      const char* name = by_lu ? "gen:random:37" : "gen:spd:37";
      const rubato_matrix x = read("gen:random:37x3", type);
      rubato_factors_destroy(&factors);
      SUCCEEDS(by_lu ? rubato_lu(read(name, type), &factors)
                     : rubato_cholesky(read(name, type), RUBATO_UPPER, &factors));
      SUCCEEDS(rubato_solve(factors, RUBATO_ADJOINT, x));
      EXPECT_LT(residual<T>(RUBATO_ADJOINT, read(name, type), x, read("gen:random:37x3", type)),
                tolerance);
    }
  }

  double number(const char* name) const {
    double value = -1;
    EXPECT_EQ(rubato_report_number(factors, name, &value), RUBATO_SUCCESS);
    return value;
  }

  std::string text(const char* name) const {
    const char* value = "";
    EXPECT_EQ(rubato_report_text(factors, name, &value), RUBATO_SUCCESS);
    return value;
  }

  /// Returns the handle for the next factors, after destroying the last ones.
  rubato_factors* next_factors() {
    rubato_factors_destroy(&factors);
    return &factors;
  }
  rubato_summary* next_summary() {
    rubato_summary_destroy(&summary);
    return &summary;
  }
  rubato_solution* next_solution() {
    rubato_solution_destroy(&solution);
    return &solution;
  }

  /// Checks that the factors solve a system with the named matrix.
  void expect_factors_of(const char* name) {
    const rubato_matrix x = read("gen:random:37x2");
    SUCCEEDS(text("method").starts_with("qr")
                 ? rubato_qr_solve(factors, RUBATO_NO_TRANSPOSE, read("gen:random:37x2"), x)
                 : rubato_solve(factors, RUBATO_NO_TRANSPOSE, x));
    EXPECT_LT(residual(RUBATO_NO_TRANSPOSE, read(name), x, read("gen:random:37x2")), 1e-11);
  }

  rubato_summary summary{};
  rubato_solution solution{};
  rubato_context context{};
  std::vector<rubato_matrix> matrices;
  rubato_factors factors{};
};

}  // namespace rubato::test
