// One method's attempt at a problem: it equilibrates, factors, solves, refines and checks. All
// calls are collective over the context.
#pragma once

#include "api/solver.hpp"

namespace rubato::api {

/// The choices that differ from one attempt to the next.
struct Strategy {
  Method method = Method::lu;
  Precision precision = Precision::full;
  bool checks = true;
  bool may_overwrite = true;       ///< A may be factored in place, if it can be restored.
  bool equilibrates = true;        ///< It is false only when resuming an unscaled checkpoint.
  bool orders_rows_by_lu = false;  ///< QR takes the rows in the order of LU's pivots.
  Symmetry symmetry = Symmetry::hermitian;  ///< Only LDL takes the other.
};

class Attempt {
 public:
  /// `watch` has been running since the work for this attempt began.
  Attempt(const Context& context, dist::Original& a, const SolveOptions& options,
          const Strategy& strategy, Stopwatch watch);

  /// Factors, solves and checks. It does not write the caller's X; `copy_solution_to` does.
  Finding solve(const dist::View& b);
  /// Decides whether an attempt's result may be delivered.
  using Criterion = std::function<bool(Finding, const SolveReport&)>;
  /// Tests the factors on a random right-hand side, and saves them if they pass.
  Finding factor_and_save(const SaveFactors& save, const Criterion& is_deliverable);

  void copy_solution_to(const dist::View& x) const { solution_->copy_to(x); }

  /// Returns true if X could not be refined, because A was factored in place.
  bool lacked_a_copy() const { return lacked_a_copy_; }
  /// Returns true if A needs scaling, but was left unscaled to match a checkpoint.
  bool skipped_scaling() const { return skipped_scaling_; }
  const SolveReport& report() const { return report_; }

 private:
  std::optional<Finding> factor();
  dist::Scaling choose_scaling();
  dist::Scaling best_scaling();
  std::vector<Index> pivot_rows(const std::vector<double>& col_exponents);
  dist::FactoredSystem factor_by_sweep();
  void start_measuring();
  void describe_factors();
  void read_factors();
  Finding check();
  dist::Working random_rhs();
  void stop_if_asked();

  const Context& context_;
  dist::Runtime& runtime_;
  dist::Original& a_;
  const SolveOptions& options_;
  Strategy strategy_;
  Stopwatch watch_;
  Index m_, n_;
  local::Type type_;
  bool is_transposed_;  ///< The transpose of A is factored.
  FactorOptions factor_options_;
  RankOptions rank_options_{};

  std::optional<EnergyMeter> meter_;
  std::optional<dist::FactoredSystem> system_;
  std::optional<dist::Solution> solution_;
  SolveReport report_;
  Index columns_ = 1;
  bool is_for_file_ = false;
  bool is_singular_ = false;
  bool lacked_a_copy_ = false;
  bool skipped_scaling_ = false;
};

}  // namespace rubato::api
