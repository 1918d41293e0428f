#include "dist/blas/norms.hpp"

#include <array>
#include <cmath>
#include <numeric>

#include "dist/comm/agreement.hpp"
#include "dist/redistribute/strips.hpp"
#include "local/ops/column_arithmetic.hpp"
#include "local/runtime/small_transfers.hpp"

namespace rubato::dist {

namespace {

using local::Measure;
using local::Part;
using local::ReduceColumns;

/// Returns the measure of this rank's part of each local column.
std::vector<double> column_totals(Runtime& runtime, const View& a, Measure measure,
                                  double scale = 1, std::span<const double> row_weights = {},
                                  const Block& divisors = {}) {
  GridExecutor& solo = runtime.solo(a.local.on_device());
  std::vector<double> values;
  Workspace workspace = solo.workspace();
  Block weights;
  const Block totals = agree_on(runtime.comm(), [&] {
    values.resize(a.local.cols);
    weights = local_part(solo, workspace, a.rows, row_weights);
    return a.local.on_device() ? workspace.on_device(Type::d, a.local.cols)
                               : local::column_of(std::span(values));
  });
  solo.panel_lane().fill(totals, 0);
  for_each_resident_strip(runtime, a, Use::read, [&](const View& strip, Range columns) {
    solo.panel_lane().submit(
        ReduceColumns{measure, Part::all, strip.part(a.rows_from(0), columns),
                      totals.row_range(a.cols.local(columns.begin), a.cols.local(columns.end)),
                      scale, weights, divisors});
    if (a.local.on_disk()) solo.synchronize();
  });
  if (totals.on_device()) solo.panel_lane().copy(totals, local::column_of(std::span(values)));
  solo.synchronize();
  return values;
}

/// Combines the totals of each rank's local columns into those of the whole columns.
std::vector<double> on_all_ranks(Runtime& runtime, const Axis& cols, Measure measure,
                                 std::vector<double> own) {
  // MPI_MAX may drop a NaN.
  for (double& total : own) total = std::isnan(total) ? HUGE_VAL : total;
  std::vector<double> all;
  agree_on(runtime.comm(), [&] {
    if (std::ssize(own) == cols.size) return all.swap(own);
    all.resize(cols.size);
    for (const Range block : own_blocks_of(cols, {0, cols.size}))
      std::copy_n(&own[cols.local(block.begin)], block.size(), &all[block.begin]);
  });
  if (local::is_maximum(measure)) {
    runtime.comm().max(all);
  } else {
    runtime.comm().sum(std::span(all));
  }
  return all;
}

double largest(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = value > most || std::isnan(value) ? value : most;
  return most;
}

struct LocalSums {
  Axis axis;
  std::span<const double> values;
};

/// Adds up all ranks' sums by global index, in chunks, and returns the largest total.
double largest_total(Runtime& runtime, const std::vector<LocalSums>& parts) {
  double most = 0;
  // The buffer is on the stack, because this also runs at the end of a factorization, when it is
  // too late to run out of memory.
  std::array<double, 4096> buffer{};
  for (const Range chunk : pieces_of({0, parts[0].axis.size}, buffer.size())) {
    const std::span totals(buffer.data(), chunk.size());
    std::ranges::fill(totals, 0);
    for (const auto& [axis, values] : parts) {
      for (const Range block : blocks_of(axis, chunk)) {
        const auto held = values.subspan(axis.local(block.begin), local_count(axis, block));
        const auto first = totals.begin() + (block.begin - chunk.begin);
        std::transform(held.begin(), held.end(), first, first, std::plus());
      }
    }
    runtime.comm().sum(totals);
    most = largest(std::array{most, largest(totals)});
  }
  return runtime.comm().largest(most);
}

}  // namespace

double norm(Runtime& runtime, Norm kind, const View& a) {
  if (kind == Norm::infinity) return norm(runtime, Norm::one, a.t());
  if (kind == Norm::one) {
    return largest_total(runtime, {{a.cols, column_totals(runtime, a, Measure::sum)}});
  }
  const View stored = a.local.transposed ? a.t() : a;
  const double most = runtime.comm().largest(largest(column_totals(runtime, stored, Measure::max)));
  if (kind == Norm::max || most == 0 || !std::isfinite(most)) return most;
  // Scaled by the largest entry, the squares neither overflow nor vanish.
  const std::vector<double> squares = column_totals(runtime, stored, Measure::squares, most);
  const std::vector<double> sums =
      runtime.comm().gather(std::accumulate(squares.begin(), squares.end(), 0.0));
  return most * std::sqrt(std::accumulate(sums.begin(), sums.end(), 0.0));
}

std::vector<double> column_measures(Runtime& runtime, const View& a, Measure measure,
                                    std::span<const double> row_weights) {
  return on_all_ranks(runtime, a.cols, measure, column_totals(runtime, a, measure, 1, row_weights));
}

std::vector<double> largest_ratios(Runtime& runtime, const View& a, const View& divisors) {
  return on_all_ranks(runtime, a.cols, Measure::ratio,
                      column_totals(runtime, a, Measure::ratio, 1, {}, divisors.local));
}

std::vector<double> largest_exponents(Runtime& runtime, const View& a,
                                      std::span<const double> row_exponents) {
  if (row_exponents.empty() && !has_imaginary_part(a.type())) {
    // The plain maximum is quicker, and cannot overflow here.
    std::vector<double> largest = column_measures(runtime, a, Measure::max);
    for (double& each : largest) each = std::logb(each);
    return largest;
  }
  std::vector<double> exponents = column_measures(runtime, a, Measure::exponent, row_exponents);
  for (double& each : exponents) each = each == 0 ? -HUGE_VAL : each - local::exponent_bias;
  return exponents;
}

Block local_part(GridExecutor& executor, Workspace& workspace, const Axis& axis,
                 std::span<const double> all) {
  if (all.empty()) return {};
  const Block whole = local::column_of(all.first(axis.size));
  if (axis.local_size() == axis.size && executor.can_access(whole)) return whole;
  const Block staged = workspace.on_host(Type::d, axis.local_size());
  const Block part =
      executor.can_access(staged) ? staged : workspace.on_device(Type::d, staged.rows);
  if (part.empty()) return part;
  const std::span<double> values = executor.scheduler().on_host<double>(staged);
  for (const Range block : own_blocks_of(axis, {0, axis.size}))
    std::copy_n(&all[block.begin], block.size(), &values[axis.local(block.begin)]);
  if (part.on_device()) executor.panel_lane().copy(staged, part);
  return part;
}

std::vector<double> column_norms(Runtime& runtime, const View& a) {
  using local::SafeSquares;
  // The columns are taken in chunks, because their sums would outweigh a matrix of few rows.
  const Index width = std::clamp<Index>(a.cols.size, 1, 1 << 16);
  GridExecutor& solo = runtime.solo(a.local.on_device());
  std::vector<SafeSquares> all;
  std::vector<double> norms;
  Workspace workspace = solo.workspace();
  local::ReadbackBuffer own = agree_on(runtime.comm(), [&] {
    all.reserve(width);
    norms.resize(a.cols.size);
    return local::ReadbackBuffer(workspace, Type::d,
                                 SafeSquares::doubles * std::min(width, a.local.cols));
  });
  for (const Range columns : pieces_of(a.all_cols(), width)) {
    const View chunk = a.columns(columns);
    const Block squares = own.on_device().shaped(SafeSquares::doubles, chunk.local.cols);
    solo.panel_lane().submit(local::Squares{chunk.local, squares});
    own.download(solo.panel_lane(), squares.size());
    solo.synchronize();
    const SafeSquares* sums = own.await(solo.scheduler()).as<SafeSquares>();
    all.assign(columns.size(), {});
    for (const Range block : own_blocks_of(chunk.cols, chunk.all_cols()))
      std::copy_n(&sums[chunk.cols.local(block.begin)], block.size(), &all[block.begin]);
    runtime.comm().sum({reinterpret_cast<double*>(all.data()), SafeSquares::doubles * all.size()});
    std::ranges::transform(all, &norms[columns.begin], &SafeSquares::root);
  }
  return norms;
}

double one_norm(Runtime& runtime, const View& a, Structure structure) {
  GridExecutor& solo = runtime.solo(a.local.on_device());
  Workspace workspace = solo.workspace();
  NormMeter meter = agree_on(runtime.comm(), [&] { return NormMeter(workspace, a, structure); });
  meter.reset(solo.panel_lane());
  for_each_resident_strip(runtime, a, Use::read, [&](const View& strip, Range columns) {
    for (const Range block : diagonal_blocks_of(a, columns))
      meter.add(solo.panel_lane(), strip, block);
    if (a.local.on_disk()) solo.synchronize();
  });
  meter.download(solo.panel_lane());
  solo.synchronize();
  return meter.read(runtime);
}

NormMeter::NormMeter(Workspace& workspace, const View& a, Structure structure)
    : rows_(a.rows),
      cols_(a.cols),
      structure_(structure),
      sums_(workspace.on_device(Type::d, cols_.local_size() + rows_.local_size())),
      host_sums_(workspace.on_host(Type::d, sums_.rows)) {}

void NormMeter::reset(Lane& lane) { lane.fill(sums_, 0); }

void NormMeter::add(Lane& lane, const View& a, Range block) {
  const auto add_columns = [&](Part part, Range rows) {
    lane.submit(ReduceColumns{Measure::sum, part, a.part(rows, block),
                              sums_.row_range(cols_.local(block.begin), cols_.local(block.end))});
  };
  if (structure_ == Structure::general) return add_columns(Part::all, a.rows_from(0));
  if (structure_ == Structure::upper) {
    add_columns(Part::all, {0, block.begin});
    return add_columns(Part::upper, block);
  }
  // An entry below the diagonal counts for its column, and its mirror image for its row.
  const bool has_diagonal = rows_.is_mine(block.begin);
  const Range rows = a.rows_from(block.begin);
  add_columns(has_diagonal ? Part::lower : Part::all, rows);
  lane.submit(ReduceColumns{Measure::sum, has_diagonal ? Part::strictly_upper : Part::all,
                            a.part(rows, block).t(),
                            sums_.rows_from(cols_.local_size() + rows_.local(block.begin))});
}

void NormMeter::download(Lane& lane) { lane.copy(sums_, host_sums_); }

double NormMeter::read(Runtime& runtime) const {
  const std::span<const double> sums(host_sums_.as<double>(), host_sums_.rows);
  return largest_total(
      runtime, {{cols_, sums.first(cols_.local_size())}, {rows_, sums.last(rows_.local_size())}});
}

}  // namespace rubato::dist
