#include "power_report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace rubato::app {

namespace {

/// The report names a rank that is slower than the median by more than this fraction.
constexpr double noticeable = 0.03;
constexpr std::size_t most_named = 4;
/// The summary of a briefer factorization has no table of clocks.
constexpr double least_seconds_for_advice = 1;
/// In a briefer one, the ranks' speeds differ only by noise.
constexpr double least_seconds_for_speeds = 0.2;

using Lines = std::vector<std::pair<const char*, std::string>>;

std::optional<double> gflop_per_joule(const Report& report) {
  const std::optional<double> joules = report.energy ? report.energy->job.total() : std::nullopt;
  if (!joules || !report.gflops || !report.seconds.factor) return {};
  return *report.gflops * *report.seconds.factor / *joules;
}

void add_joules(Json& json, const Joules& joules) {
  json["joules"] = or_null(joules.total());
  json["gpu_joules"] = or_null(joules.gpu);
  json["cpu_joules"] = or_null(joules.cpu);
}

void add_use(Json& json, const std::string& prefix, const std::optional<ClockUse>& use) {
  json[prefix + "mean_clock"] = use ? Json(use->mean) : Json();
  json[prefix + "advised_clock"] = use ? Json(use->advised) : Json();
  json[prefix + "slack"] = use ? Json(use->slack) : Json();
}

struct SlowRank {
  std::size_t rank;
  double speed;
  /// The estimated fraction of the time that is saved without this rank and the slower ones.
  double gain_without;
};

/// Returns the slowest ranks, the slowest first. While the slowest rank is busy, all P ranks go at
/// its speed. Without the k slowest, P - k ranks share that work at the speed of the next.
std::vector<SlowRank> slowest_ranks(const PowerReport& power) {
  std::vector<std::pair<double, std::size_t>> speeds;
  for (std::size_t rank = 0; rank < power.ranks.size(); ++rank) {
    if (const auto speed = power.ranks[rank].value_or(RankPower{}).speed)
      speeds.emplace_back(*speed, rank);
  }
  std::ranges::sort(speeds);
  const auto throughput_without = [&](std::size_t left_out) {
    return speeds[left_out].first * static_cast<double>(speeds.size() - left_out);
  };
  std::vector<SlowRank> slowest;
  for (std::size_t k = 0; k < most_named && k + 1 < speeds.size(); ++k) {
    const auto [speed, rank] = speeds[k];
    if (speed >= 1 - noticeable) break;
    const double busy = 1 - power.ranks[speeds[0].second].value_or(RankPower{}).backend.slack;
    slowest.push_back(
        {rank, speed, busy * (1 - throughput_without(0) / throughput_without(k + 1))});
  }
  return slowest;
}

std::string text_of(const SlowRank& slow, const RankInfo& rank, bool is_first) {
  return fmt::format(
      "rank {} ({}on {}) at {:.0f}% of the median speed; leaving it out{} would {} an estimated "
      "{:.0f}% of the time",
      slow.rank, rank.device_uuid.empty() ? "" : rank.device_uuid + ' ', rank.host,
      100 * slow.speed, is_first ? "" : " too", slow.gain_without > 0 ? "save" : "add",
      100 * std::abs(slow.gain_without));
}

/// Without a memory clock, Slurm sets no clock at all unless its GpuFreqDef supplies one.
std::string gpu_freq_for(double megahertz) { return fmt::format("{:.0f},memory=high", megahertz); }

Json json_of(const ClockEstimate& estimate) {
  return {{"speed", estimate.speed},
          {"megahertz", or_null(estimate.megahertz)},
          {"slowdown", estimate.slowdown},
          {"least_saved", estimate.least_saved},
          {"most_saved", estimate.most_saved}};
}

std::string saved_text(const ClockEstimate& estimate) {
  if (estimate.least_saved == estimate.most_saved)
    return fmt::format("{:.1f}%", 100 * estimate.least_saved);
  return fmt::format("{:.1f} to {:.1f}%", 100 * estimate.least_saved, 100 * estimate.most_saved);
}

/// Adds the table of time against energy, and the clock for the user's allowance.
void add_advice(Lines& lines, const PowerReport& power, const ClockEstimate& advised) {
  const auto clock_text = [](const ClockEstimate& estimate) {
    return estimate.megahertz ? fmt::format("{:.0f} MHz", *estimate.megahertz)
                              : fmt::format("{:.0f}%", 100 * estimate.speed);
  };
  const ClockEstimate& any = power.estimates.front();
  lines.emplace_back("estimates",
                     fmt::format("for one clock on all ranks, with {} power curve",
                                 any.least_saved == any.most_saved ? "the given" : "an assumed"));
  constexpr std::string_view row = "{:>8} {:>11} {:>15}";
  lines.emplace_back("", fmt::format(row, "clock", "time added", "energy saved"));
  for (const ClockEstimate& each : power.estimates) {
    lines.emplace_back(
        "", fmt::format(row, clock_text(each), fmt::format("{:.1f}%", 100 * each.slowdown),
                        saved_text(each)));
  }
  if (advised.speed == 1) {
    lines.emplace_back("advice",
                       "no lower clock is estimated to save energy within --max-slowdown");
    return;
  }
  lines.emplace_back(
      "advice",
      fmt::format("{} adds an estimated {:.1f}% of time, and saves {} of energy",
                  advised.megahertz ? "srun --gpu-freq=" + gpu_freq_for(*advised.megahertz)
                                    : "a clock of " + clock_text(advised),
                  100 * advised.slowdown, saved_text(advised)));
}

Json json_of(const PowerReport& power) {
  Json json{{"mode", to_string(power.mode)},
            {"clocks", to_string(power.clocks)},
            {"delay_seconds", power.delay_seconds},
            {"prediction_error", or_null(power.prediction_error)},
            {"slowest_ranks", Json::array()},
            {"estimated_gains_without", Json::array()},
            {"estimates", Json::array()},
            {"advised", power.advised ? json_of(*power.advised) : Json()},
            {"gpu_freq", nullptr}};
  for (const SlowRank& slow : slowest_ranks(power)) {
    json["slowest_ranks"].push_back(slow.rank);
    json["estimated_gains_without"].push_back(slow.gain_without);
  }
  for (const ClockEstimate& each : power.estimates) json["estimates"].push_back(json_of(each));
  if (const auto& advised = power.advised; advised && advised->megahertz && advised->speed < 1)
    json["gpu_freq"] = gpu_freq_for(*advised->megahertz);
  return json;
}

/// Returns a range such as "40% to 90%" for the back ends, and another for the hosts of GPUs.
std::string spread_of(const PowerReport& power, double ClockUse::*field) {
  std::vector<double> backends;
  std::vector<double> hosts;
  for (const std::optional<RankPower>& rank : power.ranks) {
    if (rank) backends.push_back(100 * rank->backend.*field);
    if (rank && rank->host) hosts.push_back(100 * (*rank->host).*field);
  }
  const auto range_of = [](const std::vector<double>& values) {
    const auto [least, most] = std::ranges::minmax(values);
    return most - least < 1 ? fmt::format("{:.0f}%", least)
                            : fmt::format("{:.0f}% to {:.0f}%", least, most);
  };
  if (hosts.empty()) return range_of(backends);
  return fmt::format("{} on GPUs, {} on their hosts", range_of(backends), range_of(hosts));
}

}  // namespace

