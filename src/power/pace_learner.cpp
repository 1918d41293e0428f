#include "power/pace_learner.hpp"

#include <cmath>

namespace rubato::power {

namespace {

/// How many epochs a mean remembers.
constexpr int memory = 8;

/// A miss of so many times the usual is no noise: the rank has changed.
constexpr double surprise = 5;

double total_of(const Chain& chain) { return chain.kernels + chain.host + chain.link; }

}  // namespace

double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void PaceLearner::hear(const StepGraph& epoch, std::span<const EpochReport> reports) {
  std::vector<double> seen(reports.size());
  for (int rank = 0; rank < std::ssize(reports); ++rank) {
    const double work = epoch.update_work(rank);
    if (work > 0) seen[rank] = reports[rank].update_seconds / work;
  }
  learn_updates(seen);
  learn_panels(reports, &EpochReport::factored, &Pace::factoring);
  learn_panels(reports, &EpochReport::fetched, &Pace::fetching);
  latest_ = paces_;
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    if (seen[rank] > 0) latest_[rank].update = seen[rank];
  }
}

void PaceLearner::learn_updates(const std::vector<double>& seen) {
  // All ranks lose efficiency alike as the matrix shrinks. That is no noise, and is taken at once.
  std::vector<double> ratios;
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    if (seen[rank] > 0 && samples_[rank] > 0) ratios.push_back(seen[rank] / paces_[rank].update);
  }
  const double drift = ratios.empty() ? 1 : median_of(ratios);

  std::vector<double> misses;
  std::vector<double> known;
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    double& pace = paces_[rank].update;
    int& samples = samples_[rank];
    pace *= drift;
    if (seen[rank] <= 0) continue;
    if (samples > 0) misses.push_back(std::abs(seen[rank] / pace - 1));
    if (samples > 0 && noise_ && misses.back() > surprise * *noise_) samples = 0;
    samples = std::min(samples + 1, memory);
    pace += (seen[rank] - pace) / samples;
    known.push_back(pace);
  }
  if (!misses.empty()) {
    const double miss = median_of(misses);
    noise_ = noise_ ? *noise_ + (miss - *noise_) / memory : miss;
  }
  const double usual = median_of(known);
  for (std::size_t rank = 0; rank < seen.size(); ++rank) {
    if (samples_[rank] == 0) paces_[rank].update = usual;
  }
}

void PaceLearner::learn_panels(std::span<const EpochReport> reports,
                               EpochReport::Panels EpochReport::*kind, Chain Pace::*chain) {
  double messages = std::numeric_limits<double>::infinity();
  std::vector<const Chain*> fresh;
  for (std::size_t rank = 0; rank < reports.size(); ++rank) {
    const EpochReport::Panels& panels = reports[rank].*kind;
    if (panels.entries == 0) continue;
    fresh.push_back(
        &(paces_[rank].*chain = {panels.kernels / panels.entries, panels.host / panels.entries,
                                 panels.link / panels.entries}));
    messages = std::min<double>(messages, panels.quickest_messages);
  }
  if (fresh.empty()) return;
  std::ranges::sort(fresh, {}, [](const Chain* each) { return total_of(*each); });
  const Chain usual = *fresh[fresh.size() / 2];
  for (Pace& pace : paces_) {
    if (total_of(pace.*chain) == 0) pace.*chain = usual;
    (pace.*chain).messages = messages;
  }
}

}  // namespace rubato::power
