#include "dist/sweep_watch.hpp"

#include <limits>

namespace rubato::dist {

namespace {

constexpr Index never = std::numeric_limits<Index>::max();

}  // namespace

template <class Tell>
void SweepWatch::notify(Tell tell) {
  Scheduler& scheduler = team_->scheduler();
  for (Observer* observer : observers_) {
    if (scheduler.is_computing()) scheduler.guard([&] { tell(*observer); });
  }
}

SweepWatch::SweepWatch(Team& team, const SweepInfo& sweep, std::span<Observer* const> observers)
    : team_(&team),
      observers_(observers),
      start_(team.panel_lane().record()),
      first_breakdown_(never),
      reductions_{Reduction{never}, Reduction{never}} {
  notify([&](Observer& observer) { observer.on_start(sweep); });
}

Verdict SweepWatch::step_done(Range panel, const StepEvents& events, Index breakdown) {
  if (!observers_.empty()) {
    const StepTimes times = times_of(panel, events);
    notify([&](Observer& observer) { observer.on_step(times); });
  }
  if (breakdown != 0) first_breakdown_ = std::min(first_breakdown_, breakdown);

  Reduction& reduction = reductions_[step_++ % reductions_.size()];
  complete(reduction);
  const Verdict verdict = reduction.stop_at == never ? Verdict::go_on : Verdict::stop;
  reduction.stop_at = team_->scheduler().is_computing() ? first_breakdown_ : 0;
  check_mpi(MPI_Iallreduce(MPI_IN_PLACE, &reduction.stop_at, 1, MPI_INT64_T, MPI_MIN,
                           team_->members().get(), &reduction.request));
  return verdict;
}

void SweepWatch::caught_up(const Span& span) {
  if (observers_.empty()) return;
  Scheduler& scheduler = team_->scheduler();
  scheduler.wait(span.end, "the slab has caught up");
  const Interval update{scheduler.seconds_between(start_, span.begin),
                        scheduler.seconds_between(start_, span.end)};
  last_update_end_ = update.end;
  notify([&](Observer& observer) { observer.on_catch_up(update); });
}

Index SweepWatch::finish() {
  for (Reduction& reduction : reductions_) complete(reduction);
  notify([](Observer& observer) { observer.on_finish(); });
  const Index first = std::min(reductions_[0].stop_at, reductions_[1].stop_at);
  return first == never ? 0 : first;
}

StepTimes SweepWatch::times_of(Range panel, const StepEvents& events) {
  const auto at = [&](const Event& event) {
    return team_->scheduler().seconds_between(start_, event);
  };
  StepTimes times{.step = step_,
                  .columns_done = panel.end,
                  .panel = {at(events.panel.begin), at(events.panel.end)},
                  .update = {std::min(at(events.near.begin), at(events.far.begin)),
                             std::max(at(events.near.end), at(events.far.end))}};
  times.wait = std::max(times.panel.end - std::exchange(last_update_end_, times.update.end), 0.0);
  return times;
}

void SweepWatch::complete(Reduction& reduction) {
  team_->scheduler().wait_until([&] { return test_all({&reduction.request, 1}); });
}

}  // namespace rubato::dist
