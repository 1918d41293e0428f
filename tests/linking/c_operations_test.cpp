// Tests the C interface's BLAS, operations on entries and views, against loops over whole matrices.
#include <functional>

#include "linking/c_fixture.hpp"

namespace rubato::test {
namespace {

using Z = std::complex<double>;
using Entries = std::function<Z(int64_t, int64_t)>;

constexpr int z_type = RUBATO_COMPLEX_DOUBLE;
constexpr Z alpha{0.5, -2};
constexpr Z beta{-1.5, 0.25};

// These three matrices have no symmetry, and the triangles of A are well conditioned.
Z a_at(int64_t i, int64_t j) {
  return Z(std::sin(double(i + 2 * j)), std::cos(double(3 * i - j))) / 8.0 + Z(i == j ? 3 : 0);
}
Z b_at(int64_t i, int64_t j) { return {std::cos(double(i * j + i)), std::sin(double(i - 5 * j))}; }
Z c_at(int64_t i, int64_t j) {
  return {std::sin(double(i * i + j)), i == j ? 0 : std::cos(double(i + j))};
}
Z identity_at(int64_t i, int64_t j) { return i == j ? 1 : 0; }

Entries times(const Entries& x, const Entries& y) {
  return [=](int64_t i, int64_t j) {
    Z sum;
    for (int64_t k = 0; k < n; ++k) sum += x(i, k) * y(k, j);
    return sum;
  };
}
Entries sum_of(Z p, const Entries& x, Z q, const Entries& y) {
  return [=](int64_t i, int64_t j) { return p * x(i, j) + q * y(i, j); };
}
Entries transpose_of(const Entries& x) {
  return [=](int64_t i, int64_t j) { return x(j, i); };
}
Entries adjoint_of(const Entries& x) {
  return [=](int64_t i, int64_t j) { return std::conj(x(j, i)); };
}
/// Takes the lower triangle from x, and the rest from y.
Entries lower_of(
    const Entries& x, const Entries& y = [](int64_t, int64_t) { return Z{}; }) {
  return [=](int64_t i, int64_t j) { return i >= j ? x(i, j) : y(i, j); };
}

class COperations : public C {
 protected:
  static int root() { return world_size() - 1; }

  rubato_matrix make(const Entries& entry) {
    std::vector<Z> whole(world_rank() == root() ? n * n : 0);
    for (int64_t k = 0; k < std::ssize(whole); ++k) whole[k] = entry(k % n, k / n);
    EXPECT_EQ(rubato_matrix_create(context, z_type, {n, n, 4, 5, 0, 0}, memory(),
                                   &matrices.emplace_back()),
              0);
    EXPECT_EQ(rubato_scatter(matrices.back(), root(), z_type, whole.data(), n, n, RUBATO_HOST), 0);
    return matrices.back();
  }

  static std::vector<Z> whole_of(rubato_matrix matrix) {
    std::vector<Z> whole(n * n, NAN);
    EXPECT_EQ(rubato_gather(matrix, 0, z_type, whole.data(), n, n, RUBATO_HOST), 0);
    MPI_Bcast(whole.data(), 2 * n * n, MPI_DOUBLE, 0, MPI_COMM_WORLD);
    return whole;
  }

  static Entries entries_of(rubato_matrix matrix) {
    return [whole = whole_of(matrix)](int64_t i, int64_t j) { return whole[i + j * n]; };
  }

  static double distance(const Entries& x, const Entries& y) {
    double sum = 0;
    for (int64_t k = 0; k < n * n; ++k) sum += std::norm(x(k % n, k / n) - y(k % n, k / n));
    return std::sqrt(sum);
  }

