// Makes the same random calls to ScaLAPACK and to the drop-in, which must give the same results.
#include <gtest/gtest.h>

#include "linking/blacs_fixture.hpp"
#include "support/text.hpp"

namespace rubato::test {
namespace {

class SideBySide : public testing::TestWithParam<std::string> {
 protected:
  /// Calls `round` with a valid call on a random grid of all ranks.
  template <class Round>
  void repeat(int rounds, Round round) {
    const char* more = std::getenv("RUBATO_TEST_ROUNDS");
    for (int seed = 0; seed < (more != nullptr ? std::atoi(more) : rounds); ++seed) {
      random = Random(seed);
      int rows = 0;
      do rows = between(1, world_size());
      while (world_size() % rows != 0);
      const BlacsGrid grid(rows, world_size() / rows);
      Call call = random_call(grid, "sdcz"[seed % 4]);
      SCOPED_TRACE(concat("seed ", seed, ", type ", call.type, ", grid ", grid.rows, 'x', grid.cols,
                          ", m ", call.m, ", n ", call.n, ", k ", call.k));
      round(call);
    }
  }

  int between(int low, int high) { return static_cast<int>(random.between(low, high)); }
  int size() { return random.chance(10) ? between(0, 1) : between(2, largest); }
  bool is(std::initializer_list<std::string> routines) const {
    return std::ranges::count(routines, GetParam()) > 0;
  }
  bool is_triangular() const {
    return GetParam().starts_with("po") || is({"trtri", "trtrs", "sygst", "syngst"});
  }
  bool is_by_qr() const { return is({"geqrf", "geqpf", "ormqr", "orgqr", "gels"}); }

  Call random_call(const BlacsGrid& grid, char type) {
    const bool is_complex = type == 'c' || type == 'z';
    Call call{type, random.one_of({'L', 'R'}), random.one_of({'L', 'U', 'u'})};
    call.trans = is({"getrs", "trtrs"}) ? random.one_of({'N', 'T', 'C'})
                                        : random.one_of({'n', is_complex ? 'C' : 'T'});
    call.diag = random.one_of({'N', 'U'});
    call.pencil = between(1, 3);
    call.m = size();
    call.n = is({"orgqr"}) ? between(0, call.m) : is({"getrf"}) || is_by_qr() ? size() : call.m;
    const bool is_right = is({"ormqr"}) && call.side == 'R';
    const int height = is_right ? call.n : call.m;
    call.k = between(0, is({"orgqr"}) ? call.n : height);
    call.nrhs = size();
    const int width = is({"ormqr"}) ? call.k : call.n;

    const auto layout = [&] {
      return Layout{between(0, 3),
                    between(0, 3),
                    between(1, 9),
                    between(1, 9),
                    between(0, grid.rows - 1),
                    between(0, grid.cols - 1)};
    };
    Layout in_a = layout();
    if (!is_by_qr()) in_a.col_block = in_a.row_block;
    const auto offset = [&](Index block) {
      return is_by_qr() ? between(0, 11) : between(0, 2) * static_cast<int>(block);
    };
    const int top = offset(in_a.row_block);
    // For an upper triangle, ScaLAPACK's p?sygst passes IB on as JB.
    const int left = is({"sygst", "syngst"}) ? top : offset(in_a.col_block);
    call.a = {grid, type, values_of_a(height, width, call), in_a, top, left};

    if (is({"sygst", "syngst"})) {
      call.b = {grid, type, values_of_a(height, width, call), in_a, top, left};
      return call;
    }

    // B is aligned with A, but starts some blocks further on.
    Layout in_b = layout();
    std::array start{between(0, 11), between(0, 11)};
    const int blocks = between(0, 2);
    if (is_right) {
      in_b.col_block = in_a.row_block;
      start[1] = top + blocks * in_a.row_block;
    } else if (is({"gels"}) && call.m < call.n) {
      in_b.row_block = in_a.col_block;
      start[0] = left + blocks * in_a.col_block;
    } else {
      in_b.row_block = in_a.row_block;
      in_b.row_source = (in_a.row_source + blocks * (grid.rows - 1)) % grid.rows;
      start[0] = top + blocks * in_a.row_block;
    }
    const Dense b = is({"ormqr"}) ? random.matrix<Complex>(call.m, call.n)
                                  : random.matrix<Complex>(std::max(call.m, call.n), call.nrhs);
    call.b = {grid, type, b, in_b, start[0], start[1]};
    return call;
  }

