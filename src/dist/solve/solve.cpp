#include "dist/solve/solve.hpp"

#include "dist/blas/multiply.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/comm/agreement.hpp"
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

/// Returns a copy of the factors in a layout that lets CPUs apply Q to C where C lies. It returns
/// null unless C is much wider than A, and each rank has whole columns of it, in blocks of a panel
/// or more.
std::unique_ptr<Factors> copy_to_suit(Runtime& runtime, const Factors& qr, const View& c) try {
  const View& a = qr.view();
  const Index block = c.cols.block;
  if (runtime.has_gpu() || !a.local.on_host() || c.has_same_rows_as(a)) return {};
  if (c.rows.ranks > 1 || !is_thin(a.cols.size, c.cols.size) ||
      block < std::min(qr.sizes.width, a.cols.size))
    return {};
  View shape = c;
  shape.rows = {a.rows.size, block, 0, 0, 1, c.rows.me};
  shape.cols = {a.cols.size, block, 0, 0, c.cols.ranks, c.cols.me};
  shape.local = local::shape_only(a.type(), c.local.rows, shape.cols.local_size(), a.local.memory);
  const Working working = allocate(runtime, shape);
  redistribute(runtime, a, working.view);
  auto copy = agree_on(runtime.comm(), [&] { return std::make_unique<Factors>(qr); });
  copy->working = working;
  copy->householder.triangles = nullptr;
  return copy;
} catch (const OutOfMemory&) {
  return {};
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
  std::unique_ptr<Factors> copy = copy_to_suit(runtime, qr, op == Op::none ? b : x);
  const auto solve = [&](Range columns) {
    try {
      if (copy) return solve_beside(runtime, *copy, op, b.columns(columns), x.columns(columns));
    } catch (const OutOfMemory&) {
      copy.reset();
    }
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
