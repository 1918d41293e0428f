#include "api/attempt.hpp"

#include <cmath>

#include "api/access.hpp"
#include "api/factor_modes.hpp"
#include "api/rank_options.hpp"
#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/driver/factor.hpp"
#include "dist/solve/rank_revealing.hpp"
#include "dist/sweep/checkpoint_store.hpp"
#include "internal/settings.hpp"

namespace rubato::api {

using InPlace = dist::Original::InPlace;

namespace {

InPlace in_place_for(const Strategy& strategy) {
  if (!strategy.may_overwrite) return InPlace::never;
  return strategy.checks ? InPlace::if_short_of_memory : InPlace::unless_on_gpus;
}

}  // namespace

Attempt::Attempt(const Context& context, dist::Original& a, const SolveOptions& options,
                 const Strategy& strategy, Stopwatch watch)
    : context_(context),
      runtime_(runtime_of(context)),
      a_(a),
      options_(options),
      strategy_(strategy),
      watch_(watch),
      m_(a.view().rows.size),
      n_(a.view().cols.size),
      type_(a.view().type()),
      is_transposed_(strategy.method == Method::qr && m_ < n_),
      factor_options_(options.factor) {
  report_.method = strategy.method;
  factor_options_.precision = strategy.precision;
  const bool is_qrcp = strategy.method == Method::qrcp;
  if (!options.method) {
    // The caller could not know the method, so options that do not suit it are dropped.
    std::optional<Pivoting>& pivoting = factor_options_.pivoting;
    if (pivoting && is_of_columns(*pivoting) != is_qrcp) pivoting.reset();
    if (is_qrcp) factor_options_.checkpoint = nullptr;
  }
  // A later run could not tell that a checkpoint has this order of the rows.
  if (strategy.orders_rows_by_lu) factor_options_.checkpoint = nullptr;
  if (is_qrcp)
    rank_options_ = settle_rank_options(runtime_, a.view(), options.rank, factor_options_);
}

Finding Attempt::solve(const dist::View& b) {
  if (const std::optional<Finding> failure = factor()) return *failure;
  columns_ = b.cols.size;
  Finding finding = Finding::accurate;
  try {
    solution_.emplace(runtime_, *system_, b, strategy_.checks);
    report_.seconds.solve = watch_.lap();
    report_.mixed = system_->factors().mixed.refinement;
    read_factors();
    if (strategy_.checks) finding = check();
  } catch (const dist::Stagnation& stagnation) {
    if (!report_.seconds.solve) report_.mixed = {stagnation.iterations};
    return Finding::stagnation;
  } catch (const OutOfMemory&) {
    if (strategy_.precision == Precision::full) throw;
    runtime_.warn_once(mixed_does_not_fit);
    return Finding::stagnation;
  }
  // Factors that overflow can give a finite X.
  if (!(report_.log_abs_det.value_or(0) < HUGE_VAL)) return Finding::unstable;
  if (!is_usable(finding)) return finding;

  const double underflow = solution_->unscale();
  if (underflow == HUGE_VAL) return strategy_.checks ? Finding::overflow : Finding::unstable;
  if (report_.error_estimate || underflow >= no_digit)
    report_.error_estimate = report_.error_estimate.value_or(0) + underflow;
  add_warnings(report_, is_singular_, std::min(m_, n_), report_.rank == rank_options_.max_rank);
  if (strategy_.checks) report_.seconds.check = watch_.lap();
  return finding;
}

Finding Attempt::factor_and_save(const SaveFactors& save, const Criterion& is_deliverable) {
  is_for_file_ = true;
  const dist::Working b = strategy_.checks ? random_rhs() : dist::Working{};
  if (const std::optional<Finding> failure = factor()) return *failure;
  if (strategy_.checks) solution_.emplace(runtime_, *system_, b.view, true);
  read_factors();
  if (!(report_.log_abs_det.value_or(0) < HUGE_VAL)) return Finding::unstable;

  Finding finding = Finding::accurate;
  const auto passes_check = [&] {
    finding = check();
    *report_.seconds.check += watch_.lap();
    return is_deliverable(finding, report_);
  };
  if (strategy_.checks) report_.seconds.check = watch_.lap();
  // If A was factored in place, the check needs it back, and so must wait until the
  // file is written.
  if (strategy_.checks && !lacked_a_copy_) {
    if (!passes_check()) return finding;
    const double suspicious = 8 * Tolerances(type_, m_, n_, system_->order()).singular;
    system_->factors().run.is_known_nonsingular = (m_ == n_ || !is_singular_) &&
                                                  *report_.error_estimate < no_digit &&
                                                  *report_.rcond < suspicious;
  }
  save(system_->factors(), is_transposed_, [&] {
    report_.seconds.file = watch_.lap();
    return !lacked_a_copy_ || passes_check();
  });
  *report_.seconds.file += watch_.lap();
  report_.residual_norm.reset();  // That norm belongs to the random right-hand side.
  add_warnings(report_, is_singular_, std::min(m_, n_), false);
  return finding;
}

/// Factors A. Returns the failure, if there is one.
std::optional<Finding> Attempt::factor() {
  if (strategy_.method == Method::qrcp) {
    start_measuring();
    system_ = dist::factor_with_rank(runtime_, a_, rank_options_, factor_options_,
                                     in_place_for(strategy_));
  } else if (strategy_.precision == Precision::mixed) {
    const dist::Scaling scaling = choose_scaling();
    start_measuring();
    auto low =
        factor_in_single(runtime_, strategy_.method, a_.view(), Uplo::lower, factor_options_);
    report_.mixed.emplace();
    if (!low) return Finding::stagnation;
    low->scaling = scaling;
    system_.emplace(runtime_, dist::Form::square, std::move(*low));
  } else {
    system_ = factor_by_sweep();
  }
  report_.seconds.factor = watch_.lap();
  if (meter_) report_.energy = meter_->read();
  describe_factors();
  watch_.lap();
  return report_.info == 0 ? std::nullopt : std::optional(Finding::breakdown);
}

dist::Scaling Attempt::choose_scaling() {
  dist::Scaling scaling = best_scaling();
  if (strategy_.orders_rows_by_lu) scaling.interchanges = pivot_rows(scaling.cols);
  skipped_scaling_ = !strategy_.equilibrates && !scaling.is_identity();
  return skipped_scaling_ ? dist::Scaling{} : scaling;
}

dist::Scaling Attempt::best_scaling() {
  if (strategy_.method == Method::ldl) return dist::equilibrate_symmetric(a_.row_sizes(), type_);
  if (strategy_.method == Method::cholesky)
    return equilibrate_definite(runtime_, a_.view()).value_or(dist::Scaling{});
  if (m_ == n_) return equilibrate_general(runtime_, a_.view(), a_.row_sizes());
  // Scaling the rows of a tall matrix would change the problem, so they are sorted instead, by
  // their sizes after the columns are scaled.
  const std::vector<double>& col_sizes = a_.row_sizes(!is_transposed_);
  std::vector<double> cols = dist::exponents_for(col_sizes, type_);
  const auto sorted_by = [&](std::span<const double> sizes) {
    return agree_on(runtime_.comm(), [&] { return dist::sort_rows(sizes, std::min(m_, n_)); });
  };
  std::vector<Index> interchanges =
      cols.empty() ? sorted_by(a_.row_sizes(is_transposed_))
                   : sorted_by(largest_exponents(runtime_, a_.view(!is_transposed_), cols));
  return {{}, std::move(cols), std::move(interchanges)};
}

/// Returns the interchanges of partial pivoting on the matrix to factor, with its columns scaled.
/// They give each reflector a pivot row that is large in its own column, which sorting cannot.
std::vector<Index> Attempt::pivot_rows(const std::vector<double>& col_exponents) {
  const FactorOptions partial{.pivoting = Pivoting::partial};
  const dist::Working f =
      a_.to_factor(Method::lu, partial, is_transposed_, in_place_for(strategy_));
  scale(runtime_, f.view, {.cols = col_exponents});
  return dist::factor(runtime_, Method::lu, f.view, partial).pivots;
}

dist::FactoredSystem Attempt::factor_by_sweep() {
  dist::Scaling scaling = choose_scaling();
  if (is_for_file_ && !scaling.is_identity() && traits_of(strategy_.method).inverts)
    scaling.norm_before = norm(runtime_, Norm::one, a_.view());
  const dist::Working f =
      a_.to_factor(strategy_.method, factor_options_, is_transposed_, in_place_for(strategy_));
  apply_scaling(runtime_, scaling, f.view);
  start_measuring();
  dist::Factors factors = factor_in_full(runtime_, strategy_.method, f.view, Uplo::lower,
                                         factor_options_, scaling, strategy_.symmetry);
  return {runtime_, dist::form_of(m_, n_), std::move(factors), f};
}

void Attempt::start_measuring() {
  report_.seconds.prepare = watch_.lap();
  if (options_.before_factoring) options_.before_factoring(strategy_.method);
  if (options_.meter_energy || power_for(runtime_, factor_options_) != PowerMode::off)
    meter_.emplace(context_);
  watch_.lap();
}

void Attempt::describe_factors() {
  const dist::Factors& factors = system_->factors();
  describe_in(report_, factors, is_transposed_);
  report_.plan.copied = report_.plan.copied || !a_.is_overwritten();
  report_.resumed_from_column = factors.run.resumed_from;
  report_.bytes_moved = factors.run.bytes_moved;
  report_.emulated_share = factors.run.emulated_share;
  report_.power = factors.run.power;
  Index factored = std::min(m_, n_);
  if (factors.method == Method::qrcp) {
    report_.rank = factors.search.rank;
    report_.rank_tolerance = factors.search.tolerance;
    factored = factors.search.factored;
  }
  // A run that resumes does only a part of the operations.
  if (factors.info != 0 || factors.run.resumed_from) return;
  report_.gflops = operation_count(factors.method, system_->rows(), system_->cols(),
                                   has_imaginary_part(type_), factored) /
                   *report_.seconds.factor / 1e9;
}

/// Computes everything that needs the factors but not A, because restoring A may
/// destroy the factors.
void Attempt::read_factors() {
  stop_if_asked();
  report_.log_abs_det = system_->log_abs_det();
  if (!strategy_.checks) return;
  report_.rcond = system_->rcond();
  stop_if_asked();
  lacked_a_copy_ = a_.is_overwritten();
  if (lacked_a_copy_) solution_->prepare_forward_error();
}

Finding Attempt::check() {
  // Saved factors must do without refinement.
  const bool refines = !is_for_file_ && !lacked_a_copy_;
  const Tolerances tolerances(type_, m_, n_, system_->order());
  const bool is_square = system_->form() == dist::Form::square;
  const bool is_cut = report_.rank && *report_.rank < std::min(m_, n_);
  // The caller's own rank rule may cut off a part of any size, and the caller expects that error.
  const bool is_exact = !(is_cut && dist::has_own_rule(rank_options_));

  const std::span<const double> row_sizes =
      is_square ? std::span<const double>() : a_.row_sizes(is_transposed_);
  Evidence evidence{.limit = refines ? tolerances.refined : tolerances.unrefined,
                    .rcond = *report_.rcond,
                    .is_scaled = !system_->scaling().is_identity() ||
                                 dist::spread_of(row_sizes) > dist::weight_bits};
  if (is_cut) evidence.limit += *report_.rank_tolerance * static_cast<double>(n_);
  const bool may_be_singular = !(evidence.rcond >= tolerances.singular);

  solution_->check(a_.view(is_transposed_), row_sizes);
  evidence.unrefined = solution_->backward_error().normwise;
  if (refines && is_exact) {
    // With few columns, a step costs little beside the factorization.
    const bool is_cheap = columns_ <= std::max<Index>(16, std::min(m_, n_) / 16);
    report_.refinement_steps =
        solution_->refine(is_cheap || may_be_singular ? 2 * tolerances.epsilon : tolerances.usual);
  }
  evidence.backward = solution_->backward_error();
  report_.backward_error = evidence.backward.normwise;

  // Without the method qrcp, a matrix that is not tall is expected to have a solution.
  const bool must_satisfy = is_cut && !options_.method && m_ <= n_;
  if (!is_for_file_ && (may_be_singular || must_satisfy))
    evidence.satisfies = solution_->misfit(tolerances.misfit) <= tolerances.misfit;
  Finding finding = Finding::accurate;
  if (is_exact) {
    evidence.forward = solution_->forward_error();
    report_.error_estimate = evidence.forward.total() + system_->error_from_null_space();
    finding = judge(evidence, report_.method, tolerances);
  }
  if (m_ > system_->rank() && !is_transposed_) report_.residual_norm = solution_->residual_norm();

  const bool is_qr = report_.method == Method::qr || report_.method == Method::qrcp;
  const bool is_strict = is_qr || !(evidence.forward.total() < no_digit);
  is_singular_ =
      is_singular(evidence, is_strict ? tolerances.singular : tolerances.epsilon, tolerances);
  return must_satisfy && !evidence.satisfies ? Finding::no_solution : finding;
}

/// Returns a random right-hand side, in which each entry has the size of its row of A.
dist::Working Attempt::random_rhs() {
  dist::Working b = allocate(runtime_, dist::whole_columns_on(runtime_.grid(), type_, m_, 1));
  dist::GridExecutor& solo = runtime_.solo(false);
  solo.panel_lane().submit(local::Randomize{b.view.local, 0, 1});
  solo.synchronize();
  const std::vector<double>& row_sizes = a_.row_sizes();
  std::vector<double> sizes = agree_on(runtime_.comm(), [&] { return row_sizes; });
  std::ranges::replace(sizes, -HUGE_VAL, 0);
  scale(runtime_, b.view, {sizes});
  return b;
}

/// Honours a request to stop. Out of core, the work after the factorization takes long enough for a
/// job to run out of time.
void Attempt::stop_if_asked() {
  if (factor_options_.checkpoint == nullptr) return;
  PrivateAccess::checkpoint_store(*factor_options_.checkpoint)
      .stop_if_asked(runtime_, system_->factors());
}

}  // namespace rubato::api
