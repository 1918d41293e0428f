#include "api/solver.hpp"

#include <cmath>

#include "api/arguments.hpp"
#include "api/attempt.hpp"
#include "api/factor_modes.hpp"
#include "api/rank_options.hpp"
#include "dist/blas/norms.hpp"
#include "dist/blas/symmetry.hpp"
#include "dist/comm/agreement.hpp"
#include "rubato/storage.hpp"

namespace rubato::api {

namespace {

using dist::View;

class Solver {
 public:
  /// Factors that are to be saved must be in full precision, and cannot be those of pivoted QR.
  Solver(const Context& context, const View& a, Index columns, const SolveOptions& options,
         bool is_for_file)
      : context_(context),
        runtime_(runtime_of(context)),
        options_(options),
        is_for_file_(is_for_file),
        m_(a.rows.size),
        n_(a.cols.size),
        epsilon_(epsilon_of(a.type())),
        watch_(runtime_.comm()),
        a_(runtime_, a, options.restore,
           dist::Solution::host_bytes(runtime_, a.type(), m_, n_, columns, options.check)) {
    check_observers(runtime_, options.factor);
    if (const auto method = options.method; method && traits_of(*method).inverts)
      require(m_ == n_, "the method ", to_string(*method), " needs a square matrix, not ", m_,
              " x ", n_);
    require(!is_for_file || !options.method || traits_of(*options.method).can_be_saved,
            "a factor file cannot hold a pivoted QR or an LDL");
  }

  /// Tries one strategy after another. `run` executes an attempt, and `keep` delivers its X.
  SolveReport operator()(const std::function<Finding(Attempt&)>& run,
                         const std::function<void(const Attempt&)>& keep) {
    std::optional<SolveReport> best;
    Finding best_finding = Finding::accurate;
    SolveReport last;
    Finding finding = Finding::accurate;
    for (std::optional<Strategy> strategy = first_strategy(); strategy;) {
      try {
        Attempt attempt(context_, a_, options_, *strategy, watch_);
        finding = run(attempt);
        last = with_history(attempt.report());
        if (is_deliverable(finding, last) &&
            (!best || is_better(finding, last, best_finding, *best))) {
          keep(attempt);
          best = last;
          best_finding = finding;
        }
        if (finding == Finding::accurate || finding == Finding::overflow || (best && is_for_file_))
          break;
        strategy = next_strategy(*strategy, finding, attempt);
      } catch (const OutOfMemory& error) {
        // LDL works only in core.
        if (!options_.method && strategy->method == Method::ldl) {
          strategy->method = Method::lu;
          continue;
        }
        // So does pivoted QR. If it does not fit, the previous method's failure is the
        // more useful message.
        if (!best && (options_.method || strategy->method != Method::qrcp)) throw;
        if (!best)
          fail(last, finding, concat("; pivoted QR would tell more, but there is ", error.what()));
        break;
      }
      watch_.lap();
    }
    if (!best)
      fail(last, finding,
           is_for_file_ ? remedy_for_file(last, finding) : remedy_for(finding, last));
    log_warnings(runtime_, *best);
    return *best;
  }

  bool is_deliverable(Finding finding, const SolveReport& report) const {
    if (finding == Finding::improvable) return is_nearly_accurate(report);
    if (finding != Finding::dependent) return finding == Finding::accurate;
    if (is_for_file_) return is_nearly_accurate(report);
    // Unless the caller has asked for plain QR, an X without a correct digit needs pivoted QR.
    return options_.method || report.error_estimate < no_digit;
  }

