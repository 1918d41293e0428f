#include "power/model/rate_learner.hpp"

#include <cmath>

#include "power/model/median.hpp"

namespace rubato::power {

namespace {

/// The running means cover this many epochs.
constexpr int memory = 8;

/// A deviation of this many times the noise means that the rank's speed has changed. Its mean then
/// starts afresh.
constexpr double outlier_factor = 5;

}  // namespace

RateLearner::RateLearner(int ranks)
    : factoring_(ranks, &EpochReport::factored),
      fetching_(ranks, &EpochReport::fetched),
      expected_(ranks),
      cautious_(ranks),
      latest_(ranks),
      samples_(ranks),
      update_seconds_(ranks),
      update_work_(ranks) {}

void RateLearner::add_epoch(const StepGraph& epoch, std::span<const EpochReport> reports) {
  std::vector<double> seen(reports.size());
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    const double work = epoch.update_work(rank);
    if (work > 0) seen[rank] = reports[rank].update_seconds / work;
    update_seconds_[rank] += reports[rank].update_seconds;
    update_work_[rank] += work;
  }
  learn_updates(seen, epoch.steps());
  center_noise();
  factoring_.add_epoch(reports);
  fetching_.add_epoch(reports);
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    const double update = expected_[rank].update;
    expected_[rank] = {update, factoring_.mean(rank), fetching_.mean(rank)};
    cautious_[rank] = {significant(rank, epoch.steps()), factoring_.quickest(rank),
                       fetching_.quickest(rank)};
    latest_[rank] = {seen[rank] > 0 ? seen[rank] : update, factoring_.latest(rank),
                     fetching_.latest(rank)};
  }
}

/// Updates each rank's mean seconds per multiplication: rate = drift * rate, and then rate += (seen
/// - rate) / samples.
void RateLearner::learn_updates(const std::vector<double>& seen, Index steps) {
  // All ranks lose efficiency alike as the matrix shrinks. This drift, the median of seen / rate,
  // is not noise, so it is applied in full at once.
  std::vector<double> ratios;
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    if (seen[rank] > 0 && samples_[rank] > 0) ratios.push_back(seen[rank] / expected_[rank].update);
  }
  double drift = ratios.empty() ? 1 : median_of(ratios);
  // A single rank cannot tell drift from noise, so it applies half.
  if (seen.size() == 1) drift = std::sqrt(drift);

  // An epoch's mean has 1 / sqrt(steps) of one step's noise.
  const double noise_scale = std::sqrt(static_cast<double>(steps));
  std::vector<double> deviations;
  std::vector<double> known;
  if (recent_.size() == memory) recent_.erase(recent_.begin());
  std::vector<double>& factors = recent_.emplace_back(seen.size(), 1);
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    double& rate = expected_[rank].update;
    int& samples = samples_[rank];
    rate *= drift;
    if (seen[rank] <= 0) continue;
    if (samples > 0) deviations.push_back(std::abs(seen[rank] / rate - 1) * noise_scale);
    if (samples > 0 && deviation_ && deviations.back() > outlier_factor * *deviation_) samples = 0;
    if (samples > 0) factors[rank] = seen[rank] / rate;
    samples = std::min(samples + 1, memory);
    rate += (seen[rank] - rate) / samples;
    known.push_back(rate);
  }
  if (!deviations.empty()) {
    const double deviation = median_of(deviations);
    deviation_ = deviation_ ? *deviation_ + (deviation - *deviation_) / memory : deviation;
  }
  // A rank that has had no update yet gets the median rate.
  if (!known.empty()) usual_ = median_of(known);
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    if (samples_[rank] == 0) expected_[rank].update = usual_;
  }
}

/// Returns a rank's rate, moved towards the median rank's. A difference d with the standard error e
/// becomes d (1 - (2 e / d)^2), or 0 if it is within 2 e. A jump there would make the clock switch.
double RateLearner::significant(int rank, Index steps) const {
  if (!deviation_ || samples_[rank] == 0) return usual_;
  // The median deviation of normal noise is 0.6745 of its standard deviation.
  const double error =
      *deviation_ / 0.6745 / std::sqrt(static_cast<double>(samples_[rank] * steps));
  const double bound = 2 * error * usual_;
  const double difference = expected_[rank].update - usual_;
  return std::abs(difference) <= bound ? usual_ : usual_ + difference - bound * bound / difference;
}

void RateLearner::center_noise() {
  noise_ = recent_;
  for (std::size_t rank = 0; rank < samples_.size(); ++rank) {
    double mean = 0;
    for (const auto& factors : noise_) mean += factors[rank] / static_cast<double>(noise_.size());
    for (auto& factors : noise_) factors[rank] /= mean;
  }
}

std::vector<double> RateLearner::speeds() const {
  std::vector<double> speeds(update_work_.size());
  std::vector<double> known;
  for (std::size_t rank = 0; rank < speeds.size(); ++rank) {
    if (update_seconds_[rank] > 0 && update_work_[rank] > 0) {
      known.push_back(speeds[rank] = update_work_[rank] / update_seconds_[rank]);
    }
  }
  const double median = median_of(known);
  for (double& speed : speeds) speed = speed > 0 ? speed / median : 0;
  return speeds;
}

}  // namespace rubato::power
