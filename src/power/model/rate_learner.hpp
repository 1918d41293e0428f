// Learns every rank's rates from the reports, while the sweep runs.
#pragma once

#include <optional>

#include "power/model/panel_learner.hpp"
#include "power/model/step_graph.hpp"

namespace rubato::power {

class RateLearner {
 public:
  explicit RateLearner(int ranks);

  void add_epoch(const StepGraph& epoch, std::span<const EpochReport> reports);

  /// Returns the running means.
  const std::vector<Rate>& expected() const { return expected_; }
  /// Returns the same with the quickest of the recent panels, which is what the plan uses. A panel
  /// that was held up leaves slack that the next one will not. Likewise, the ranks' updates differ
  /// here only as far as noise cannot explain.
  const std::vector<Rate>& cautious() const { return cautious_; }
  /// Returns the last epoch's rates, with their noise.
  const std::vector<Rate>& latest() const { return latest_; }
  /// Returns how the last few epochs' update times differed from those expected. Each rank's
  /// factors have the mean 1.
  const Noise& noise() const { return noise_; }
  /// Returns the speed of each rank's updates relative to the median rank's, or 0 if it is unknown.
  std::vector<double> speeds() const;

 private:
  void learn_updates(const std::vector<double>& seen, Index steps);
  void center_noise();
  double significant(int rank, Index steps) const;

  PanelLearner factoring_, fetching_;
  std::vector<Rate> expected_, cautious_, latest_;
  std::vector<int> samples_;
  std::optional<double> deviation_;  ///< The median relative deviation of one step.
  double usual_ = 0;                 ///< The median rank's seconds per multiplication.
  Noise recent_, noise_;
  std::vector<double> update_seconds_, update_work_;  ///< These are sums over the run.
};

}  // namespace rubato::power