  /// Calls `change` on a new matrix with the given entries, and returns the entries afterwards.
  Entries after(const Entries& before, const std::function<rubato_status(rubato_matrix)>& change) {
    const rubato_matrix matrix = make(before);
    EXPECT_EQ(change(matrix), RUBATO_SUCCESS) << rubato_last_error();
    return entries_of(matrix);
  }
};

#define EXPECT_ENTRIES(found, expected) EXPECT_LT(distance(found, expected), 1e-11)

TEST_F(COperations, MultipliesWithHermitianAndSymmetricMatrices) {
  const rubato_matrix b = make(b_at);
  const rubato_matrix triangle = make(c_at);
  EXPECT_ENTRIES(after(a_at,
                       [&](auto c) {
                         return rubato_hemm(RUBATO_LEFT, RUBATO_LOWER, &alpha, triangle, b, &beta,
                                            c);
                       }),
                 sum_of(alpha, times(lower_of(c_at, adjoint_of(c_at)), b_at), beta, a_at));
  EXPECT_ENTRIES(after(a_at,
                       [&](auto c) {
                         return rubato_symm(RUBATO_RIGHT, RUBATO_UPPER, &alpha, triangle, b, &beta,
                                            c);
                       }),
                 sum_of(alpha, times(b_at, lower_of(transpose_of(c_at), c_at)), beta, a_at));
}

TEST_F(COperations, UpdatesOneTriangle) {
  const rubato_matrix a = make(a_at);
  const rubato_matrix b = make(b_at);
  EXPECT_ENTRIES(
      after(c_at, [&](auto c) { return rubato_herk(RUBATO_LOWER, RUBATO_ADJOINT, 2, a, -3, c); }),
      lower_of(sum_of(2, times(adjoint_of(a_at), a_at), -3, c_at), c_at));
  EXPECT_ENTRIES(after(c_at,
                       [&](auto c) {
                         return rubato_syrk(RUBATO_LOWER, RUBATO_NO_TRANSPOSE, &alpha, a, &beta, c);
                       }),
                 lower_of(sum_of(alpha, times(a_at, transpose_of(a_at)), beta, c_at), c_at));
  const Entries hermitian =
      sum_of(alpha, times(a_at, adjoint_of(b_at)), std::conj(alpha), times(b_at, adjoint_of(a_at)));
  EXPECT_ENTRIES(after(c_at,
                       [&](auto c) {
                         return rubato_her2k(RUBATO_LOWER, RUBATO_NO_TRANSPOSE, &alpha, a, b, -3,
                                             c);
                       }),
                 lower_of(sum_of(1, hermitian, -3, c_at), c_at));
  const Entries symmetric =
      sum_of(alpha, times(transpose_of(a_at), b_at), alpha, times(transpose_of(b_at), a_at));
  EXPECT_ENTRIES(after(c_at,
                       [&](auto c) {
                         return rubato_syr2k(RUBATO_LOWER, RUBATO_TRANSPOSE, &alpha, a, b, &beta,
                                             c);
                       }),
                 lower_of(sum_of(1, symmetric, beta, c_at), c_at));
}

TEST_F(COperations, MultipliesSolvesAndInvertsWithATriangle) {
  const rubato_matrix a = make(a_at);
  const Entries l = lower_of(a_at);
  const Entries unit = [](int64_t i, int64_t j) { return i > j ? a_at(i, j) : identity_at(i, j); };
  EXPECT_ENTRIES(after(b_at,
                       [&](auto b) {
                         return rubato_trmm(RUBATO_RIGHT, RUBATO_LOWER, RUBATO_ADJOINT, RUBATO_UNIT,
                                            &alpha, a, b);
                       }),
                 sum_of(alpha, times(b_at, adjoint_of(unit)), 0, b_at));
  const Entries x = after(b_at, [&](auto b) {
    return rubato_trsm(RUBATO_LEFT, RUBATO_LOWER, RUBATO_NO_TRANSPOSE, RUBATO_NON_UNIT, &alpha, a,
                       b);
  });
  EXPECT_ENTRIES(times(l, x), sum_of(alpha, b_at, 0, b_at));

  int64_t info = -1;
  const Entries inverse =
      after(l, [&](auto t) { return rubato_trtri(RUBATO_LOWER, RUBATO_NON_UNIT, t, &info); });
  EXPECT_ENTRIES(times(l, inverse), identity_at);
  EXPECT_EQ(info, 0);
  const rubato_matrix singular = make([](int64_t i, int64_t j) { return i == 6 ? 0 : a_at(i, j); });
  expect_failure(rubato_trtri(RUBATO_UPPER, RUBATO_NON_UNIT, singular, &info), "entry 7",
                 RUBATO_NUMERICAL_ERROR);
  EXPECT_EQ(info, 7);
}

TEST_F(COperations, ReducesADefinitePair) {
  const Entries l = sum_of(0.1, lower_of(c_at), 1, identity_at);
  const Entries a = lower_of(c_at, adjoint_of(c_at));
  const rubato_matrix factor = make(l);
  const auto reduced = [&](int pencil) {
    const Entries x =
        after(a, [&](auto matrix) { return rubato_hegst(pencil, RUBATO_LOWER, matrix, factor); });
    return lower_of(x, adjoint_of(x));
  };
  EXPECT_ENTRIES(times(entries_of(make(times(l, reduced(RUBATO_A_AND_B)))), adjoint_of(l)), a);
  EXPECT_ENTRIES(reduced(RUBATO_B_TIMES_A), times(adjoint_of(l), entries_of(make(times(a, l)))));
}

TEST_F(COperations, ChangesEntries) {
  const rubato_matrix a = make(a_at);
  EXPECT_ENTRIES(
      after(b_at, [&](auto b) { return rubato_add(RUBATO_ADJOINT, &alpha, a, &beta, b); }),
      sum_of(alpha, adjoint_of(a_at), beta, b_at));
  EXPECT_ENTRIES(after(b_at, [&](auto b) { return rubato_scale(&alpha, b); }),
                 sum_of(alpha, b_at, 0, b_at));
  EXPECT_ENTRIES(after(b_at, [](auto b) { return rubato_keep_triangle(RUBATO_LOWER, b); }),
                 lower_of(b_at));
  EXPECT_ENTRIES(
      after(c_at, [](auto c) { return rubato_mirror(RUBATO_LOWER, c, RUBATO_HERMITIAN); }),
      lower_of(c_at, adjoint_of(c_at)));
  EXPECT_ENTRIES(
      after(b_at, [](auto b) { return rubato_mirror(RUBATO_LOWER, b, RUBATO_SYMMETRIC); }),
      lower_of(b_at, transpose_of(b_at)));
  EXPECT_ENTRIES(after(b_at, [](auto b) { return rubato_shift_diagonal(b, z_type, &alpha, 1); }),
                 sum_of(1, b_at, alpha, identity_at));
  std::vector<Z> diagonal(n);
  SUCCEEDS(rubato_diagonal(a, z_type, diagonal.data(), n));
  const Entries shifted = [](int64_t i, int64_t j) {
    return b_at(i, j) + identity_at(i, j) * a_at(i, j);
  };
  EXPECT_ENTRIES(
      after(b_at, [&](auto b) { return rubato_shift_diagonal(b, z_type, diagonal.data(), n); }),
      shifted);
}

TEST_F(COperations, SumsEntries) {
  const rubato_matrix a = make(a_at);
  rubato_complex trace{};
  rubato_complex dot{};
  std::vector<double> norms(n);
  SUCCEEDS(rubato_matrix_trace(a, &trace));
  SUCCEEDS(rubato_dot(a, make(b_at), &dot));
  SUCCEEDS(rubato_column_norms(a, norms.data(), n));
  Z trace_error(trace.re, trace.im);
  Z dot_error(dot.re, dot.im);
  for (int64_t j = 0; j < n; ++j) {
    trace_error -= a_at(j, j);
    dot_error -= times(adjoint_of(a_at), b_at)(j, j);
    EXPECT_NEAR(norms[j] * norms[j], times(adjoint_of(a_at), a_at)(j, j).real(), 1e-12);
  }
  EXPECT_LT(std::abs(trace_error) + std::abs(dot_error), 1e-11);
}

TEST_F(COperations, TakesRealCoefficientsInSinglePrecision) {
  const rubato_matrix c = read("gen:minij:37", RUBATO_FLOAT);
  SUCCEEDS(
      rubato_herk(RUBATO_UPPER, RUBATO_NO_TRANSPOSE, 0, read("gen:random:37", RUBATO_FLOAT), 2, c));
  rubato_complex trace{};
  SUCCEEDS(rubato_matrix_trace(c, &trace));
  EXPECT_EQ(Z(trace.re, trace.im), Z(n * (n + 1)));
}

TEST_F(COperations, ViewsClonesAndVisitsAMatrix) {
  const rubato_matrix a = make(a_at);
  SUCCEEDS(rubato_transposed(a, &matrices.emplace_back()));
  EXPECT_ENTRIES(entries_of(matrices.back()), transpose_of(a_at));
  EXPECT_EQ(rubato_is_transposed(matrices.back()), 1);
  EXPECT_EQ(rubato_is_transposed(a), 0);

  SUCCEEDS(rubato_clone(a, RUBATO_SCRATCH, &matrices.emplace_back()));
  const rubato_matrix clone = matrices.back();
  const auto add_b = [](rubato_matrix strip, int64_t offset, void* /*user*/) {
    rubato_matrix_info info;
    if (rubato_matrix_describe(strip, &info) != RUBATO_SUCCESS) return 1;
    for (int64_t j = 0; j < info.share.cols; ++j) {
      for (int64_t i = 0; i < info.share.rows; ++i) {
        static_cast<Z*>(info.data)[i + j * info.ld] +=
            b_at(rubato_global_row(strip, i), offset + rubato_global_col(strip, j));
      }
    }
    return 0;
  };
  SUCCEEDS(rubato_for_each_strip(clone, RUBATO_UPDATE, add_b, nullptr));
  EXPECT_ENTRIES(entries_of(clone), sum_of(1, a_at, 1, b_at));
  EXPECT_ENTRIES(entries_of(a), a_at);
  const auto refuse = [](rubato_matrix, int64_t, void*) { return on_last_rank(5, 0); };
  expect_failure(rubato_for_each_strip(clone, RUBATO_READ, refuse, nullptr), "visit returned 5",
                 RUBATO_OTHER_ERROR);
}

TEST_F(COperations, RefusesBadArgumentsOnEveryRank) {
  const rubato_matrix a = make(a_at);
  const rubato_matrix b = make(b_at);
  const rubato_matrix c = make(c_at);
  const rubato_matrix real = read("gen:random:37");
  const rubato_matrix thin = read("gen:random:37x2", z_type);
  const int lower = on_last_rank<int>(RUBATO_LEFT, RUBATO_LOWER);
  const Z* one_null = on_last_rank(nullptr, &alpha);
  const int64_t room = on_last_rank(n - 1, n);
  std::vector<Z> whole(n * n);
  std::vector<double> norms(n);
  rubato_complex sum{};
  rubato_matrix result{};
  expect_failure(rubato_hemm(RUBATO_LEFT, lower, &alpha, a, b, &beta, c), "a triangle");
  expect_failure(rubato_symm(RUBATO_LEFT, RUBATO_LOWER, one_null, a, b, &beta, c), "null pointer");
  expect_failure(rubato_herk(RUBATO_LOWER, RUBATO_ADJOINT, 1, thin, 0, c), "op(A) is 2 x 37");
  expect_failure(rubato_syrk(RUBATO_LOWER, RUBATO_NO_TRANSPOSE, &alpha, c, &beta, c), "overlaps");
  expect_failure(rubato_her2k(RUBATO_LOWER, RUBATO_ADJOINT, &alpha, a, on_last_rank(real, b), 1, c),
                 "B has another scalar type");
  expect_failure(rubato_syr2k(RUBATO_LOWER, RUBATO_UNIT, &alpha, a, b, &beta, c), "an op");
  expect_failure(rubato_trmm(RUBATO_LEFT, RUBATO_LOWER, RUBATO_ADJOINT, 0, &alpha, a, b),
                 "a diagonal");
  expect_failure(rubato_trsm(RUBATO_LEFT, RUBATO_LOWER, RUBATO_ADJOINT, RUBATO_UNIT, &alpha, a,
                             on_last_rank({}, b)),
                 "B is empty");
  expect_failure(rubato_trtri(RUBATO_LOWER, RUBATO_UNIT, thin, nullptr), "square");
  expect_failure(rubato_hegst(1, RUBATO_LOWER, a, b), "a pencil");
  expect_failure(rubato_add(RUBATO_NO_TRANSPOSE, &alpha, thin, &beta, b), "37 x 2");
  expect_failure(rubato_scale(one_null, b), "null pointer");
  expect_failure(rubato_keep_triangle(lower, b), "a triangle");
  expect_failure(rubato_mirror(RUBATO_LOWER, b, RUBATO_LOWER), "a symmetry");
  expect_failure(rubato_diagonal(a, z_type, whole.data(), room), "room for 36");
  expect_failure(rubato_diagonal(a, RUBATO_DOUBLE, whole.data(), n), "another scalar type");
  expect_failure(rubato_shift_diagonal(b, z_type, whole.data(), 2), "2 shifts");
  expect_failure(rubato_shift_diagonal(b, z_type, one_null, 1), "null pointer");
  expect_failure(rubato_matrix_trace(a, on_last_rank(nullptr, &sum)), "null pointer");
  expect_failure(rubato_dot(a, thin, &sum), "37 x 2");
  expect_failure(rubato_column_norms(a, norms.data(), room), "room for 36");
  expect_failure(rubato_gather(a, root(), z_type, whole.data(), n, room, RUBATO_HOST),
                 "36 columns");
  expect_failure(rubato_gather(a, world_size(), z_type, whole.data(), n, n, RUBATO_HOST),
                 "the root");
  expect_failure(rubato_scatter(b, root(), RUBATO_FLOAT, whole.data(), n, n, RUBATO_HOST),
                 "another scalar type");
  EXPECT_EQ(rubato_scatter(b, root(), z_type, whole.data(), room, n, RUBATO_HOST),
            RUBATO_INVALID_ARGUMENT);
  expect_failure(rubato_transposed(a, nullptr), "null pointer");
  expect_failure(rubato_clone(a, lower, &result), "a memory");
  expect_failure(rubato_for_each_strip(a, RUBATO_READ, nullptr, nullptr), "null pointer");
  EXPECT_ENTRIES(entries_of(b), b_at);
  EXPECT_ENTRIES(entries_of(c), c_at);
}

}  // namespace
}  // namespace rubato::test
