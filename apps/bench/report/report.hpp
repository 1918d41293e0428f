// Prints results as they arrive, and at the end writes the JSON and fails if any check failed.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "bench/harness/request.hpp"
#include "bench/harness/result.hpp"

namespace rubato::bench {

/// Prints whole lines on the root. They go to standard error if the JSON takes standard output.
void print_beside_json(const std::string& json_target, const std::string& text);

/// Throws NumericalError if the result failed its check.
void require_passed(const Result& result);

class Report {
 public:
  /// Collective. Prints the heading. Other rates are reported as fractions of the rate of `gemm`.
  Report(const Request& request, const Context& context, Memory resident,
         std::optional<Result> gemm = {});

  void print(const std::string& text) const;

  /// Keeps results for `finish`.
  void add(const std::vector<Result>& results);

  /// Collective. Writes the JSON, and then throws NumericalError if any check failed.
  void finish() const;

 private:
  const Request& request_;
  Backend backend_;
  std::vector<RankInfo> ranks_;
  Memory resident_;
  std::optional<Result> gemm_;
  std::vector<Result> results_;
};

}  // namespace rubato::bench
