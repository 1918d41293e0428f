// Each lane has a vector clock, which says how much of each update lane's work precedes it.
#include "power/model/dependencies.hpp"

#include <map>
#include <numeric>

#include "dist/dry_run/dry_run.hpp"

namespace rubato::power {

namespace {

constexpr int lanes = local::Scheduler::lane_count;
constexpr int panel_lane = 0;

/// The volume of each lane's updates, since the start, that is known to be complete.
using VectorClock = std::array<double, lanes>;

void merge(VectorClock& clock, const VectorClock& other) {
  std::ranges::transform(clock, other, clock.begin(),
                         [](double a, double b) { return std::max(a, b); });
}

class DependencyRecorder : public dist::ScheduleRecorder {
 public:
  explicit DependencyRecorder(bool orders_transfers) : orders_transfers_(orders_transfers) {}

  void on_schedule(const dist::Schedule& schedule) override {
    steps_.resize(schedule.steps.size());
  }

  void on_label(local::Label label) override { label_ = label; }

  void on_kernel(int lane, const local::KernelCall& call) override {
    VectorClock& clock = clock_of(lane);
    if (label_.stage == Stage::panel && !steps_[label_.step].panel)
      steps_[label_.step].panel = clock;
    if (label_.stage != Stage::update || lane >= lanes || call.kernel != local::Kernel::gemm)
      return;
    steps_[label_.step].volume[lane] += call.volume();
    steps_[label_.step].end[lane] = clock[lane] += call.volume();
  }

  void on_host_kernel(int /*lane*/, const local::KernelCall& /*call*/) override {}

  void on_transfer(int lane, dist::Line /*line*/, const local::Transfer& /*transfer*/) override {
    VectorClock& clock = clock_of(lane);
    // NCCL launches a transfer only after all earlier ones, whatever their lanes.
    if (orders_transfers_) merge(clock, last_transfer_);
    last_transfer_ = clock;
    if (label_.stage == Stage::panel) steps_[label_.step].broadcast = clock;
    if (label_.stage == Stage::update && lane != panel_lane) steps_[label_.step].exchange = clock;
  }

  Index on_record(int lane) override {
    marks_.push_back(clock_of(lane));
    return std::ssize(marks_);
  }

  void on_wait(int lane, Mark mark) override { merge(clock_of(lane), marks_[mark.position - 1]); }

  /// Returns the mean leads of some steps.
  Leads leads(local::Range steps) const {
    const auto mean = [&](std::optional<VectorClock> Step::*work) {
      double sum = 0;
      int count = 0;
      for (Index k = steps.begin; k < steps.end; ++k) {
        if (const auto& clock = steps_[k].*work) {
          sum += std::max(static_cast<double>(k) - progress_at(*clock), 0.0);
          ++count;
        }
      }
      return count > 0 ? sum / count : Leads::unlimited;
    };
    return {mean(&Step::panel), mean(&Step::broadcast), mean(&Step::exchange)};
  }

 private:
  struct Step {
    VectorClock volume{};  ///< Each lane's part of the update.
    VectorClock end{};     ///< Each lane's own clock after that part, or 0 if it has none.
    std::optional<VectorClock> panel{}, broadcast{}, exchange{};
  };

  /// Whatever the host has waited for precedes all that it enqueues afterwards.
  VectorClock& clock_of(int lane) {
    merge(clocks_[lane], clocks_[host]);
    return clocks_[lane];
  }

  /// The lanes do their parts of an update in the order of their priority. The panel lane's part is
  /// the look-ahead, which counts with the next panel.
  double progress_at(const VectorClock& clock) const {
    double progress = 0;
    for (Index k = 0; k < std::ssize(steps_); ++k) {
      const Step& step = steps_[k];
      const double total = std::reduce(step.volume.begin(), step.volume.end());
      double done = step.volume[panel_lane];
      for (int lane = panel_lane + 1; lane < lanes; ++lane) {
        done += step.volume[lane];
        if (step.volume[lane] > 0 && clock[lane] >= step.end[lane])
          progress = static_cast<double>(k) + done / total;
      }
    }
    return progress;
  }

  bool orders_transfers_;
  local::Label label_;
  std::vector<Step> steps_;
  std::map<int, VectorClock> clocks_;
  std::vector<VectorClock> marks_;
  VectorClock last_transfer_{};
};

}  // namespace

Dependencies record_dependencies(const dist::Schedule& schedule) {
  // A slab has `blocks` steps. Those that are measured lie in its first half, after the pipeline
  // has filled, and before the far lane runs out of columns.
  constexpr Index block = 8;
  constexpr Index blocks = 24;
  constexpr local::Range steady{6, 10};
  const bool has_fetches = !std::ranges::all_of(schedule.steps, &dist::ScheduledStep::factors);
  const GridShape grid{std::min(schedule.rows.ranks, 2), std::min(schedule.cols.ranks, 2)};
  const Index n = block * blocks * (has_fetches ? 2 : 1);
  // Column pivoting needs the matrix's values, and otherwise has the schedule of QR.
  const bool pivots_columns = traits_of(schedule.method).pivots_columns();
  const dist::Scenario scenario{.method = pivots_columns ? Method::qr : schedule.method,
                                .rows = n,
                                .cols = n,
                                .grid = grid,
                                .block = block,
                                .on_gpu = true,
                                .sizes = dist::SizeChoice::plain,
                                .look_ahead = schedule.look_ahead,
                                .host_panels = schedule.is_hybrid,
                                .slab_cycles = has_fetches ? blocks / grid.cols : 0};
  DependencyRecorder recorder(schedule.orders_transfers);
  dry_run(scenario, 0, recorder);
  if (!has_fetches) return {recorder.leads(steady), {}};
  return {recorder.leads(steady), recorder.leads({blocks + steady.begin, blocks + steady.end})};
}

}  // namespace rubato::power
