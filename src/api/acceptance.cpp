#include "api/acceptance.hpp"

#include <cmath>

#include "internal/rounding.hpp"
#include "local/method.hpp"
#include "support/text.hpp"

namespace rubato::api {

// Rounding errors add up like a random walk, and 30 is the margin that LAPACK's tests allow.
Tolerances::Tolerances(local::Type type, Index m, Index n, Index order)
    : epsilon(epsilon_of(type)),
      usual((8 + 2 * std::sqrt(static_cast<double>(order))) * epsilon),
      unrefined(30 * std::sqrt(static_cast<double>(order)) * epsilon),
      refined(std::min(unrefined, std::sqrt(epsilon))),
      singular(rounding_in_r(m, n, epsilon)),
      misfit(std::sqrt(std::sqrt(epsilon))) {}

// Every comparison is written so that NaN fails it.

bool is_singular(const Evidence& evidence, double threshold, const Tolerances& tolerances) {
  if (evidence.rcond >= threshold) return false;
  return !(evidence.is_scaled && evidence.forward.total() < std::sqrt(tolerances.epsilon));
}

Finding judge(const Evidence& evidence, Method method, const Tolerances& tolerances) {
  const auto& [backward, forward, unrefined, limit, rcond, is_scaled, satisfies] = evidence;
  const bool singular = is_singular(evidence, tolerances.singular, tolerances);
  const bool has_digits = forward.total() < no_digit;
  const bool is_stable = backward.normwise <= limit;
  // QR is stable for any matrix of full rank, so a singular R is the likelier cause of an error.
  if (!is_stable && !(method == Method::qr && singular)) return Finding::unstable;
  if (!is_stable || (singular && !has_digits && !satisfies)) return Finding::no_solution;
  if (method == Method::qr && !(rcond >= tolerances.singular)) return Finding::dependent;

  // Factors that have grown this much may mislead the estimate, even if refinement has converged.
  if ((method == Method::lu || method == Method::ldl) &&
      !(unrefined <= std::max(tolerances.unrefined, std::sqrt(tolerances.epsilon))))
    return has_digits && backward.componentwise <= tolerances.usual ? Finding::improvable
                                                                    : Finding::unstable;

  // A large componentwise error is harmless if it adds little to the error of X.
  const double unavoidable = forward.of_rounding + tolerances.epsilon;
  if (backward.componentwise <= limit ||
      forward.of_residual <= limit / tolerances.epsilon * unavoidable)
    return Finding::accurate;
  return has_digits ? Finding::improvable : Finding::unstable;
}

namespace {

std::string describe_breakdown(const SolveReport& report, Index m, Index n) {
  const Index info = report.info;
  if (report.method == Method::cholesky)
    return concat("the matrix is not positive definite: pivot ", info, " is not positive");
  if (report.plan.pivoting == Pivoting::none)
    return concat("the matrix is singular or needs pivoting: pivot ", info, " is zero");
  if (report.method == Method::lu)
    return concat("the matrix is singular, or its LU factors grow: pivot ", info, " is zero");
  const MethodTraits& traits = traits_of(report.method);
  if (!traits.has_tau) return concat(traits.breakdown[0], info, traits.breakdown[1]);
  const bool is_of_rows = report.method == Method::qr && m < n;
  return concat("the matrix is ",
                m == n ? "singular: " : "not of full rank: ", is_of_rows ? "row " : "column ", info,
                " depends on those before it");
}

std::string describe_condition(const SolveReport& report) {
  return concat("(reciprocal condition ", scientific(report.rcond.value_or(0)), ')');
}

}  // namespace

void describe_in(SolveReport& report, const dist::Factors& factors, bool of_transpose) {
  report.method = factors.method;
  report.plan = factors.plan;
  report.info = factors.info;
  if (factors.method == Method::ldl) report.inertia = factors.d.inertia();
  const dist::Powers powers =
      of_transpose ? factors.scaling.powers().t() : factors.scaling.powers();
  if (!powers.cols.empty()) report.scaling = Scaled::columns;
  if (!powers.rows.empty()) report.scaling = powers.cols.empty() ? Scaled::rows : Scaled::both;
}

std::string cause_of(Finding finding, const SolveReport& report, Index m, Index n) {
  const std::string method = to_string(report.method);
  switch (finding) {
    case Finding::breakdown:
      return describe_breakdown(report, m, n);
    case Finding::unstable:
    case Finding::improvable:
      if (!std::isfinite(report.backward_error.value_or(HUGE_VAL)))
        return concat("the factors or the solution overflow in ", method);
      if (finding == Finding::improvable)
        return concat(method, " leaves an error of up to ",
                      scientific(report.error_estimate.value_or(0)));
      return concat(method, " is unstable for this matrix, and leaves a backward error of ",
                    scientific(*report.backward_error));
    case Finding::dependent:
    case Finding::no_solution:
      if (report.rank && *report.rank < std::min(m, n))
        return concat("the equations have no solution in this precision: the matrix has rank ",
                      *report.rank, " of ", std::min(m, n), ", and B is not in its range");
      if (m != n || finding == Finding::dependent)
        return concat("the ", m < n ? "rows" : "columns", " are dependent ",
                      describe_condition(report));
      return concat("the equations have no solution in this precision: the matrix is singular ",
                    describe_condition(report));
    case Finding::overflow:
      return "the solution overflows; scale B down";
    case Finding::stagnation:
    case Finding::accurate:
      break;
  }
  return "";
}

std::string remedy_for(Finding finding, const SolveReport& report) {
  if (finding == Finding::overflow) return "";
  const bool is_singular = finding == Finding::no_solution || finding == Finding::dependent;
  if (is_singular) {
    const bool has_full_rank = report.method == Method::qrcp && !report.residual_norm;
    return has_full_rank ? "; try method qrcp with a rank tolerance"
                         : "; try method qrcp for the least-squares solution of least norm";
  }
  switch (report.method) {
    case Method::cholesky:
      return "; try method lu";
    case Method::ldl:
    case Method::lu:
      if (report.plan.pivoting.value_or(Pivoting::partial) != Pivoting::partial)
        return "; try pivoting partial";
      return finding == Finding::breakdown ? "; try method auto, or qrcp" : "; try method qr";
    case Method::qr:
      return "; try method qrcp";
    case Method::qrcp:
      break;
  }
  return "";
}

void add_warnings(SolveReport& report, bool is_singular, Index full_rank, bool is_cut_on_request) {
  const bool is_cut = report.rank.value_or(full_rank) < full_rank;
  if (is_cut) {
    report.warnings.push_back(concat(
        "the matrix is taken to have rank ", *report.rank, " of ", full_rank,
        is_cut_on_request ? ", the most that was asked for"
                          : ", at tolerance " + scientific(report.rank_tolerance.value_or(0)),
        "; X is the solution of least norm for that"));
  }
  const bool has_digits = report.error_estimate.value_or(HUGE_VAL) < no_digit;
  if (is_singular) {
    report.warnings.push_back(concat(
        "the matrix is singular or nearly singular to working precision ",
        describe_condition(report), ", so X may have ",
        has_digits ? "few correct digits" : "no correct digit", "; if columns are dependent, try ",
        report.method == Method::qrcp ? "a larger rank tolerance" : "method qrcp"));
  } else if (report.error_estimate && !has_digits) {
    report.warnings.push_back(
        concat("X may have no correct digit: rounding errors in A and B could change it by ",
               scientific(*report.error_estimate), " times its size"));
  }
}

}  // namespace rubato::api
