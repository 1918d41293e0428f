#include "dist/measure.hpp"

#include <cmath>
#include <numeric>

#include "dist/agreement.hpp"
#include "dist/sweep.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

using local::Magnitudes;
using local::Measure;
using local::Part;

/// `count` values that `compute(lane, values)` leaves beside A, starting from zero, as T on the
/// host.
template <class T, class Compute>
std::vector<T> fetch(Runtime& runtime, const View& a, Type type, Index count, Compute compute) {
  Team& solo = runtime.solo(a.local.on_device());
  Workspace workspace = solo.workspace();
  const auto blocks = agree_on(runtime.comm(), [&] {
    return std::array{workspace.on_device(type, count), workspace.on_host(type, count)};
  });
  solo.panel_lane().fill(blocks[0], 0);
  compute(solo.panel_lane(), blocks[0]);
  solo.panel_lane().copy(blocks[0], blocks[1]);
  solo.settle();
  std::vector<T> values(count);
  for (Index i = 0; i < count; ++i)
    values[i] = local::number_as<T>(local::cpu::entry(blocks[1], i, 0));
  return values;
}

std::vector<double> column_totals(Runtime& runtime, const View& a, Measure measure,
                                  double scale = 1) {
  return fetch<double>(runtime, a, Type::d, a.local.cols, [&](Lane& lane, const Block& totals) {
    lane.submit(Magnitudes{measure, Part::all, a.local, totals, scale});
  });
}

/// For each local column, the sum of the magnitudes in a triangle.
std::vector<double> triangle_sums(Runtime& runtime, const View& a, Part part) {
  return fetch<double>(runtime, a, Type::d, a.local.cols, [&](Lane& lane, const Block& totals) {
    for (const Range block : panels_of(a)) {
      const Range beyond = part == Part::lower ? a.rows_from(block.end) : Range{0, block.begin};
      const Block sums = totals.row_range(a.cols.local(block.begin), a.cols.local(block.end));
      lane.submit(Magnitudes{Measure::sum, part, a.part(block, block), sums});
      lane.submit(Magnitudes{Measure::sum, Part::all, a.part(beyond, block), sums});
    }
  });
}

double largest(std::span<const double> values) {
  double most = 0;
  for (const double value : values) most = value > most || std::isnan(value) ? value : most;
  return most;
}

struct LocalSums {
  Axis axis;
  std::vector<double> values;
};

/// Adds up all ranks' sums by global index, a stretch at a time, and returns the largest.
double largest_total(Runtime& runtime, const std::vector<LocalSums>& parts) {
  double most = 0;
  for (const Range stretch : pieces_of({0, parts[0].axis.size}, 1 << 18)) {
    std::vector<double> totals(stretch.size());
    for (const auto& [axis, values] : parts) {
      for (Index i = axis.local(stretch.begin), end = axis.local(stretch.end); i < end; ++i) {
        totals[axis.global(i) - stretch.begin] += values[i];
      }
    }
    runtime.comm().sum(std::span(totals));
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

double hermitian_norm(Runtime& runtime, const View& a) {
  return largest_total(runtime, {{a.cols, triangle_sums(runtime, a, Part::lower)},
                                 {a.rows, triangle_sums(runtime, a.t(), Part::strictly_upper)}});
}

double upper_norm(Runtime& runtime, const View& a) {
  return largest_total(runtime, {{a.cols, triangle_sums(runtime, a, Part::upper)}});
}

std::vector<Number> diagonal_of(Runtime& runtime, const View& a) {
  const Index count = std::min(a.rows.size, a.cols.size);
  std::vector<Number> diagonal =
      fetch<Number>(runtime, a, a.type(), count, [&](Lane& lane, const Block& values) {
        for (const Range block : panels_of(a)) {
          const Block square = a.part(block, block);
          if (square.empty()) continue;
          lane.copy(square.diagonal().t(), values.row_range(block.begin, block.end));
        }
      });
  runtime.comm().sum(std::span(diagonal));
  return diagonal;
}

}  // namespace rubato::dist
