#include "bench/survey/survey_report.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/report/report.hpp"
#include "bench/report/result_json.hpp"
#include "common/scalar_type.hpp"

namespace rubato::bench {

namespace {

constexpr std::string_view case_format = "{:<9} {:<16} {:<4} {:>7} {:>7} {:>5}  {:<9}";

std::string survey_row(const Outcome& outcome) {
  const std::string start = text_of(outcome.drawn);
  if (!outcome.error.empty())
    return fmt::format("{} {}: {}\n", start, outcome.is_skipped ? "skipped" : "FAILED",
                       outcome.error);
  const std::optional<double> ratio = outcome.ratio();
  const Result& wrong = outcome.ours.passed() ? outcome.theirs : outcome.ours;
  return fmt::format("{} {:>10.3f} {:>10.3f}  {}\n", start, 1e3 * outcome.ours.seconds().median,
                     1e3 * outcome.theirs.seconds().median,
                     ratio ? fmt::format("{:.3f}", *ratio) : wrong.library + " is WRONG");
}

app::Json json_of(const Outcome& outcome) {
  const Case& drawn = outcome.drawn;
  const bool has_run = outcome.error.empty();
  return {{"interface", name_of(drawn.comparison.interface)},
          {"routine", drawn.routine},
          {"type", app::type_letter(drawn.type)},
          {"m", drawn.m},
          {"n", drawn.n},
          {"nrhs", app::or_null(drawn.nrhs)},
          {"peer", drawn.comparison.peer},
          {"bound", drawn.comparison.bound},
          {"ratio", app::or_null(outcome.ratio())},
          {"error", has_run ? app::Json() : app::Json(outcome.error)},
          {"ours", has_run ? as_json(outcome.ours, std::nullopt) : app::Json()},
          {"theirs", has_run ? as_json(outcome.theirs, std::nullopt) : app::Json()}};
}

}  // namespace

std::string text_of(const Case& drawn) {
  return fmt::format(case_format, name_of(drawn.comparison.interface), drawn.routine,
                     app::type_letter(drawn.type), drawn.m, drawn.n,
                     drawn.nrhs ? std::to_string(*drawn.nrhs) : "-", drawn.comparison.peer);
}

void report_survey(const Request& request, const SurveyRequest& survey, const Context& context,
                   std::vector<Outcome> outcomes) {
  std::ranges::stable_sort(outcomes, {}, [](const Outcome& outcome) {
    return outcome.has_failed() ? -1 : outcome.ratio().value_or(HUGE_VAL);
  });
  const RankInfo first = context.ranks().front();
  std::string table = fmt::format("{}, ranks {}, threads {}, seed {}, repeats {}\n\n", first.device,
                                  context.size(), first.threads, survey.seed, request.repeats);
  table += fmt::format(case_format, "interface", "routine", "type", "m", "n", "nrhs", "peer");
  table += fmt::format(" {:>10} {:>10}  ratio\n", "our ms", "peer's ms");
  app::Json cases = app::Json::array();
  for (const Outcome& outcome : outcomes) {
    table += survey_row(outcome);
    cases.push_back(json_of(outcome));
  }
  print_beside_json(request.json, table);
  app::write_json(request.json, {{"schema", 1},
                                 {"version", build_info().version},
                                 {"backend", to_string(context.backend())},
                                 {"device", first.device},
                                 {"ranks", context.size()},
                                 {"threads", first.threads},
                                 {"seed", survey.seed},
                                 {"cases", cases}});

  const Outcome& worst = outcomes.front();
  if (!worst.has_failed()) return;
  if (!worst.error.empty()) throw NumericalError(worst.drawn.routine + " failed: " + worst.error);
  require_passed(worst.ours);
  require_passed(worst.theirs);
}

}  // namespace rubato::bench
