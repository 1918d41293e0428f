// The eigensolver's errors are proportional to the largest |lambda|, which a penalty term in A or a
// tiny mass in B can make arbitrarily large. If M = A + sigma B is positive definite, the
// reciprocal problem
//
//   B z = mu M z,   mu = 1 / (lambda + sigma)
//
// has the same vectors, and its errors in lambda are proportional to (lambda + sigma)^2 / sigma. So
// a shift near the small values resolves them. The shift is raised until no wanted value lacks more
// than a quarter of its digits, and each value comes from the problem that bounds its error best.
#include "dist/eigen/small_values.hpp"

#include <cmath>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/blas/norms.hpp"
#include "dist/blas/symmetry.hpp"
#include "dist/blas/triangular.hpp"
#include "dist/driver/factor.hpp"
#include "dist/eigen/error_bound.hpp"
#include "dist/eigen/residual_bound.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/solve/condition.hpp"
#include "support/text.hpp"

namespace rubato::dist {

namespace {

class Resolver {
 public:
  Resolver(Runtime& runtime, Eigenproblem problem, const View& z)
      : runtime_(runtime),
        problem_(std::move(problem)),
        z_(z),
        n_(problem_.a.rows.size),
        type_(problem_.a.type()),
        epsilon_(epsilon_of(type_)),
        half_digits_(1 / std::sqrt(epsilon_)),
        quarter_digits_(std::sqrt(half_digits_)),
        bound_(runtime, problem_.b, type_, n_) {}

  Spectrum run() {
    problem_.inspect = [&](const View& a, int exponent) { inspect(a, exponent); };
    if (problem_.options.between) problem_.select = std::bind_front(&Resolver::select, this);
    auto [spectrum, values] = solve_eigenproblem(runtime_, problem_, z_);
    problem_.wanted = {spectrum.first, spectrum.first + std::ssize(spectrum.values)};
    problem_.options.observers = {};
    if (problem_.with_vectors) z_ = z_.columns({0, problem_.wanted.size()});
    values_ = std::move(values);
    errors_ = bound_.of(values_);
    largest_ = std::max(std::abs(values_.front()), std::abs(values_.back()));
    if (problem_.b != nullptr) {
      const double norm = problem_.b->norm_of_a.value_or(std::ranges::max(bound_.diagonal_of_b()));
      spectrum.rcond_of_b = reciprocal_condition(runtime_, *problem_.b, norm);
    }

    if (a_ && (largest_ > half_digits_ * least_scale_ || has_value_without_digits())) {
      const auto began = std::chrono::steady_clock::now();
      spectrum.reciprocal_problems = resolve();
      const std::chrono::duration<double> seconds = std::chrono::steady_clock::now() - began;
      spectrum.seconds.emplace_back("reciprocal", runtime_.comm().largest(seconds.count()));
    }
    if (a_ && has_value_without_digits()) bound_by_residuals();
    if (a_) report_values_without_digits(spectrum.rcond_of_b.value_or(1));

    const Range wanted = problem_.wanted;
    spectrum.values.assign(values_.begin() + wanted.begin, values_.begin() + wanted.end);
    for (Index k = wanted.begin; k < wanted.end; ++k)
      spectrum.errors.push_back(bound_.growth() * errors_[k]);
    return spectrum;
  }

 private:
  /// Keeps a copy of A if it is graded enough that the small values may need it.
  void inspect(const View& a, int exponent) {
    bound_.measure(a, exponent);
    if (!problem_.options.resolve_small) return;

    // A semidefinite matrix has its scales on its diagonal. Another may have zeros there by chance.
    for (const Number entry : std::vector(DiagonalReader(runtime_, a).read()))
      sizes_.push_back(entry.real());
    const auto [least, most] = std::ranges::minmax(sizes_);
    if (least <= 0 && most >= 0) sizes_ = column_measures(runtime_, a, local::Measure::max);
    double largest_scale = 0;
    for (Index i = 0; i < n_; ++i) {
      sizes_[i] = std::ldexp(std::abs(sizes_[i]), exponent);
      const double scale = sizes_[i] / bound_.diagonal_of_b()[i];
      if (scale > 0) least_scale_ = std::min(least_scale_, scale);
      largest_scale = std::max(largest_scale, scale);
    }
    if (!(largest_scale * bound_.norm_of_inverse() > quarter_digits_ * least_scale_)) return;

    a_ = new_matrix(n_, n_);
    redistribute(runtime_, a, a_->view);
    scale(runtime_, a_->view, {.cols = std::vector<double>(n_, exponent)});
  }

