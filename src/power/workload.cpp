#include "power/workload.hpp"

#include <algorithm>
#include <utility>

namespace rubato::power {

namespace {

/// A change of speed is followed within two epochs, which must be brief beside the run.
constexpr double epochs_in_a_run = 96;

double held(const Axis& axis, int rank, Index begin, Index end) {
  const Axis its = axis.seen_from(rank);
  return static_cast<double>(its.local(end) - its.local(std::min(begin, end)));
}

/// Of some columns of one block.
double lower_entries(const Axis& rows, int row, Index begin, Index end) {
  const double below = held(rows, row, end, rows.size) + held(rows, row, begin, end) / 2;
  return below * static_cast<double>(end - begin);
}

Index block_of(const Axis& axis, Index index) { return (index + axis.offset) / axis.block; }

}  // namespace

Workload::Workload(const SweepInfo& sweep)
    : method_(sweep.method),
      rows_(sweep.row_axis),
      cols_(sweep.col_axis),
      schedule_(sweep.schedule.begin(), sweep.schedule.end()) {
  if (method_ == Method::cholesky) count_lower_entries();
  cut_into_epochs();
}

void Workload::count_lower_entries() {
  const Index blocks = cols_.size == 0 ? 0 : block_of(cols_, cols_.size - 1) + 1;
  for (int row = 0; row < rows_.ranks; ++row) {
    std::vector<double>& sums = lower_entries_.emplace_back(blocks + cols_.ranks + 1);
    for (Index block = blocks - 1; block >= 0; --block) {
      const Index begin = std::max<Index>(block * cols_.block - cols_.offset, 0);
      sums[block] =
          sums[block + cols_.ranks] + lower_entries(rows_, row, begin, cols_.block_end(begin));
    }
  }
}

double Workload::lower_entries_from(int row, int col, Index column) const {
  if (column >= cols_.size) return 0;
  const Index block = block_of(cols_, column);
  const int ahead = (col - cols_.owner(column) + cols_.ranks) % cols_.ranks;
  if (ahead > 0) return lower_entries_[row][block + ahead];
  return lower_entries_[row][block + cols_.ranks] +
         lower_entries(rows_, row, column, cols_.block_end(column));
}

double Workload::update(Index step, int rank) const {
  const auto [panel, reach, factors] = schedule_[step];
  const int row = rank / cols_.ranks;
  const int col = rank % cols_.ranks;
  const auto width = static_cast<double>(panel.end - panel.begin);
  if (method_ == Method::cholesky) {
    return width *
           (lower_entries_from(row, col, reach.begin) - lower_entries_from(row, col, reach.end));
  }
  // LU has a solve and a product, and QR two products and one with T.
  const double height = method_ == Method::lu
                            ? held(rows_, row, panel.end, rows_.size) + width / 2
                            : 2 * held(rows_, row, panel.begin, rows_.size) + width;
  return width * height * held(cols_, col, reach.begin, reach.end);
}

std::vector<double> Workload::updates(Index step) const {
  std::vector<double> work(ranks());
  for (int rank = 0; rank < ranks(); ++rank) work[rank] = update(step, rank);
  return work;
}

double Workload::panel(Index step) const {
  const auto panel = schedule_[step].panel;
  const auto width = static_cast<double>(panel.end - panel.begin);
  return width * (static_cast<double>(rows_.size - panel.end) / rows_.ranks + width);
}

void Workload::cut_into_epochs() {
  // Any one rank's work has the shape of all.
  double total = 0;
  for (Index step = 0; step < steps(); ++step) total += update(step, ranks() - 1);
  double work = 0;
  Index begin = 0;
  for (Index step = 0; step < steps(); ++step) {
    work += update(step, ranks() - 1);
    const double length = static_cast<double>(step + 1 - begin) / static_cast<double>(steps());
    if (work * epochs_in_a_run <= total && length * epochs_in_a_run < 1 && step + 1 < steps())
      continue;
    epochs_.push_back({std::exchange(begin, step + 1), step + 1});
    work = 0;
  }
}

}  // namespace rubato::power
