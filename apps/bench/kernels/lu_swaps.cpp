#include "bench/kernels/lu_swaps.hpp"

#include "bench/harness/interleave.hpp"
#include "bench/kernels/lapack.hpp"
#include "bench/kernels/swap_check.hpp"
#include "dist/matrix/panels.hpp"
#include "dist/permute/panel_swaps.hpp"
#include "dist/sweep/sweep.hpp"

namespace rubato::bench {

namespace {

// Makes the same row-swap calls as LU (dist/methods/lu.cpp) and its driver, but on one lane.
class LuSwaps {
 public:
  LuSwaps(KernelRunner& runner, const dist::View& a, std::span<const Index> pivots)
      : executor_(runner.executor()),
        a_(a),
        panels_(dist::panels_of(a, widest_panel(a))),
        pivots_(pivots),
        destinations_(runner.workspace(), a.rows),
        right_(runner.workspace(), a),
        left_(executor_, runner.workspace(), a, a.cols.block),
        buffer_(runner.workspace().on_device(
            a.type(), right_.buffer_rows(),
            dist::widest_update(executor_, a, dist::plain_sizes(a)).back())) {}

  void run(Lane& lane) {
    // Each step swaps rows in the columns right of its panel.
    for (const Range panel : panels_) {
      right_.plan(lane, pivots_of(panel), panel.begin);
      for (const Range chunk : pieces_of(Range{panel.end, a_.cols.size}, buffer_.cols)) {
        right_.apply(executor_, lane, a_.local.col_range(chunk), buffer_);
      }
    }
    // At the end, each panel's own columns get the combined permutation of all later steps.
    for (Index k = std::ssize(panels_) - 1; k >= 0; --k) {
      const Range panel = panels_[k];
      left_.permute(a_.columns(panel).local, destinations_.moves(panel.end), panel.end);
      destinations_.prepend(pivots_of(panel), panel.begin);
    }
    destinations_.reset();
  }

  /// Swaps as LAPACK's LU does: at each step, in all columns but the panel's own.
  void run_by_lapack(const Block& strip, Range columns) const {
    for (const Range panel : panels_) {
      for (const Range side : {Range{0, panel.begin}, Range{panel.end, a_.cols.size}}) {
        const Range part = common(columns, side);
        const Block a = strip.col_range(part.begin - columns.begin, part.end - columns.begin);
        lapack::interchange({a, a, local::column_of(pivots_of(panel)), panel.begin});
      }
    }
  }

 private:
  std::span<const Index> pivots_of(Range panel) const {
    return pivots_.subspan(panel.begin, panel.size());
  }

  dist::GridExecutor& executor_;
  dist::View a_;
  std::vector<Range> panels_;
  std::span<const Index> pivots_;
  dist::Destinations destinations_;
  dist::PanelSwaps right_;
  dist::RowPermuter left_;
  Block buffer_;
};

}  // namespace

Result time_lu_swaps(const Fixture& fixture, const dist::View& a, std::span<const Index> pivots) {
  const int repeats = fixture.request().repeats;
  KernelRunner runner(fixture.context(), fixture.has_gpu());
  LuSwaps lu(runner, a, pivots);
  const SwapCheck check(runner, a.local, repeats);
  const SwapCheck::Swaps swaps{{a.local},
                               [&](Lane& lane) { lu.run(lane); },
                               [&](const std::vector<Block>& strips, Range columns) {
                                 lu.run_by_lapack(strips.front(), columns);
                               }};

  Result result{{.routine = "swap",
                 .rows = a.rows.size,
                 .cols = a.cols.size,
                 .case_name = "all the swaps of one LU",
                 .block = a.cols.block},
                "rubato"};
  run_interleaved({{result, [&, round = 0]() mutable { return check.run(swaps, round++); }}},
                  repeats);
  return result;
}

}  // namespace rubato::bench
