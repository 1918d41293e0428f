// Tests of the drop-in's eigensolvers and SVD that ScaLAPACK's own testers lack.
#include <gtest/gtest.h>

#include "linking/blacs_fixture.hpp"
#include "support/text.hpp"

namespace rubato::test {
namespace {

double value_of(const Call& call, Index i) {
  if (call.type == 'd') return call.tau.get(i).real();
  return i % 2 == 0 ? call.tau.get(i / 2).real() : call.tau.get(i / 2).imag();
}

/// Returns the first columns of an output on every rank, and checks that the rest are still NaN.
Dense written_columns(const Operand& z, Index count) {
  Dense vectors{z.height, count};
  z.for_each([&](Index i, Index j, Index place) {
    if (j < count) vectors(i, j) = z.entries.get(place);
    EXPECT_EQ(std::isnan(z.entries.get(place).real()), j >= count);
  });
  MPI_Allreduce(MPI_IN_PLACE, vectors.entries.data(), static_cast<int>(vectors.entries.size()),
                MPI_C_DOUBLE_COMPLEX, MPI_SUM, MPI_COMM_WORLD);
  return vectors;
}

class Eigensolvers : public testing::TestWithParam<std::string> {
 protected:
  bool is_pair() const { return GetParam() == "sygvx"; }

  /// Returns a valid call. The unused triangles and Z are NaN.
  Call random_call(int seed) {
    random = Random(seed);
    const int n = static_cast<int>(random.between(2, 30));
    Call call{.type = seed % 2 == 0 ? 'd' : 'z',
              .uplo = random.one_of({'L', 'U'}),
              .job = random.one_of({'N', 'V', 'V'}),
              .range = GetParam() == "syev" ? 'A' : random.one_of({'A', 'I', 'V'}),
              .pencil = is_pair() ? static_cast<int>(random.between(1, 3)) : 1,
              .n = n,
              .low = -0.3,
              .high = 0.6,
              .first = static_cast<int>(random.between(1, n))};
    call.last = static_cast<int>(random.between(call.first, n));
    const Dense half = random.matrix<Complex>(n, n);
    a = half + with(Op::adjoint, half);
    b = is_pair() ? 0.1 * random.positive_definite<Complex>(n) : identity(n, n);
    if (call.type == 'd') {
      a = rounded<double>(a);
      b = rounded<double>(b);
    }
    const Index block = random.between(1, 7);
    const auto placed = [&](const Dense& values, char uplo) {
      const auto entry = [&](Index i, Index j) {
        return (uplo == 'L' && i >= j) || (uplo == 'U' && i <= j) ? values(i, j) : NAN;
      };
      return Operand(grid, call.type, tabulate(n, n, entry), {0, 0, block, block});
    };
    call.a = placed(a, call.uplo);
    call.b = placed(b, is_pair() ? call.uplo : ' ');
    call.c = placed(b, ' ');
    return call;
  }

