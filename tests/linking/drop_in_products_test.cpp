// Tests of the drop-in's PBLAS that PBLAS's own testers lack. Every entry that a call must not read
// is NaN.
#include <gtest/gtest.h>

#include "linking/blacs_fixture.hpp"
#include "support/text.hpp"

namespace rubato::test {
namespace {

Op op_named(char trans) {
  return trans == 'N' ? Op::none : trans == 'T' ? Op::transpose : Op::adjoint;
}

Dense unreadable(const Dense& a) {
  return tabulate(a.rows, a.cols, [](Index, Index) { return Complex(NAN, NAN); });
}

class Products : public testing::TestWithParam<std::string> {
 protected:
  bool is(std::initializer_list<std::string> routines) const {
    return std::ranges::count(routines, GetParam()) > 0;
  }
  bool is_hermitian() const { return GetParam().starts_with("he"); }
  bool is_update() const { return is({"syrk", "herk", "syr2k", "her2k"}); }
  bool is_triangular() const { return is({"trmm", "trsm"}); }
  Op mirroring() const { return is_hermitian() ? Op::adjoint : Op::transpose; }
  int size() { return random.chance(12) ? 0 : static_cast<int>(random.between(1, 40)); }

  Dense random_matrix(Index m, Index n) {
    return call.type == 'd' ? random.matrix<double>(m, n) : random.matrix<Complex>(m, n);
  }

  Complex coefficient(bool is_real) {
    return random.one_of<Complex>({0, 1, {-0.5, is_real || call.type == 'd' ? 0.0 : 2.0}});
  }

  /// Places a matrix with any offsets, blocks and sources.
  Operand placed(const Dense& values) {
    const auto small = [&](Index low, Index high) { return int(random.between(low, high)); };
    const Layout layout{
        1, 2, small(1, 9), small(1, 9), small(0, grid.rows - 1), small(0, grid.cols - 1)};
    return {grid, call.type, values, layout, small(0, 11), small(0, 11)};
  }

  bool is_stored(Index i, Index j) const { return i == j || (i > j) == (call.uplo == 'L'); }

  /// Returns the part of a symmetric or triangular matrix that the call may read.
  Dense stored(const Dense& a) const {
    return tabulate(a.rows, a.cols, [&](Index i, Index j) {
      const bool is_unit = i == j && is_triangular() && call.diag == 'U';
      if (!is_stored(i, j) || is_unit) return Complex(NAN, NAN);
      return i == j && is_hermitian() ? Complex(a(i, j).real(), NAN) : a(i, j);
    });
  }

  void draw_options(int seed) {
    random = Random(seed);
    call = {.type = is_hermitian() || seed % 2 == 0 ? 'z' : 'd',
            .side = random.one_of({'L', 'R'}),
            .uplo = random.one_of({'L', 'U'}),
            .trans = is_update() ? random.one_of({'N', is_hermitian() ? 'C' : 'T'})
                                 : random.one_of({'N', 'T', 'C'}),
            .trans_b = random.one_of({'N', 'T', 'C'}),
            .diag = random.one_of({'N', 'U'}),
            .m = size(),
            .k = size()};
    call.n = is_update() ? call.m : size();
    call.alpha = coefficient(is({"herk"}));
    call.beta = is_triangular() ? 0 : coefficient(is({"herk", "her2k"}));
  }

  /// Draws A and B, and returns the term of the result that holds alpha.
  Dense draw_inputs() {
    const auto input = [&](const Dense& a) {
      return placed(call.alpha == 0.0 ? unreadable(a) : a);
    };
    const Op op = op_named(call.trans);
    if (is({"gemm"}) || is_update()) {
      const Dense a = random_matrix(call.m, call.k);
      const Dense b = is({"syrk", "herk"}) ? a : random_matrix(call.n, call.k);
      const Dense right = with(mirroring(), b);
      const Dense product = call.alpha * (a * right);
      call.a = input(with(op, a));
      call.b = input(is({"gemm"}) ? with(op_named(call.trans_b), right) : with(op, b));
      return is({"syr2k", "her2k"}) ? product + with(mirroring(), product) : product;
    }
    const Index order = call.side == 'L' ? call.m : call.n;
    const Dense half = 0.05 * random_matrix(order, order);
    const Dense a = half + with(mirroring(), half) + identity(order, order);
    const Dense factor = is_triangular()
                             ? with(op, triangle(a, call.uplo == 'L' ? Uplo::lower : Uplo::upper,
                                                 call.diag == 'U' ? Diag::unit : Diag::non_unit))
                             : a;
    const Dense x = random_matrix(call.m, call.n);
    const Dense product = call.side == 'L' ? factor * x : x * factor;
    call.a = input(stored(a));
    call.b = input(is({"trsm"}) ? product : x);
    return call.alpha * (is({"trsm"}) ? x : product);
  }

  const int rows = world_size() % 2 == 0 ? 2 : 1;
  const BlacsGrid grid{rows, world_size() / rows};
  Random random{0};
  Call call;
};

TEST_P(Products, ReadAndWriteOnlyWhatTheyShould) {
  for (int seed = 0; seed < 30; ++seed) {
    draw_options(seed);
    SCOPED_TRACE(concat("seed ", seed, ", alpha ", call.alpha, ", beta ", call.beta));
    const Dense product = draw_inputs();
    Dense c = random_matrix(call.m, call.n);
    if (is_update()) c = c + with(mirroring(), c);
    // With beta = 1, PBLAS may return at once, and leave a Hermitian diagonal as it is.
    const Dense given = is_update() && call.beta != 1.0 ? stored(c) : c;
    call.c = placed(call.beta == 0.0 ? unreadable(c) : given);
    Operand& output = is_triangular() ? call.b : call.c;
    const Operand before = output;
    call.run(Library::drop_in, GetParam());

    const Dense expected = product + call.beta * c;
    output.for_each([&](Index i, Index j, Index place) {
      if (is_update() && !is_stored(i, j)) return;
      EXPECT_LT(std::abs(output.entries.get(place) - expected(i, j)), 1e-12) << i << ' ' << j;
      output.entries.set(place, before.entries.get(place));
    });
    for (Index place = 0; place < output.entries.size(); ++place) {
      const Complex old = before.entries.get(place);
      const Complex now = output.entries.get(place);
      EXPECT_TRUE(now == old || (std::isnan(std::abs(old)) && std::isnan(std::abs(now)))) << place;
    }
    if (HasFailure()) return;
  }
}

INSTANTIATE_TEST_SUITE_P(, Products,
                         testing::Values("gemm", "symm", "hemm", "syrk", "herk", "syr2k", "her2k",
                                         "trmm", "trsm"),
                         [](const auto& routine) { return routine.param; });

}  // namespace
}  // namespace rubato::test
