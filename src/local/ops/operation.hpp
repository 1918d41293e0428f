// The operations that a queue can run, as plain values.
//
// A back end may assume that the block which an operation writes is in storage order (not a
// transposed view), except in operations that move or select rows. Lane's gemm, herk and trsm
// transpose the whole operation where necessary. Callers of Lane::submit must do so themselves.
#pragma once

#include <variant>
#include <vector>

#include "local/ops/eigen_operations.hpp"
#include "local/ops/generate.hpp"
#include "local/ops/kernel_call.hpp"
#include "local/ops/ldl_operations.hpp"
#include "local/ops/pivot_exchange.hpp"
#include "local/ops/pivoting_operations.hpp"
#include "local/ops/powers_of_two.hpp"
#include "local/ops/precision_operations.hpp"
#include "local/ops/residue_operations.hpp"
#include "support/narrow.hpp"

namespace rubato::local {

enum class Part { all, lower, upper, strictly_lower, strictly_upper };

/// Returns the same part as seen in the transpose.
constexpr Part mirrored(Part part) {
  if (part == Part::lower) return Part::upper;
  if (part == Part::upper) return Part::lower;
  if (part == Part::strictly_lower) return Part::strictly_upper;
  return part == Part::strictly_upper ? Part::strictly_lower : part;
}

/// Returns a triangle as a part, without its diagonal if that is implied.
constexpr Part triangle_part(Uplo uplo, Diag diag = Diag::non_unit) {
  const Part lower = diag == Diag::unit ? Part::strictly_lower : Part::lower;
  return uplo == Uplo::lower ? lower : mirrored(lower);
}

/// Returns the entries strictly on the other side of the diagonal from a triangle.
constexpr Part outside_of(Uplo uplo) { return triangle_part(opposite(uplo), Diag::unit); }

/// The rows [begin, end) that a part covers in column j of a block with m rows.
struct RowSpan {
  Index begin, end;

  constexpr RowSpan(Part part, Index j, Index m) : begin(0), end(m) {
    if (part == Part::lower) begin = std::min(j, m);
    if (part == Part::strictly_lower) begin = std::min(j + 1, m);
    if (part == Part::upper) end = std::min(j + 1, m);
    if (part == Part::strictly_upper) end = std::min(j, m);
  }
};

/// Copies a block. For a copy between host and device, `from` must be in storage order too.
struct Copy {
  Block from, to;

  Operands operands() { return {output(to), input(from)}; }
  KernelCall call() const {
    if (from.on_device() == to.on_device()) return call_on(Kernel::copy, to);
    return call_on(to.on_device() ? Kernel::upload : Kernel::download, to);
  }
};

struct Fill {
  Block a;
  Part part;
  double value;

  Operands operands() { return {output(a)}; }
  KernelCall call() const { return call_on(Kernel::fill, a); }
};

/// B = alpha A + beta B in a part of B. An operand whose coefficient is 0 is not read.
struct Add {
  Number alpha;
  Block a;
  Number beta;
  Block b;
  Part part = Part::all;

  Operands operands() { return {output(b), input(a)}; }
  KernelCall call() const { return call_on("add", b); }
};

/// dots_j = the sum over i of a_ij b_ij, in double complex.
struct DotColumns {
  Block a, b, dots;

  Operands operands() { return {input(a), input(b), output(dots)}; }
  KernelCall call() const { return call_on("dot", a); }
};

/// Copies row from_rows[i] to row to_rows[i]. An empty list stands for 0, 1, 2...
struct MoveRows {
  Block from, from_rows, to, to_rows;

  Index count() const { return std::max(from_rows.size(), to_rows.size()); }

  Operands operands() { return {output(to), input(from), input(from_rows), input(to_rows)}; }
  KernelCall call() const { return {Kernel::move_rows, {count(), to.cols, 1}}; }
};

/// Exchanges two blocks of one shape, such as two rows or any other vectors.
struct Swap {
  Block x, y;

  Operands operands() { return {output(x), output(y)}; }
  KernelCall call() const { return call_on(Kernel::swap, x); }
};

enum class Order { forward, backward };

/// Swaps row `first + i` of A with row `pivots[i] - 1` of B, for each i in order. B either does not
/// overlap A, or is A itself, in which case this is LAPACK's xLASWP.
struct Interchange {
  /// A device takes at most this many swaps, and composes them into one permutation in `moves`.
  /// RowSwapper takes any number.
  static constexpr Index batch = 1024;
  static constexpr Index moves_size(Index swaps) { return 9 * swaps + 16; }

  Block a, b, pivots;
  Index first = 0;
  Order order = Order::forward;
  Block moves{};

