#include "power/chain_learner.hpp"

namespace rubato::power {

namespace {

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
    chains_[rank].add(fresh.back());
    messages = std::min<double>(messages, panels.quickest_messages);
  }
  if (fresh.empty()) return;
  // A brief epoch may have no message without a wait in it, which a lower clock may have caused.
  messages_.add(messages);
  quickest_messages_ = std::ranges::min(messages_.all());
  const auto middle = fresh.begin() + std::ssize(fresh) / 2;
  std::ranges::nth_element(fresh, middle, {}, total_of);
  usual_ = *middle;
}

Chain ChainLearner::latest(int rank) const {
  const std::span<const Chain> chains = chains_[rank].all();
  return with_messages(chains.empty() ? usual_ : chains.back());
}

Chain ChainLearner::quickest(int rank) const {
  const std::span<const Chain> chains = chains_[rank].all();
  return with_messages(chains.empty() ? usual_ : std::ranges::min(chains, {}, total_of));
}

Chain ChainLearner::with_messages(Chain chain) const {
  chain.messages = quickest_messages_;
  return chain;
}

}  // namespace rubato::power
