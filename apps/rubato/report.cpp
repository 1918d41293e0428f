#include "report.hpp"

#include <fmt/format.h>

#include <cmath>
#include <regex>
#include <set>

#include "common/scalar_type.hpp"
#include "power_report.hpp"

namespace rubato::app {

namespace {

Json to_json(const RankInfo& rank, const std::optional<TimeSpent>& spent) {
  return {{"host", rank.host},
          {"device", rank.device},
          {"device_uuid", rank.device_uuid.empty() ? Json() : Json(rank.device_uuid)},
          {"threads", rank.threads},
          {"peak_host_bytes", rank.peak_host_bytes},
          {"peak_device_bytes", rank.peak_device_bytes},
          {"idle_seconds", spent ? Json(spent->idle) : Json()},
          {"panel_seconds", spent ? Json(spent->panel) : Json()},
          {"update_seconds", spent ? Json(spent->update) : Json()}};
}

std::string counted(Index count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string hardware(const Report& report) {
  std::set<std::string> gpus;
  std::set<std::string> models;
  Index threads = 0;
  for (const RankInfo& rank : report.ranks) {
    gpus.insert(rank.device_uuid);
    models.insert(rank.device);
    threads += rank.threads;
  }
  if (report.plan.backend == Backend::cpu) return counted(threads, "CPU thread");
  return fmt::format("{} ({})", counted(std::ssize(gpus), "GPU"), fmt::join(models, ", "));
}

std::string method_of(const Report& report) {
  const Pivoting pivoting = report.plan.pivoting.value_or(Pivoting::partial);
  if (pivoting == Pivoting::partial) return to_string(report.method);
  return fmt::format("{} (pivoting {})", to_string(report.method), to_string(pivoting));
}

std::string size_text(Index bytes) {
  const double mebibytes = static_cast<double>(bytes) / (1 << 20);
  return mebibytes < 10240 ? fmt::format("{:.0f} MiB", std::ceil(mebibytes))
                           : fmt::format("{:.1f} GiB", std::ceil(mebibytes / 102.4) / 10);
}

/// Lists the methods that a dry run cannot rule out, as they go before the likeliest one's name.
std::string other_methods(const Report& report, const Job& job) {
  if (!job.request.dry_run || job.methods.size() == 1) return "";
  const bool allows_ldl = std::ranges::count(job.methods, Method::ldl) > 0 &&
                          !report.plan.out_of_core && report.plan.precision == Precision::full;
  return allows_ldl ? "cholesky, ldl or " : "cholesky or ";
}

std::string headline(const Report& report, const Job& job) {
  std::string text =
      fmt::format("{} x {} by {}{}, type {}", report.m, report.n, other_methods(report, job),
                  method_of(report), type_letter(report.type));
  return job.request.goal == Goal::factors ? text
                                           : text + ", " + counted(report.nrhs, "right-hand side");
}

std::string slabs(const Report& report) {
  std::string text =
      fmt::format("{} from {}", counted(report.plan.slabs, "slab"),
                  report.plan.memory == Memory::scratch ? "a scratch file" : "host memory");
  return report.has_run ? fmt::format("{}, {} moved", text, size_text(report.bytes_moved)) : text;
}

std::string needs(const Footprint& footprint) {
  std::vector<std::string> parts;
  for (const auto& [place, bytes] : {std::pair{"host", footprint.host_bytes},
                                     {"GPU", footprint.device_bytes},
                                     {"scratch", footprint.scratch_bytes}}) {
    if (bytes > 0) parts.push_back(fmt::format("{} {}", place, size_text(bytes)));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string times(const Report& report) {
  std::vector<std::string> parts;
  for (const auto& [stage, time] : {std::pair{"read", report.read_seconds},
                                    {"factor", report.seconds.factor},
                                    {"solve", report.seconds.solve},
                                    {"check", report.seconds.check},
                                    {"write", report.write_seconds},
                                    {"total", report.total_seconds}}) {
    if (time) parts.push_back(fmt::format("{} {:.3f}", stage, *time));
  }
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string idle_time(const Report& report) {
  std::multiset<double> seconds;
  for (const auto& spent : report.time_spent) {
    if (spent) seconds.insert(spent->idle);
  }
  if (seconds.size() < 2) return "";
  return fmt::format("{:.3f} to {:.3f} s on each rank", *seconds.begin(), *seconds.rbegin());
}

std::string placement_text(const Report& report) {
  return fmt::format("{}, {}; grid {}, block {}, transport {}",
                     counted(std::ssize(report.ranks), "rank"), hardware(report),
                     to_string(report.plan.grid), report.plan.block,
                     to_string(report.plan.transport));
}

std::string labelled(const char* label, const std::string& value) {
  return fmt::format("{:<16}{}\n", label, value);
}

/// Returns the largest absolute and the largest relative bound on the error of an eigenvalue.
std::pair<double, double> error_bounds_of(const Spectrum& spectrum) {
  std::pair<double, double> bounds;
  for (std::size_t k = 0; k < spectrum.errors.size(); ++k) {
    const double error = spectrum.errors[k];
    bounds.first = std::max(bounds.first, error);
    if (error > 0) bounds.second = std::max(bounds.second, error / std::abs(spectrum.values[k]));
  }
  return bounds;
}

}  // namespace

std::string with_flags(const std::string& message) {
  const std::string text =
      std::regex_replace(message, std::regex("try (method|pivoting) "), "try --$1 ");
  return std::regex_replace(text, std::regex("rank tolerance$"), "--rank-tolerance");
}

Json to_json(const Report& report) {
  Json json{{"schema", 1},
            {"method", report.spectrum          ? "eig"
                       : report.singular_values ? "svd"
                                                : to_string(report.method)},
            {"type", type_letter(report.type)},
            {"m", report.m},
            {"n", report.n},
            {"nrhs", report.nrhs},
            {"grid", to_string(report.plan.grid)},
            {"block", report.plan.block},
            {"backend", to_string(report.plan.backend)},
            {"transport", to_string(report.plan.transport)},
            {"pivoting", report.plan.pivoting ? Json(to_string(*report.plan.pivoting)) : Json()},
            {"precision", to_string(report.mixed ? Precision::mixed : report.plan.precision)},
            {"arithmetic", to_string(report.plan.arithmetic)},
            {"emulated_share",
             report.has_run && !report.is_decomposition() ? Json(report.emulated_share) : Json()},
            {"info", report.has_run ? Json(report.info) : Json()},
            {"rank", or_null(report.rank)},
            {"rank_tolerance", or_null(report.rank_tolerance)},
            {"seconds",
             {{"read", or_null(report.read_seconds)},
              {"prepare", or_null(report.seconds.prepare)},
              {"factor", or_null(report.seconds.factor)},
              {"solve", or_null(report.seconds.solve)},
              {"check", or_null(report.seconds.check)},
              {"write", or_null(report.write_seconds)},
              {"total", or_null(report.total_seconds)}}},
            {"gflops", or_null(report.gflops)},
            {"backward_error", or_null(report.backward_error)}};
  if (report.is_decomposition()) json["orthogonality"] = or_null(report.orthogonality);
  if (report.spectrum) {
    json["count"] = report.has_run ? Json(report.spectrum->values.size()) : Json();
    json["first"] = report.has_run ? Json(report.spectrum->first + 1) : Json();
    const auto [absolute, relative] = error_bounds_of(*report.spectrum);
    json["error_bound"] = report.has_run ? Json(absolute) : Json();
    json["relative_error_bound"] = report.has_run ? Json(relative) : Json();
    for (const auto& [stage, seconds] : report.spectrum->seconds)
      json["stage_seconds"][stage] = seconds;
  } else if (!report.singular_values) {
    if (report.m > report.rank.value_or(report.n))
      json["residual_norm"] = or_null(report.residual_norm);
    json["error_estimate"] = or_null(report.error_estimate);
    json["scaling"] = report.has_run ? Json(to_string(report.scaling)) : Json();
    json["refinement_steps"] = report.backward_error ? Json(report.refinement_steps) : Json();
    json["abandoned"] = Json::array();
    for (const auto& [method, cause] : report.abandoned)
      json["abandoned"].push_back({{"method", to_string(method)}, {"cause", cause}});
  }
  json["iterations"] = report.mixed ? Json(report.mixed->iterations) : Json();
  json["fell_back"] = report.mixed ? Json(report.mixed->fell_back) : Json();
  json["rcond"] = or_null(report.rcond);
  json["log_abs_det"] = or_null(report.log_abs_det);
  json["inertia"] = nullptr;
  if (const auto& inertia = report.inertia)
    json["inertia"] = {inertia->positive, inertia->negative, inertia->zero};
  json["out_of_core"] = {
      {"slabs", report.plan.slabs},
      {"bytes_moved", report.seconds.factor && !report.is_decomposition()
                          ? Json(report.plan.out_of_core ? report.bytes_moved : 0)
                          : Json()}};
  json["memory_needed"] = {{"host_bytes", report.needs.host_bytes},
                           {"device_bytes", report.needs.device_bytes},
                           {"scratch_bytes", report.needs.scratch_bytes}};
  if (report.singular_values) json["memory_needed"] = nullptr;
  json["resumed_from_column"] = or_null(report.resumed_from_column);
  json["warnings"] = report.warnings;
  for (std::size_t rank = 0; rank < report.ranks.size(); ++rank) {
    json["ranks"].push_back(to_json(
        report.ranks[rank], report.time_spent.empty() ? std::nullopt : report.time_spent[rank]));
  }
  add_energy_and_power(json, report);
  return json;
}

std::string summary(const Report& report, const Job& job) {
  std::string text;
  const auto line = [&text](const char* label, const std::string& value) {
    text += labelled(label, value);
  };
  const Request& request = job.request;
  line(request.dry_run                 ? "plan"
       : request.goal == Goal::factors ? "factored"
                                       : "solved",
       headline(report, job));
  line("on", placement_text(report));
  if (report.plan.out_of_core) line("out of core", slabs(report));
  if (const auto& refinement = report.mixed) {
    line("precision",
         fmt::format("mixed, {}{}", refinement->fell_back ? "fell back to full after " : "",
                     counted(refinement->iterations, "iteration")));
  }
  if (request.dry_run) {
    if (report.plan.precision == Precision::mixed) line("precision", "mixed");
    if (report.plan.arithmetic == Arithmetic::emulated) line("arithmetic", "emulated");
    line("needs per rank", needs(report.needs));
    return text;
  }
  if (report.resumed_from_column)
    line("resumed", fmt::format("after column {}", *report.resumed_from_column));
  if (report.rank && report.rank_tolerance) {
    line("rank",
         fmt::format("{} of {}, {}at tolerance {:.1e}", *report.rank, std::min(report.m, report.n),
                     report.rank == request.max_rank ? "the most asked for, " : "",
                     *report.rank_tolerance));
  }
  if (const auto& inertia = report.inertia) {
    line("inertia", fmt::format("{} positive, {} negative, {} zero", inertia->positive,
                                inertia->negative, inertia->zero));
  }
  for (const auto& [method, cause] : report.abandoned)
    line("tried", to_string(method) + ": " + cause);
  if (report.scaling != Scaled::none)
    line("scaled", report.scaling == Scaled::both ? "rows and columns" : to_string(report.scaling));
  line("seconds", times(report));
  if (report.gflops) line("rate", fmt::format("{:.1f} GFLOP/s", *report.gflops));
  if (report.plan.arithmetic == Arithmetic::emulated)
    line("emulated", fmt::format("{:.0f}% of the operations", 100 * report.emulated_share));
  if (const std::string idle = idle_time(report); !idle.empty()) line("idle", idle);
  for (const auto& [label, value] : power_lines(report)) line(label, value);
  if (report.backward_error) {
    const Index steps = report.refinement_steps;
    line("backward error",
         fmt::format("{:.1e}{}", *report.backward_error,
                     steps > 0 ? " after " + counted(steps, "refinement step") : ""));
  }
  if (report.residual_norm) line("residual norm", fmt::format("{:.10g}", *report.residual_norm));
  if (report.rcond) line("condition", fmt::format("{:.1e}", 1 / *report.rcond));
  if (report.error_estimate && request.goal == Goal::solution)
    line("error of X", fmt::format("at most about {:.1e}", *report.error_estimate));
  return text;
}

std::string decomposition_summary(const Report& report, const Request& request) {
  const std::optional<Spectrum>& spectrum = report.spectrum;
  const std::vector<double>& values = spectrum ? spectrum->values : report.singular_values.value();
  const char* const noun = spectrum ? "eigenvalue" : "singular value";
  const std::string problem =
      fmt::format("{} x {}, type {}{}", report.m, report.n, type_letter(report.type),
                  request.b.empty() ? "" : ", generalized");
  std::string text = request.dry_run
                         ? labelled("plan", problem)
                         : labelled("found", counted(std::ssize(values), noun) + " of " + problem);
  text += labelled("on", placement_text(report));
  if (request.dry_run) return text + labelled("needs per rank", needs(report.needs));
  if (!values.empty())
    text += labelled("values", fmt::format("{:.10g} to {:.10g}", values.front(), values.back()));
  if (spectrum && !values.empty()) {
    const std::vector<double>& errors = spectrum->errors;
    text += labelled("their errors",
                     fmt::format("at most {:.1e} and {:.1e}", errors.front(), errors.back()));
  }
  if (report.rcond)
    text += labelled(spectrum ? "condition of B" : "condition",
                     fmt::format("{:.1e}", 1 / *report.rcond));
  text += labelled("seconds", times(report));
  if (report.gflops) text += labelled("rate", fmt::format("{:.1f} GFLOP/s", *report.gflops));
  for (const auto& [label, value] : power_lines(report)) text += labelled(label, value);
  if (report.backward_error)
    text += labelled("backward error", fmt::format("{:.1e}", *report.backward_error));
  if (report.orthogonality)
    text += labelled("orthogonality", fmt::format("{:.1e}", *report.orthogonality));
  return text;
}

}  // namespace rubato::app