  /// Returns a well-conditioned matrix that has no near ties among its pivots.
  Dense values_of_a(int m, int n, const Call& call) {
    if (is_triangular()) {
      // A triangle that is not to be factored has a diagonal near 1.
      const double scale = GetParam().starts_with("po") ? 1 : 1 / (1 + 2 * std::sqrt(n));
      const Dense a = random.positive_definite<Complex>(n);
      return tabulate(n, n, [&](Index i, Index j) {
        return is_used(call, i, j) ? scale * a(i, j) : Complex(NAN, NAN);
      });
    }
    Dense a = random.matrix<Complex>(m, n);
    if (is({"geqpf"})) {
      // Successive column norms differ by 2.5%, which is far more than the reflections remove.
      return tabulate(m, n, [&](Index i, Index j) {
        return (a(i, j) / 500.0 + (i == j % m ? 1.0 : 0.0)) *
               std::pow(0.975, (j * 307 + 5) % n + (j < m ? 0 : n));
      });
    }
    const int shift = between(0, 40);
    for (int j = 0; j < std::min(m, n); ++j) a((j + shift) % m, j) += 6;
    return a;
  }

  /// Computes the factors that the routine takes as input.
  void prepare(Call& call, Library library) {
    Call factoring = call;
    if (is({"ormqr", "orgqr"})) {
      factoring.m = static_cast<int>(call.a.height);
      factoring.n = call.k;
    }
    const std::string routine = is({"potrs", "potri"})   ? "potrf"
                                : is({"getrs", "getri"}) ? "getrf"
                                : is({"ormqr", "orgqr"}) ? "geqrf"
                                                         : "";
    if (routine.empty()) return;
    ASSERT_EQ(factoring.run_with_workspace(library, routine), 0);
    call.a = factoring.a;
    call.pivots = factoring.pivots;
    call.tau = factoring.tau;
  }

  void corrupt(Call& call) {
    std::vector<int*> numbers{&call.m, &call.n, &call.k, &call.nrhs, &call.pencil};
    for (Operand* operand : {&call.a, &call.b}) {
      numbers.insert(numbers.end(), {&operand->row, &operand->col, &operand->descriptor.front()});
      for (int field = 2; field < 9; ++field) numbers.push_back(&operand->descriptor[field]);
    }
    int& number = *numbers[between(0, static_cast<int>(numbers.size()) - 1)];
    const int change = random.one_of({-1 - number, -number, -1, 1, 2, 50});
    if (random.chance(10)) {
      *random.one_of({&call.side, &call.uplo, &call.trans, &call.diag}) =
          random.one_of({'X', 'T', 'C'});
    } else {
      number += change;
    }
  }

  /// Returns true if the routine uses this entry of A. The others are NaN.
  bool is_used(const Call& call, Index i, Index j) const {
    if (!is_triangular()) return true;
    if (i == j) return call.diag == 'N' || !is({"trtri", "trtrs"});
    return (i > j) == (call.uplo == 'L');
  }

