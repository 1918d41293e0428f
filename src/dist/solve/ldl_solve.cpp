#include "dist/solve/ldl_solve.hpp"

#include "dist/blas/triangular.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/permute/row_permutation.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

/// X = inv(D) X. The two rows of a block may lie on different ranks, so they are interchanged in a
/// copy of X.
void divide_by_d(Runtime& runtime, const local::BlockDiagonal& d, const View& x) {
  const local::BlockDiagonal inverse = d.inverse(x.type());
  std::vector<Index> partners(d.order());
  std::vector<Number> of_partner(d.order());
  for (Index i = 0; i < d.order(); ++i) {
    partners[i] = i + d.block_at(i);
    if (d.block_at(i) == 1) continue;
    of_partner[i] = inverse.superdiagonal(i);
    of_partner[i + 1] = inverse.subdiagonal[i];
  }
  const Working swapped = allocate(runtime, x);
  redistribute(runtime, x, swapped.view);
  interchange_rows(runtime, swapped.view, partners, local::Order::forward);

  GridExecutor& executor = runtime.executor_for(x);
  Workspace workspace = executor.workspace();
  const auto [on_host, factors] = agree_on(runtime.comm(), [&] {
    return std::pair(workspace.on_host(x.type(), x.local.rows, 2),
                     workspace.on_device(x.type(), x.local.rows, 2));
  });
  if (executor.is_member()) {
    local::with_scalar(x.type(), [&, &on_host = on_host]<class T>(T) {
      const std::span<T> entries = executor.scheduler().on_host<T>(on_host);
      for (Index i = 0; i < x.local.rows; ++i) {
        entries[i] = local::number_as<T>(of_partner[x.rows.global(i)]);
        entries[x.local.rows + i] = local::number_as<T>(inverse.diagonal[x.rows.global(i)]);
      }
    });
    executor.panel_lane().copy(on_host, factors);
    executor.panel_lane().submit(local::CombineRows{factors, swapped.view.local, x.local});
  }
  executor.synchronize();
}

}  // namespace

void solve_by_ldl(Runtime& runtime, const Factors& ldl, Op op, const View& b) {
  // The transpose of a Hermitian matrix is its conjugate, and so is the adjoint of a symmetric one.
  const bool is_hermitian = ldl.d.symmetry == Symmetry::hermitian;
  const bool conjugates = is_hermitian ? (op == Op::transpose) != ldl.is_upper : op == Op::adjoint;
  const View given = conjugates ? b.conj() : b;
  const Triangle l{ldl.view(), Uplo::lower, Diag::unit};
  in_pieces_that_fit(b.all_cols(), [&](Range columns) {
    // X = P^T inv(L*) inv(D) inv(L) P B
    const Working x = allocate_beside(runtime, l.a, columns.size());
    TriangularSolver solver(runtime, l.a, x.view);
    redistribute(runtime, given.columns(columns), x.view);
    interchange_rows(runtime, x.view, ldl.pivots, local::Order::forward);
    solver.solve(l, x.view);
    divide_by_d(runtime, ldl.d, x.view);
    solver.solve(is_hermitian ? l.adjoint() : l.t(), x.view);
    interchange_rows(runtime, x.view, ldl.pivots, local::Order::backward);
    redistribute(runtime, x.view, given.columns(columns));
  });
}

}  // namespace rubato::dist
