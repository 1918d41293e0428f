// Builds a timed call of any kernel at any size, on operands like those of a factorization.
#pragma once

#include <functional>

#include "bench/harness/kernel_runner.hpp"
#include "local/algorithms/multiplier.hpp"
#include "local/algorithms/panel_runner.hpp"
#include "local/algorithms/row_swapper.hpp"
#include "local/runtime/small_transfers.hpp"
#include "machine/kernel_table.hpp"

namespace rubato::bench {

/// A trial is one kernel call, ready to be timed. The time of `prepare` is not counted.
struct Trial {
  std::function<void(Lane&)> prepare = [](Lane&) {};
  std::function<void(Lane&)> run;
  int calls = 1;                     ///< The number of kernel calls in one run.
  bool overwrites_operands = false;  ///< If true, each run needs its own `prepare`.
};

/// Runs a trial `batch` times, and returns the mean seconds of one kernel call.
double seconds_of(Lane& lane, const Trial& trial, int batch = 1);

class Trials {
 public:
  /// `extent` is the largest number of local rows that a rank may have.
  Trials(KernelRunner& runner, Type type, Index extent);

  /// Returns how many kernels, from the first on, the back end has.
  std::size_t kernel_count() const {
    return emulation_.is_possible() ? local::calibrated_kernel_count : local::native_kernel_count;
  }
  /// Returns the values of m, n and k at which the kernel is timed.
  sim::KernelTable::Sizes sizes_for(sim::Kernel kernel) const;
  Trial trial_of(const sim::KernelCall& call);

  Type type() const { return matrix_.type; }

  /// Returns the trial of a panel factorization. A GETRF takes its pivots from `exchange`, if set.
  Trial factor_trial(const sim::KernelCall& call, local::PivotExchange* exchange = nullptr);

  /// Runs large GEMMs for up to about half a second. A chip slows down at its power limit, which it
  /// soon reaches in a factorization, so kernels must be timed in that state.
  void preheat(Lane& lane);

 private:
  Trial copy_trial(const sim::KernelCall& call);
  Trial swap_trial(const sim::KernelCall& call);
  Trial product_trial(const sim::KernelCall& call);
  Trial trsm_trial(const sim::KernelCall& call);
  Trial emulation_trial(const sim::KernelCall& call);

  /// Returns a different part of the matrix each time, since a sweep seldom finds its operands in
  /// the cache.
  Block next_block(Index rows, Index cols);
  Block random(Index rows, Index cols) const { return random_.sub(0, 0, rows, cols); }
  /// Extends `heights_`, because a GPU's kernel changes where its registers are full.
  std::vector<Index> panel_heights() const;
  std::vector<local::Operation> panel_shapes() const;
  /// Fills `rows_` with `count` distinct, evenly spaced rows, first shuffled and then in order.
  void choose_rows(Lane& lane, Index count, Index first);

  KernelRunner* runner_;
  local::EmulationTuning emulation_;
  std::optional<local::Multiplier> multiplier_;
  std::vector<Index> orders_;   ///< The block sizes to time.
  std::vector<Index> heights_;  ///< The numbers of local rows to time.
  std::vector<Index> widths_;   ///< The widths of an update's chunk to time.
  Block matrix_;
  Block random_;    ///< Random entries in the shape of `matrix_`. They never change.
  Block definite_;  ///< A positive definite matrix of the largest block size.
  Block strip_;     ///< One contiguous block row.
  Block on_host_;
  Block tau_;
  Block indices_;
  Block totals_;
  local::IndexList rows_;
  local::RowSwapper swapper_;
  local::PanelRunner solver_;
  Index next_column_ = 0;
};

}  // namespace rubato::bench
