// Turns a rank's timed activities into the cost of each step.
#pragma once

#include <deque>
#include <vector>

#include "power/hardware/clock_log.hpp"

namespace rubato::power {

/// The seconds that pass from one panel's broadcast until all ranks have the next, by kind of work.
/// `look_ahead`, `kernels` and `host` are converted to full speed.
struct PanelTimes {
  /// The update of the panel's columns, in the step before.
  double look_ahead = 0;
  /// The factorization on the back end.
  double kernels = 0;
  /// The factorization on the cores beside a GPU.
  double host = 0;
  /// Copies to and from the back end.
  double link = 0;
  double messages = 0;  ///< Messages, including the wait for the other ranks.
};

struct StepCost {
  double update = 0;  ///< The update's seconds at full speed, less what messages took from it.
  PanelTimes panel_times;
  /// The seconds that the step added to the run. Waits for the matrix's own transfers are left out,
  /// since no clock caused them.
  double seconds = 0;
  double slowed = 0;  ///< The seconds that a lower clock added to `update`.
};

class StepAccounts {
 public:
  /// A GPU factors a panel concurrently with an update, and a CPU does one at a time. A message
  /// holds the fraction `message_load` of a GPU, even while it waits for the other ranks.
  explicit StepAccounts(bool is_gpu, bool has_every_panel = false, double message_load = 0)
      : is_gpu_(is_gpu), has_every_panel_(has_every_panel), message_load_(message_load) {}

  /// Returns how many later steps must be done before a step can be closed.
  int lag() const { return is_gpu_ ? 1 : 0; }

  void add(const Activity& activity, const ClockLog& backend, const ClockLog& host);

  /// Closes the oldest open step, whose work was done by `end`, and returns its cost.
  StepCost close(double end, const ClockLog& backend);

 private:
  struct Account {
    std::vector<Interval> updates;
    std::vector<Interval> panels;         ///< Panel work on a CPU, which suspends the update.
    std::vector<Interval> panels_beside;  ///< Panel kernels on a GPU, which only slow the update.
    StepCost cost;
  };

  Account& account_of(Index step);
  double lost_to_early_panel(const std::vector<Interval>& update, const ClockLog& backend) const;
  double lost_to_messages(const std::vector<Interval>& update, const ClockLog& backend) const;

  bool is_gpu_;
  bool has_every_panel_;
  double message_load_;
  Index oldest_ = 0;
  std::deque<Account> open_;
  std::vector<Interval> slab_transfers_;
  std::vector<Interval> panel_work_;
  std::vector<Interval> messages_;
  double closed_until_ = 0;
  double early_loss_ = 0;
};

}  // namespace rubato::power
