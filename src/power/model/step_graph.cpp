#include "power/model/step_graph.hpp"

#include <functional>
#include <utility>

namespace rubato::power {

StepGraph::StepGraph(const Workload& workload, bool on_gpus)
    : workload_(&workload), on_gpus_(on_gpus), update_work_(workload.ranks()) {}

void StepGraph::move_to(Range steps) {
  // Ranks take some steps to drift apart. With one rank, a longer warm-up would only add error.
  const int warm_up = (workload_->ranks() > 1 ? 2 : 1) * narrow(workload_->steps_in_flight());
  const Index first = std::max<Index>(steps.begin - warm_up, 0);
  const Index passed = std::min(first - first_, counted_);
  std::rotate(updates_.begin(), updates_.begin() + passed, updates_.end());
  steps_ = steps;
  first_ = first;
  for (counted_ -= passed; first + counted_ < steps.end; ++counted_) {
    if (counted_ == std::ssize(updates_)) updates_.emplace_back(workload_->ranks());
    count_work(first + counted_, updates_[counted_]);
  }

  std::ranges::fill(update_work_, 0);
  panel_entries_ = 0;
  for (Index step = steps.begin; step < steps.end; ++step) {
    std::ranges::transform(update_work_, updates_[step - first], update_work_.begin(), std::plus());
    panel_entries_ += workload_->panel(step);
  }
}

/// Counts each rank's multiplications in a step. On a grid of one column, a GPU factors the next
/// panel beside each update, so that counts as part of the update. Each entry counts as many
/// multiplications as the panel is wide, which suits all methods on Hopper. On a wider grid this is
/// not done, since a panel's owners may have no update to charge it to.
void StepGraph::count_work(Index step, std::span<double> work) const {
  workload_->count_updates(step, work);
  if (!on_gpus_ || !workload_->ranks_have_every_panel()) return;
  const Index next = step + 1;
  if (next == workload_->steps() || !workload_->step(step).factors) return;
  if (const ScheduledStep& its = workload_->step(next); its.factors) {
    for (double& each : work)
      each += workload_->panel(next) * static_cast<double>(its.panel.size());
  }
}

Progress StepGraph::progress(std::span<const Rate> rates, std::span<const Fractions> clocks,
                             const Noise& noise) const {
  GraphState state(*workload_);
  advance(state, {first_, steps_.begin}, rates, clocks, noise);
  return advance(state, steps_, rates, clocks, noise);
}

Progress StepGraph::advance(GraphState& state, Range steps, std::span<const Rate> rates,
                            std::span<const Fractions> clocks, const Noise& noise) const {
  const int ranks = workload_->ranks();
  const int cols = workload_->grid().cols;
  const auto latest = [&](double lead) { return std::ranges::max(column_times(state, lead)); };
  double& broadcast = state.broadcast;
  const Progress entered{latest(0), broadcast};

  for (Index step = steps.begin; step < steps.end; ++step) {
    const Leads& leads = workload_->leads(step);
    const bool factors = workload_->step(step).factors;
    // A slab's first panel waits until all the previous panels have been applied to the slab.
    const bool looks_ahead = std::exchange(state.has_just_factored, factors) && factors;
    if (factors && !looks_ahead) broadcast = std::max(broadcast, latest(0));

    // The owners update their columns at once, and then factor them in turn. Each grid column takes
    // as long as its slowest rank.
    const double previous = broadcast;
    const std::vector<double> ready = column_times(state, leads.panel);
    std::vector<double> busy(ranks);
    double messages = 0;
    for (int col = 0; col < cols; ++col) {
      const double entries = workload_->panel(step, col);
      if (entries == 0) continue;
      double look_ahead = 0;
      double slowest = 0;
      double link = 0;
      for (int rank = col; rank < ranks; rank += cols) {
        const PanelTimes its = panel_rate(step, rates[rank]).seconds_for(entries);
        const auto [backend, host] = clocks[rank];
        if (looks_ahead) look_ahead = std::max(look_ahead, its.look_ahead / backend);
        slowest = std::max(slowest, its.kernels / backend + its.host / host);
        link = std::max(link, its.link);
        // A CPU does not update while it factors.
        if (!on_gpus_) busy[rank] = its.kernels / backend;
      }
      // Each grid column fetches over its own links, while earlier panels are being broadcast.
      if (!factors) state.fetched[col] = std::max(state.fetched[col], ready[col]) + link;
      broadcast = factors ? std::max(broadcast, std::max(previous, ready[col]) + look_ahead) + link
                          : std::max(broadcast, state.fetched[col]);
      broadcast += slowest;
      messages += panel_rate(step, rates[col]).seconds_for(entries).messages /
                  (workload_->messages_follow_clock() ? clocks[col].backend : 1);
    }
    broadcast = std::max(broadcast, latest(leads.broadcast)) + messages;

    const std::vector<double> exchanged = column_times(state, leads.exchange);
    const std::vector<double>& work = updates_[step - first_];
    std::rotate(state.updates.begin(), state.updates.end() - 1, state.updates.end());
    for (int rank = 0; rank < ranks; ++rank) {
      const double begin =
          std::max({state.updates[1][rank].end + busy[rank], broadcast, exchanged[rank % cols]});
      const double factor = noise.empty() ? 1 : noise[step % std::ssize(noise)][rank];
      const double seconds = work[rank] * rates[rank].update * factor / clocks[rank].backend;
      state.updates[0][rank] = {begin, begin + seconds};
    }
  }
  return {latest(0) - entered.updates, broadcast - entered.panels};
}

/// Returns the time at which all ranks of each grid column are `lead` steps before the next update.
std::vector<double> StepGraph::column_times(const GraphState& state, double lead) const {
  const int cols = workload_->grid().cols;
  std::vector<double> times(cols);
  if (!(lead < static_cast<double>(state.updates.size()))) return times;
  const double whole = std::floor(lead);
  const std::vector<Interval>& updates = state.updates[static_cast<std::size_t>(whole)];
  for (int first = 0; first < workload_->ranks(); first += cols) {
    for (int col = 0; col < cols; ++col) {
      const Interval& update = updates[first + col];
      times[col] = std::max(times[col], update.end - (lead - whole) * update.seconds());
    }
  }
  return times;
}

std::vector<Fractions> StepGraph::loads(std::span<const Rate> rates, double seconds) const {
  const int ranks = workload_->ranks();
  const int cols = workload_->grid().cols;
  std::vector<Fractions> busy(ranks);
  for (int rank = 0; rank < ranks; ++rank) {
    busy[rank] = {update_work_[rank] * rates[rank].update / seconds, 0};
  }
  for (Index step = steps_.begin; step < steps_.end; ++step) {
    for (int col = 0; col < cols; ++col) {
      const double entries = workload_->panel(step, col);
      for (int rank = col; entries > 0 && rank < ranks; rank += cols) {
        const PanelTimes times = panel_rate(step, rates[rank]).seconds_for(entries);
        if (!on_gpus_) busy[rank].backend += times.kernels / seconds;
        busy[rank].host += times.host / seconds;
      }
    }
  }
  return busy;
}

}  // namespace rubato::power
