#include "power/control/coordinator.hpp"

#include <ctime>

#include "dist/comm/agreement.hpp"
#include "local/ops/kernel_call.hpp"
#include "power/hardware/nvml.hpp"
#include "power/model/median.hpp"

namespace rubato::power {

namespace {

/// NVML's readings change about this often.
constexpr double seconds_between_samples = 0.1;

double thread_seconds() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_nsec) / 1e9;
}

bool was_lowered(const std::optional<RankPower>& use) {
  return use && (use->backend.mean < 1 || use->host.value_or(ClockUse{}).mean < 1);
}

/// Returns the clock of the slowest GPU, which sets the pace.
std::optional<double> pace_setting_clock(const PowerReport& report) {
  const auto speed_of = [](const std::optional<RankPower>& rank) {
    return rank.value_or(RankPower{}).speed.value_or(std::numeric_limits<double>::infinity());
  };
  return std::ranges::min(report.ranks, {}, speed_of).value_or(RankPower{}).megahertz;
}

}  // namespace

Coordinator::Coordinator(dist::Runtime& runtime, PowerMode mode)
    : runtime_(&runtime),
      mode_(mode),
      control_(mode == PowerMode::observe ? ClockControl::none
                                          : runtime.options().clocks.value_or(ClockControl::none)),
      policy_(runtime.options()),
      resources_{Resource(policy_, &Fractions::backend), Resource(policy_, &Fractions::host)} {}

void Coordinator::set_up(const dist::View& working) {
  const Index node = runtime_->node().min(runtime_->comm().rank());
  const bool has_device_comms =
      runtime_->backend_executor(working).transport() == TransportKind::nccl;
  members_ = runtime_->comm().split(working.grid->is_member() ? 0 : -1,
                                    working.rows.me * working.cols.ranks + working.cols.me);
  if (members_.size() == 0) return;
  if (has_device_comms) message_load_ = runtime_->gpu().message_load();
  auto& [backend, host] = resources_;
  const bool has_gpu = runtime_->has_gpu();
  backend.clock =
      open_clock(*runtime_, members_, node, control_, has_gpu ? Unit::gpu : Unit::cores);
  host.clock =
      open_clock(*runtime_, members_, node, has_gpu ? control_ : ClockControl::none, Unit::cores);
  // Cores and emulated clocks switch within a millisecond.
  if ((has_gpu && control_ != ClockControl::emulate) || runtime_->options().power_curve)
    backend.reclaim_policy = ReclaimPolicy(policy_, policy_.curve.switch_seconds);
  // NVML is slow to start, so that must not happen during the sweep.
  if (has_gpu) read_gpu_clock(runtime_->hardware().nvml_library, runtime_->resources().gpu.uuid);
}

void Coordinator::on_start(const SweepInfo& sweep) {
  auto& [backend, host] = resources_;
  began_ = sweep.began;
  cpu_seconds_until_ = thread_seconds();
  const Workload& workload = workload_.value();
  reporter_.emplace(workload, members_.rank(), runtime_->has_gpu(), message_load_);
  planner_.emplace(workload, policy_, runtime_->has_gpu(),
                   ClockGroups{backend.clock.sharing.groups, host.clock.sharing.groups});
  for (Resource& each : resources_) {
    if (each.clock.relative_clock)
      each.setter.emplace(std::move(each.clock.relative_clock), began_);
  }
  if (control_ != ClockControl::direct) return;
  signal_cleanup_.emplace([this] {
    for (Resource& each : resources_) {
      if (each.setter) each.setter->stop();
    }
  });
}

void Coordinator::on_activity(const Activity& activity) {
  if (activity.work == Work::transfer && activity.name == name_of(local::Kernel::copy))
    is_staging_ = true;
  update_logs();
  if (reporter_) reporter_->accounts().add(activity, resources_[0].log, resources_[1].log);
}

void Coordinator::on_idleness(local::Idleness idleness) {
  for (Resource& each : resources_) {
    const bool is_idle = each.field == &Fractions::backend ? idleness.backend : idleness.host;
    // A rank cannot know whether the other ranks on its clock are waiting too.
    if (!each.setter || !each.clock.sharing.is_alone(members_.rank())) continue;
    if (is_idle == std::exchange(each.is_idle, is_idle)) continue;
    const double switch_seconds = each.setter->switch_seconds();
    if (!is_idle) {
      each.race_policy.on_busy(now(), switch_seconds);
      each.setter->apply({});
    } else if (const auto seconds = each.race_policy.on_idle(now(), switch_seconds)) {
      if (is_within_allowance_) each.setter->lower_for(*seconds);
    }
  }
}

void Coordinator::on_progress(double /*fraction*/, double seconds) {
  if (!workload_ || !reporter_ || !planner_) return;
  update_logs();
  sample_gpu_clock();
  if (auto report = reporter_->on_step_done(seconds, resources_[0].log)) {
    const double cpu_seconds = thread_seconds();
    report->thread_cpu_seconds =
        static_cast<float>(cpu_seconds - std::exchange(cpu_seconds_until_, cpu_seconds));
    const Interval epoch{std::exchange(last_report_at_, seconds), seconds};
    if (epoch.seconds() > 0)
      report->host_clock =
          static_cast<float>(resources_[1].log.at_full_speed(epoch) / epoch.seconds());
    exchange_.post(*report);
  }
  if (steps_done_ == 0) first_step_end_ = seconds;
  if (steps_done_ == 1) follow(planner_->before_reports(seconds - first_step_end_));
  while (const auto reports = exchange_.take()) {
    follow(planner_->add_epoch(workload_->epoch(epochs_received_++), *reports));
  }
  if (++steps_done_ == workload_->steps()) return_to_full_speed();
}