void add_energy_and_power(Json& json, const Report& report) {
  add_joules(json, report.energy ? report.energy->job : Joules{});
  json["gflop_per_joule"] = or_null(gflop_per_joule(report));
  json["power"] = report.power ? json_of(*report.power) : Json();
  for (std::size_t rank = 0; rank < report.ranks.size(); ++rank) {
    Json& entry = json["ranks"][rank];
    const std::optional<RankPower> power = report.power ? report.power->ranks[rank] : std::nullopt;
    add_joules(entry, report.energy ? report.energy->ranks[rank] : Joules{});
    add_use(entry, "", power ? std::optional(power->backend) : std::nullopt);
    add_use(entry, "host_", power ? power->host : std::nullopt);
    entry["speed"] = or_null(power ? power->speed : std::nullopt);
    entry["megahertz"] = or_null(power ? power->megahertz : std::nullopt);
    if (!report.power && report.seconds.factor) entry["mean_clock"] = 1;
  }
}

std::vector<std::pair<const char*, std::string>> power_lines(const Report& report) {
  Lines lines;
  const Joules joules = report.energy ? report.energy->job : Joules{};
  if (const std::optional<double> total = joules.total()) {
    const std::optional<double> yield = gflop_per_joule(report);
    const char* scope = !joules.cpu ? "GPUs" : joules.gpu ? "GPUs and processors" : "processors";
    lines.emplace_back("energy", fmt::format("{:.0f} J in the {}{}", *total, scope,
                                             yield ? fmt::format(", {:.3g} GFLOP/J", *yield) : ""));
  }
  // If the run was too brief to check any prediction, the slack and speeds mean nothing.
  if (!report.power || !report.power->prediction_error) return lines;
  const PowerReport& power = *report.power;
  lines.emplace_back("slack", spread_of(power, &ClockUse::slack));
  bool is_first = true;
  const bool is_long = report.seconds.factor >= least_seconds_for_speeds;
  for (const SlowRank& slow : is_long ? slowest_ranks(power) : std::vector<SlowRank>{}) {
    lines.emplace_back(is_first ? "slowest" : "", text_of(slow, report.ranks[slow.rank], is_first));
    is_first = false;
  }
  if (power.clocks == ClockControl::none) {
    lines.emplace_back("advised clocks", spread_of(power, &ClockUse::advised) + ", not applied");
  } else {
    lines.emplace_back("mean clocks", fmt::format("{}, by {}; about {:.3f} s lost",
                                                  spread_of(power, &ClockUse::mean),
                                                  to_string(power.clocks), power.delay_seconds));
  }
  if (power.advised && report.seconds.factor >= least_seconds_for_advice)
    add_advice(lines, power, *power.advised);
  return lines;
}

}  // namespace rubato::app
