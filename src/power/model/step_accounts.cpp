#include "power/model/step_accounts.hpp"

#include <utility>

#include "local/runtime/device.hpp"

namespace rubato::power {

namespace {

using Intervals = std::vector<Interval>;

/// The fraction of a GPU that a panel takes from a concurrent update. On Hopper it ranges from a
/// fifth (QR) to a half (Cholesky).
constexpr double panel_load = 1.0 / 3;

void append(Intervals& all, const Intervals& more) {
  all.insert(all.end(), more.begin(), more.end());
}

/// Returns the union of the intervals, sorted.
Intervals merged(Intervals intervals) {
  std::ranges::sort(intervals, {}, &Interval::begin);
  Intervals result;
  for (const Interval& each : intervals) {
    if (result.empty() || each.begin > result.back().end) result.push_back(each);
    result.back().end = std::max(result.back().end, each.end);
  }
  return result;
}

/// Returns the set difference.
Intervals without(Intervals kept, Intervals removed) {
  removed = merged(std::move(removed));
  Intervals result;
  auto cut = removed.begin();
  for (Interval rest : merged(std::move(kept))) {
    for (; cut != removed.end() && cut->begin < rest.end; ++cut) {
      if (cut->begin > rest.begin) result.push_back({rest.begin, cut->begin});
      rest.begin = std::max(rest.begin, cut->end);
      if (cut->end > rest.end) break;
    }
    if (rest.seconds() > 0) result.push_back(rest);
  }
  return result;
}

}  // namespace

void StepAccounts::add(const Activity& activity, const ClockLog& backend, const ClockLog& host) {
  const Interval time = activity.time;
  if (activity.work == Work::transfer && activity.stage != Stage::panel)
    slab_transfers_.push_back(time);
  if (activity.work == Work::communication && message_load_ > 0) messages_.push_back(time);
  if (activity.stage == Stage::none || activity.step < oldest_) return;
  if (activity.stage == Stage::update && activity.work == Work::panel) {
    account_of(activity.step + 1).cost.panel_times.look_ahead += backend.at_full_speed(time);
  }
  Account& account = account_of(activity.step);
  const bool is_kernel = local::is_kernel(activity);
  if (activity.stage == Stage::update) {
    if (is_kernel) account.updates.push_back(time);
    return;
  }

  PanelTimes& panel_times = account.cost.panel_times;
  if (activity.work == Work::communication) {
    panel_times.messages += time.seconds();
    return;
  }
  panel_work_.push_back(time);
  if (activity.work == Work::transfer) panel_times.link += time.seconds();
  if (!is_kernel && activity.work != Work::host) return;
  const double at_full_speed = (is_kernel ? backend : host).at_full_speed(time);
  (is_kernel ? panel_times.kernels : panel_times.host) += at_full_speed;
  if (!is_gpu_) account.panels.push_back(time);
  if (is_gpu_ && is_kernel) account.panels_beside.push_back(time);
}

StepAccounts::Account& StepAccounts::account_of(Index step) {
  if (step - oldest_ >= std::ssize(open_)) open_.resize(step - oldest_ + 1);
  return open_[step - oldest_];
}

/// Returns the seconds that this update lost to the panel after next. Each update's work includes
/// the next panel, which runs beside it. Sometimes the one after that starts early, which would
/// make this step look slow and the next one quick, so `close` moves that time to the next step.
double StepAccounts::lost_to_early_panel(const Intervals& update, const ClockLog& backend) const {
  if (!has_every_panel_ || open_.size() < 2) return 0;
  double together = 0;
  for (const Interval& both : without(update, without(update, open_[1].panels_beside)))
    together += backend.at_full_speed(both);
  return together * panel_load;
}

/// Returns the seconds that this update lost to messages. Lower clocks make messages wait longer.
/// If that loss counted in the rank's own rate, it would hide the delay, and lead the ClockPlanner
/// to lower the clocks further.
double StepAccounts::lost_to_messages(const Intervals& update, const ClockLog& backend) const {
  double together = 0;
  for (const Interval& message : messages_) {
    for (const Interval& own : update) {
      const Interval both{std::max(own.begin, message.begin), std::min(own.end, message.end)};
      if (both.seconds() > 0) together += backend.at_full_speed(both);
    }
  }
  return together * message_load_;
}

StepCost StepAccounts::close(double end, const ClockLog& backend) {
  Account account = std::move(account_of(oldest_));
  open_.pop_front();
  ++oldest_;

  // Where two steps' updates overlap, the time belongs to the later step, whose lane has priority.
  Intervals others;
  for (const Account& later : open_) append(others, later.updates);
  StepCost& cost = account.cost;
  const Intervals update = without(account.updates, others);
  for (const Interval& own : update) {
    cost.update += backend.at_full_speed(own);
    cost.seconds += own.seconds();
  }
  const double clock = cost.seconds > 0 ? cost.update / cost.seconds : 1;
  const double early_loss = lost_to_early_panel(update, backend);
  const double moved = std::exchange(early_loss_, early_loss) - early_loss;
  cost.update += moved;
  cost.seconds += moved;
  // On a small GPU, the loads of all lanes' messages could add up to more than the whole device.
  cost.update -= std::min(lost_to_messages(update, backend), cost.update / 2);
  cost.slowed = cost.update / clock - cost.update;
  for (const Interval& own : account.panels) cost.seconds += own.seconds();

  // Add the idle time: what no update, panel or transfer of the matrix covers.
  for (const Account& later : open_) append(others, later.panels);
  append(others, account.updates);
  append(others, account.panels);
  append(others, without(slab_transfers_, panel_work_));
  end = std::max(end, closed_until_);
  const double began = std::exchange(closed_until_, end);
  for (const Interval& wait : without({{began, end}}, others)) cost.seconds += wait.seconds();
  for (Intervals* intervals : {&slab_transfers_, &panel_work_}) {
    std::erase_if(*intervals, [&](const Interval& each) { return each.end <= end; });
  }
  // The next step's update may have begun before this one's ended.
  std::erase_if(messages_, [&](const Interval& each) { return each.end <= began; });
  return cost;
}

}  // namespace rubato::power
