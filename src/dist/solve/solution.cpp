// The solve, its residual and its refinement. forward_error.cpp has the estimate of the error.
#include "dist/solve/solution.hpp"

#include <cmath>
#include <limits>

#include "dist/blas/norms.hpp"
#include "dist/blas/scaled_product.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/redistribute/redistribute.hpp"

namespace rubato::dist {

namespace {

using local::Measure;

/// A checked solution holds z, the residual and two sets of magnitudes.
constexpr Index sets_of_vectors = 4;

/// Each step at least halves the error. A refinement that needs more steps is too slow to trust.
constexpr Index most_steps = 10;

double quotient(double numerator, double denominator) {
  if (!std::isfinite(numerator) || !std::isfinite(denominator)) return HUGE_VAL;
  return numerator == 0 ? 0 : numerator / denominator;
}

double largest_of(const std::vector<double>& values) {
  return values.empty() ? 0 : std::ranges::max(values);
}

double largest_quotient(const std::vector<double>& numerators,
                        const std::vector<double>& denominators) {
  double most = 0;
  for (std::size_t j = 0; j < numerators.size(); ++j)
    most = std::max(most, quotient(numerators[j], denominators[j]));
  return most;
}

/// Returns the exponents of the diagonal E in `compute_magnitudes`. At most n rows can be fitted
/// exactly. Such a row that is w times as heavy as the heaviest of the rest has a residual that is
/// w times as small, or 1 / w^2 of its own size.
std::vector<double> damping_for(std::span<const double> row_sizes, Index n) {
  std::vector<double> sizes;
  sizes.reserve(row_sizes.size());
  std::ranges::copy_if(row_sizes, std::back_inserter(sizes),
                       [](double size) { return size > -HUGE_VAL; });
  const auto next = sizes.begin() + std::min(n, std::ssize(sizes) - 1);
  std::ranges::nth_element(sizes, next, std::greater());
  const double rest = *next;
  sizes.clear();
  for (const double size : row_sizes) sizes.push_back(2 * std::min(rest - size, 0.0));
  return sizes;
}

Index order_of(Index m, Index n) { return m == n ? n : m + n; }

}  // namespace

Index Solution::host_bytes(const Runtime& runtime, Type type, Index m, Index n, Index columns,
                           bool is_to_be_checked) {
  const GridShape grid = runtime.grid().shape;
  return (is_to_be_checked ? sets_of_vectors : 1) * local::ceil_div(order_of(m, n), grid.rows) *
         local::ceil_div(columns, grid.cols) * size_of(type);
}

Solution::Solution(Runtime& runtime, FactoredSystem& system, const View& b, bool is_to_be_checked)
    : runtime_(&runtime), system_(&system), b_(system.form() == Form::least_norm ? b.conj() : b) {
  // The vectors are on the factors' grid. They take B's block sizes if that saves redistributing B.
  const View& factors = system.factors().view();
  const bool is_beside = b.grid == factors.grid && !b.flipped;
  shape_ = shape_on(*factors.grid, b.type(), system.order(), b.cols.size,
                    (is_beside ? b : factors).cols.block, Memory::host);
  if (is_beside) shape_.rows.block = b.rows.block;
  if (factors.local.on_device()) {
    // The factor of 2 leaves as much memory again for the solves.
    const double bytes = local::bytes_of(b.type(), shape_.rows.local_size(), shape_.local.cols);
    if (Budget(runtime).assess({.device = 2 * sets_of_vectors * bytes}).fits())
      shape_.local.memory = Memory::device;
  }

  shifts_ =
      exponents_for(largest_exponents(runtime, b, system.rhs_exponents()), b.type(), HUGE_VAL);
  z_ = make_vectors(b.type(), b.cols.size);
  load_rhs(z_);
  system.solve(Op::none, z_, system.rhs_part(),
               is_to_be_checked ? FactoredSystem::Parts{} : system.solution_part());
}

Vectors Solution::make_vectors(Type type, Index columns) const {
  Vectors vectors;
  for (const Index rows : {system_->rows(), system_->cols()}) {
    View shape = shape_;
    shape.rows.size = rows;
    shape.cols.size = columns;
    shape.local = local::shape_only(type, shape.rows.local_size(), shape.cols.local_size(),
                                    shape_.local.memory);
    vectors.push_back(allocate(*runtime_, shape));
    if (system_->form() == Form::square) break;
  }
  return vectors;
}

void Solution::load_rhs(const Vectors& c) const {
  const View& part = c[system_->rhs_part()].view;
  redistribute(*runtime_, b_, part);
  scale(*runtime_, part, {system_->rhs_exponents(), shifts_});
  if (c.size() == 2) set_to_zero(*runtime_, c[1 - system_->rhs_part()].view);
}

void Solution::check(const View& a, std::span<const double> row_sizes) {
  a_ = a;
  agree_on(runtime_->comm(), [&] {
    if (!system_->scaling().rows.empty() || spread_of(row_sizes) <= weight_bits) return;
    // The weights are relative to the heaviest row. A row of zeros only repeats an entry of b, and
    // gets no weight.
    const double heaviest = std::ranges::max(row_sizes);
    weights_.reserve(row_sizes.size());
    for (const double size : row_sizes)
      weights_.push_back(std::isinf(size) ? 0 : std::exp2(std::min(heaviest - size, 512.0)));
    damping_ = damping_for(row_sizes, a.cols.size);
  });
  residual_ = make_vectors(a.type(), b_.cols.size);
  for (Vectors* real : {&magnitudes_, &abs_z_})
    *real = make_vectors(real_type(a.type()), b_.cols.size);
  compute_magnitudes();
  compute_residual();
  measure_columns();
}

/// s = c - K z
void Solution::compute_residual() {
  const Powers powers = system_->scaling().powers();
  load_rhs(residual_);
  // s1 = c1 - F v, where v is the last part of z.
  subtract_scaled_product(*runtime_, a_, powers, z_.back().view, residual_[0].view);
  if (system_->form() == Form::square) return;
  // s1 = s1 - u and s2 = c2 - F^H u, where u is the first part of z.
  store_scaled(*runtime_, Store::subtract, z_[0].view, residual_[0].view);
  subtract_scaled_product(*runtime_, a_.adjoint(), powers.t(), z_[0].view, residual_[1].view);
}

/// m = |c| + |K| |z|. It overwrites the residual.
void Solution::compute_magnitudes() {
  Runtime& runtime = *runtime_;
  const Powers powers = system_->scaling().powers();
  load_rhs(residual_);
  for (std::size_t part = 0; part < z_.size(); ++part) {
    store_scaled(runtime, Store::magnitude, residual_[part].view, magnitudes_[part].view);
    store_scaled(runtime, Store::magnitude, z_[part].view, abs_z_[part].view);
  }
  // m1 = |c1| + |F| |v|
  add_magnitude_product(runtime, a_, powers, abs_z_.back().view, magnitudes_[0].view);
  if (system_->form() == Form::square) return;

  // m1 = m1 + |u| and m2 = |c2| + |F^H| (|u| + eps E m1). Without the last term, a residual u that
  // should be 0 would be measured against its own rounding errors.
  store_scaled(runtime, Store::add, abs_z_[0].view, magnitudes_[0].view);
  const std::vector<double> eps(b_.cols.size, std::log2(epsilon_of(a_.type())));
  store_scaled(runtime, Store::add, magnitudes_[0].view, abs_z_[0].view, {damping_, eps});
  add_magnitude_product(runtime, a_.t(), powers.t(), abs_z_[0].view, magnitudes_[1].view);
}

/// Returns true if the correction, which has overwritten the residual, would change an entry of z
/// by more than a small fraction of its size when the magnitudes were computed.
bool Solution::changes_magnitudes() const {
  return system_->form() != Form::square ||
         largest_of(largest_ratios(*runtime_, residual_[0].view, abs_z_[0].view)) > 1.0 / 16;
}

void Solution::measure_columns() {
  componentwise_.assign(b_.cols.size, 0);
  normwise_.assign(b_.cols.size, 0);
  for (std::size_t part = 0; part < z_.size(); ++part) {
    const View& residual = residual_[part].view;
    const View& magnitudes = magnitudes_[part].view;
    const auto weights = part == 0 ? std::span(weights_) : std::span<double>();
    const std::vector<double> ratios = largest_ratios(*runtime_, residual, magnitudes);
    const std::vector<double> errors = column_measures(*runtime_, residual, Measure::max, weights);
    const std::vector<double> sizes = column_measures(*runtime_, magnitudes, Measure::max, weights);
    for (Index j = 0; j < b_.cols.size; ++j) {
      componentwise_[j] = std::max(componentwise_[j], ratios[j]);
      normwise_[j] = std::max(normwise_[j], quotient(errors[j], sizes[j]));
    }
  }
}

Index Solution::refine(double goal) {
  std::vector<double> exponents(b_.cols.size);  // 0 for a column that is still being refined.
  std::vector<double> last_componentwise(b_.cols.size, HUGE_VAL);
  std::vector<double> last_normwise = last_componentwise;
  for (Index steps = 0;; ++steps) {
    for (Index j = 0; j < b_.cols.size; ++j) {
      const auto is_falling = [&](double error, double last) {
        return error > goal && 2 * error < last;
      };
      // A step that cancels most of a fit's residual leaves the errors of the larger one behind.
      const bool has_risen = steps < 4 && normwise_[j] > std::max(2 * last_normwise[j], goal);
      if (!has_risen && !is_falling(componentwise_[j], last_componentwise[j]) &&
          !is_falling(normwise_[j], last_normwise[j]))
        exponents[j] = vanishing_exponent;
    }
    if (steps == most_steps || std::ranges::count(exponents, 0.0) == 0) return steps;
    last_componentwise = componentwise_;
    last_normwise = normwise_;

    system_->solve(Op::none, residual_);
    const bool has_changed = changes_magnitudes();
    for (std::size_t part = 0; part < z_.size(); ++part)
      store_scaled(*runtime_, Store::add, residual_[part].view, z_[part].view, {.cols = exponents});
    if (has_changed) compute_magnitudes();
    compute_residual();
    measure_columns();
  }
}

BackwardError Solution::backward_error() const {
  return {largest_of(componentwise_), largest_of(normwise_)};
}

double Solution::misfit(double floor) const {
  Runtime& runtime = *runtime_;
  const int part = system_->rhs_part();
  const auto weights = part == 0 ? std::span<const double>(weights_) : std::span<const double>();
  const Vectors c = make_vectors(b_.type(), b_.cols.size);
  load_rhs(c);
  const std::vector<double> sizes_of_b =
      column_measures(runtime, c[part].view, Measure::max, weights);

  // d_i = |b_i| + floor max_k (w_k |b_k|) / w_i, where the weights w equilibrate the rows.
  std::vector<double> rows;
  std::vector<double> cols;
  for (const double weight : weights) rows.push_back(weight == 0 ? 0 : -std::log2(weight));
  cols.reserve(sizes_of_b.size());
  for (const double size : sizes_of_b)
    cols.push_back(size == 0 ? vanishing_exponent : std::ceil(std::log2(floor * size)));
  const Vectors real = make_vectors(real_type(b_.type()), b_.cols.size);
  const View& d = real[part].view;
  GridExecutor& solo = runtime.solo(d.local.on_device());
  solo.panel_lane().fill(d.local, 1);
  solo.synchronize();
  scale(runtime, d, {rows, cols});
  store_scaled(runtime, Store::magnitude, c[part].view, abs_z_[part].view);
  store_scaled(runtime, Store::add, abs_z_[part].view, d);

  double misfit = largest_of(largest_ratios(runtime, residual_[part].view, d));
  if (system_->form() == Form::least_squares)
    misfit = std::max(misfit, largest_of(largest_ratios(runtime, z_[part].view, d)));
  // A x is rounded to multiples of about eps |A| |x|, and in a small system it may hit b by chance.
  const std::vector<double> sizes_of_products =
      column_measures(runtime, magnitudes_[part].view, Measure::max, weights);
  return std::max(misfit,
                  largest_quotient(sizes_of_products, sizes_of_b) * epsilon_of(b_.type()) / 64);
}

double Solution::residual_norm() {
  // b - A x = inv(R) (s1 + u)
  const View& residual = residual_[0].view;
  store_scaled(*runtime_, Store::add, z_[0].view, residual);
  scale(*runtime_, residual, {negated(system_->rhs_exponents()), negated(shifts_)});
  return largest_of(column_norms(*runtime_, residual));
}

double Solution::amplification() const {
  const Vectors c = make_vectors(b_.type(), b_.cols.size);
  load_rhs(c);
  return largest_quotient(
      column_measures(*runtime_, z_[system_->solution_part()].view, Measure::max),
      column_measures(*runtime_, c[system_->rhs_part()].view, Measure::max));
}

double Solution::unscale() {
  // x = C z, and the shifts of the columns are undone.
  const View& x = z_[system_->solution_part()].view;
  const std::vector<double> sizes = largest_exponents(*runtime_, x, system_->solution_exponents());
  scale(*runtime_, x, {system_->solution_exponents(), negated(shifts_)});

  const auto [overflow, underflow] = local::with_real(x.type(), []<class R>(R) {
    using Limits = std::numeric_limits<R>;
    return std::pair<double, double>(Limits::max_exponent, Limits::min_exponent - Limits::digits);
  });
  double lost = 0;
  for (Index j = 0; j < b_.cols.size; ++j) {
    if (sizes[j] == -HUGE_VAL) continue;
    const double size = sizes[j] - (shifts_.empty() ? 0 : shifts_[j]);
    lost = std::max(lost, size >= overflow ? HUGE_VAL : std::exp2(std::min(underflow - size, 0.0)));
  }
  return lost;
}

void Solution::copy_to(const View& x) const {
  const View& mine = z_[system_->solution_part()].view;
  redistribute(*runtime_, system_->form() == Form::least_norm ? mine.conj() : mine, x);
}

}  // namespace rubato::dist