  Operands operands() { return {output(a), output(b), input(pivots), output(moves)}; }
  KernelCall call() const { return {Kernel::interchange, {pivots.size(), a.cols, 1}}; }
};

/// C = alpha A B + beta C
struct Gemm {
  Number alpha;
  Block a, b;
  Number beta;
  Block c;

  Operands operands() { return {output(c), input(a), input(b)}; }
  KernelCall call() const {
    return call_on(a.transposed ? Kernel::inner_gemm : Kernel::gemm, c, a.cols);
  }
};

/// C = alpha A A^H + beta C, on one triangle of C.
struct Herk {
  Uplo uplo;
  double alpha;
  Block a;
  double beta;
  Block c;

  Operands operands() { return {output(c), input(a)}; }
  KernelCall call() const { return call_on(Kernel::herk, c, a.cols); }
};

/// C += alpha A B, for the Hermitian A of which one triangle is stored. No block is a transposed
/// view.
struct Hemm {
  Uplo uplo;
  Number alpha;
  Block a, b, c;

  Operands operands() { return {output(c), input(a), input(b)}; }
  KernelCall call() const { return call_on("hemm", c, a.cols); }
};

/// B = inv(A) B or B inv(A). `uplo` names the triangle as seen through the view A.
struct Trsm {
  Side side;
  Uplo uplo;
  Diag diag;
  Block a, b;

  Operands operands() { return {output(b), input(a)}; }
  KernelCall call() const {
    return side == Side::left ? call_on(Kernel::left_trsm, b) : call_on(Kernel::right_trsm, b.t());
  }
};

/// B = alpha A B or alpha B A, for a triangle that is named as in Trsm. Only hosts run it.
struct Trmm {
  Side side;
  Uplo uplo;
  Diag diag;
  Number alpha;
  Block a, b;

  Operands operands() { return {output(b), input(a)}; }
  KernelCall call() const { return call_on("trmm", b, a.cols); }
};

/// Cholesky factorization. `info` receives the 1-based index of the first pivot that is not
/// positive or is NaN, or 0 if there is none.
struct Potrf {
  Uplo uplo;
  Block a, info, scratch{};

  Operands operands() { return {output(a), output(info), output(scratch)}; }
  KernelCall call() const { return call_on(Kernel::potrf, a); }
};

/// LU of a panel that has at least as many rows as columns. `pivots` are 1-based. If `pivots` is
/// empty, A must be square and no rows are swapped. A zero pivot is not reported: the caller must
/// look for it on the diagonal.
struct Getrf {
  Block a, pivots, scratch{};
  PivotExchange* exchange = nullptr;  ///< It is set if other ranks have more rows of the panel.

  Operands operands() { return {output(a), output(pivots), output(scratch)}; }
  KernelCall call() const {
    if (exchange != nullptr) return call_on(Kernel::getrf, a, exchange->leaf_width());
    return call_on(pivots.empty() ? Kernel::unpivoted_getrf : Kernel::getrf, a);
  }
};

/// Householder QR of a panel, as in LAPACK's xGEQRF.
struct Geqrf {
  Block a, tau, scratch{};

  Operands operands() { return {output(a), output(tau), output(scratch)}; }
  KernelCall call() const { return call_on(Kernel::geqrf, a); }
};

/// Reconstructs Householder reflectors from an explicit Q and R (Ballard et al.).
///
/// It factors Q - S = V U, where the diagonal matrix of signs S is chosen so that no pivoting is
/// needed. `q` is the top square of Q. On return it holds V below the diagonal and S R on and above
/// it, and `r` holds U.
struct Reconstruct {
  Block q, r, tau;

  Operands operands() { return {output(q), output(r), output(tau)}; }
  KernelCall call() const { return call_on(Kernel::reconstruct, q); }
};

enum class Measure {
  sum,
  max,
  squares,   ///< The sum of (|a_ij| / scale)^2.
  exponent,  ///< The largest `biased_exponent`, with `weights` as the shifts of the rows.
  ratio      ///< The largest |a_ij| / divisors_ij, where 0 / 0 counts as 0.
};

constexpr bool is_maximum(Measure measure) {
  return measure != Measure::sum && measure != Measure::squares;
}

/// Reduces the magnitudes in each column of a part of A, and accumulates the result into that
/// column's double in `totals`. The optional `weights` multiply the rows. `divisors` are real.
struct ReduceColumns {
  Measure measure;
  Part part;
  Block a, totals;
  double scale = 1;
  Block weights{};
  Block divisors{};

