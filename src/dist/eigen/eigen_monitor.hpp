// Reports the eigensolver's progress and activities to the observers of one working rank.
#pragma once

#include "dist/eigen/eigen_stages.hpp"
#include "rubato/observer.hpp"

namespace rubato::dist {

class EigenMonitor {
 public:
  /// `vector_share` is the number of wanted vectors over the order. The lanes must be drained.
  EigenMonitor(Scheduler& scheduler, std::span<Observer* const> observers, SweepInfo info,
               double vector_share);
  EigenMonitor(const EigenMonitor&) = delete;
  EigenMonitor& operator=(const EigenMonitor&) = delete;
  ~EigenMonitor() {
    if (has_timeline()) scheduler_->timeline().stop();
  }

  /// Reports that a share of a stage is done, and the activities that have ended.
  void report(EigenStage stage, double share);
  /// The lanes must be drained.
  void finish();

 private:
  /// A solve within another has no observers, and leaves the outer one's timeline running.
  bool has_timeline() const;
  void notify(const std::function<void(Observer&)>& callback);
  void report_activity(const Activity& activity);

  Scheduler* scheduler_;
  std::span<Observer* const> observers_;
  SweepInfo info_;
  double vector_share_;
};

}  // namespace rubato::dist
