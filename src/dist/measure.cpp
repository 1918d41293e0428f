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

/// A double for each local column, which `compute(lane, totals)` adds to, starting from zero.
template <class Compute>
std::vector<double> fetch_totals(Runtime& runtime, const View& a, Compute compute) {
  Team& solo = runtime.solo(a.local.on_device());
  std::vector<double> values;
  Workspace workspace = solo.workspace();
  const Block totals = agree_on(runtime.comm(), [&] {
    values.resize(a.local.cols);
    return workspace.on_device(Type::d, a.local.cols);
  });
  solo.panel_lane().fill(totals, 0);
  compute(solo.panel_lane(), totals);
  solo.panel_lane().copy(totals, local::column_of(std::span(values)));
  solo.settle();
  return values;
}

std::vector<double> column_totals(Runtime& runtime, const View& a, Measure measure,
                                  double scale = 1) {
  return fetch_totals(runtime, a, [&](Lane& lane, const Block& totals) {
    lane.submit(Magnitudes{measure, Part::all, a.local, totals, scale});
  });
}

/// For each local column, the sum of the magnitudes in a triangle.
std::vector<double> triangle_sums(Runtime& runtime, const View& a, Part part) {
  return fetch_totals(runtime, a, [&](Lane& lane, const Block& totals) {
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

DiagonalReader::DiagonalReader(Runtime& runtime, const View& a)
    : solo_(&runtime.solo(a.local.on_device())), a_(a), workspace_(solo_->workspace()) {
  agree_on(runtime.comm(), [&] {
    values_.resize(std::min(a.rows.size, a.cols.size));
    gathered_ = workspace_.on_device(a.type(), std::ssize(values_));
    on_host_ = workspace_.on_host(a.type(), std::ssize(values_));
  });
}

const std::vector<Number>& DiagonalReader::read() {
  Lane& lane = solo_->panel_lane();
  lane.fill(gathered_, 0);
  for (const Range block : panels_of(a_)) {
    const Block square = a_.part(block, block);
    if (!square.empty())
      lane.copy(square.diagonal().t(), gathered_.row_range(block.begin, block.end));
  }
  lane.copy(gathered_, on_host_);
  solo_->settle();
  for (Index i = 0; i < on_host_.rows; ++i) values_[i] = local::cpu::entry(on_host_, i, 0);
  solo_->everyone().sum(std::span(values_));
  return values_;
}

}  // namespace rubato::dist
