// Bulge chasing in which the ranks take turns. Each runs the sweeps of some consecutive batches,
// stores their reflectors, and sends the rest of the band to the next.
#include "dist/eigen/bulge_reflectors.hpp"

namespace rubato::dist {

namespace {

class ChaseInTurns : public BulgeReflectors {
 public:
  ChaseInTurns(GridExecutor& executor, Workspace& workspace, Type type,
               const local::Diamonds& diamonds, bool keeps)
      : BulgeReflectors(executor, workspace, type, diamonds),
        first_groups_{0},
        turn_(executor.is_member() ? position_of(executor.grid().position()) : 0),
        counters_(workspace.on_device(Type::index, diamonds.order)) {
    // Divide the batches so that all ranks store about equally many reflectors.
    const Index all = diamonds.diamonds_in({0, diamonds.groups()});
    const Index turns = std::ssize(executor.grid().ranks);
    auto batch = batches().begin();
    for (Index turn = 1; turn <= turns; ++turn) {
      Index end = first_groups_.back();
      while (diamonds.diamonds_in({0, end}) < all * turn / turns) end = (batch++)->end;
      first_groups_.push_back(end);
    }
    store_ = workspace.on_device(type, diamonds.band, keeps ? reflectors_in(own_groups()) : 0);
  }

  Block share(Lane& lane, Range batch, const Block& buffer) const override {
    const int turn =
        narrow(std::ranges::upper_bound(first_groups_, batch.begin) - first_groups_.begin() - 1);
    const Index first = reflectors_in({first_groups_[turn], batch.begin});
    const Index count = reflectors_in(batch);
    const Block stored =
        turn == turn_ ? store_.col_range(first, first + count) : buffer.col_range(0, count);
    executor().broadcast_over_grid(lane, stored, position_of(turn));
    return stored;
  }

 private:
  Range run_sweeps(Lane& lane) override {
    const bool is_last = turn_ + 2 == std::ssize(first_groups_);
    lane.fill(store_, 0);
    if (turn_ > 0) {
      const auto [line, message] = handover(turn_ - 1);
      executor().exchange(lane, line, {}, {message});
    }
    const auto [n, width] = diamonds();
    const Range groups = own_groups();
    const Range columns =
        local::common({0, n}, {groups.begin * width, is_last ? n : groups.end * width});
    if (const Range sweeps = common(columns, {0, diamonds().sweeps()}); sweeps.size() > 0)
      lane.submit(local::ChaseBulges{diamonds(), sweeps, band(), store_, counters_});
    if (!is_last) {
      const auto [line, message] = handover(turn_ + 1);
      executor().exchange(lane, line, {message}, {});
    }
    return columns;
  }

  Range own_groups() const { return {first_groups_[turn_], first_groups_[turn_ + 1]}; }
  Index reflectors_in(Range groups) const {
    return diamonds().diamonds_in(groups) * diamonds().band;
  }

  /// Returns the grid position of the rank that has this turn. Odd process rows are taken
  /// backwards, so that each rank shares a line with the next.
  int position_of(int turn) const {
    const int cols = executor().grid().shape.cols;
    const int row = turn / cols;
    return row * cols + (row % 2 == 0 ? turn % cols : cols - 1 - turn % cols);
  }

  /// Returns the message that carries the band between this rank's turn and an adjacent one.
  std::pair<Line, Message> handover(int other_turn) const {
    const int cols = executor().grid().shape.cols;
    const Index first = first_groups_[std::max(turn_, other_turn)] * diamonds().band;
    const Block rest = band().col_range(std::min(first, band().cols), band().cols);
    if (other_turn / cols != turn_ / cols) return {Line::column, {other_turn / cols, rest}};
    return {Line::row, {position_of(other_turn) % cols, rest}};
  }

  /// The first group of each turn, and then the number of groups.
  std::vector<Index> first_groups_;
  int turn_;
  Block store_, counters_;
};

}  // namespace

std::unique_ptr<BulgeReflectors> make_chase_in_turns(GridExecutor& executor, Workspace& workspace,
                                                     Type type, const local::Diamonds& diamonds,
                                                     bool keeps) {
  return std::make_unique<ChaseInTurns>(executor, workspace, type, diamonds, keeps);
}

}  // namespace rubato::dist
