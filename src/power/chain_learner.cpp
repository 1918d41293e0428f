#include "power/chain_learner.hpp"

namespace rubato::power {

namespace {

constexpr std::size_t samples_kept = 4;

template <class Sample>
void remember(std::deque<Sample>& samples, const Sample& sample) {
  if (samples.size() == samples_kept) samples.pop_front();
  samples.push_back(sample);
}

double total_of(const Chain& chain) {
  return chain.look_ahead + chain.kernels + chain.host + chain.link;
}

}  // namespace

void ChainLearner::hear(std::span<const EpochReport> reports) {
  double messages = std::numeric_limits<double>::infinity();
  std::vector<Chain> fresh;
  for (std::size_t rank = 0; rank < reports.size(); ++rank) {
    const EpochReport::Panels& panels = reports[rank].*kind_;
    if (panels.entries == 0) continue;
    fresh.push_back({.look_ahead = panels.look_ahead / panels.entries,
                     .kernels = panels.kernels / panels.entries,
                     .host = panels.host / panels.entries,
                     .link = panels.link / panels.entries});
    remember(chains_[rank], fresh.back());
    messages = std::min<double>(messages, panels.quickest_messages);
  }
  if (fresh.empty()) return;
  remember(messages_, messages);
  const auto middle = fresh.begin() + std::ssize(fresh) / 2;
  std::ranges::nth_element(fresh, middle, {}, total_of);
  usual_ = *middle;
}

Chain ChainLearner::latest(int rank) const {
  return with_messages(chains_[rank].empty() ? usual_ : chains_[rank].back());
}

Chain ChainLearner::quickest(int rank) const {
  return with_messages(chains_[rank].empty() ? usual_
                                             : std::ranges::min(chains_[rank], {}, total_of));
}

/// A brief epoch may have no message without a wait in it, which a lower clock may have caused.
Chain ChainLearner::with_messages(Chain chain) const {
  if (!messages_.empty()) chain.messages = std::ranges::min(messages_);
  return chain;
}

}  // namespace rubato::power