 private:
  Strategy first_strategy() {
    Strategy strategy{.method = options_.method.value_or(m_ == n_ ? Method::lu : Method::qr),
                      .checks = options_.check};
    if (!is_for_file_)
      strategy.precision = settle_precision(runtime_, strategy.method, a_.view(), options_.factor);
    precision_ = strategy.precision;
    a_.upload(strategy.method, strategy.precision, options_.factor,
              strategy.method == Method::qr && m_ < n_);

    if (options_.method == Method::cholesky)
      require_hermitian_for_cholesky(runtime_, a_.view(), "A");
    if (options_.method == Method::ldl)
      strategy.symmetry = require_symmetry(runtime_, a_.view(), a_.row_sizes(), "A");
    if (!options_.method && m_ == n_) {
      if (!find_asymmetry(runtime_, a_.view())) {
        strategy.method =
            equilibrate_definite(runtime_, a_.view()) ? Method::cholesky : indefinite_method();
      } else if (has_imaginary_part(a_.view().type()) && indefinite_method() == Method::ldl &&
                 !find_asymmetry(runtime_, a_.view(), 0, {}, Symmetry::symmetric)) {
        strategy.method = Method::ldl;
        strategy.symmetry = Symmetry::symmetric;
      }
    }

    const Checkpoint* checkpoint = options_.factor.checkpoint;
    if (const auto kept = checkpoint != nullptr ? checkpoint->contents() : std::nullopt) {
      // The run that wrote the checkpoint has already tried the methods before
      // the checkpoint's own.
      if (!options_.method && m_ == n_) strategy.method = std::max(strategy.method, kept->method);
      strategy.equilibrates = kept->is_scaled;
    }
    return strategy;
  }

  /// LU is quicker for a small matrix, and only it has checkpoints, factor files, mixed precision,
  /// a choice of pivoting and a frequency coordinator.
  Method indefinite_method() const {
    const FactorOptions& factor = options_.factor;
    const bool needs_lu = factor.checkpoint != nullptr || is_for_file_ ||
                          precision_ != Precision::full || factor.pivoting ||
                          runtime_.options().pivoting ||
                          power_for(runtime_, factor) > PowerMode::observe;
    const GridShape grid = runtime_.working_grid(n_, n_).shape;
    const bool is_large = n_ >= runtime_.tuning().least_ldl_order * std::max(grid.rows, grid.cols);
    return is_large && !needs_lu ? Method::ldl : Method::lu;
  }

  std::optional<Strategy> next_strategy(Strategy strategy, Finding finding,
                                        const Attempt& attempt) {
    const SolveReport& report = attempt.report();
    if (strategy.precision == Precision::mixed) {
      fallback_ = {report.mixed.value_or(Refinement{}).iterations, true};
      strategy.precision = Precision::full;
      return strategy;
    }
    const bool is_indefinite = strategy.method == Method::cholesky && finding == Finding::breakdown;
    const bool needs_refinement = finding != Finding::breakdown && finding != Finding::dependent;
    // The same method may succeed with a check, and with a copy of A to refine against.
    if (needs_refinement && !is_for_file_ && (attempt.lacked_a_copy() || !strategy.checks)) {
      strategy.may_overwrite = false;
      strategy.checks = true;
      return strategy;
    }

    // QR mixes a heavy row into light ones if it has a zero in the pivot column. Refinement makes
    // up for that, but saved factors get none.
    if (is_for_file_ && m_ != n_ && finding == Finding::unstable && strategy.equilibrates &&
        !std::exchange(strategy.orders_rows_by_lu, true))
      return strategy;

    // From here on, these factors are of no more use, unless they gave the X that is delivered.
    const bool is_last = options_.method || (is_for_file_ && strategy.method == Method::qr);
    const bool is_singular = strategy.method == Method::qr || finding == Finding::no_solution;
    const bool repeats = attempt.skipped_scaling() && !is_indefinite;
    // Pivoted QR keeps no checkpoints, so the last one stays until it has finished.
    const bool keeps_checkpoint =
        is_last ? is_deliverable(finding, report) : is_singular && strategy.method != Method::qrcp;
    if (const Checkpoint* checkpoint = options_.factor.checkpoint;
        checkpoint != nullptr && (repeats || !keeps_checkpoint))
      checkpoint->discard();
    strategy.equilibrates = true;
    if (repeats) return strategy;
    if (is_last || strategy.method == Method::qrcp) return {};

    abandoned_.push_back({strategy.method, cause_of(finding, report, m_, n_)});
    if (is_indefinite) {
      fallback_.reset();
      return Strategy{indefinite_method(), precision_, strategy.checks};
    }
    // A matrix that has shown a fault is checked, whatever the options say.
    strategy.checks = true;
    strategy.method = is_singular ? Method::qrcp : Method::qr;
    return strategy;
  }

