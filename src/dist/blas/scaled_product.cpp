// Each rank scales one tile of A at a time into a buffer that stays in the cache, and multiplies
// with that. Scaling the vectors instead could overflow where R A C itself does not.
#include "dist/blas/scaled_product.hpp"

#include "dist/blas/multiply.hpp"
#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/replica.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// A tile of this many stored columns is wide enough for GEMM.
constexpr Index tile_width = 128;

std::span<const double> slice(std::span<const double> exponents, Range range) {
  return exponents.empty() ? exponents : exponents.subspan(range.begin, range.size());
}

/// Y = Y + alpha f(R A C) X, where f is what `store` does to an entry. A is in memory. If it is a
/// replica, each rank multiplies its own columns.
void multiply_by_tiles(Runtime& runtime, double alpha, Store store, const View& a, Powers powers,
                       const View& x, const View& y, bool is_replica = false) {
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
  if (!is_replica) {
    sum_along_rows(runtime, a, x, 1, y, product);
  } else if (executor.is_member()) {
    product(executor.panel_lane(), x.local, 1, y.local);
  }
  executor.synchronize();
}

void multiply_by_strips(Runtime& runtime, double alpha, Store store, const View& a, Powers powers,
                        const View& x, const View& y) {
  const bool is_alike =
      x.is_distributed_like(y) && x.local.memory == y.local.memory && !x.local.conjugated;
  if (const auto buffer = is_alike ? allocate_replica(runtime, a, y) : nullptr)
    return multiply_by_tiles(runtime, alpha, store, replicate(runtime, a, y, *buffer), powers, x, y,
                             true);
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
