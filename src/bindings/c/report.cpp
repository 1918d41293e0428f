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

}  // namespace

void Report::describe(const Context& context, Index m, Index n, const SolveReport& report) {
  const Plan& plan = report.plan;
  const local::MemoryTracker& tracker = runtime_of(context).tracker();
  const std::optional<RankPower> use =
      report.power ? report.power->ranks.at(context.rank()) : std::nullopt;
  set("info", report.info);
  set("m", m);
  set("n", n);
  set("block", plan.block);
  set("rank", report.rank);
  set("rank_tolerance", report.rank_tolerance);
  set("iterations", report.mixed ? static_cast<double>(report.mixed->iterations) : NAN);
  set("fell_back", report.mixed ? static_cast<double>(report.mixed->fell_back) : NAN);
  set("seconds", report.seconds.factor);
  set("gflops", report.gflops);
  set("slabs", plan.slabs);
  set("bytes_moved", report.bytes_moved);
  set("emulated_share", report.emulated_share);
  set("peak_host_bytes", tracker.host.peak);
  set("peak_device_bytes", tracker.device.peak);
  set("joules", report.energy ? report.energy->job.total() : std::nullopt);
  set("mean_clock", use ? use->backend.mean : NAN);

  set_text("method", to_string(report.method));
  set_text("grid", to_string(plan.grid));
  set_text("backend", to_string(plan.backend));
  set_text("transport", to_string(plan.transport));
  set_text("panel", to_string(plan.panel));
  set_text("pivoting", plan.pivoting ? to_string(*plan.pivoting) : "");
  set_text("precision", to_string(plan.precision));
  set_text("arithmetic", to_string(plan.arithmetic));
  std::string warnings;
  for (const auto* list : {&context.warnings(), &report.warnings}) {
    for (const std::string& warning : *list) warnings += warning + '\n';
  }
  set_text("warnings", warnings);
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
