#include "dist/eigen/eigen_monitor.hpp"

#include <numeric>

namespace rubato::dist {

EigenMonitor::EigenMonitor(Scheduler& scheduler, std::span<Observer* const> observers,
                           SweepInfo info, double vector_share)
    : scheduler_(&scheduler), observers_(observers), info_(info), vector_share_(vector_share) {
  info_.began = local::Timeline::Clock::now();
  if (has_timeline()) scheduler.guard([&] { info_.began = scheduler.start_timeline(); });
  notify([&](Observer& observer) { observer.on_start(info_); });
}

void EigenMonitor::report(EigenStage stage, double share) {
  if (observers_.empty()) return;
  scheduler_->with_timeline([&](local::Timeline& timeline) {
    timeline.note_pause();
    timeline.collect(std::bind_front(&EigenMonitor::report_activity, this));
  });
  // The stages take roughly these parts of the time.
  const std::array<double, 6> weights{
      4, 1, 0.2, 2 * vector_share_, 4 * vector_share_, 3 * vector_share_};
  const auto* current = &weights.at(static_cast<std::size_t>(stage));
  const double done = std::reduce(weights.data(), current) + share * *current;
  const std::chrono::duration<double> seconds = local::Timeline::Clock::now() - info_.began;
  notify([&](Observer& observer) {
    observer.on_progress(std::min(done / std::reduce(weights.begin(), weights.end()), 1.0),
                         seconds.count());
  });
}

void EigenMonitor::finish() {
  if (has_timeline()) {
    scheduler_->with_timeline([&](local::Timeline& timeline) {
      timeline.collect_all(std::bind_front(&EigenMonitor::report_activity, this));
    });
    scheduler_->timeline().stop();
  }
  notify([](Observer& observer) { observer.on_finish(); });
}

bool EigenMonitor::has_timeline() const {
  return std::ranges::any_of(observers_, &Observer::wants_activities);
}

void EigenMonitor::notify(const std::function<void(Observer&)>& callback) {
  for (Observer* observer : observers_) {
    if (scheduler_->is_computing()) scheduler_->guard([&] { callback(*observer); });
  }
}

void EigenMonitor::report_activity(const Activity& activity) {
  notify([&](Observer& observer) {
    if (observer.wants_activities()) observer.on_activity(activity);
  });
}

}  // namespace rubato::dist
