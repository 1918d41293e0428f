#include "dist/solve/solve.hpp"

#include "dist/blas/multiply.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/matrix/panels.hpp"
#include "dist/methods/apply_q.hpp"
#include "dist/permute/row_permutation.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"
#include "dist/redistribute/temporary.hpp"
#include "dist/solve/ldl_solve.hpp"

namespace rubato::dist {

namespace {

void solve_by_cholesky(Runtime& runtime, const Factors& cholesky, Op op, const View& b) {
  // The transpose of a Hermitian matrix is its conjugate.
  const View x = (op == Op::transpose) != cholesky.is_upper ? b.conj() : b;
  const View& l = cholesky.view();
  TriangularSolver solver(runtime, l, x);
  // X = inv(L^H) inv(L) B
  solver.solve({l, Uplo::lower}, x);
  solver.solve({l.adjoint(), Uplo::upper}, x);
}

void solve_by_r(Runtime& runtime, const Factors& qr, Op op, const View& b) {
  const Triangle r{leading_square(qr.view()), Uplo::upper};
  TriangularSolver(runtime, r.a, b).solve(r.with(op), b);
}

/// Returns true if Q's first n columns are worth forming, and fit with eight panels to spare. One
/// of B and X has m rows, and the other has n. A copy of the one with n rows must fit too.
bool repays_forming_q(Runtime& runtime, const Factors& qr, const View& m_rows, const View& n_rows) {
  const View& a = qr.view();
  // For a nearly square A the product saves no arithmetic, so it needs more columns to pay.
  const Index least_columns = (a.rows.size >= 2 * a.cols.size ? 3 : 16) * a.cols.size;
  const bool is_resident = runtime.has_gpu() ? m_rows.local.on_device() : m_rows.local.on_host();
  if (n_rows.cols.size <= least_columns || qr.plan.out_of_core || !is_resident ||
      n_rows.local.on_disk())
    return false;
  Need need{.host = static_cast<double>(runtime.pending_host_bytes(false))};
  need.of(n_rows.local.memory) += local::bytes_of(a.type(), n_rows.local.rows, n_rows.local.cols);
  need.of(runtime.backend_memory()) +=
      local::bytes_of(a.type(), a.local.rows, a.local.cols + 8 * widest_panel(a));
  return Budget(runtime).assess(need).fits();
}

/// One product with Q1, the first n columns of Q, takes 2 m n operations for each column, where the
/// reflectors take 4 m n - 2 n^2. It also needs no copy of the tall operand. Returns false, and
/// changes nothing, if that does not pay or does not fit.
bool solve_with_formed_q(Runtime& runtime, const Factors& qr, Op op, const View& b,
                         const View& x) try {
  const auto [m_rows, n_rows] = op == Op::none ? std::pair(b, x) : std::pair(x, b);
  if (!repays_forming_q(runtime, qr, m_rows, n_rows)) return false;
  const Working q1 = allocate_beside(runtime, qr.view(), qr.view().cols.size);
  form_q(runtime, qr, q1.view);
  const Working y = allocate(runtime, n_rows);
  if (op == Op::none) {
    // X = inv(R) Q1^H B
    multiply(runtime, 1, q1.view.adjoint(), b, 0, y.view);
    solve_by_r(runtime, qr, op, y.view);
    redistribute(runtime, y.view, x);
  } else {
    // X = Q1 inv(R^H) B
    redistribute(runtime, b, y.view);
    solve_by_r(runtime, qr, op, y.view);
    multiply(runtime, 1, q1.view, y.view, 0, x);
  }
  return true;
} catch (const LateOutOfMemory&) {
  throw;
} catch (const OutOfMemory&) {
  return false;
}

void solve_beside(Runtime& runtime, const Factors& qr, Op op, const View& b, const View& x) {
  const Working tall = allocate_beside(runtime, qr.view(), b.cols.size);
  const View top = tall.view.sub({0, qr.view().cols.size}, b.all_cols());
  if (op == Op::none) {
    // X = inv(R) (Q^H B)(0:n, :)
    redistribute(runtime, b, tall.view);
    reflect(runtime, qr, true, tall.view);
    solve_by_r(runtime, qr, op, top);
    redistribute(runtime, top, x);
  } else {
    // X = Q [inv(R^H) B; 0]
    set_to_zero(runtime, tall.view);
    redistribute(runtime, b, top);
    solve_by_r(runtime, qr, op, top);
    reflect(runtime, qr, false, tall.view);
    redistribute(runtime, tall.view, x);
  }
}

}  // namespace

void solve_by_lu(Runtime& runtime, const Factors& lu, Op op, const View& b, Index zeros) {
  const View a = lu.view().with(op);
  GridExecutor& executor = runtime.executor_for(b);
  Workspace workspace = executor.workspace();
  std::unique_ptr<RowPermuter> permuter;
  std::unique_ptr<Destinations> destinations;
  std::optional<TriangularSolver> solver;
  halve_until_it_fits(b.cols.size, [&](Index width) {
    workspace.clear();
    agree_on(runtime.comm(), [&] {
      permuter = std::make_unique<RowPermuter>(executor, workspace, b, width);
      destinations = std::make_unique<Destinations>(workspace, b.rows);
      if (op == Op::none) return destinations->prepend(lu.pivots, 0);
      destinations->prepend_inverse(lu.pivots, 0);
    });
    solver.emplace(runtime, lu.view(), b);
  });
  const auto permute = [&] {
    permuter->permute(b.local, destinations->moves(0), 0);
    executor.synchronize();
  };

  if (op == Op::none) {
    // X = inv(U) inv(L) P B
    permute();
    solver->solve({a, Uplo::lower, Diag::unit}, b);
    solver->solve({a, Uplo::upper, Diag::non_unit}, b);
  } else {
    // X = P^T inv(op(L)) inv(op(U)) B
    const Range rest = a.rows_from(zeros);
    solver->solve({a.sub(rest, rest), Uplo::lower, Diag::non_unit}, b.sub(rest, b.all_cols()));
    solver->solve({a, Uplo::upper, Diag::unit}, b);
    permute();
  }
}

void apply_inverse(Runtime& runtime, const Factors& factors, Op op, const View& b) {
  if (b.local.on_disk()) {
    return update_in_pieces(runtime, b,
                            [&](const View& host) { apply_inverse(runtime, factors, op, host); });
  }
  switch (factors.method) {
    case Method::cholesky:
      return solve_by_cholesky(runtime, factors, op, b);
    case Method::ldl:
      return solve_by_ldl(runtime, factors, op, b);
    case Method::lu:
      return solve_by_lu(runtime, factors, op, b);
    case Method::qr:
    case Method::qrcp:
      return solve_by_r(runtime, factors, op, b);
  }
}

void solve_by_qr(Runtime& runtime, const Factors& qr, Op op, const View& b, const View& x) {
  if (op == Op::transpose) return solve_by_qr(runtime, qr, Op::adjoint, b.conj(), x.conj());
  if (solve_with_formed_q(runtime, qr, op, b, x)) return;
  const auto solve = [&](Range columns) {
    solve_beside(runtime, qr, op, b.columns(columns), x.columns(columns));
  };
  // If X overlaps B without being aligned with it, one batch of X's columns could overwrite the
  // next batch of B's. All the columns are then solved at once.
  const bool is_aligned = b.cols.source == x.cols.source && same_distribution(b.cols, x.cols) &&
                          b.flipped == x.flipped && b.local.data == x.local.data;
  if (!runtime.comm().all(is_aligned || !overlap(b.local, x.local))) return solve(b.all_cols());
  in_pieces_that_fit(b.all_cols(), solve);
}

void apply_q(Runtime& runtime, const Factors& qr, Side side, Op op, const View& c) {
  // Each case is Q or Q^H from the left, on a view of C.
  const bool left = side == Side::left;
  const View from_left = left ? c : c.adjoint();
  const View target = op == Op::transpose ? from_left.conj() : from_left;
  in_pieces_that_fit(target.all_cols(), [&](Range columns) {
    const Working working = to_rows_of(runtime, qr.view(), target.columns(columns));
    reflect(runtime, qr, left != (op == Op::none), working.view);
    write_back(runtime, working, target.columns(columns));
  });
}

void form_q(Runtime& runtime, const Factors& qr, const View& q) {
  in_pieces_that_fit(q.all_cols(), [&](Range columns) {
    const Working working = to_rows_of(runtime, qr.view(), q.columns(columns));
    set_to_identity(runtime, working.view, columns.begin);
    reflect_identity(runtime, qr, working.view, columns.begin);
    write_back(runtime, working, q.columns(columns));
  });
}

void form_q_in_place(Runtime& runtime, Factors& qr, const View& q) {
  Factors reflectors = qr;
  if (!qr.plan.copied) {
    reflectors.working = temporary_like(runtime, qr.view());
    redistribute(runtime, qr.view(), reflectors.view());
  }
  qr.is_overwritten = true;
  form_q(runtime, reflectors, q);
}

}  // namespace rubato::dist
