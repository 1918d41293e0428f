#include "sim/clocks/strategies.hpp"

#include "sim/clocks/foresight.hpp"
#include "sim/clocks/simulated_coordinator.hpp"

namespace rubato::sim {

namespace {

ClockUsage usage_at(double clock, const Outcome& outcome) {
  ClockUsage usage;
  for (const TimeSpent& spent : outcome.ranks) usage[clock] += spent.busy();
  return usage;
}

class StrategyComparison {
 public:
  StrategyComparison(const Setup& setup, const PowerQuery& query)
      : setup_(&setup),
        query_(&query),
        power_(&setup.machine.power.value().value),
        baseline_(setup.recording.workload.value()),
        off_(replay(setup, 1, &baseline_)) {
    for (const double exponent : query.exponents)
      curves_.push_back(power::with_exponent(*power_, exponent));
    if (curves_.empty()) curves_.push_back(*power_);
    for (int down = 0; 1 - down * power_->clock_step >= power::lowest_speed; ++down) {
      levels_.push_back(1 - down * power_->clock_step);
    }
  }

  Comparison compare() const {
    std::vector<double> switch_times = query_->switch_seconds;
    if (switch_times.empty()) switch_times.push_back(power_->switch_seconds);
    std::vector<Trial> trials;
    for (const Strategy strategy : query_->strategies) {
      if (strategy == Strategy::off) {
        trials.push_back(evaluated({strategy, off_.seconds}, usage_at(1, off_)));
      } else if (strategy == Strategy::bound) {
        trials.push_back(evaluated({strategy, off_.seconds},
                                   foresight(Grain::fine).usage_without_dependencies()));
      } else if (strategy == Strategy::foresight) {
        trials.push_back(std::ranges::max(best_foresight(Grain::fine),
                                          best_foresight(Grain::coarse), {},
                                          [](const Trial& trial) { return trial.saved[0]; }));
      } else if (strategy == Strategy::uniform) {
        trials.push_back(best_uniform());
      } else if (strategy == Strategy::advised) {
        trials.push_back(advised());
      } else {
        for (const double seconds : switch_times) trials.push_back(coordinated(strategy, seconds));
      }
    }
    return {off_, trials};
  }

 private:
  using Grain = Foresight::Grain;

  /// The coordinator knows the machine's curve, whatever exponents the savings are computed with.
  power::Policy policy_with(double switch_seconds) const {
    power::Policy policy = query_->policy;
    policy.curve = power_->states.size() > 1 ? *power_ : curves_.front();
    policy.curve.switch_seconds = switch_seconds;
    policy.steepest_curve = policy.curve;
    return policy;
  }

  Trial at_one_clock(Strategy strategy, double clock) const {
    const Outcome outcome = replay(*setup_, clock);
    return evaluated({strategy, outcome.seconds}, usage_at(clock, outcome));
  }

  /// Observes one replay, and runs another at the clock that it advises.
  Trial advised() const {
    SimulatedCoordinator coordinator(setup_->machine, setup_->recording.workload.value(),
                                     PowerMode::observe, policy_with(0), {levels_, 0});
    replay(*setup_, 1, &coordinator);
    const ClockEstimate advice =
        coordinator.planner().uniform_clock().result({}).value_or(power::UniformClocks{}).advised;
    Trial trial = at_one_clock(Strategy::advised, advice.speed);
    trial.estimate = advice;
    return trial;
  }

  Trial coordinated(Strategy strategy, double switch_seconds) const {
    SimulatedCoordinator coordinator(
        setup_->machine, setup_->recording.workload.value(),
        strategy == Strategy::race ? PowerMode::race : PowerMode::reclaim,
        policy_with(switch_seconds), {levels_, switch_seconds});
    const double seconds = replay(*setup_, 1, &coordinator).seconds;
    return evaluated({strategy, seconds, switch_seconds, coordinator.planning_shares()},
                     coordinator.usage());
  }

  /// Finds the lowest common clock that keeps within the allowed slowdown. The search variable is 1
  /// / clock - 1, the fraction by which kernels get longer.
  Trial best_uniform() const {
    const double allowed = query_->policy.max_slowdown;
    const double longest = 1 / power::lowest_speed - 1;
    Trial best = evaluated({Strategy::uniform, off_.seconds}, usage_at(1, off_));
    double within = 0;
    std::optional<double> beyond;
    double next = std::min(allowed, longest);
    for (int tries = 0; tries < 8 && best.slowdown < 0.8 * allowed && within < longest; ++tries) {
      const Trial trial = at_one_clock(Strategy::uniform, 1 / (1 + next));
      if (trial.slowdown <= allowed) {
        within = next;
        best = trial;
      } else {
        beyond = next;
      }
      const double scaled = within * allowed / std::max(best.slowdown, allowed / 8);
      next = beyond ? (within + *beyond) / 2 : std::min(scaled, longest);
    }
    return best;
  }

  Foresight foresight(Grain grain) const {
    return {setup_->recording.workload.value(), baseline_, query_->policy.max_slowdown, grain};
  }

  /// Returns the replay that saves the most, among those within the allowed slowdown.
  Trial best_foresight(Grain grain) const {
    constexpr int halvings = 5;
    Trial best = evaluated({Strategy::foresight, off_.seconds}, usage_at(1, off_));
    Foresight search = foresight(grain);
    for (int done = 0; done <= halvings; ++done) {
      PresetClocks preset(setup_->recording.workload.value(),
                          done < halvings ? search.clocks_to_try() : search.proven_clocks());
      const double seconds = replay(*setup_, 1, &preset).seconds;
      const Trial trial = evaluated({Strategy::foresight, seconds}, preset.usage());
      if (trial.slowdown <= query_->policy.max_slowdown && trial.saved[0] > best.saved[0]) {
        best = trial;
      }
      search.learn_from(preset);
    }
    return best;
  }

  Trial evaluated(Trial trial, const ClockUsage& usage) const {
    trial.slowdown = trial.seconds / off_.seconds - 1;
    double busy = 0;
    double worked = 0;
    for (const auto& [clock, seconds] : usage) {
      busy += seconds;
      worked += seconds * clock;
    }
    trial.mean_clock = worked / busy;
    for (const PowerCurve& curve : curves_) {
      trial.joules.push_back(joules_of(curve, trial.seconds, usage));
      trial.saved.push_back(1 - trial.joules.back() /
                                    joules_of(curve, off_.seconds, usage_at(1, off_)));
    }
    return trial;
  }

  double joules_of(const PowerCurve& curve, double seconds, const ClockUsage& usage) const {
    double joules = curve.idle_watts * seconds * static_cast<double>(off_.ranks.size());
    for (const auto& [clock, busy] : usage)
      joules += power::work_joules(curve, busy * clock, clock);
    return joules;
  }

  const Setup* setup_;
  const PowerQuery* query_;
  const Power* power_;
  PresetClocks baseline_;
  Outcome off_;
  std::vector<PowerCurve> curves_;
  std::vector<double> levels_;
};

}  // namespace

Comparison compare_strategies(const Setup& setup, const PowerQuery& query) {
  return StrategyComparison(setup, query).compare();
}

}  // namespace rubato::sim
