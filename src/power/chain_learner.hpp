// Learns what one kind of panel costs each rank.
#pragma once

#include <algorithm>
#include <array>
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
  /// Oldest first. They are held in place, since every epoch goes through those of every rank.
  template <class Sample>
  class LastFew {
   public:
    void add(const Sample& sample) {
      if (count_ == samples_.size()) {
        std::shift_left(samples_.begin(), samples_.end(), 1);
        --count_;
      }
      samples_[count_++] = sample;
    }
    std::span<const Sample> all() const { return {samples_.data(), count_}; }

   private:
    std::size_t count_ = 0;
    std::array<Sample, 4> samples_{};
  };

  Chain with_messages(Chain chain) const;

  EpochReport::Panels EpochReport::*kind_;
  std::vector<LastFew<Chain>> chains_;
  LastFew<double> messages_;
  double quickest_messages_ = 0;
  Chain usual_;
};

}  // namespace rubato::power
