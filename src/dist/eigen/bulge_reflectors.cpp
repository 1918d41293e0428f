#include "dist/eigen/bulge_reflectors.hpp"

namespace rubato::dist {

using local::Diamonds;

BulgeReflectors::BulgeReflectors(GridExecutor& executor, Workspace& workspace, Type type,
                                 const Diamonds& diamonds, bool keeps)
    : executor_(&executor),
      diamonds_(diamonds),
      batches_(pieces_of({0, diamonds.groups()}, executor.tuning().eigen.groups)),
      first_groups_{0},
      turn_(executor.is_member() ? position_of(executor.grid().position()) : 0),
      band_(workspace.on_device(type, 3 * diamonds.band, diamonds.order)),
      counters_(workspace.on_device(Type::index, diamonds.order)) {
  // Divide the batches so that all ranks store about equally many reflectors.
  const Index all = diamonds.diamonds_in({0, diamonds.groups()});
  const Index turns = std::ssize(executor.grid().ranks);
  auto batch = batches_.begin();
  for (Index turn = 1; turn <= turns; ++turn) {
    Index end = first_groups_.back();
    while (diamonds.diamonds_in({0, end}) < all * turn / turns) end = (batch++)->end;
    first_groups_.push_back(end);
  }
  store_ = workspace.on_device(type, diamonds.band,
                               keeps ? diamonds.diamonds_in(groups_of(turn_)) * diamonds.band : 0);
}

int BulgeReflectors::position_of(int turn) const {
  const int cols = executor_->grid().shape.cols;
  const int row = turn / cols;
  return row * cols + (row % 2 == 0 ? turn % cols : cols - 1 - turn % cols);
}

std::pair<Line, Message> BulgeReflectors::handover(int other_turn) const {
  const int cols = executor_->grid().shape.cols;
  const Index first = first_groups_[std::max(turn_, other_turn)] * diamonds_.band;
  const Block rest = band_.col_range(std::min(first, band_.cols), band_.cols);
  if (other_turn / cols != turn_ / cols) return {Line::column, {other_turn / cols, rest}};
  return {Line::row, {position_of(other_turn) % cols, rest}};
}

void BulgeReflectors::chase(const Block& diagonals, const Block& tridiagonal) {
  Lane& lane = executor_->panel_lane();
  const Index band = diamonds_.band;
  const bool is_last = turn_ + 2 == std::ssize(first_groups_);
  lane.fill(store_, 0);
  lane.fill(tridiagonal, 0);
  if (turn_ == 0) {
    lane.fill(band_, 0);
    lane.copy(diagonals, band_.row_range(band, band + diagonals.rows));
  } else {
    const auto [line, message] = handover(turn_ - 1);
    executor_->exchange(lane, line, {}, {message});
  }

  const Range groups = groups_of(turn_);
  const Range columns = local::common(
      {0, band_.cols}, {groups.begin * band, is_last ? band_.cols : groups.end * band});
  if (const Range sweeps = common(columns, {0, diamonds_.sweeps()}); sweeps.size() > 0)
    lane.submit(local::ChaseBulges{diamonds_, sweeps, band_, store_, counters_});
  if (!is_last) {
    const auto [line, message] = handover(turn_ + 1);
    executor_->exchange(lane, line, {message}, {});
  }

  for (const Index k : {0, 1}) {
    const Block real_parts = as_real(band_.sub(band + k, columns.begin, 1, columns.size()));
    lane.copy(real_parts.row_range(0, 1).t(), tridiagonal.sub(columns.begin, k, columns.size(), 1));
  }
  executor_->sum_over_grid(lane, tridiagonal);
}

Block BulgeReflectors::broadcast_into(Lane& lane, Index batch, const Block& buffer) const {
  const Range groups = batches_[batch];
  const int turn =
      narrow(std::ranges::upper_bound(first_groups_, groups.begin) - first_groups_.begin() - 1);
  const Index first = diamonds_.diamonds_in({first_groups_[turn], groups.begin}) * diamonds_.band;
  const Index count = diamonds_.diamonds_in(groups) * diamonds_.band;
  const Block stored =
      turn == turn_ ? store_.col_range(first, first + count) : buffer.col_range(0, count);
  executor_->broadcast_over_grid(lane, stored, position_of(turn));
  return stored;
}

BulgeQ::BulgeQ(GridExecutor& executor, Workspace& workspace, const BulgeReflectors& reflectors,
               const Block& transposed_z)
    : executor_(&executor), reflectors_(&reflectors), transposed_z_(transposed_z) {
  if (reflectors.batches().empty() || !executor.is_member()) return;
  const Diamonds& diamonds = reflectors.diamonds();
  const Range largest = reflectors.batches().front();
  const Index received = executor.grid().ranks.size() > 1 ? diamonds.diamonds_in(largest) : 0;
  for (Block& buffer : buffers_)
    buffer = workspace.on_device(reflectors.type(), diamonds.band, received * diamonds.band);
  scratch_ = workspace.on_device(Type::byte, workspace.device().scratch_bytes(local::ApplyDiamonds{
                                                 diamonds, largest, {}, transposed_z}));
}

/// Q Z takes the groups from the last to the first.
void BulgeQ::apply(const StageProgress& progress) {
  const Diamonds& diamonds = reflectors_->diamonds();
  const auto diamonds_from = [&](Index group) {
    return static_cast<double>(diamonds.diamonds_in({group, diamonds.groups()}));
  };
  Lane& sender = executor_->panel_lane();
  Lane& far = executor_->far_lane();
  std::array<Event, 2> applied;
  for (Index batch = std::ssize(reflectors_->batches()) - 1; batch >= 0; --batch) {
    const Range groups = reflectors_->batches()[batch];
    executor_->scheduler().wait(applied[batch % 2], "the diamonds have been applied");
    const Block stored = reflectors_->broadcast_into(sender, batch, buffers_[batch % 2]);
    far.wait(sender.record(), "the diamonds have arrived");
    far.submit(local::ApplyDiamonds{diamonds, groups, stored, transposed_z_, scratch_});
    applied[batch % 2] = far.record();
    progress(diamonds_from(groups.end) / diamonds_from(0));
  }
}

}  // namespace rubato::dist
