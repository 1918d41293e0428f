#include "dist/solve/system.hpp"

#include <cmath>
#include <numbers>
#include <numeric>

#include "dist/blas/norms.hpp"
#include "dist/methods/apply_q.hpp"
#include "dist/permute/row_permutation.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/solve/condition.hpp"
#include "dist/solve/low_factors.hpp"
#include "dist/solve/null_space.hpp"
#include "dist/solve/refinement.hpp"
#include "dist/solve/solve.hpp"

namespace rubato::dist {

using local::Order;

FactoredSystem::FactoredSystem(Runtime& runtime, Form form, Factors factors, Working matrix)
    : runtime_(&runtime), form_(form), factors_(std::move(factors)), storage_{std::move(matrix)} {
  if (factors_.method == Method::qr) keep_triangles(runtime, factors_);
}

FactoredSystem::FactoredSystem(Runtime& runtime, Factors plain, Factors pivoted, Working f,
                               Working r1)
    : runtime_(&runtime),
      form_(Form::least_squares),
      factors_(std::move(pivoted)),
      plain_(std::move(plain)),
      storage_{std::move(f), std::move(r1)} {}

Index FactoredSystem::rank() const {
  return factors_.method == Method::qrcp ? factors_.search.rank : cols();
}

std::span<const double> FactoredSystem::rhs_exponents() const {
  return form_ == Form::least_norm ? scaling().cols : scaling().rows;
}

std::span<const double> FactoredSystem::solution_exponents() const {
  return form_ == Form::least_norm ? scaling().rows : scaling().cols;
}

void FactoredSystem::solve(Op op, const Vectors& z, Parts given, Parts wanted) {
  if (form_ == Form::square) return solve_square(op, z[0].view);
  solve_augmented(op, z[0].view, z[1].view, given, wanted);
}

void FactoredSystem::solve_square(Op op, const View& z) {
  if (factors_.method == Method::qr) return solve_by_qr(*runtime_, factors_, op, z, z);
  if (!factors_.mixed.low) return apply_inverse(*runtime_, factors_, op, z);

  // inv(F) = inv(C) inv(A) inv(R), and its adjoint has the two scalings exchanged.
  const Powers powers = op == Op::none ? scaling().powers() : scaling().powers().t();
  scale(*runtime_, z, {negated(powers.rows)});
  const Refined refined = refine(*runtime_, *factors_.mixed.low, op, z);
  if (!refined.has_converged) throw Stagnation{refined.iterations};
  factors_.mixed.refinement = {refined.iterations};
  scale(*runtime_, z, {negated(powers.cols)});
}

/// With P F = Q [S; 0], the solution of K [u; v] = [f; g] is
///
///   [d1; d2] = Q^H P f,   h = pinv(S^H) g,   v = pinv(S) (d1 - h),   u = P^T Q [h; d2].
void FactoredSystem::solve_augmented(Op op, const View& top, const View& bottom, Parts given,
                                     Parts wanted) {
  const View d1 = top.sub({0, rank()}, top.all_cols());
  if (given == bottom_part) {
    set_to_zero(*runtime_, top);
  } else {
    interchange_rows(*runtime_, top, scaling().interchanges, Order::forward);
    apply_q(Op::adjoint, top);
  }

  std::optional<Working> h;
  if (given != top_part) {
    h = allocate(*runtime_, d1);
    solve_with_adjoint_of_s(op, bottom, h->view);
    store_scaled(*runtime_, Store::subtract, h->view, d1);
  }
  if (wanted != top_part) solve_with_s(d1, bottom);
  if (wanted == bottom_part) return;

  h ? redistribute(*runtime_, h->view, d1) : set_to_zero(*runtime_, d1);
  apply_q(Op::none, top);
  interchange_rows(*runtime_, top, scaling().interchanges, Order::backward);
}

void FactoredSystem::apply_q(Op op, const View& top) {
  if (plain_ && op == Op::adjoint) dist::apply_q(*runtime_, *plain_, Side::left, op, top);
  if (rank() > 0) {
    const View part = top.sub(factors_.view().rows_from(0), top.all_cols());
    if (factors_.method == Method::qrcp) {
      dist::apply_q(*runtime_, first_columns(factors_, rank()), Side::left, op, part);
    } else {
      dist::apply_q(*runtime_, factors_, Side::left, op, part);
    }
  }
  if (plain_ && op == Op::none) dist::apply_q(*runtime_, *plain_, Side::left, op, top);
}

/// to = pinv(S) from, for S = R11 [I W] E^T, where E holds the interchanges of the columns. It
/// overwrites `from`.
void FactoredSystem::solve_with_s(const View& from, const View& to) {
  if (rank() == 0) return set_to_zero(*runtime_, to);
  solve_with_r11(Op::none, from);
  if (rank() < cols()) return null_space().extend(from, to);
  redistribute(*runtime_, from, to);
  interchange_rows(*runtime_, to, factors_.pivots, Order::backward);
}

/// to = pinv(S^H) from. It overwrites `from`.
void FactoredSystem::solve_with_adjoint_of_s(Op op, const View& from, const View& to) {
  if (rank() == 0) return;
  // For Op::none, `from` is a residual in the range of S^H, so its first rows determine the result.
  if (rank() < cols() && op != Op::none) {
    null_space().extend_adjoint(from, to);
  } else {
    interchange_rows(*runtime_, from, factors_.pivots, Order::forward);
    redistribute(*runtime_, from.sub({0, rank()}, from.all_cols()), to);
  }
  solve_with_r11(Op::adjoint, to);
}

void FactoredSystem::solve_with_r11(Op op, const View& vectors) {
  if (rank() == cols()) return apply_inverse(*runtime_, factors_, op, vectors);
  apply_inverse(*runtime_, first_columns(factors_, rank()), op, vectors);
}

NullSpace& FactoredSystem::null_space() {
  if (!null_space_) null_space_ = std::make_shared<NullSpace>(*runtime_, factors_, rcond());
  return *null_space_;
}

double FactoredSystem::rcond() {
  if (rcond_) return *rcond_;
  if (!factors_.mixed.low) return *(rcond_ = reciprocal_condition(*runtime_, factors_, {}));

  // |F|_1 = max_j 2^(c_j) sum_i 2^(r_i) |a_ij|
  const View& a = factors_.mixed.low->a.view;
  std::vector<double> weights = scaling().rows;
  for (double& weight : weights) weight = std::exp2(weight);
  std::vector<double> sums = column_measures(*runtime_, a, local::Measure::sum, weights);
  for (Index j = 0; j < std::ssize(scaling().cols); ++j) sums[j] *= std::exp2(scaling().cols[j]);
  // Each solve is refined, because single-precision factors cannot tell a singular matrix from one
  // of condition 1e8.
  const double norm_of_inverse =
      estimate_norm(*runtime_, a, [&](Op op, const View& vector) { solve_square(op, vector); });
  return *(rcond_ = 1 / norm_of_inverse / std::ranges::max(sums));
}

double FactoredSystem::error_from_null_space() {
  return rank() == 0 || rank() == cols() ? 0 : null_space().error();
}

std::optional<double> FactoredSystem::log_abs_det() {
  if (rows() != cols() || rank() < cols() || factors_.mixed.low) return {};
  // |det A| = |det F| / (det R det C)
  const auto sum = [](const std::vector<double>& exponents) {
    return std::accumulate(exponents.begin(), exponents.end(), 0.0);
  };
  return determinant(*runtime_, factors_).log_abs -
         std::numbers::ln2 * (sum(scaling().rows) + sum(scaling().cols));
}

}  // namespace rubato::dist
