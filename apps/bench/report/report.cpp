#include "bench/report/report.hpp"

#include <fmt/core.h>

#include <iostream>
#include <utility>

#include "bench/report/result_json.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "rubato/error.hpp"

namespace rubato::bench {

namespace {

using app::Json;

std::string resident_name(Memory memory) {
  if (memory == Memory::device) return "device";
  if (memory == Memory::scratch) return "scratch";
  return memory == Memory::pinned ? "pinned" : "pageable";
}

}  // namespace

void print_beside_json(const std::string& json_target, const std::string& text) {
  if (app::is_root()) (json_target == "-" ? std::cerr : std::cout) << text << std::flush;
}

void require_passed(const Result& result) {
  if (result.passed()) return;
  const Problem& problem = result.problem;
  const std::string case_name = problem.case_name.empty() ? "" : " (" + problem.case_name + ")";
  throw NumericalError(
      fmt::format("{}'s {}{} of {} x {} left an error of {:.1e}; the limit is {:.1e}",
                  result.library, problem.routine, case_name, problem.rows, problem.cols,
                  result.error(), problem.residual_limit));
}

Report::Report(const Request& request, const Context& context, Memory resident,
               std::optional<Result> gemm)
    : request_(request),
      backend_(context.backend()),
      ranks_(context.ranks()),
      resident_(resident),
      gemm_(std::move(gemm)) {
  print(fmt::format("{}, ranks {}, threads {}, type {}, resident {}, repeats {}\n",
                    ranks_.front().device, ranks_.size(), ranks_.front().threads,
                    app::type_letter(request.type), resident_name(resident), request.repeats));
  if (gemm_) {
    print(fmt::format("GEMM of order {}: {:.1f} GFLOP/s\n", gemm_->problem.cols,
                      gemm_->gflops().value()));
  }
  print("\n");
}

void Report::print(const std::string& text) const { print_beside_json(request_.json, text); }

void Report::add(const std::vector<Result>& results) {
  results_.insert(results_.end(), results.begin(), results.end());
}

void Report::finish() const {
  Json gemm;
  if (gemm_) gemm = {{"n", gemm_->problem.cols}, {"gflops", gemm_->gflops().value()}};
  Json results = Json::array();
  for (const Result& result : results_) results.push_back(as_json(result, gemm_));
  app::write_json(request_.json, {{"schema", 1},
                                  {"version", build_info().version},
                                  {"type", app::type_letter(request_.type)},
                                  {"uplo", request_.uplo == Uplo::lower ? "lower" : "upper"},
                                  {"backend", to_string(backend_)},
                                  {"device", ranks_.front().device},
                                  {"ranks", ranks_.size()},
                                  {"threads", ranks_.front().threads},
                                  {"resident", resident_name(resident_)},
                                  {"gemm", gemm},
                                  {"results", results}});
  if (gemm_) require_passed(*gemm_);
  for (const Result& result : results_) require_passed(result);
}

}  // namespace rubato::bench