  /// Returns the range of the values that lie in the wanted interval. If A is graded and errors
  /// leave that in doubt, the doubtful values are resolved first.
  Range select(std::vector<double> values) {
    const auto [low, high] = problem_.options.between.value();
    const auto inside = [&, low = low, high = high](const std::vector<double>& margins,
                                                    double sign) {
      Range range{0, n_};
      while (range.size() > 0 && values[range.begin] + sign * margins[range.begin] <= low)
        ++range.begin;
      while (range.size() > 0 && values[range.end - 1] - sign * margins[range.end - 1] > high)
        --range.end;
      return range;
    };
    const std::vector<double> errors = bound_.of(values);
    const Range possible = inside(errors, bound_.growth());
    if (a_ && possible.size() > inside(errors, -bound_.growth()).size()) {
      const Eigenproblem again{a_->view,
                               problem_.b,
                               false,
                               possible,
                               {.uplo = Uplo::lower, .band = problem_.options.band}};
      std::ranges::copy(solve_and_resolve(runtime_, again, {}).values,
                        values.begin() + possible.begin);
    }
    const Range found = common(possible, inside(std::vector<double>(n_), 0));
    require(found.size() <= problem_.wanted.size(), "eig: the interval holds ", found.size(),
            " values, and Z has only ", problem_.wanted.size(), " columns");
    return found;
  }

  /// Returns the size of the smallest wanted value whose error exceeds `loss` eps times its size. A
  /// size is a lower bound on |lambda|, but at least `least_scale_`.
  std::optional<double> first_poor_value(double loss) const {
    std::optional<double> least;
    for (Index k = problem_.wanted.begin; k < problem_.wanted.end; ++k) {
      const double size =
          std::max(std::abs(values_[k]) - bound_.growth() * errors_[k], least_scale_);
      if (!(errors_[k] < loss * epsilon_ * size)) least = std::min(least.value_or(size), size);
    }
    return least;
  }

  /// Returns true if the bound of a wanted value exceeds the value, and also exceeds `floor` times
  /// the least scale. The default floor excuses a zero eigenvalue whose error is not
  /// due to grading.
  bool has_value_without_digits(std::optional<double> floor = {}) const {
    const double least =
        floor.value_or(bound_.growth() * quarter_digits_ * epsilon_) * least_scale_;
    for (Index k = problem_.wanted.begin; k < problem_.wanted.end; ++k) {
      if (!(bound_.growth() * errors_[k] <= std::max(std::abs(values_[k]), least))) return true;
    }
    return false;
  }

  /// Lowers the bounds of the wanted values where their residuals allow it.
  void bound_by_residuals() {
    const Range wanted = problem_.wanted;
    if (!b_.copy) form_b();
    m_ = {};
    const Working z = new_matrix(n_, wanted.size());
    if (problem_.with_vectors) {
      redistribute(runtime_, z_, z.view);
    } else {
      solve_eigenproblem(runtime_, {a_->view, problem_.b, true, wanted, problem_.options}, z.view);
    }
    const auto values = std::span(values_).subspan(wanted.begin, wanted.size());
    Index k = wanted.begin;
    for (const auto& [from_residual, from_rounding] :
         residual_bounds(runtime_, a_->view, b_.view, -sign_, problem_.b, values, z.view)) {
      errors_[k] = std::min(errors_[k], from_residual / bound_.growth() + from_rounding);
      ++k;
    }
  }

  /// Returns the number of reciprocal problems that it has solved.
  Index resolve() {
    if (!first_poor_value(quarter_digits_)) return 0;
    if (const auto gap = find_asymmetry(runtime_, a_->view, 64 * epsilon_, sizes_))
      refuse_asymmetry(*gap, type_, "the matrix");
    // The small values must lie at one end of the spectrum. For the upper end, -A stands for A.
    sign_ = std::abs(values_.front()) <= std::abs(values_.back()) ? 1 : -1;
    form_b();

    Index solved = 0;
    bool has_improved = false;
    for (double sigma = 0; const std::optional<double> poor = first_poor_value(quarter_digits_);) {
      const std::optional<double> next = find_shift(std::max(*poor, sigma * quarter_digits_));
      if (!next) break;
      sigma = *next;
      ++solved;
      has_improved = solve_reciprocal(sigma) || has_improved;
    }
    if (has_improved && problem_.with_vectors) orthonormalize();
    return solved;
  }

