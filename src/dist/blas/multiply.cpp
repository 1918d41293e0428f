// C = alpha A B + beta C. The largest of the three matrices is stationary, and the other two are
// sent in panels.
//
//   Stationary C (SUMMA)   C = C + alpha A(:, k) B(k, :) for each panel k. A(:, k) is broadcast
//                          along the process rows, and B(k, :) down the process columns.
//   Stationary A           C(:, j) = sum of A_local B(:, j) along each process row, for each panel
//                          j. B(:, j) is first distributed like the columns of A.
//   Stationary B           This is stationary A for C^T = B^T A^T.
#include "dist/blas/multiply.hpp"

#include "dist/blas/emulation.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"
#include "dist/redistribute/working.hpp"
#include "dist/redistribute/working_layouts.hpp"

namespace rubato::dist {

namespace {

/// Gives every rank the rows of `source` that match its rows of `model`, and returns
/// them in `buffer`.
Block broadcast_panel(Runtime& runtime, GridExecutor& executor, const View& source,
                      const View& model, const Block& buffer) {
  const Block panel = buffer.shaped(model.local.rows, source.cols.size);
  const int root = source.has_same_rows_as(model) ? source.cols.source : 0;
  redistribute(runtime, source, model.beside(panel, root));
  if (executor.is_member()) {
    executor.broadcast(executor.panel_lane(), model.along_row(), panel, root);
    executor.scheduler().wait(executor.panel_lane().record(), "the panel has been broadcast");
  }
  return panel;
}

/// Runs SUMMA. The next pair of panels is broadcast while the previous pair is multiplied.
void multiply_stationary_c(Runtime& runtime, Number alpha, const View& a, const View& b,
                           Number beta, const View& c) {
  struct Slot {
    Block left, right;
    Event multiplied;
  };
  GridExecutor& executor = runtime.executor_for(c);
  Workspace workspace = executor.workspace();
  std::array<Slot, 2> slots;
  const local::Tuning& tuning = executor.tuning();
  const Index deepest = std::min(a.cols.size, tuning.emulation.deepest_update);
  const bool emulates =
      c.local.on_device() && would_emulate(runtime, c.type(), local_shape(c, deepest), a.cols.size);
  const Index width = halve_until_it_fits(
      emulates ? deepest : std::min(a.cols.size, 2 * tuning.block.most), [&](Index tried) {
        workspace.clear();
        agree_on(runtime.comm(), [&] {
          for (Slot& slot : slots) {
            slot.left = workspace.on_device(c.type(), c.local.rows, tried);
            slot.right = workspace.on_device(c.type(), c.local.cols, tried);
          }
        });
      });

  const local::Multiplier multiplier = multiplier_if_it_fits(
      runtime, executor, workspace, c.type(), {{{}, {}, {}, local_shape(c, width)}}, a.cols.size);

  // A piece within one block has one owner, whose GPU can broadcast it without the hosts' help.
  const bool by_block = c.local.on_device() && a.cols.ranks > 1 &&
                        a.cols.block >= tuning.block.least && a.cols.block <= width;
  std::vector<Range> panels =
      pieces_of(a.all_cols(), by_block ? width / a.cols.block * a.cols.block : width);
  if (panels.empty()) panels.emplace_back();  // C is still to be scaled.
  for (std::size_t k = 0; k < panels.size(); ++k) {
    Slot& slot = slots[k % slots.size()];
    if (executor.is_member())
      executor.scheduler().wait(slot.multiplied, "the panels have been multiplied");
    const Range panel = panels[k];
    const Block left = slot.left.col_range(0, panel.size());
    const Block right = slot.right.col_range(0, panel.size());
    for (const Range piece : by_block ? blocks_of(a.cols, panel) : std::vector{panel}) {
      const Range place{piece.begin - panel.begin, piece.end - panel.begin};
      broadcast_panel(runtime, executor, a.columns(piece), c, left.col_range(place));
      broadcast_panel(runtime, executor, b.t().columns(piece), c.t(), right.col_range(place));
    }
    if (!executor.is_member()) continue;
    // C = C + alpha A(:, k) B(k, :). The first step also applies beta.
    multiplier.gemm(executor.far_lane(), alpha, left, right.t(), k == 0 ? beta : 1, c.local);
    slot.multiplied = executor.far_lane().record();
  }
  executor.synchronize();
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

/// sums = sums + A x, over the part of A that lies strictly below or above some diagonal squares.
/// Recursive halving puts most of the work into large rectangles.
void add_off_diagonal(Lane& lane, const View& a, Uplo uplo, std::span<const Range> squares,
                      const Block& x, const Block& sums) {
  if (squares.size() < 2) return;
  const std::size_t half = squares.size() / 2;
  Range cols{squares.front().begin, squares[half].begin};
  Range rows{cols.end, squares.back().end};
  if (uplo == Uplo::upper) std::swap(rows, cols);
  lane.gemm(1, a.part(rows, cols), rows_of(x, a.cols, cols), 1, rows_of(sums, a.rows, rows));
  add_off_diagonal(lane, a, uplo, squares.first(half), x, sums);
  add_off_diagonal(lane, a, uplo, squares.subspan(half), x, sums);
}

/// C = (S + D) B + S^H B, where D is the diagonal squares and S is the rest of the stored triangle.
/// The first term is summed along the process rows, and the second down the process columns.
void multiply_by_triangle(Runtime& runtime, const View& a, Uplo uplo, const View& b,
                          const View& c) {
  const std::vector<Range> squares = diagonal_blocks_of(a, a.all_cols());
  sum_along_rows(runtime, a, b, 0, c, [&](Lane& lane, const Block& x, Number, const Block& sums) {
    lane.fill(sums, 0);
    add_off_diagonal(lane, a, uplo, squares, x, sums);
    for (const Range square : squares) {
      if (!a.holds_diagonal(square.begin)) continue;
      lane.submit(local::Hemm{uplo, a.part(square, square), rows_of(x, a.cols, square),
                              rows_of(sums, a.rows, square)});
    }
  });
  if (squares.size() < 2) return;
  sum_along_rows(runtime, a.t(), b, 1, c,
                 [&](Lane& lane, const Block& x, Number local_beta, const Block& sums) {
                   if (local_beta == 0.0) lane.fill(sums, 0);
                   add_off_diagonal(lane, a.adjoint(), local::opposite(uplo), squares, x, sums);
                 });
}

/// Copies a host matrix to the GPUs if it fits, and the product's smallest dimension is large
/// enough to pay for the copy.
Working on_best_device(Runtime& runtime, const View& stationary, Index thinnest) {
  if (runtime.has_gpu() && !stationary.local.on_device() &&
      thinnest >= runtime.tuning().block.least) {
    try {
      return to_working_layout(runtime, stationary);
    } catch (const OutOfMemory&) {
      return {stationary, nullptr};
    }
  }
  return {stationary, nullptr};
}

/// Returns true if one BLAS call that writes `c` can read the operand in place.
bool is_blas_operand(const Block& operand, const Block& c) {
  return !operand.on_disk() && operand.on_device() == c.on_device() &&
         (!operand.conjugated || operand.transposed != c.transposed);
}

/// Handles a stationary matrix that lies in a file, by reading it one strip at a time.
void multiply_in_strips(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
                        const View& c) {
  if (c.cols.size >= a.cols.size) {
    return for_each_strip(runtime, c, beta == 0.0 ? Use::overwrite : Use::update,
                          [&](const View& host, Range columns) {
                            multiply(runtime, alpha, a, b.columns(columns), beta,
                                     host.columns(columns));
                          });
  }
  for_each_strip(runtime, a, Use::read, [&](const View& host, Range columns) {
    multiply(runtime, alpha, host.columns(columns), b.sub(columns, b.all_cols()),
             columns.begin == 0 ? beta : 1, c);
  });
}

}  // namespace

void sum_along_rows(Runtime& runtime, const View& a, const View& b, Number beta, const View& c,
                    const LocalProduct& product) {
  GridExecutor& executor = runtime.executor_for(a);
  Workspace workspace = executor.workspace();
  std::array<Block, 2> buffers;
  const Index width = halve_until_it_fits(
      std::min(c.cols.size, 2 * executor.tuning().block.most), [&](Index tried) {
        workspace.clear();
        agree_on(runtime.comm(), [&] {
          buffers = {workspace.on_device(c.type(), a.local.cols, tried),
                     workspace.on_device(c.type(), a.local.rows, tried)};
        });
      });
  for (const Range columns : pieces_of(c.all_cols(), width)) {
    const Block x = broadcast_panel(runtime, executor, b.columns(columns), a.t(), buffers[0]);
    const Block sums = buffers[1].shaped(a.local.rows, columns.size());
    if (beta != 0.0) redistribute(runtime, c.columns(columns), a.beside(sums));
    if (executor.is_member()) {
      product(executor.panel_lane(), x, a.cols.me == 0 ? beta : 0, sums);
      executor.sum(executor.panel_lane(), a.along_row(), sums);
    }
    executor.synchronize();
    redistribute(runtime, a.beside(sums), c.columns(columns));
  }
}

void multiply(Runtime& runtime, Number alpha, const View& a, const View& b, Number beta,
              const View& c) {
  const Index m = c.rows.size;
  const Index n = c.cols.size;
  const Index k = a.cols.size;
  if (m == 0 || n == 0) return;
  // B is the largest matrix if m is the smallest dimension, A if n is, and C if k is.
  if (m < std::min(n, k)) return multiply(runtime, alpha, b.t(), a.t(), beta, c.t());
  if ((n < k ? a : c).local.on_disk()) return multiply_in_strips(runtime, alpha, a, b, beta, c);
  std::optional<Working> moved;
  if (n < k) {
    // A stationary A makes products that are too narrow to emulate, so a large C stays instead.
    const Index deepest = runtime.tuning().emulation.deepest_update;
    if (n >= 2 * deepest && !c.local.on_disk() &&
        would_emulate(runtime, c.type(), local_shape(c, deepest), k))
      moved = on_best_device(runtime, c, k);
    if (!moved || !moved->view.local.on_device())
      return multiply_stationary_a(runtime, alpha, on_best_device(runtime, a, n).view, b, beta, c);
  }

  const Working stationary = moved ? *moved : on_best_device(runtime, c, k);
  if (runtime.comm().size() == 1 && is_blas_operand(a.local, stationary.view.local) &&
      is_blas_operand(b.local, stationary.view.local)) {
    GridExecutor& executor = runtime.executor_for(stationary.view);
    Workspace workspace = executor.workspace();
    multiplier_if_it_fits(runtime, executor, workspace, c.type(), {{{}, {}, {}, {m, n, k}}}, k)
        .gemm(executor.far_lane(), alpha, a.local, b.local, beta, stationary.view.local);
    executor.synchronize();
  } else {
    multiply_stationary_c(runtime, alpha, a, b, beta, stationary.view);
  }
  write_back(runtime, stationary, c);
}

void multiply_keeping_a(Runtime& runtime, const View& a, const View& b, const View& c) {
  multiply_stationary_a(runtime, 1, a, b, 0, c);
}

void multiply_hermitian(Runtime& runtime, const View& a, const View& b, const View& c) {
  if (!a.local.transposed) return multiply_by_triangle(runtime, a, Uplo::lower, b, c);
  multiply_by_triangle(runtime, a.t(), Uplo::upper, b.conj(), c.conj());
}

}  // namespace rubato::dist
