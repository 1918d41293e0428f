#include "dist/blas/elementwise.hpp"

#include "dist/blas/diagonal.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/column_batches.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"
#include "dist/redistribute/working.hpp"

namespace rubato::dist {

namespace {

/// A kernel takes this many local columns at once.
Index batch_columns(const Runtime& runtime) { return 8 * runtime.tuning().block.most; }

/// Works on `b.sub(rows, cols)`, where `a` is the same sub-matrix of A.
using AlignedWork = std::function<void(const View& a, const View& b, Range rows, Range cols)>;

/// Calls `work` for batches of columns that cover a part of B. Its two matrices are in one kind of
/// memory and are distributed alike, for which the batch of A is copied if necessary.
void for_each_aligned(Runtime& runtime, const View& a, const View& b, Part part, Use use,
                      const AlignedWork& work) {
  for_each_resident_strip(runtime, b, use, [&](const View& strip, Range columns) {
    const bool is_aligned = a.is_distributed_like(b) && !a.local.on_disk() &&
                            a.local.on_device() == strip.local.on_device();
    if (is_aligned) return work(a.columns(columns), strip, a.rows_from(0), columns);
    for (const Range batch : pieces_of(columns, batch_columns(runtime) * b.cols.ranks)) {
      in_pieces_that_fit(batch, [&](Range cols) {
        const Range rows = rows_in(b, part, cols);
        const Working copy = allocate(runtime, strip.sub(rows, cols));
        redistribute(runtime, a.sub(rows, cols), copy.view);
        work(copy.view, strip, rows, cols);
      });
    }
  });
}

Range relative_to(Range range, Range outer) {
  return {range.begin - outer.begin, range.end - outer.begin};
}

}  // namespace

void add(Runtime& runtime, Number alpha, const View& a, Number beta, const View& b, Part part) {
  if (alpha == 0.0) return scale_by(runtime, beta, b, part);
  const auto work = [&](const View& from, const View& to, Range rows, Range cols) {
    GridExecutor& solo = runtime.solo(to.local.on_device());
    for_each_tile(to, part, cols, batch_columns(runtime), [&](Range i, Range j, Part within) {
      solo.panel_lane().add(alpha, from.part(relative_to(i, rows), relative_to(j, cols)), beta,
                            to.part(i, j), within);
    });
    solo.synchronize();
  };
  for_each_aligned(runtime, a, b, part, Use::update, work);
}

void scale_by(Runtime& runtime, Number alpha, const View& a, Part part) {
  if (alpha == 1.0) return;
  for_each_resident_strip(runtime, a, Use::update, [&](const View& strip, Range columns) {
    GridExecutor& solo = runtime.solo(strip.local.on_device());
    for_each_tile(strip, part, columns, batch_columns(runtime), [&](Range i, Range j, Part within) {
      solo.panel_lane().scale(alpha, strip.part(i, j), within);
    });
    solo.synchronize();
  });
}

void mirror(Runtime& runtime, const View& a, Uplo from, Symmetry symmetry) {
  const bool is_hermitian = symmetry == Symmetry::hermitian;
  add(runtime, 1, is_hermitian ? a.adjoint() : a.t(), 0, a, local::outside_of(from));
  if (is_hermitian) make_diagonal_real(runtime, a);
}

Number dot(Runtime& runtime, const View& a, const View& b) {
  Number sum = 0;
  const auto work = [&](const View& left, const View& right, Range /*rows*/, Range cols) {
    GridExecutor& solo = runtime.solo(right.local.on_device());
    Workspace workspace = solo.workspace();
    const Block own = right.columns(cols).local;
    const auto [dots, on_host] = agree_on(runtime.comm(), [&] {
      return std::pair{workspace.on_device(Type::z, own.cols),
                       workspace.on_host(Type::z, own.cols)};
    });
    if (!own.empty()) {
      solo.panel_lane().submit(local::DotColumns{left.local, own, dots});
      solo.panel_lane().copy(dots, on_host);
    }
    solo.synchronize();
    if (own.empty()) return;
    for (const Number term : solo.scheduler().on_host<const Number>(on_host)) sum += term;
  };
  for_each_aligned(runtime, a, b, Part::all, Use::read, work);
  runtime.comm().sum(std::span(&sum, 1));
  return sum;
}

}  // namespace rubato::dist
