// The table, printed as results come in, and the JSON document.
#pragma once

#include <string>
#include <vector>

#include "bench/request.hpp"
#include "bench/result.hpp"

namespace rubato::bench {

class Report {
 public:
  /// Collective. Prints the heading. `gemm` is the rate that all others are a share of.
  Report(const Request& request, const Context& context, Memory resident, Result gemm);

  /// Prints the results of one problem.
  void add(const std::vector<Result>& results);

  /// Collective. Writes the JSON, and then throws NumericalError if any residual failed.
  void finish() const;

 private:
  void print(const std::string& line) const;
  void print_row(const Result& result) const;
  void print_search(const Result& result) const;
  void print_steps(const Result& result) const;

  const Request& request_;
  Backend backend_;
  std::vector<RankInfo> ranks_;
  Memory resident_;
  Result gemm_;
  std::vector<Result> results_;
};

}  // namespace rubato::bench
