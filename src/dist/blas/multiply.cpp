// C = alpha A B + beta C. The largest of the three matrices is stationary, and the other two are
// sent in panels.
//
//   Stationary C   C = C + alpha A(:, k) B(k, :) for each panel k. See summa.hpp.
//   Stationary A   C(:, j) = sum of A_local B(:, j) along each process row, for each panel j.
//                  B(:, j) is first distributed like the columns of A.
//   Stationary B   This is stationary A for C^T = B^T A^T.
#include "dist/blas/multiply.hpp"

#include "dist/blas/elementwise.hpp"
#include "dist/blas/emulation.hpp"
#include "dist/blas/summa.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"
#include "dist/redistribute/working_layouts.hpp"

namespace rubato::dist {

namespace {

bool repays_upload(const Runtime& runtime, const View& a, Index thinnest) {
  return runtime.has_gpu() && !a.local.on_device() && thinnest >= runtime.tuning().block.least;
}

/// `part` is all of C or its lower triangle, of which a batch of columns is a trapezoid.
void multiply_stationary_c(Runtime& runtime, Number alpha, const View& a, const View& b,
                           Number beta, const View& c, Part part) {
  if (c.local.conjugated) {
    return multiply_stationary_c(runtime, std::conj(alpha), a.conj(), b.conj(), std::conj(beta),
                                 c.conj(), part);
  }
  const auto work = [&](const View& batch, Range columns) {
    const Range rows = rows_in(c, part, columns);
    const View left = a.sub(rows, a.all_cols());
    const View right = b.columns(columns);
    const View target = batch.sub(rows, batch.all_cols());
    using enum Summa::Routine;
    Summa(runtime, part == Part::all ? gemm : gemm_into_triangle, {left}, right, target)
        .gemm(alpha, left, right, beta, target, part);
  };
  const Use use = beta == 0.0 && part == Part::all ? Use::overwrite : Use::update;
  if (repays_upload(runtime, c, a.cols.size)) return in_working_batches(runtime, c, use, work);
  for_each_resident_strip(runtime, c, use, [&](const View& strip, Range columns) {
    work(strip.columns(columns), columns);
  });
}

void multiply_stationary_a(Runtime& runtime, Number alpha, const View& a, const View& b,
                           Number beta, const View& c) {
  if (a.local.conjugated) {
    return multiply_stationary_a(runtime, std::conj(alpha), a.conj(), b.conj(), std::conj(beta),
                                 c.conj());
  }
  sum_along_rows(runtime, a, b, beta, c,
                 [&](Lane& lane, const Block& x, Number local_beta, const Block& sums) {
                   lane.gemm(alpha, a.local, x, local_beta, sums);
                 });
}

bool keeps_c(const Runtime& runtime, const View& a, const View& b, const View& c) {
  const auto is_beside_c = [&](const View& operand) {
    return operand.local.on_device() == c.local.on_device() && !operand.local.on_disk();
  };
  const Index thinnest = std::min(c.rows.size, c.cols.size);
  // One rank has nothing to send. A stationary A makes products that are too narrow to emulate.
  const Index deepest = runtime.tuning().emulation.deepest_update;
  return !is_thin(thinnest, a.cols.size) ||
         (runtime.comm().size() == 1 && is_beside_c(a) && is_beside_c(b) && is_beside_c(c) &&
          !a.local.conjugated && !b.local.conjugated && !c.local.conjugated) ||
         (thinnest >= 2 * deepest &&
          would_emulate(runtime, c.type(), local_shape(c, deepest), a.cols.size));
}

}  // namespace

Working on_best_device(Runtime& runtime, const View& a, Index thinnest) {
  if (!repays_upload(runtime, a, thinnest)) return {a, nullptr};
  return to_working_layout_if_it_fits(runtime, a).value_or(Working{a, nullptr});
}

void sum_along_rows(Runtime& runtime, const View& a, const View& b, Number beta, const View& c,
                    const LocalProduct& product) {
  GridExecutor& executor = runtime.executor_for(a);
  Workspace workspace = executor.workspace();
  PanelBroadcaster broadcaster;
  Block buffer;
  // B may be real where A is complex.
  View model = a.t();
  model.local.type = c.type();
  const Index width = halve_until_it_fits(
      std::min(c.cols.size, 2 * executor.tuning().block.most), [&](Index tried) {
        workspace.clear();
        agree_on(runtime.comm(), [&] {
          broadcaster = {runtime, executor, workspace, 0, {{b}, model, true, 1}, tried};
          buffer = workspace.on_device(c.type(), a.local.rows, tried);
        });
      });
  for (const Range columns : pieces_of(c.all_cols(), width)) {
    const Block sums = buffer.shaped(a.local.rows, columns.size());
    if (beta != 0.0) redistribute(runtime, c.columns(columns), a.beside(sums));
    const Block x = broadcaster.broadcast(b.columns(columns), a.t());
    if (executor.is_member()) {
      product(executor.panel_lane(), x, a.cols.me == 0 ? beta : 0, sums);
      executor.sum(executor.panel_lane(), a.along_row(), sums);
    }
    executor.synchronize();
    redistribute(runtime, a.beside(sums), c.columns(columns));
  }
}

void multiply(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
              const View& c, Part part) {
  if (c.rows.size == 0 || c.cols.size == 0) return;
  if (a.cols.size == 0 || alpha == 0.0) return scale_by(runtime, beta, c, part);
  if (part == Part::upper) return multiply(runtime, alpha, b.t(), a.t(), beta, c.t(), Part::lower);
  if (keeps_c(runtime, a, b, c)) return multiply_stationary_c(runtime, alpha, a, b, beta, c, part);
  if (part != Part::all) {
    // C is much smaller than A, so all of the product is formed.
    View shape = c;
    if (c.local.on_disk()) shape.local.memory = Memory::host;
    const Working whole = allocate(runtime, shape);
    multiply(runtime, alpha, a, b, 0, whole.view);
    return add(runtime, 1, whole.view, beta, c, part);
  }
  if (c.rows.size < c.cols.size) return multiply(runtime, alpha, b.t(), a.t(), beta, c.t());
  for_each_resident_strip(runtime, a, Use::read, [&](const View& strip, Range k) {
    multiply_stationary_a(runtime, alpha,
                          on_best_device(runtime, strip.columns(k), c.cols.size).view,
                          b.sub(k, b.all_cols()), k.begin == 0 ? beta : 1, c);
  });
}

void multiply_keeping_a(Runtime& runtime, const View& a, const View& b, const View& c) {
  multiply_stationary_a(runtime, 1, a, b, 0, c);
}

}  // namespace rubato::dist