  Random random{0};
  int largest = 40;
};

void expect_alike(const Entries& ours, const Entries& theirs, char type, const char* name) {
  const double tolerance = type == 's' || type == 'c' ? 2e-4 : 1e-12;
  for (Index i = 0; i < ours.size(); ++i) {
    const bool is_untouched = std::isnan(theirs.get(i).real()) && std::isnan(ours.get(i).real());
    if (is_untouched || std::abs(ours.get(i) - theirs.get(i)) < tolerance) continue;
    FAIL() << name << " has " << ours.get(i) << " for " << theirs.get(i) << " at " << i;
  }
}

void expect_numbers(const Operand& operand, const std::function<bool(Index, Index)>& counts) {
  operand.for_each([&](Index i, Index j, Index place) {
    EXPECT_TRUE(!counts(i, j) || std::isfinite(std::abs(operand.entries.get(place))));
  });
}

TEST_P(SideBySide, LeavesTheSameArrays) {
  int round = 0;
  repeat(24, [&](Call& ours) {
    // Every sixth call is in double precision and spans several of Rubato's own blocks.
    largest = ++round % 6 == 1 ? 300 : 40;
    prepare(ours, random.one_of({Library::scalapack, Library::drop_in}));
    Call theirs = ours;
    EXPECT_EQ(ours.run_with_workspace(Library::drop_in, GetParam()), 0);
    EXPECT_EQ(theirs.run_with_workspace(Library::scalapack, GetParam()), 0);
    expect_alike(ours.a.entries, theirs.a.entries, ours.type, "A");
    expect_alike(ours.b.entries, theirs.b.entries, ours.type, "B");
    expect_alike(ours.tau, theirs.tau, ours.type, "TAU");
    expect_alike(ours.scale, theirs.scale, ours.type, "SCALE");
    expect_numbers(ours.b, [&](Index, Index) { return !is({"sygst", "syngst"}); });
    expect_numbers(ours.a, [&](Index i, Index j) { return is_used(ours, i, j); });
    EXPECT_TRUE(!is({"geqpf"}) || ours.pivots == theirs.pivots);
    if (!is({"getrf", "gesv"})) return;
    const Axis& rows = ours.a.rows;
    const int top = ours.a.row - 1;
    for (Index i = rows.local(top); i < rows.local(top + std::min(ours.m, ours.n)); ++i)
      EXPECT_EQ(ours.pivots[i], theirs.pivots[i]);
  });
}

TEST_P(SideBySide, RefusesTheSameAndAsksForTheSameWorkspace) {
  const bool has_query = is_by_qr() || is({"getri"});
  // ScaLAPACK's p?posv and p?potri misnumber their arguments, so compare with routines that have
  // the same arguments.
  const std::string oracle = is({"posv"}) ? "potrs" : is({"potri"}) ? "potrf" : GetParam();
  int refused = 0;
  repeat(60, [&](Call& ours) {
    // A corrupted call that is still valid may access more entries.
    for (Operand* operand : {&ours.a, &ours.b}) operand->entries = {ours.type, 12000, 1};
    ours.a.assign([](Index i, Index j) { return i == j ? 1 : 0; });
    std::ranges::fill(ours.pivots, ours.a.row);
    if (is({"sygst", "syngst"})) ours.uplo = 'L';
    if (!random.chance(8)) corrupt(ours);
    Call theirs = ours;
    const int info = ours.run(Library::drop_in, GetParam());
    const std::string pxerbla_message = last_pxerbla_message();
    const int expected = theirs.run(Library::scalapack, oracle);
    const std::string expected_message = last_pxerbla_message();
    // After a bad descriptor, ScaLAPACK's p?gels compares a TRANS that it has not set.
    if (is({"gels"}) && expected == -1 && info < 0) return;
    EXPECT_EQ(std::min(info, 0), std::min(expected, 0));
    EXPECT_TRUE(pxerbla_message == expected_message || oracle != GetParam()) << pxerbla_message;
    refused += info < 0 ? 1 : 0;
    if (info != 0 || !has_query) return;
    EXPECT_EQ(ours.work.get(0), theirs.work.get(0));
    EXPECT_EQ(ours.integer_work, theirs.integer_work);
    EXPECT_EQ(ours.real_work.get(0), theirs.real_work.get(0));
  });
  EXPECT_GT(refused, 5);
}

INSTANTIATE_TEST_SUITE_P(, SideBySide,
                         testing::Values("potrf", "potrs", "posv", "potri", "getrf", "getrs",
                                         "gesv", "getri", "geqrf", "geqpf", "ormqr", "orgqr",
                                         "gels", "trtri", "trtrs", "sygst", "syngst"),
                         [](const auto& routine) { return routine.param; });

}  // namespace
}  // namespace rubato::test