  /// Returns true if X has at least half of the type's digits.
  bool is_nearly_accurate(const SolveReport& report) const {
    return report.error_estimate.value_or(0) < std::sqrt(epsilon_);
  }

  bool is_better(Finding finding, const SolveReport& report, Finding best_finding,
                 const SolveReport& best) const {
    // After a cut in the rank, X solves another problem. That is wanted only for dependent columns.
    if (report.rank.value_or(std::min(m_, n_)) < std::min(m_, n_))
      return best_finding == Finding::dependent;
    return (finding == Finding::accurate && best_finding == Finding::improvable) ||
           report.error_estimate <= best.error_estimate;
  }

  SolveReport with_history(SolveReport report) const {
    report.abandoned = abandoned_;
    if (fallback_) {
      report.mixed = fallback_;
      report.gflops.reset();
    }
    return report;
  }

  std::string remedy_for_file(const SolveReport& report, Finding finding) const {
    if (options_.method && report.method != Method::qr) return remedy_for(finding, report);
    return "; a factor file cannot hold pivoted QR, so solve with A itself, and try method qrcp";
  }

  [[noreturn]] void fail(const SolveReport& report, Finding finding,
                         const std::string& remedy) const {
    throw NoSolution(cause_of(finding, report, m_, n_) + remedy, report);
  }

  const Context& context_;
  dist::Runtime& runtime_;
  const SolveOptions& options_;
  bool is_for_file_;
  Index m_, n_;
  double epsilon_;
  Stopwatch watch_;
  dist::Original a_;
  Precision precision_ = Precision::full;
  std::optional<Refinement> fallback_;
  std::vector<SolveReport::Abandoned> abandoned_;
};

}  // namespace

std::string describe(const SolveOptions& options) {
  return concat("method ", describe(options.method), options.check ? ", " : ", unchecked, ",
                describe(options.rank), ", ", describe(options.factor),
                options.meter_energy ? ", metered" : "", options.restore ? ", restorable" : "");
}

void log_warnings(dist::Runtime& runtime, const SolveReport& report) {
  if (report.warnings.empty()) return;
  dist::on_root(runtime.comm(), [&] {
    for (const std::string& warning : report.warnings) {
      if (runtime.options().log) runtime.options().log(warning);
    }
  });
}

void require_finite(dist::Runtime& runtime, const View& b) {
  const std::vector<double> sizes = largest_exponents(runtime, b);
  const auto bad = std::ranges::find(sizes, HUGE_VAL);
  require(bad == sizes.end(), "B holds NaN or infinity in column ", bad - sizes.begin() + 1);
}

SolveReport solve_checked(const Context& context, const View& a, const View& b, const View& x,
                          const SolveOptions& options) {
  return Solver(context, a, b.cols.size, options, false)(
      [&](Attempt& attempt) { return attempt.solve(b); },
      [&](const Attempt& attempt) { attempt.copy_solution_to(x); });
}

SolveReport factor_checked(const Context& context, const View& a, const SolveOptions& options,
                           const SaveFactors& save) {
  Solver solver(context, a, 1, options, true);
  const auto is_deliverable = std::bind_front(&Solver::is_deliverable, &solver);
  return solver([&](Attempt& attempt) { return attempt.factor_and_save(save, is_deliverable); },
                [](const Attempt&) {});
}

}  // namespace rubato::api
