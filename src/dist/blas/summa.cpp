#include "dist/blas/summa.hpp"

#include "dist/blas/emulation.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"

namespace rubato::dist {

Block with_zeros(Lane& lane, const Block& square, Part part, const Block& buffer) {
  const Block copy = buffer.shaped(square.rows, square.cols);
  lane.fill(copy, 0);
  if (part == Part::strictly_lower || part == Part::strictly_upper) lane.fill(copy.diagonal(), 1);
  lane.add(1, square, 0, copy, part);
  return copy;
}

void multiply_into_part(GridExecutor& executor, const local::Multiplier& multiplier, Number alpha,
                        const Block& a, const Block& b, Number beta, const View& c, Part part,
                        const Block& square) {
  Lane& near = executor.near_lane();
  for_each_tile(c, part, c.all_cols(), square.rows, [&](Range rows, Range cols, Part within) {
    const Block left = rows_of(a, c.rows, rows);
    const Block right = rows_of(b.t(), c.cols, cols).t();
    const Block tile = c.part(rows, cols);
    if (within == Part::all) {
      // The small tiles near the diagonal cannot fill a GPU, so they run beside the large ones.
      const bool is_small = part != Part::all && tile.cols < 4 * square.rows;
      return multiplier.gemm(is_small ? near : executor.far_lane(), alpha, left, right, beta, tile);
    }
    const Block product = square.shaped_like(tile);
    near.gemm(alpha, left, right, 0, product);
    near.add(1, product, beta, tile, within);
  });
}

Summa::Summa(Runtime& runtime, Routine routine, std::vector<View> a, const View& b, const View& c)
    : executor_(&runtime.executor_for(c)), workspace_(executor_->workspace()) {
  const local::Tuning& tuning = executor_->tuning();
  const Index depth = b.rows.size;
  const PanelBroadcaster::Setup left{std::move(a), c};
  const PanelBroadcaster::Setup right{{b.t()}, c.t()};

  const Index deepest = std::min(depth, tuning.emulation.deepest_update);
  const bool emulates =
      c.local.on_device() && would_emulate(runtime, c.type(), local_shape(c, deepest), depth);
  Index wanted = emulates ? deepest : std::min(depth, 2 * tuning.block.most);
  if (left.is_in_place() && right.is_in_place()) wanted = depth;
  const bool has_triangle = routine == Routine::trmm || routine == Routine::trsm;
  if (has_triangle && c.rows.ranks > 1) wanted = std::min(wanted, c.rows.block);

  const bool copies_rows = routine == Routine::trmm && c.local.on_device();
  const bool needs_square = routine == Routine::gemm_into_triangle || copies_rows;
  const Index first_try = std::max<Index>(wanted, 1);
  width_ = halve_until_it_fits(first_try, [&](Index width) {
    workspace_.clear();
    agree_on(runtime.comm(), [&] {
      left_ = {runtime, *executor_, workspace_, 1, left, width};
      right_ = {runtime, *executor_, workspace_, 0, right, width};
      const Index order = std::min(tuning.diagonal_square, c.rows.size);
      const Index edge = needs_square ? local::ceil_div(order * width, first_try) : 0;
      square_ = workspace_.on_device(c.type(), edge, edge);
      rows_ = workspace_.on_device(c.type(), copies_rows ? edge : 0, c.local.cols);
    });
  });

  const local::ProductShape update = local_shape(c, width_);
  const bool looks_ahead = routine == Routine::trsm && width_ < depth;
  const local::ProductShape next{looks_ahead ? width_ : 0, update.cols, width_};
  multiplier_ = multiplier_if_it_fits(runtime, *executor_, workspace_, c.type(),
                                      {next, {}, {}, update}, depth);
}

void Summa::gemm(Number alpha, const View& a, const View& b, Number beta, const View& c,
                 Part part) try {
  for (const Range k : pieces_of(a.all_cols(), width_)) {
    const Block a_k = left_.broadcast(a.columns(k), c);
    const Block b_k = right_.broadcast(b.t().columns(k), c.t());
    if (!executor_->is_member()) continue;
    await_panels(executor_->far_lane());
    if (part != Part::all) await_panels(executor_->near_lane());
    // C = C + alpha A(:, k) B(k, :). The first step also applies beta.
    multiply_into_part(*executor_, multiplier_, alpha, a_k, b_k.t(), k.begin == 0 ? beta : 1, c,
                       part, square_);
    release_panels();
  }
  executor_->synchronize();
} catch (const OutOfMemory& error) {
  throw LateOutOfMemory(error);
}

/// The panels run from T's full row back to its shortest, so B(k, :) is unchanged until step k.
void Summa::trmm(Number alpha, const Triangle& t, const View& b) try {
  std::vector<Range> panels = triangle_panels(t, b);
  std::ranges::reverse(panels);
  for (const Range k : panels) {
    const Range rows = rows_in(t.a, local::triangle_part(t.uplo), k);
    const View below = b.sub(rows, b.all_cols());
    const Block t_k = left_.broadcast(t.a.sub(rows, k), below);
    const Block b_k = right_.broadcast(b.t().columns(k), b.t()).t();
    if (!executor_->is_member()) continue;
    const auto part_of_t = [&](Range some) {
      return rows_from_first(t_k, b.rows, rows.begin, some);
    };
    Lane& far = executor_->far_lane();
    await_panels(far);
    // B(i, :) = B(i, :) + alpha T(i, k) B(k, :), for the other rows i.
    const Range rest = t.rows_beyond(k);
    multiplier_.gemm(far, alpha, part_of_t(rest), b_k, 1, b.part(rest, b.all_cols()));
    // B(k, :) = alpha T(k, k) B(k, :). This comes last, because `b_k` may be those rows themselves.
    if (b.rows.is_mine(k.begin))
      multiply_in_place(far,
                        {Side::left, t.uplo, t.diag, alpha, part_of_t(k), b.part(k, b.all_cols())});
    release_panels();
  }
  executor_->synchronize();
} catch (const OutOfMemory& error) {
  throw LateOutOfMemory(error);
}

/// cuBLAS's TRMM is slow in place. So a GPU halves the triangle until it fits `square_`, and then
/// multiplies that by a copy of its rows of B.
void Summa::multiply_in_place(Lane& lane, const local::Trmm& op) const {
  if (!op.b.on_device()) return lane.submit(in_storage_order(op));
  if (op.a.rows <= square_.rows) {
    const Block square = with_zeros(lane, op.a, local::triangle_part(op.uplo, op.diag), square_);
    lane.copy(op.b, rows_.shaped_like(op.b));
    return lane.gemm(op.alpha, square, rows_.shaped_like(op.b), 0, op.b);
  }
  const auto [first, between, second] = halves_of(op, local::half_of(op.a.rows, square_.rows));
  multiply_in_place(lane, first);
  multiplier_.gemm(lane, between.alpha, between.a, between.b, between.beta, between.c);
  multiply_in_place(lane, second);
}

/// The panel lane solves for X(k, :), broadcasts it and updates the next panel's rows, while the
/// far lane updates the others.
void Summa::trsm(const Triangle& t, const View& b) try {
  const std::vector<Range> panels = triangle_panels(t, b);
  Event updated;
  for (std::size_t step = 0; step < panels.size(); ++step) {
    const Range k = panels[step];
    const Range rows = rows_in(t.a, local::triangle_part(t.uplo), k);
    const Block t_k = left_.broadcast(t.a.sub(rows, k), b.sub(rows, b.all_cols()));
    if (!executor_->is_member()) continue;
    const auto part_of_t = [&](Range some) {
      return rows_from_first(t_k, b.rows, rows.begin, some);
    };
    Lane& far = executor_->far_lane();
    Lane& lane = panels.size() > 1 ? executor_->panel_lane() : far;
    lane.wait(executor_->exchange_lane().record(), "the panels have been broadcast");
    // X(k, :) = inv(T(k, k)) B(k, :)
    if (b.rows.is_mine(k.begin))
      multiplier_.trsm(lane, {Side::left, t.uplo, t.diag, part_of_t(k), b.part(k, b.all_cols())});
    if (step + 1 == panels.size()) break;
    const Block x_k = right_.broadcast(b.t().columns(k), b.t()).t();

    // B(i, :) = B(i, :) - T(i, k) X(k, :), for the rows i that remain.
    const auto update = [&](Lane& on, Range some) {
      multiplier_.gemm(on, -1, part_of_t(some), x_k, 1, b.part(some, b.all_cols()));
    };
    const Range next = panels[step + 1];
    await_panels(far);
    lane.wait(updated, "the previous update of B is complete");
    update(lane, next);
    update(far, t.rows_beyond(next));
    updated = far.record();
    release_panels();
  }
  executor_->synchronize();
} catch (const OutOfMemory& error) {
  throw LateOutOfMemory(error);
}

std::vector<Range> Summa::triangle_panels(const Triangle& t, const View& b) const {
  const Range all = b.rows_from(0);
  std::vector<Range> panels;
  for (const Range block : b.rows.ranks > 1 ? blocks_of(b.rows, all) : std::vector{all})
    std::ranges::copy(pieces_of(block, width_), back_inserter(panels));
  if (t.uplo == Uplo::upper) std::ranges::reverse(panels);
  return panels;
}

void Summa::await_panels(Lane& lane) {
  for (Lane* sender : {&executor_->panel_lane(), &executor_->exchange_lane()})
    lane.wait(sender->record(), "the panels have been broadcast");
}

void Summa::release_panels() {
  left_.release();
  right_.release();
}

}  // namespace rubato::dist