  Operands operands() { return {input(a), output(totals), input(weights), input(divisors)}; }
  KernelCall call() const { return call_on(Kernel::magnitudes, a.stored()); }
};

/// Stores from_ij 2^(row_exponents_i + col_exponents_j) in a part of `to`, which may be `from`.
/// Both are in storage order. The exponents are doubles, and an empty list stands for zeros.
struct Scale {
  Block from, row_exponents, col_exponents, to;
  Store store = Store::assign;
  Part part = Part::all;

  Operands operands() {
    return {output(to), input(from), input(row_exponents), input(col_exponents)};
  }
  KernelCall call() const { return call_on("scale", to); }
};

using Operation =
    std::variant<Copy, Fill, Add, DotColumns, MoveRows, Swap, Interchange, Gemm, Herk, Hemm, Trsm,
                 Trmm, Potrf, Getrf, Geqrf, Reconstruct, ReduceColumns, Squares, Randomize,
                 OrderColumns, FindPivotColumn, TakeColumn, ReflectColumn, Demote, Split, SplitGemm,
                 ChaseBulges, ApplyDiamonds, Hetrd, Rotate, Secular, SecularVectors, Scale,
                 BalanceColumns, SplitResidues, ResidueGemm, Generate, CopySegments, CombineRows>;

// These return an equivalent operation whose output block is not a transposed view.
Gemm in_storage_order(const Gemm& op);
Herk in_storage_order(const Herk& op);
Trsm in_storage_order(const Trsm& op);
Trmm in_storage_order(const Trmm& op);
Scale in_storage_order(const Scale& op);
ResidueGemm in_storage_order(const ResidueGemm& op);

/// Splits a solve after the first `order` rows and columns of A. For L X = B, the results are
/// X1 = inv(L11) B1, B2 = B2 - L21 X1 and X2 = inv(L22) B2. The other cases are symmetric.
inline std::tuple<Trsm, Gemm, Trsm> halves_of(const Trsm& op, Index order) {
  const bool left = op.side == Side::left;
  Range first{0, order};
  Range second{order, op.a.rows};
  if (left != (op.uplo == Uplo::lower)) std::swap(first, second);
  const auto a = [&](Range rows, Range cols) { return op.a.row_range(rows).col_range(cols); };
  const auto b = [&](Range half) { return left ? op.b.row_range(half) : op.b.col_range(half); };
  return {Trsm{op.side, op.uplo, op.diag, a(first, first), b(first)},
          left ? Gemm{-1, a(second, first), b(first), 1, b(second)}
               : Gemm{-1, b(first), a(first, second), 1, b(second)},
          Trsm{op.side, op.uplo, op.diag, a(second, second), b(second)}};
}

/// Splits a product likewise. It reverses a solve: B2 = alpha L22 B2, B2 = B2 + alpha L21 B1 and
/// B1 = alpha L11 B1.
inline std::tuple<Trmm, Gemm, Trmm> halves_of(const Trmm& op, Index order) {
  auto [first, between, second] = halves_of(Trsm{op.side, op.uplo, op.diag, op.a, op.b}, order);
  between.alpha = op.alpha;
  return {Trmm{op.side, op.uplo, op.diag, op.alpha, second.a, second.b}, between,
          Trmm{op.side, op.uplo, op.diag, op.alpha, first.a, first.b}};
}

/// Calls `run` with the Gemm or the Herk that computes the same product in native arithmetic.
template <class Run>
void with_native(const ResidueGemm& op, Run run) {
  if (op.uplo) return run(Herk{*op.uplo, op.alpha.real(), op.a, op.beta.real(), op.c});
  run(Gemm{op.alpha, op.a, op.b.t(), op.beta, op.c});
}

Operands operands(Operation& operation);
KernelCall call_of(const Operation& operation);

/// Returns true if the operation calls MPI, and so must run on the scheduler's thread.
inline bool communicates(const Operation& operation) {
  const auto* getrf = std::get_if<Getrf>(&operation);
  return getrf != nullptr && getrf->exchange != nullptr;
}

/// Returns the workspace of a panel factorization, or null for any other operation.
Block* scratch_of(Operation& operation);

/// Returns the BLAS `trans` argument for a block. BLAS cannot conjugate without transposing.
inline Op blas_op(const Block& block) {
  if (block.transposed) return block.conjugated ? Op::adjoint : Op::transpose;
  if (block.conjugated) throw std::logic_error("BLAS cannot conjugate without transposing");
  return Op::none;
}

/// Returns a leading dimension that BLAS accepts. BLAS checks it even for a block with no columns.
inline int ld(const Block& a) { return narrow(std::max(a.ld, a.stored().rows)); }

}  // namespace rubato::local