  Working new_matrix(Index rows, Index cols) const {
    const Grid& grid = runtime_.grid();
    return allocate(runtime_, shape_on(grid, type_, rows, cols,
                                       runtime_.block_for(grid.shape, n_, n_), Memory::host));
  }

  /// Forms -sign B in `b_`. The sign makes the reciprocal problem's values ascend as lambda does.
  void form_b() {
    b_ = new_matrix(n_, n_);
    if (problem_.b == nullptr) {
      const Working identity = new_matrix(n_, n_);
      set_to_identity(runtime_, identity.view, 0);
      set_to_zero(runtime_, b_.view);
      return store_scaled(runtime_, sign_ > 0 ? Store::subtract : Store::add, identity.view,
                          b_.view);
    }
    const View& l = problem_.b->view();
    const Working u = copy_upper_part(runtime_, problem_.b->is_upper ? l.t() : l.adjoint(), n_);
    multiply(runtime_, -sign_, u.view.adjoint(), u.view, 0, b_.view);
  }

  /// Factors M = sign A + sigma B into `m_`, for a power of two sigma.
  Factors factor_shifted(double sigma) {
    if (!m_.copy) m_ = new_matrix(n_, n_);
    set_to_zero(runtime_, m_.view);
    store_scaled(runtime_, sign_ > 0 ? Store::add : Store::subtract, a_->view, m_.view);
    store_scaled(runtime_, sign_ > 0 ? Store::subtract : Store::add, b_.view, m_.view,
                 {.cols = std::vector<double>(n_, std::logb(sigma))});
    return factor(runtime_, Method::cholesky, m_.view);
  }

  /// Returns a power of two, from about `least` on, for which M is positive definite with a margin.
  /// The search stops short of the largest value, where a shift would gain nothing.
  std::optional<double> find_shift(double least) {
    const double most = std::min(largest_, std::numeric_limits<double>::max()) / 64;
    const double step = std::max(6.0, std::ceil((std::logb(most) - std::logb(least)) / 16));
    for (double sigma = std::exp2(std::logb(least)); sigma < most; sigma *= std::exp2(step)) {
      if (factor_shifted(sigma / 2).info == 0) return sigma;
    }
    return {};
  }

  /// Replaces the values and vectors that this shift resolves better. Returns true if
  /// there were any.
  bool solve_reciprocal(double sigma) {
    const Factors m = factor_shifted(sigma);
    if (m.info != 0) return false;
    ErrorBound bound(runtime_, &m, type_, n_);
    const Range wanted = problem_.wanted;
    const Working z = new_matrix(n_, problem_.with_vectors ? wanted.size() : 0);
    Eigenproblem reciprocal{b_.view,
                            &m,
                            problem_.with_vectors,
                            wanted,
                            problem_.options,
                            std::bind_front(&ErrorBound::measure, &bound)};
    reciprocal.options.uplo = Uplo::lower;
    const std::vector<double> nu = solve_eigenproblem(runtime_, reciprocal, z.view).all_values;

    // lambda = sign (1 / mu - sigma) for mu = -sign nu, so its error is that of mu over mu^2.
    std::vector<double> values(n_);
    std::vector<double> errors = bound.of(nu);
    for (Index k = 0; k < n_; ++k) {
      const double mu = -sign_ * nu[k];
      values[k] = sign_ * (1 / mu - sigma);
      errors[k] = mu > 2 * bound.growth() * errors[k] ? errors[k] / mu / mu : HUGE_VAL;
    }
    const Range better = range_to_replace(values, errors);
    if (better.size() == 0) return false;
    std::copy_n(values.begin() + better.begin, better.size(), values_.begin() + better.begin);
    std::copy_n(errors.begin() + better.begin, better.size(), errors_.begin() + better.begin);
    // Values that are still mere rounding errors must keep their places in the order.
    for (Index k = better.end; k < n_; ++k) values_[k] = std::max(values_[k], values_[k - 1]);
    for (Index k = better.begin; k > 0; --k) values_[k - 1] = std::min(values_[k - 1], values_[k]);

    if (const Range taken = common(wanted, better); problem_.with_vectors && taken.size() > 0) {
      // z^H B z = mu, so scale by a power of two near 1 / sqrt(mu). `orthonormalize` does the rest.
      std::vector<double> exponents;
      for (Index k = taken.begin; k < taken.end; ++k)
        exponents.push_back(-std::round(std::log2(std::abs(nu[k])) / 2));
      const Range columns{taken.begin - wanted.begin, taken.end - wanted.begin};
      scale(runtime_, z.view.columns(columns), {.cols = exponents});
      redistribute(runtime_, z.view.columns(columns), z_.columns(columns));
    }
    return true;
  }

