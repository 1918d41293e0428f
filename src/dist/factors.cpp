// The life of a factorization: into the working layout, through the sweep, and back.
#include "dist/factors.hpp"

#include <cmath>

#include "dist/agreement.hpp"
#include "dist/measure.hpp"
#include "dist/planner.hpp"
#include "dist/redistribute.hpp"
#include "dist/slab_driver.hpp"
#include "dist/solve.hpp"

namespace rubato::dist {

namespace {

View lower_view(const View& a, Uplo uplo) { return uplo == Uplo::upper ? a.t() : a; }

Factors set_up(Runtime& runtime, Method method, const View& a, Uplo uplo,
               const FactorOptions& options) {
  Factors factors = plan_factors(runtime, method, a, options);
  factors.is_upper = uplo == Uplo::upper;
  if (factors.plan.copied) factors.working = allocate(runtime, factors.view());
  return factors;
}

Index first_bad_pivot(Method method, const std::vector<Number>& diagonal) {
  const auto bad = std::find_if(diagonal.begin(), diagonal.end(), [&](Number pivot) {
    return method == Method::cholesky ? !(pivot.real() > 0) : pivot == 0.0;
  });
  return bad == diagonal.end() ? 0 : bad - diagonal.begin() + 1;
}

}  // namespace

void Factors::require_present() const {
  require(!is_overwritten,
          "the factors are gone: the inverse, Q or a failed call has overwritten them");
  if (search.reflectors) search.reflectors->require_present();
}

void Factors::require_ok() const {
  require_present();
  if (info == 0) return;
  if (method == Method::qrcp)
    throw NumericalError(concat("leading column ", info, " depends on those before it"));
  if (plan.pivoting == Pivoting::none) {
    throw NumericalError(
        concat("pivot ", info, " is exactly zero: the matrix is singular, or needs pivoting"));
  }
  throw NumericalError(
      method == Method::cholesky
          ? concat("the matrix is not positive definite: its leading minor of order ", info,
                   " is not")
          : concat("the matrix is singular: pivot ", info, " is exactly zero"));
}

bool is_ferried(Runtime& runtime, const View& a, const Factors& factors) {
  // No part of a pivoted QR is final before the last swap.
  return factors.plan.copied && !factors.plan.out_of_core && !factors.resumed_from &&
         factors.method != Method::qrcp && !runtime.backend_team(factors.view()).reaches(a.local) &&
         a.is_dealt_like(factors.view());
}

Factors factor(Runtime& runtime, Method method, const View& given, Uplo uplo,
               const FactorOptions& options, Keeper* keeper, Attendant* attendant) {
  const View a = lower_view(given, uplo);
  return carry_out(runtime, set_up(runtime, method, a, uplo, options), a, options, keeper,
                   attendant);
}

Factors carry_out(Runtime& runtime, Factors factors, const View& a, const FactorOptions& options,
                  Keeper* keeper, Attendant* attendant) {
  const Method method = factors.method;
  const View& working = factors.view();
  agree_on(runtime.comm(), [&] {
    const Index order = std::min(a.rows.size, a.cols.size);
    factors.pivots.resize(method == Method::lu ? order : 0);
    factors.tau.resize(method == Method::qr ? order : 0);
  });
  const bool resumes = keeper != nullptr && keeper->open(runtime, a, factors);
  if (resumes) factors.resumed_from = factors.state.factored();

  const bool ferried = is_ferried(runtime, a, factors);
  if (factors.plan.copied && !ferried) redistribute(runtime, a, working);
  if (resumes && factors.has_rcond_of_a()) {
    factors.norm_of_a = one_norm(runtime, working,
                                 method == Method::lu ? Structure::general : Structure::hermitian);
  }
  {
    Team& team = runtime.backend_team(working);
    Workspace workspace = team.workspace();
    const auto driver = agree_on(runtime.comm(), [&] {
      return std::make_unique<SlabDriver>(team, workspace, factors, ferried ? a : working);
    });
    std::optional<DiagonalReader> diagonal;
    if (method != Method::cholesky) diagonal.emplace(runtime, working);

    // With all the memory in hand, A may change.
    if (resumes) keeper->load(runtime, factors);
    FactorOptions attended = options;
    if (attendant != nullptr) {
      attendant->join(working);
      attended.observers.push_back(attendant);
    }
    driver->run(runtime, attended, keeper);
    if (diagonal) factors.info = first_bad_pivot(method, diagonal->read());
  }
  if (keeper != nullptr && factors.info == 0) keeper->stop_if_asked(runtime, factors);
  if (!ferried) write_back(runtime, factors.working, a);
  return factors;
}

Factors factor_with_pivoting(Runtime& runtime, const View& a, const RankOptions& rank,
                             FactorOptions options) {
  Factors factors = set_up(runtime, Method::qrcp, a, Uplo::lower, options);
  RankSearch& search = factors.search;
  agree_on(runtime.comm(), [&] {
    factors.pivots.resize(std::min(a.rows.size, a.cols.size));
    factors.tau.resize(factors.pivots.size());
    search.options = rank;
  });
  search.tolerance = rank.tolerance.value_or(epsilon_of(a.type()));
  if (factors.plan.copied) redistribute(runtime, a, factors.view());
  search.column_norms = column_norms(runtime, factors.view());
  {
    Team& team = runtime.backend_team(factors.view());
    Workspace workspace = team.workspace();
    options.look_ahead = false;
    const auto driver = agree_on(runtime.comm(), [&] {
      return std::make_unique<SlabDriver>(team, workspace, factors, factors.view());
    });
    DiagonalReader diagonal(runtime, factors.view());
    driver->run(runtime, options, nullptr);
    search.first_zero = first_bad_pivot(Method::qrcp, diagonal.read());
  }
  if (search.rank < std::ssize(rank.leading)) factors.info = search.rank + 1;
  write_back(runtime, factors.working, a);
  return factors;
}

Factors first_columns(const Factors& qrcp, Index count) {
  Factors qr{.method = Method::qr,
             .working = {qrcp.view().columns({0, count}), qrcp.working.copy},
             .state = {count, {{{0, count}, count, count}}},
             .plan = qrcp.plan,
             .info = qrcp.search.first_zero <= count ? qrcp.search.first_zero : 0,
             .tau = {qrcp.tau.begin(), qrcp.tau.begin() + count}};
  qr.plan.pivoting.reset();
  return qr;
}

Factors adopt(Runtime& runtime, Method method, const View& given, const Adoption& adoption,
              Uplo uplo) {
  const View a = lower_view(given, uplo);
  Factors factors = set_up(runtime, method, a, uplo, {.block = adoption.block});
  const Index order = std::min(a.rows.size, a.cols.size);
  factors.state = {order, {{a.all_cols(), order, order}}};
  factors.plan.pivoting.reset();
  factors.plan.column_by_column = false;
  if (factors.plan.copied) redistribute(runtime, a, factors.view());
  if (adoption.checks_diagonal)
    factors.info = first_bad_pivot(method, DiagonalReader(runtime, factors.view()).read());
  return factors;
}

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a) {
  if (factors.method == Method::qrcp)
    return reciprocal_condition(runtime, first_columns(factors, factors.search.rank), {});
  const View square = leading_square(factors.view());
  if (factors.method == Method::qr) norm_of_a = one_norm(runtime, square, Structure::upper);
  if (!norm_of_a) norm_of_a = factors.norm_of_a;
  require(norm_of_a.has_value(), "rcond needs the 1-norm of A, which its factors do not give");
  if (square.rows.size == 0) return 1;
  if (std::isnan(*norm_of_a)) return *norm_of_a;
  if (factors.info != 0 || *norm_of_a == 0) return 0;
  const auto solve = [&](Op op, const View& vector) {
    apply_inverse(runtime, factors, op, vector);
  };
  return 1 / estimate_norm(runtime, square, solve) / *norm_of_a;
}

double log_abs_det(Runtime& runtime, const Factors& factors) {
  const bool is_cholesky = factors.method == Method::cholesky;
  if (is_cholesky && factors.info != 0) {
    throw NumericalError("a failed Cholesky factorization does not give the determinant");
  }
  if (factors.plan.pivoting == Pivoting::none) factors.require_ok();
  if (const RankSearch& search = factors.search;
      factors.method == Method::qrcp && search.factored < factors.view().cols.size) {
    require(search.rank != search.options.max_rank,
            "factors that end at max_rank do not give the determinant");
    require(search.options.tolerance.value_or(0) == 0,
            "factors that end at a tolerance do not give the determinant");
    return -std::numeric_limits<double>::infinity();
  }
  DiagonalReader diagonal(runtime, factors.view());
  double sum = 0;
  for (const Number pivot : diagonal.read()) sum += std::log(std::abs(pivot));
  return is_cholesky ? 2 * sum : sum;
}

}  // namespace rubato::dist
