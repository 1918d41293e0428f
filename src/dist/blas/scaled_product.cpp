// Each rank scales one tile of A at a time into a buffer that stays in the cache, and multiplies
// with that. Scaling the vectors instead could overflow where R A C itself does not.
#include "dist/blas/scaled_product.hpp"

#include "dist/blas/multiply.hpp"
#include "dist/blas/norms.hpp"
#include "dist/blas/panel_broadcast.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// A tile of this many stored columns is wide enough for GEMM.
constexpr Index tile_width = 128;

std::span<const double> slice(std::span<const double> exponents, Range range) {
  return exponents.empty() ? exponents : exponents.subspan(range.begin, range.size());
}

/// Y = Y + alpha f(R A C) X, where f is what `store` does to an entry. A is in memory. If each
/// rank has a copy of it, each multiplies its own columns.
void multiply_by_tiles(Runtime& runtime, double alpha, Store store, const View& a, Powers powers,
                       const View& x, const View& y, bool is_replicated = false) {
  GridExecutor& executor = runtime.executor_for(a);
  Workspace workspace = executor.workspace();
  const bool is_plain = store == Store::assign && powers.is_identity();
  Block buffer, row_exponents, col_exponents;
  halve_until_it_fits(executor.tuning().transfer_bytes / 2 / size_of(y.type()), [&](Index entries) {
    workspace.clear();
    agree_on(runtime.comm(), [&] {
      buffer = workspace.on_device(y.type(), is_plain ? 0 : std::min(entries, a.local.size()));
    });
  });
  agree_on(runtime.comm(), [&] {
    row_exponents = local_part(executor, workspace, a.rows, powers.rows);
    col_exponents = local_part(executor, workspace, a.cols, powers.cols);
  });

  const auto product = [&](Lane& lane, const Block& in, Number beta, const Block& sums) {
    if (beta == 0.0) lane.fill(sums, 0);
    if (is_plain || a.local.empty()) return lane.gemm(alpha, a.local, in, 1, sums);
    const Block stored = a.local.stored();
    Index height =
        std::clamp<Index>(buffer.rows / std::min(stored.cols, tile_width), 1, stored.rows);
    Index width = buffer.rows / height;
    if (a.local.transposed) std::swap(height, width);
    for (const Range cols : pieces_of({0, a.local.cols}, width)) {
      for (const Range rows : pieces_of({0, a.local.rows}, height)) {
        const Block part = a.local.row_range(rows).col_range(cols);
        const Block tile = buffer.shaped_like(part);
        lane.submit(local::in_storage_order(
            local::Scale{part, local::part_of_list(row_exponents, rows),
                         local::part_of_list(col_exponents, cols), tile, store}));
        lane.gemm(alpha, tile, in.row_range(cols), 1, sums.row_range(rows));
      }
    }
  };
  if (!is_replicated) {
    sum_along_rows(runtime, a, x, 1, y, product);
  } else if (executor.is_member()) {
    product(executor.panel_lane(), x.local, 1, y.local);
  }
  executor.synchronize();
}

/// Returns true if A is small, and several ranks hold whole columns of a much wider X and Y. Unless
/// each rank got a copy of A, all of X would pass through the few ranks that hold it.
bool replicates_a(const Runtime& runtime, const View& a, const View& x, const View& y) {
  const bool is_small = local::bytes_of(a.type(), a.rows.size, a.cols.size) <=
                            static_cast<double>(runtime.tuning().message_bytes) &&
                        4 * std::max(a.rows.size, a.cols.size) <= y.cols.size;
  const auto is_operand = [&](const Block& own) {
    return !own.conjugated && !own.transposed && own.type == a.type() &&
           (runtime.has_gpu() ? own.on_device() : own.on_host());
  };
  return is_small && y.rows.ranks == 1 && y.cols.ranks > 1 && x.is_distributed_like(y) &&
         is_operand(x.local) && is_operand(y.local);
}

void multiply_by_strips(Runtime& runtime, double alpha, Store store, const View& a, Powers powers,
                        const View& x, const View& y) {
  if (replicates_a(runtime, a, x, y)) {
    GridExecutor& executor = runtime.executor_for(y);
    Workspace workspace = executor.workspace();
    PanelBroadcaster broadcaster = agree_on(runtime.comm(), [&] {
      return PanelBroadcaster(runtime, executor, workspace, 0, {{a}, y, true, 1}, a.cols.size);
    });
    const Block copy = broadcaster.broadcast(a, y).col_range(0, x.local.rows);
    return multiply_by_tiles(runtime, alpha, store, {copy, y.rows, x.rows, y.grid, y.flipped},
                             powers, x, y, true);
  }
  if (a.local.conjugated)
    return multiply_by_strips(runtime, alpha, store, a.conj(), powers, x.conj(), y.conj());
  for_each_resident_strip(runtime, a, Use::read, [&](const View& strip, Range columns) {
    multiply_by_tiles(runtime, alpha, store, strip.columns(columns),
                      {powers.rows, slice(powers.cols, columns)}, x.sub(columns, x.all_cols()), y);
  });
}

}  // namespace

void subtract_scaled_product(Runtime& runtime, const View& a, Powers powers, const View& x,
                             const View& y) {
  multiply_by_strips(runtime, -1, Store::assign, a, powers, x, y);
}

void add_magnitude_product(Runtime& runtime, const View& a, Powers powers, const View& x,
                           const View& y) {
  multiply_by_strips(runtime, 1, Store::magnitude, a, powers, x, y);
}

}  // namespace rubato::dist
