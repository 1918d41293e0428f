// The message that each rank sends to all others after an epoch. It holds sums over the epoch's
// steps of the fields of StepCost.
#pragma once

#include <limits>

#include "power/model/step_graph.hpp"

namespace rubato::power {

struct EpochReport {
  /// The rank's times for the panels of one kind that it owned a part of. See PanelTimes.
  struct Panels {
    float count = 0;
    float entries = 0;
    float look_ahead = 0;
    float kernels = 0;
    float host = 0;
    float link = 0;
    /// The least seconds per entry of any panel's messages, which includes the least waiting.
    float quickest_messages = std::numeric_limits<float>::infinity();
  };

  float update_seconds = 0;
  Panels factored;
  Panels fetched;  ///< Panels that were factored earlier, and fetched to update a slab.
  float seconds = 0;
  float slowed_seconds = 0;
  float thread_cpu_seconds = 0;  ///< The CPU time of the thread that enqueues the work.
  float host_clock = 1;          ///< The mean speed of the cores beside a GPU.
  bool was_paused = false;

  /// Returns the mean speeds. The back end's is that during its updates.
  Fractions clocks() const {
    return {update_seconds > 0 ? update_seconds / (update_seconds + slowed_seconds) : 1,
            host_clock};
  }

  void add(const Workload& workload, Index step, int rank, const StepCost& cost) {
    const auto sum = [](float& total, double more) { total += static_cast<float>(more); };
    sum(update_seconds, cost.update);
    sum(seconds, cost.seconds);
    sum(slowed_seconds, cost.slowed);
    const double entries = workload.panel(step, rank % workload.grid().cols);
    if (entries == 0) return;
    Panels& panels = workload.step(step).factors ? factored : fetched;
    sum(panels.count, 1);
    sum(panels.entries, entries);
    sum(panels.look_ahead, cost.panel_times.look_ahead);
    sum(panels.kernels, cost.panel_times.kernels);
    sum(panels.host, cost.panel_times.host);
    sum(panels.link, cost.panel_times.link);
    const double messages =
        cost.panel_times.messages * (workload.messages_follow_clock() ? clocks().backend : 1);
    panels.quickest_messages =
        std::min(panels.quickest_messages, static_cast<float>(messages / workload.panel(step)));
  }
};

}  // namespace rubato::power
