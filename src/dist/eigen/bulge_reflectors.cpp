#include "dist/eigen/bulge_reflectors.hpp"

namespace rubato::dist {

using local::Diamonds;

BulgeReflectors::BulgeReflectors(GridExecutor& executor, Workspace& workspace, Type type,
                                 const Diamonds& diamonds)
    : executor_(&executor),
      diamonds_(diamonds),
      batches_(pieces_of({0, diamonds.groups()}, executor.tuning().eigen.groups)),
      band_(workspace.on_device(type, 3 * diamonds.band, diamonds.order)) {}

void BulgeReflectors::chase(const Block& diagonals, const Block& tridiagonal) {
  Lane& lane = executor_->panel_lane();
  const Index width = diamonds_.band;
  lane.fill(band_, 0);
  lane.copy(diagonals, band_.row_range(width, width + diagonals.rows));
  lane.fill(tridiagonal, 0);
  const Range columns = run_sweeps(lane);
  for (const Index k : {0, 1}) {
    const Block real_parts = as_real(band_.sub(width + k, columns.begin, 1, columns.size()));
    lane.copy(real_parts.row_range(0, 1).t(), tridiagonal.sub(columns.begin, k, columns.size(), 1));
  }
  executor_->sum_over_grid(lane, tridiagonal);
}

BulgeQ::BulgeQ(GridExecutor& executor, Workspace& workspace, const BulgeReflectors& reflectors,
               const Block& transposed_z)
    : executor_(&executor), reflectors_(&reflectors), transposed_z_(transposed_z) {
  if (reflectors.batches().empty() || !executor.is_member()) return;
  const Diamonds& diamonds = reflectors.diamonds();
  const Range largest = reflectors.batches().front();
  const Index received = executor.grid().ranks.size() > 1 ? diamonds.diamonds_in(largest) : 0;
  buffers_.resize(transposed_z.on_device() ? 2 : 1);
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
    const Index slot = batch % std::ssize(buffers_);
    executor_->scheduler().wait(applied[slot], "the diamonds have been applied");
    const Block stored = reflectors_->share(sender, groups, buffers_[slot]);
    far.wait(sender.record(), "the diamonds have arrived");
    far.submit(local::ApplyDiamonds{diamonds, groups, stored, transposed_z_, scratch_});
    applied[slot] = far.record();
    progress(diamonds_from(groups.end) / diamonds_from(0));
  }
}

}  // namespace rubato::dist
