#include "dist/blas/triangular.hpp"

#include "dist/blas/elementwise.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/working_layouts.hpp"

namespace rubato::dist {

namespace {

/// sums = sums + alpha T x, over this rank's entries of T. The rows of `x` and `sums` match its
/// columns and rows of T. The squares on the diagonal are copied into `square`, with zeros around
/// the triangle.
void add_triangle_product(Lane& lane, Number alpha, const Triangle& t, const Block& x,
                          const Block& sums, const Block& square) {
  const View& a = t.a;
  for_each_tile(a, t.part(), a.all_cols(), square.rows, [&](Range rows, Range cols, Part part) {
    const Block stored = a.part(rows, cols);
    const Block tile = part == Part::all ? stored : with_zeros(lane, stored, part, square);
    lane.gemm(alpha, tile, rows_of(x, a.cols, cols), 1, rows_of(sums, a.rows, rows));
  });
}

/// B = alpha T B, where T stays in place.
void multiply_keeping_triangle(Runtime& runtime, Number alpha, const Triangle& t, const View& b) {
  if (t.a.local.conjugated)
    return multiply_keeping_triangle(runtime, std::conj(alpha), t.conj(), b.conj());
  GridExecutor& executor = runtime.executor_for(t.a);
  Workspace workspace = executor.workspace();
  const Index order = std::min(executor.tuning().diagonal_square, t.order());
  const Block square =
      agree_on(runtime.comm(), [&] { return workspace.on_device(b.type(), order, order); });
  sum_along_rows(runtime, t.a, b, 0, b, [&](Lane& lane, const Block& x, Number, const Block& sums) {
    lane.fill(sums, 0);
    add_triangle_product(lane, alpha, t, x, sums, square);
  });
}

/// Calls `work` for B in a working layout. If each CPU rank already has a share of whole columns,
/// their block size does not matter, and B stays where it is.
void in_layout_for_summa(Runtime& runtime, const View& b,
                         const std::function<void(const View&, Range)>& work) {
  // With eight cycles or more, the shares are nearly equal.
  const bool has_shares = b.rows.ranks == 1 && b.cols.block <= b.cols.size / b.cols.ranks / 8;
  if (!has_shares || runtime.has_gpu() || !b.local.on_host())
    return in_working_batches(runtime, b, Use::update, work);
  in_pieces_that_fit(b.all_cols(), [&](Range columns) { work(b.columns(columns), columns); });
}

/// Returns true if a solve is faster with B in place. Its steps are B's blocks of rows.
bool keeps_b(const Runtime& runtime, const View& a, const View& b) {
  const auto is_resident = [&](const View& matrix) {
    return runtime.has_gpu() ? matrix.local.on_device() : matrix.local.on_host();
  };
  if (!is_resident(b) || b.cols.size < 2) return false;
  if (runtime.comm().size() == 1 && is_resident(a)) return true;
  const bool has_good_blocks = b.rows.ranks == 1 || 2 * b.rows.block >= a.cols.block;
  return has_good_blocks && !is_thin(b.cols.size, a.rows.size);
}

}  // namespace

void multiply_triangular(Runtime& runtime, Number alpha, const Triangle& t, const View& b) {
  if (alpha == 0.0 || t.order() == 0 || b.cols.size == 0) return scale_by(runtime, 0, b);
  if (b.local.conjugated) return multiply_triangular(runtime, std::conj(alpha), t.conj(), b.conj());
  const bool is_narrow = b.cols.size < runtime.tuning().block.least || runtime.comm().size() > 1;
  if (is_narrow && is_thin(b.cols.size, t.order()) && !t.a.local.on_disk()) {
    const Working moved = on_best_device(runtime, t.a, b.cols.size);
    return multiply_keeping_triangle(runtime, alpha, {moved.view, t.uplo, t.diag}, b);
  }
  in_layout_for_summa(runtime, b, [&](const View& batch, Range /*columns*/) {
    Summa(runtime, Summa::Routine::trmm, {t.a}, batch, batch).trmm(alpha, t, batch);
  });
}

void solve_triangular(Runtime& runtime, Number alpha, const Triangle& t, const View& b) {
  if (alpha == 0.0 || t.order() == 0 || b.cols.size == 0) return scale_by(runtime, 0, b);
  if (b.local.conjugated) return solve_triangular(runtime, std::conj(alpha), t.conj(), b.conj());
  const auto working =
      is_thin(b.cols.size, t.order()) ? to_working_layout_if_it_fits(runtime, t.a) : std::nullopt;
  if (working) {
    TriangularSolver solver(runtime, working->view, b);
    scale_by(runtime, alpha, b);
    return solver.solve({working->view, t.uplo, t.diag}, b);
  }
  in_layout_for_summa(runtime, b, [&](const View& batch, Range /*columns*/) {
    Summa summa(runtime, Summa::Routine::trsm, {t.a}, batch, batch);
    scale_by(runtime, alpha, batch);
    summa.trsm(t, batch);
  });
}

TriangularSolver::TriangularSolver(Runtime& runtime, const View& a, const View& b) {
  const View x = b.local.conjugated ? b.conj() : b;
  try {
    if (keeps_b(runtime, a, b)) {
      summa_.emplace(runtime, Summa::Routine::trsm, std::vector{a, a.t(), a.conj(), a.adjoint()}, x,
                     x);
    }
  } catch (const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): substitution needs less.
  }
  if (!summa_) substitution_.emplace(runtime, a, b.cols.size);
}

void TriangularSolver::solve(const Triangle& t, const View& b) {
  if (substitution_) return substitution_->solve(t.a, t.uplo, t.diag, b);
  b.local.conjugated ? summa_->trsm(t.conj(), b.conj()) : summa_->trsm(t, b);
}

}  // namespace rubato::dist
