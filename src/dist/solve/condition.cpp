#include "dist/solve/condition.hpp"

#include <cmath>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/solve/solve.hpp"
#include "local/cpu/norm_estimator.hpp"

namespace rubato::dist {

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a) {
  if (traits_of(factors.method).pivots_columns())
    return reciprocal_condition(runtime, first_columns(factors, factors.search.rank), {});
  const View square = leading_square(factors.view());
  if (traits_of(factors.method).has_tau) norm_of_a = one_norm(runtime, square, Structure::upper);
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

Determinant determinant(Runtime& runtime, const Factors& factors) {
  const bool is_cholesky = factors.method == Method::cholesky;
  const bool is_ldl = factors.method == Method::ldl;
  if (is_cholesky && factors.info != 0) {
    throw NumericalError("a failed Cholesky factorization does not give the determinant");
  }
  if (factors.plan.pivoting == Pivoting::none) factors.require_ok();
  if (const RankSearch& search = factors.search;
      traits_of(factors.method).pivots_columns() && search.factored < factors.view().cols.size) {
    require(search.rank != search.options.max_rank,
            "factors that end at max_rank do not give the determinant");
    require(search.options.tolerance.value_or(0) == 0,
            "factors that end at a tolerance do not give the determinant");
    return {-std::numeric_limits<double>::infinity(), 0};
  }
  DiagonalReader diagonal(runtime, factors.view());
  double sum = 0;
  Number sign = 1;
  for (const Number pivot : is_ldl ? factors.d.determinant_factors() : diagonal.read()) {
    sum += std::log(std::abs(pivot));
    sign *= pivot == 0.0 ? 0 : pivot / std::abs(pivot);
  }
  if (is_cholesky) return {2 * sum, std::norm(sign)};
  if (is_ldl) return {sum, sign};
  // An interchange has the determinant -1, and a reflector I - tau v v^H has -tau / conj(tau).
  for (Index i = 1; const Index pivot : factors.pivots) sign *= pivot == i++ ? 1 : -1;
  for (const Number tau : factors.householder.tau) sign *= tau == 0.0 ? 1 : -tau / std::conj(tau);
  return {sum, sign};
}

double estimate_norm(Runtime& runtime, const View& square,
                     const std::function<void(Op, const View& vector)>& apply) {
  // Rank 0 runs the estimator, on a vector that it holds whole.
  const Communicator& comm = runtime.comm();
  View vector = whole_columns_on(runtime.grid(), square.type(), square.rows.size, 1);
  local::cpu::NormEstimator estimator =
      agree_on(comm, [&] { return local::cpu::NormEstimator(square.type(), vector.local.size()); });
  vector.local = estimator.vector().shaped_like(vector.local);
  for (;;) {
    std::optional<Op> op = comm.rank() == 0 ? estimator.next() : std::nullopt;
    comm.broadcast(std::span(&op, 1), 0);
    if (!op) return comm.largest(estimator.estimate());
    apply(*op, vector);
  }
}

}  // namespace rubato::dist
