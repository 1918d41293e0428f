#include "bindings/c/report.hpp"

#include <cmath>

#include "bindings/c/handles.hpp"

namespace rubato::c {

namespace {

template <class Entries>
const auto& entry_of(const Entries& entries, const char* name, const char* kind) {
  const auto entry = entries.find(non_null(name, "the name"));
  if (entry != entries.end()) return entry->second;
  std::string names;
  for (const auto& each : entries) names += concat(names.empty() ? "" : ", ", each.first);
  throw InvalidArgument(concat("the report has no ", kind, " \"", name, "\"; it has ", names));
}

template <class Whole, class Member>
std::optional<double> member_of(const std::optional<Whole>& whole, Member Whole::*member) {
  if (!whole) return std::nullopt;
  return (*whole).*member;
}

}  // namespace

std::string as_lines(const std::vector<std::string>& texts) {
  std::string lines;
  for (const std::string& text : texts) lines += text + '\n';
  return lines;
}

void Report::describe(const Context& context, Index m, Index n, const SolveReport& report) {
  const local::MemoryTracker& tracker = runtime_of(context).tracker();
  describe(report.plan);
  describe(report.energy, context.rank());
  describe(report.power, context.rank());
  set("info", report.info);
  set("m", m);
  set("n", n);
  set("rank", report.rank);
  set("rank_tolerance", report.rank_tolerance);
  set("inertia.positive", member_of(report.inertia, &Inertia::positive));
  set("inertia.negative", member_of(report.inertia, &Inertia::negative));
  set("inertia.zero", member_of(report.inertia, &Inertia::zero));
  set("iterations", member_of(report.mixed, &Refinement::iterations));
  set("fell_back", member_of(report.mixed, &Refinement::fell_back));
  set("resumed_from_column", report.resumed_from_column);
  set("seconds", report.seconds.factor);
  set("gflops", report.gflops);
  set("bytes_moved", report.bytes_moved);
  set("emulated_share", report.emulated_share);
  set("peak_host_bytes", tracker.host.peak);
  set("peak_device_bytes", tracker.device.peak);
  set_text("method", to_string(report.method));
  set_text("warnings", as_lines(context.warnings()) + as_lines(report.warnings));
}

void Report::describe(const Plan& plan) {
  constexpr std::array memories{"host", "pinned", "device", "scratch"};
  set("block", plan.block);
  set("column_by_column", plan.column_by_column);
  set("copied", plan.copied);
  set("out_of_core", plan.out_of_core);
  set("slabs", plan.slabs);
  set("memory_needed.host_bytes", plan.needs.host_bytes);
  set("memory_needed.device_bytes", plan.needs.device_bytes);
  set("memory_needed.scratch_bytes", plan.needs.scratch_bytes);
  set_text("grid", to_string(plan.grid));
  set_text("backend", to_string(plan.backend));
  set_text("transport", to_string(plan.transport));
  set_text("panel", to_string(plan.panel));
  set_text("pivoting", plan.pivoting ? to_string(*plan.pivoting) : "");
  set_text("precision", to_string(plan.precision));
  set_text("arithmetic", to_string(plan.arithmetic));
  set_text("memory", memories.at(static_cast<std::size_t>(plan.memory)));
}

void Report::describe(const std::optional<Energy>& energy, int rank) {
  const auto set_joules = [&](const std::string& prefix, const Joules& joules) {
    set(prefix + "joules", joules.total());
    set(prefix + "gpu_joules", joules.gpu);
    set(prefix + "cpu_joules", joules.cpu);
  };
  set_joules("", energy ? energy->job : Joules{});
  set_joules("rank_", energy ? energy->ranks.at(rank) : Joules{});
}

void Report::describe(const std::optional<PowerReport>& power, int rank) {
  const auto set_clock = [&](const std::string& prefix, const std::optional<ClockUse>& use) {
    set(prefix + "mean_clock", member_of(use, &ClockUse::mean));
    set(prefix + "advised_clock", member_of(use, &ClockUse::advised));
    set(prefix + "slack", member_of(use, &ClockUse::slack));
  };
  const std::optional<RankPower> own = power ? power->ranks.at(rank) : std::nullopt;
  set_clock("", own ? std::optional(own->backend) : std::nullopt);
  set_clock("host_", own ? own->host : std::nullopt);
  set("speed", member_of(own, &RankPower::speed));
  set("power.delay_seconds", member_of(power, &PowerReport::delay_seconds));
  set("power.prediction_error", member_of(power, &PowerReport::prediction_error));
  set_text("power.mode", to_string(power ? power->mode : PowerMode::off));
  set_text("power.clocks", to_string(power ? power->clocks : ClockControl::none));
}

void Report::describe(const std::optional<TimeSpent>& spent) {
  set("idle_seconds", member_of(spent, &TimeSpent::idle));
  set("panel_seconds", member_of(spent, &TimeSpent::panel));
  set("update_seconds", member_of(spent, &TimeSpent::update));
}

void Report::set(const std::string& name, std::optional<double> number) {
  numbers_[name] = number.value_or(NAN);
}

void Report::set_text(const std::string& name, const std::string& text) {
  std::list<std::string>& versions = texts_[name];
  if (versions.empty() || versions.back() != text) versions.push_back(text);
}

double Report::number(const char* name) const { return entry_of(numbers_, name, "number"); }

const char* Report::text(const char* name) const {
  return entry_of(texts_, name, "text").back().c_str();
}

}  // namespace rubato::c
