// Energy measurement, and the report of the frequency coordinator, which `Options::power` turns on.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "rubato/context.hpp"

namespace rubato {

/// A value is unset if there is no meter for it, or if its meter did not advance.
struct Joules {
  std::optional<double> gpu{};
  std::optional<double> cpu{};

  std::optional<double> total() const {
    return gpu || cpu ? std::optional(gpu.value_or(0) + cpu.value_or(0)) : std::nullopt;
  }
};

struct Energy {
  /// The energy of a GPU or processor is divided equally among the ranks that use it.
  std::vector<Joules> ranks;
  /// Each sum is set only if every rank has that value. On GPUs, both are unset if the GPU sum is.
  Joules job;
};

/// Reads the energy counters of the context's GPUs and processors, which count everything that runs
/// on them. A GPU's counter advances about ten times a second, so measure over several seconds.
class RUBATO_API EnergyMeter {
 public:
  /// Collective. The measurement starts at once.
  explicit EnergyMeter(Context context);
  EnergyMeter(EnergyMeter&&) noexcept;
  ~EnergyMeter();

  void restart();
  /// Collective. Returns the energy since construction or the latest `restart`.
  Energy read();

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// How one of a rank's clocks was used in a factorization. The means are fractions of full speed.
struct ClockUse {
  double mean = 1;
  double advised = 1;  ///< The mean that `reclaim` asks for, whether or not that was applied.
  double slack = 0;    ///< The fraction of the time in which it would be idle at full speed.
};

struct RankPower {
  ClockUse backend;
  std::optional<ClockUse> host;  ///< The clock of the host cores, if the back end is a GPU.
  std::optional<double> speed;   ///< The speed at full clock, relative to the median rank's.
  /// The median clock of its GPU during the factorization, if NVML gives it.
  std::optional<double> megahertz{};
};

/// An estimate of the factorization with one clock for all back ends, relative to the observed run.
struct ClockEstimate {
  double speed = 1;
  std::optional<double> megahertz{};  ///< It is set for GPUs whose clock is known.
  double slowdown = 0;                ///< The fraction of time that is added.
  /// The fraction of the back ends' energy that is saved. The two are equal if
  /// `Options::power_curve` is set, and otherwise span the assumed curves.
  double least_saved = 0;
  double most_saved = 0;
};

struct PowerReport {
  PowerMode mode = PowerMode::observe;
  ClockControl clocks = ClockControl::none;  ///< This is also `none` if no clock could be set.
  /// An entry is unset for a rank that did not work on the matrix.
  std::vector<std::optional<RankPower>> ranks{};
  /// The coordinator's estimate of what lower clocks have added to the run.
  double delay_seconds = 0;
  /// The relative error of the predicted step times.
  std::optional<double> prediction_error{};
  /// In `observe` mode, these are estimates for a few clocks, from the highest down.
  std::vector<ClockEstimate> estimates{};
  /// In `observe` mode, this is the clock that saves the most within `max_slowdown`.
  std::optional<ClockEstimate> advised{};
};

}  // namespace rubato