void Coordinator::on_pause() {
  if (reporter_) reporter_->on_pause();
  return_to_full_speed();
}

/// Work outside the sweep's steps is in no plan, so it runs at full speed.
void Coordinator::return_to_full_speed() {
  is_within_allowance_ = false;
  for (Resource& each : resources_) {
    each.reclaim_policy.reset();
    if (each.setter) each.setter->apply({});
  }
}

double Coordinator::now() const {
  return std::chrono::duration<double>(ClockSetter::Clock::now() - began_).count();
}

void Coordinator::update_logs() {
  for (Resource& each : resources_) {
    if (each.setter) each.setter->report_to(each.log);
  }
}

void Coordinator::sample_gpu_clock() {
  if (!runtime_->has_gpu() || now() < next_sample_at_) return;
  next_sample_at_ = now() + seconds_between_samples;
  if (const auto megahertz =
          read_gpu_clock(runtime_->hardware().nvml_library, runtime_->resources().gpu.uuid)) {
    gpu_megahertz_.push_back(static_cast<double>(*megahertz));
  }
}

void Coordinator::follow(const Advice& advice) {
  const double time = now();
  is_within_allowance_ = advice.is_within_allowance;
  for (Resource& each : resources_) {
    const bool is_exempt = is_staging_ && each.field == &Fractions::host;
    const double speed = is_exempt ? 1 : advice.clocks[members_.rank()].*each.field;
    each.advised.note(time, speed);
    if (!advice.loads.empty()) {
      each.loads.note(epochs_received_ == 1 ? 0 : time,
                      std::min(advice.loads[members_.rank()].*each.field, 1.0));
    }
    if (!each.setter) continue;
    // The device is under load now, so this sample of its full speed shows any power cap.
    const ClockLevels clock_levels = each.setter->clock_levels();
    if (mode_ != PowerMode::reclaim) continue;
    const ReclaimPolicy::SpeedTarget target{speed, advice.step_seconds, advice.seconds_left};
    if (const auto cycle = each.reclaim_policy.follow(target, clock_levels))
      each.setter->apply(*cycle);
  }
}

void Coordinator::stop() {
  if (!ended_) ended_ = now();
  for (Resource& each : resources_) {
    if (each.setter) each.setter->stop();
  }
  signal_cleanup_.reset();
}

RankPower Coordinator::own_use() {
  update_logs();
  const double end = ended_.value_or(0);
  const auto use_of = [&](const Resource& each) {
    // Only the rank that sets a shared clock knows whether it really changed.
    const double mean =
        members_.gather(each.log.mean_until(end)).at(each.clock.sharing.groups.at(members_.rank()));
    return ClockUse{mean, each.advised.mean_until(end), 1 - each.loads.mean_until(end)};
  };
  RankPower use{use_of(resources_[0]), {}, {}};
  if (runtime_->has_gpu()) use.host = use_of(resources_[1]);
  if (const double speed = planner_ ? planner_->speeds()[members_.rank()] : 0; speed > 0)
    use.speed = speed;
  if (!gpu_megahertz_.empty()) use.megahertz = median_of(gpu_megahertz_);
  return use;
}

PowerReport Coordinator::tear_down() {
  stop();
  struct RankResult {
    std::optional<RankPower> use;
    double delay = 0;
    std::optional<double> prediction_error;
  } mine;
  const dist::Communicator& all_ranks = runtime_->comm();
  exchange_.complete(all_ranks);
  if (members_.size() > 0) mine.use = own_use();
  if (planner_) mine = {mine.use, planner_->delay(), planner_->prediction_error()};

  PowerReport report{mode_, control_};
  for (const RankResult& each : all_ranks.gather(mine)) {
    report.ranks.push_back(each.use);
    report.delay_seconds = std::max(report.delay_seconds, each.delay);
    if (!report.prediction_error) report.prediction_error = each.prediction_error;
  }
  if (mode_ == PowerMode::observe && report.prediction_error) add_estimates(report);
  if (warn_of_failures() && !std::ranges::any_of(report.ranks, was_lowered)) {
    report.clocks = ClockControl::none;
  }
  return report;
}

/// Gives every rank the estimates of the first that worked, since the ranks may have received
/// different numbers of epochs. This is collective.
void Coordinator::add_estimates(PowerReport& report) const {
  std::optional<UniformClocks> clocks;
  if (planner_) clocks = planner_->uniform_clock().result(pace_setting_clock(report));
  const auto first =
      std::ranges::find_if(report.ranks, [](const auto& use) { return use.has_value(); });
  runtime_->comm().broadcast(std::span(&clocks, 1), narrow(first - report.ranks.begin()));
  if (!clocks) return;
  report.estimates.assign(clocks->estimates.begin(), clocks->estimates.end());
  report.advised = clocks->advised;
}

/// Warns once if a clock could not be set or restored, and returns true if one could not be set.
/// This is collective. The cores beside a GPU often offer no clock control, so that alone
/// gets no warning.
bool Coordinator::warn_of_failures() {
  std::string failure_reason = resources_[0].clock.failure_reason;
  std::string stuck;
  for (Resource& each : resources_) {
    if (!each.setter) continue;
    const ClockSetter::Failures failures = each.setter->failures();
    if (failure_reason.empty()) failure_reason = failures.to_set;
    if (stuck.empty()) stuck = failures.to_restore;
  }
  failure_reason = dist::first_text(runtime_->comm(), failure_reason);
  stuck = dist::first_text(runtime_->comm(), stuck);
  if (!stuck.empty()) {
    runtime_->warn_once("a clock has NOT been restored: " + stuck);
  } else if (!failure_reason.empty()) {
    runtime_->warn_once("a clock is left as it is: " + failure_reason);
  }
  return !failure_reason.empty();
}

}  // namespace rubato::power