  /// Returns the range of values whose errors are smaller than before. It does not end inside a
  /// cluster, where the vectors of two problems need not be independent.
  Range range_to_replace(const std::vector<double>& values,
                         const std::vector<double>& errors) const {
    const auto is_better = [&](Index k) { return errors[k] < errors_[k]; };
    const auto is_gap_before = [&](Index k) {
      if (k == 0 || k == n_ || std::isinf(errors[k - 1]) || std::isinf(errors[k])) return true;
      return values[k] - values[k - 1] > 64 * bound_.growth() * std::min(errors[k - 1], errors[k]);
    };
    Range range{0, n_};
    while (range.size() > 0 && !(is_better(range.begin) && is_gap_before(range.begin)))
      ++range.begin;
    while (range.size() > 0 && !(is_better(range.end - 1) && is_gap_before(range.end))) --range.end;
    return range;
  }

  /// Z = Z inv(G^H), where Z^H B Z = G G^H.
  void orthonormalize() {
    const Index count = z_.cols.size;
    m_ = {};
    const Working product = new_matrix(n_, count);
    const Working gram = new_matrix(count, count);
    multiply(runtime_, -sign_, b_.view, z_, 0, product.view);
    multiply(runtime_, 1, z_.adjoint(), product.view, 0, gram.view);
    const Factors g = factor(runtime_, Method::cholesky, gram.view);
    if (g.info != 0)
      throw NumericalError(
          "the vectors of the small eigenvalues cannot be resolved in this precision");
    solve_triangular(runtime_, 1, g.cholesky_l(), z_.adjoint());
  }

  void report_values_without_digits(double rcond_of_b) const {
    if (!has_value_without_digits()) return;
    // A value that merely lies nearer to zero than its error is no reason to fail.
    if (!(rcond_of_b * half_digits_ > 1) && has_value_without_digits(1.0 / 64)) {
      throw NumericalError(
          concat("the eigenvalues cannot be resolved in this precision: B has a condition of ",
                 scientific(1 / rcond_of_b), "; remove its nearly dependent rows and columns"));
    }
    runtime_.warn_once(
        "the problem is badly scaled, so the eigenvalues nearest to zero may have no correct "
        "digit");
  }

  Runtime& runtime_;
  Eigenproblem problem_;
  View z_;
  Index n_;
  Type type_;
  double epsilon_;
  double half_digits_;  ///< The growth in an error that costs half of the digits.
  double quarter_digits_;
  ErrorBound bound_;

  std::vector<double> values_, errors_;  ///< These cover all n values. The errors omit p(n).
  double largest_ = 0;
  std::vector<double> sizes_;      ///< The scale of each row of A.
  double least_scale_ = HUGE_VAL;  ///< min_i sizes_[i] / b_ii. Values below it count as 0.
  std::optional<Working> a_;       ///< Set only if A is graded.
  Working b_, m_;
  double sign_ = 1;
};

}  // namespace

Spectrum solve_and_resolve(Runtime& runtime, Eigenproblem problem, const View& z) {
  if (problem.a.rows.size == 0) return {};
  // This refuses a problem that does not fit before any work.
  if (problem.b != nullptr) plan_eigenproblem(runtime, problem);
  return Resolver(runtime, std::move(problem), z).run();
}

}  // namespace rubato::dist
