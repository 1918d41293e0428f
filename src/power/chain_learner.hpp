// Learns what one kind of panel costs each rank.
#pragma once

#include <deque>
#include <span>

#include "power/epoch_report.hpp"

namespace rubato::power {

/// All times are for each entry of a panel. A rank that has had no panel yet is taken to be usual.
class ChainLearner {
 public:
  ChainLearner(int ranks, EpochReport::Panels EpochReport::*kind) : kind_(kind), chains_(ranks) {}

  void hear(std::span<const EpochReport> reports);

  Chain latest(int rank) const;
  /// Of its last few. A panel that was held up leaves slack that the next one will not.
  Chain quickest(int rank) const;

 private:
  Chain with_messages(Chain chain) const;

  EpochReport::Panels EpochReport::*kind_;
  std::vector<std::deque<Chain>> chains_;
  std::deque<double> messages_;
  Chain usual_;
};

}  // namespace rubato::power