  const int rows = world_size() % 2 == 0 ? 2 : 1;
  const BlacsGrid grid{rows, world_size() / rows};
  Random random{0};
  Dense a, b;
};

TEST_P(Eigensolvers, FindScalapacksValuesAndWriteOnlyTheirVectors) {
  for (int seed = 0; seed < 18; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Call ours = random_call(seed);
    Call theirs = ours;
    theirs.job = 'N';
    ASSERT_EQ(ours.run_with_workspace(Library::drop_in, GetParam()), 0);
    ASSERT_EQ(theirs.run_with_workspace(Library::scalapack, GetParam()), 0);
    ASSERT_EQ(ours.value_count, theirs.value_count);
    const Index count = GetParam() == "syev" ? ours.n : ours.value_count;
    for (Index i = 0; i < count; ++i) EXPECT_NEAR(value_of(ours, i), value_of(theirs, i), 1e-12);

    EXPECT_EQ(ours.vector_count, ours.job == 'V' ? ours.value_count : -7);
    const Dense z = written_columns(is_pair() ? ours.c : ours.b, ours.job == 'V' ? count : 0);
    const Dense scaled =
        tabulate(z.rows, z.cols, [&](Index i, Index j) { return z(i, j) * value_of(ours, j); });
    const Dense residual =
        ours.pencil == 1 ? a * z - b * scaled : (ours.pencil == 2 ? a * b : b * a) * z - scaled;
    EXPECT_LT(one_norm(residual), 1e-11);
  }
}

TEST_P(Eigensolvers, AskForTheLeastWorkspaceThatScalapackTakes) {
  for (int seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Call call = random_call(seed);
    // For an interval, ScaLAPACK takes less than a query asks for.
    if (call.range == 'V') call.range = 'A';
    Call sized = call;
    ASSERT_EQ(sized.run_with_workspace(Library::drop_in, GetParam()), 0);
    for (int Call::*size : {&Call::work_size, &Call::real_work_size, &Call::integer_work_size}) {
      if (sized.*size <= 0) continue;
      Call less = sized;
      --(less.*size);
      const int info = less.run(Library::drop_in, GetParam());
      EXPECT_LT(info, 0);
      EXPECT_EQ(less.run(Library::scalapack, GetParam()), info);
    }
    call.work_size = sized.work_size;
    call.real_work_size = sized.real_work_size;
    call.integer_work_size = sized.integer_work_size;
    call.work = call.real_work = {call.type, 20000, 0};
    call.integer_work.resize(20000);
    EXPECT_GE(call.run(Library::scalapack, GetParam()), 0);
  }
}

TEST_P(Eigensolvers, ReportBadMatrices) {
  Call call = random_call(2);
  Call indefinite = call;
  call.a.assign([](Index, Index) { return INFINITY; });
  EXPECT_EQ(call.run_with_workspace(Library::drop_in, GetParam()),
            GetParam().ends_with('x') ? 8 : 1);
  if (!is_pair()) return;
  indefinite.b.assign([](Index i, Index j) { return i != j ? 0 : i == 1 ? -1 : 1; });
  EXPECT_EQ(indefinite.run_with_workspace(Library::drop_in, "sygvx"), 16);
  EXPECT_EQ(indefinite.failures[0], 2);
}

INSTANTIATE_TEST_SUITE_P(, Eigensolvers, testing::Values("syev", "syevx", "syevr", "sygvx"),
                         [](const auto& routine) { return routine.param; });

class Gesvd : public testing::Test {
 protected:
  /// Returns a valid call, whose U and VT are NaN. ScaLAPACK can take it only if it is aligned.
  Call random_call(int seed, bool is_aligned) {
    Random random(seed);
    Call call{.type = seed % 2 == 0 ? 'd' : 'z',
              .job = random.one_of({'N', 'V', 'V'}),
              .job_vt = random.one_of({'N', 'V', 'V'}),
              .m = static_cast<int>(random.between(1, 30)),
              .n = static_cast<int>(random.between(1, 30))};
    const Index k = std::min(call.m, call.n);
    a = random.matrix<Complex>(call.m, call.n);
    if (call.type == 'd') a = rounded<double>(a);
    const Index block = random.between(1, 7);
    const auto placed = [&](const Dense& values) {
      if (is_aligned) return Operand(grid, call.type, values, {0, 0, block, block});
      return Operand(grid, call.type, values, {1, 2, block, random.between(1, 7), grid.rows - 1, 0},
                     static_cast<int>(random.between(0, 9)), 3);
    };
    const auto unwritten = [](Index, Index) { return NAN; };
    call.a = placed(a);
    call.b = placed(tabulate(call.m, k, unwritten));
    call.c = placed(tabulate(k, call.n, unwritten));
    return call;
  }

  const int rows = world_size() % 2 == 0 ? 2 : 1;
  const BlacsGrid grid{rows, world_size() / rows};
  Dense a;
};

TEST_F(Gesvd, WritesOnlyTheWantedVectorsInAnyLayout) {
  for (int seed = 0; seed < 16; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Call theirs = random_call(seed, true);
    theirs.job = theirs.job_vt = 'N';
    Call ours = random_call(seed, false);
    ASSERT_EQ(ours.run_with_workspace(Library::drop_in, "gesvd"), 0);
    ASSERT_EQ(theirs.run_with_workspace(Library::scalapack, "gesvd"), 0);
    const Index k = std::min(ours.m, ours.n);
    for (Index i = 0; i < k; ++i) EXPECT_NEAR(value_of(ours, i), value_of(theirs, i), 1e-12);
    const Dense u = written_columns(ours.b, ours.job == 'V' ? k : 0);
    const Dense vt = written_columns(ours.c, ours.job_vt == 'V' ? ours.n : 0);
    const Dense s =
        tabulate(k, k, [&](Index i, Index j) { return i == j ? value_of(ours, i) : 0; });
    if (u.cols > 0 && vt.cols > 0) {
      EXPECT_LT(one_norm(a - u * s * vt), 1e-12);
    } else if (u.cols + vt.cols > 0) {
      const Dense image = u.cols > 0 ? with(Op::adjoint, a) * u : a * with(Op::adjoint, vt);
      EXPECT_LT(one_norm(with(Op::adjoint, image) * image - s * s), 1e-11);
    }
  }
}

TEST_F(Gesvd, AsksForScalapacksWorkspace) {
  for (int seed = 0; seed < 24; ++seed) {
    SCOPED_TRACE(concat("seed ", seed));
    Call ours = random_call(seed, seed % 3 != 0);
    Call theirs = ours;
    ASSERT_EQ(ours.run(Library::drop_in, "gesvd"), 0);
    ASSERT_EQ(theirs.run(Library::scalapack, "gesvd"), 0);
    EXPECT_EQ(ours.work.get(0).real(), theirs.work.get(0).real());
    EXPECT_EQ(ours.real_work.get(0).real(), theirs.real_work.get(0).real());
  }
}

TEST_F(Gesvd, ReportsBadArgumentsAndMatrices) {
  Call call = random_call(2, true);
  Call bad = call;
  bad.work_size = 1;
  EXPECT_EQ(bad.run(Library::drop_in, "gesvd"), -19);
  bad.job_vt = 'A';
  EXPECT_EQ(bad.run(Library::drop_in, "gesvd"), -2);
  call.a.assign([](Index, Index) { return INFINITY; });
  EXPECT_EQ(call.run_with_workspace(Library::drop_in, "gesvd"), 1);
}

}  // namespace
}  // namespace rubato::test
