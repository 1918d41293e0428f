#include "dist/ferry.hpp"

namespace rubato::dist {

Ferry::Ferry(Team& team, Workspace& workspace, const View& a, const std::optional<View>& home,
             Method method)
    : team_(&team), a_(a), home_(home), method_(method) {
  if (home) stager_.emplace(workspace, home->local, team.tuning().transfer_bytes);
  if (method == Method::qr || a.rows.size != a.cols.size) return;
  meter_.emplace(workspace, a, method == Method::lu ? Structure::general : Structure::hermitian);
}

std::vector<Range> Ferry::slabs() const {
  // With fewer panels in the first slab, the look-ahead that is lost outweighs the gain.
  constexpr Index fewest_blocks = 4;
  const Index blocks = std::min(a_.rows.size, a_.cols.size) * 2 / 5 / a_.cols.block;
  // Across ranks, sharing the first slab's panels again would move more than the upload does.
  if (!home_ || a_.grid->ranks.size() > 1 || blocks < fewest_blocks) return {a_.all_cols()};
  const Index cut = blocks * a_.cols.block - a_.cols.offset;
  return {{0, cut}, {cut, a_.cols.size}};
}

void Ferry::set_out() {
  Lane& lane = team_->scheduler().transfer_lane();
  if (meter_) meter_->reset(lane);
  for (const Range block : blocks_of(a_.cols, a_.all_cols())) {
    const Range rows = a_.rows_from(method_ == Method::cholesky ? block.begin : 0);
    if (stager_ && home_)
      stager_->copy(team_->scheduler(), home_->part(rows, block), a_.part(rows, block));
    if (meter_) meter_->add(lane, block);
    arrivals_.push_back(stager_ || meter_ ? lane.record() : Event{});
  }
  if (meter_) meter_->download(lane);
}

void Ferry::await(Lane& lane, Range columns) const {
  const Index last_block = (a_.cols.offset + columns.end - 1) / a_.cols.block;
  lane.wait(arrivals_.at(last_block), "the columns have arrived");
}

void Ferry::return_step(Range panel, Index slab_end, const Event& after) {
  if (method_ != Method::lu) return_panel(panel, after);
  return_rows(panel, {panel.end, slab_end}, after);
}

void Ferry::return_rows(Range rows, Range columns, const Event& after) {
  if (method_ != Method::cholesky) send_home(rows, columns, after);
}

void Ferry::return_panel(Range panel, const Event& after) {
  send_home(a_.rows_from(panel.begin), panel, after);
}

void Ferry::send_home(Range rows, Range columns, const Event& after) {
  if (!stager_ || !home_) return;
  Scheduler& scheduler = team_->scheduler();
  scheduler.transfer_lane().wait(after, "the part is finished");
  stager_->copy(scheduler, a_.part(rows, columns), home_->part(rows, columns));
}

std::optional<double> Ferry::norm(Runtime& runtime) {
  return meter_ ? std::optional(meter_->read(runtime)) : std::nullopt;
}

}  // namespace rubato::dist
