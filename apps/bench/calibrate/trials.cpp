#include "bench/calibrate/trials.hpp"

#include <random>

#include "rubato/io.hpp"

namespace rubato::bench {

namespace {

using local::Part;
using sim::Kernel;

/// Returns the sizes of one axis of a table: 1, an eighth of the smallest block size, and then a
/// geometric series from that block size up to `top`.
std::vector<Index> size_series(const KernelRunner& runner, Index ratio, Index top) {
  const Index least = runner.executor().tuning().block.least;
  std::vector<Index> sizes{1, least / 8};
  for (Index size = least; size < top; size *= ratio) sizes.push_back(size);
  std::erase_if(sizes, [&](Index size) { return size >= top; });
  sizes.push_back(top);
  return sizes;
}

/// The tables go beyond the largest block size of a grid, because a single GPU uses wider blocks.
Index widest_block(KernelRunner& runner) {
  return runner.executor().tuning().block.most * (runner.workspace().device().is_gpu() ? 4 : 2);
}

/// Fills a host block with a generated matrix. Each rank does this independently.
void generate(const std::string& name, const Block& into) {
  const Context alone(MPI_COMM_SELF, {.backend = Backend::cpu, .grid = GridShape{1, 1}});
  const Layout layout = alone.layout(into.rows, into.cols);
  local::with_scalar(into.type, [&]<class T>(T) {
    read_matrix(name, Matrix<T>::view(alone, layout, into.as<T>(), into.ld));
  });
}

}  // namespace

double seconds_of(Lane& lane, const Trial& trial, int batch) {
  trial.prepare(lane);
  const local::Event begin = lane.record();
  for (int run = 0; run < batch; ++run) trial.run(lane);
  const local::Event end = lane.record();
  lane.scheduler().wait(end, "the trial is over");
  return lane.scheduler().seconds_between(begin, end) / (batch * trial.calls);
}

Trials::Trials(KernelRunner& runner, Type type, Index extent)
    : runner_(&runner),
      emulation_(runner.executor().tuning().emulation),
      orders_(size_series(runner, 2, std::min(extent, widest_block(runner)))),
      heights_(size_series(runner, 4, extent)),
      widths_(size_series(runner, 4, std::min(extent, runner.executor().tuning().chunk_columns))),
      matrix_(runner.workspace().on_device(type, extent, widths_.back())),
      random_(runner.allocate_like(matrix_)),
      definite_(runner.workspace().on_device(type, orders_.back(), orders_.back())),
      strip_(runner.workspace().on_device(type, orders_.back(), widths_.back())),
      on_host_(runner.workspace().on_host(type, extent, local::ceil_div(definite_.size(), extent))),
      tau_(runner.workspace().on_device(type, orders_.back())),
      indices_(runner.workspace().on_device(Type::index, orders_.back())),
      totals_(runner.workspace().on_device(Type::d, matrix_.cols)),
      rows_(runner.workspace(), 2 * extent),
      swapper_(runner.workspace()),
      solver_(runner.workspace(), false, panel_shapes()) {
  const Block square = on_host_.shaped(definite_.rows, definite_.cols);
  generate(concat("gen:spd:", square.rows), square);
  Lane& lane = runner.executor().panel_lane();
  lane.copy(square, definite_);
  lane.scheduler().finish();

  generate(concat("gen:random:", on_host_.rows, 'x', on_host_.cols), on_host_);
  for (const Range columns : pieces_of(Range{0, random_.cols}, on_host_.cols)) {
    // Repeated columns would make a panel singular, so each copy has its rows shifted cyclically.
    const Index shift = columns.begin / on_host_.cols;
    const Block from = on_host_.col_range(0, columns.size());
    const Block to = random_.col_range(columns);
    lane.copy(from.rows_from(shift), to.row_range(0, extent - shift));
    lane.copy(from.row_range(0, shift), to.rows_from(extent - shift));
  }
  lane.copy(random_, matrix_);
  lane.copy(random(strip_.rows, strip_.cols), strip_);
  lane.fill(totals_, 0);
  multiplier_.emplace(runner.workspace(), type, emulation_, Arithmetic::emulated,
                      local::Multiplier::Shapes{{{extent, widths_.back(), orders_.back()}}});
  lane.scheduler().finish();
}

sim::KernelTable::Sizes Trials::sizes_for(Kernel kernel) const {
  const std::vector<Index> one{1};
  switch (kernel) {
    case Kernel::upload:
    case Kernel::download:
      return {heights_, size_series(*runner_, 4, on_host_.cols), one};
    case Kernel::gemm:
      return {heights_, widths_, orders_};
    case Kernel::inner_gemm:
      // These are the shapes that QR's update uses on each back end.
      if (matrix_.on_device()) return {orders_, widths_, heights_};
      return {widths_, orders_, heights_};
    case Kernel::herk:
      return {orders_, one, orders_};
    case Kernel::interchange:
    case Kernel::left_trsm:
      return {orders_, widths_, one};
    case Kernel::right_trsm:
      return {orders_, heights_, one};
    case Kernel::potrf:
    case Kernel::unpivoted_getrf:
    case Kernel::reconstruct:
      return {orders_, one, one};
    case Kernel::getrf:
    case Kernel::geqrf:
      return {panel_heights(), orders_, one};
    case Kernel::balance_columns:
      return {one, {1, orders_.back()}, one};
    case Kernel::split_residues:
      return {size_series(*runner_, 4, widths_.back()), size_series(*runner_, 4, orders_.back()),
              one};
    case Kernel::residue_gemm:
      return {size_series(*runner_, 4, std::min(heights_.back(), emulation_.piece_rows / 2)),
              widths_, orders_};
    default:
      return {heights_, widths_, one};
  }
}

Trial Trials::trial_of(const sim::KernelCall& call) {
  switch (call.kernel) {
    case Kernel::copy:
    case Kernel::upload:
    case Kernel::download:
    case Kernel::fill:
    case Kernel::magnitudes:
      return copy_trial(call);
    case Kernel::move_rows:
    case Kernel::swap:
    case Kernel::interchange:
      return swap_trial(call);
    case Kernel::gemm:
    case Kernel::inner_gemm:
    case Kernel::herk:
      return product_trial(call);
    case Kernel::left_trsm:
    case Kernel::right_trsm:
      return trsm_trial(call);
    case Kernel::balance_columns:
    case Kernel::split_residues:
    case Kernel::residue_gemm:
      return emulation_trial(call);
    default:
      return factor_trial(call);
  }
}

void Trials::preheat(Lane& lane) {
  const Trial product = trial_of({Kernel::gemm, {heights_.back(), widths_.back(), orders_.back()}});
  const double seconds = seconds_of(lane, product);
  seconds_of(lane, product, static_cast<int>(std::min(0.5 / seconds, 10.0)) + 1);
}

Trial Trials::copy_trial(const sim::KernelCall& call) {
  return {.run = [this, call](Lane& lane) {
    const Index m = call.size[0];
    const Index n = call.size[1];
    const Block a = next_block(m, n);
    if (call.kernel == Kernel::copy) lane.copy(random(m, n), a);
    if (call.kernel == Kernel::upload) lane.copy(on_host_.shaped(m, n), a);
    if (call.kernel == Kernel::download) lane.copy(random(m, n), on_host_.shaped(m, n));
    if (call.kernel == Kernel::fill) lane.fill(a, 0.25);
    if (call.kernel == Kernel::magnitudes) {
      lane.submit(local::ReduceColumns{local::Measure::sum, Part::all, a, totals_.row_range(0, n)});
    }
  }};
}

Trial Trials::swap_trial(const sim::KernelCall& call) {
  const Index m = call.size[0];
  const Index n = call.size[1];
  if (call.kernel == Kernel::swap) {
    return {.run =
                [=, this](Lane& lane) {
                  const local::Swap swap{next_block(m, n), random(m, n)};
                  lane.submit(swap);
                  lane.submit(swap);
                },
            .calls = 2};
  }
  if (call.kernel == Kernel::interchange) {
    return {.prepare = [=, this](Lane& lane) { choose_rows(lane, m, 1); },
            .run =
                [=, this](Lane& lane) {
                  const Block a = next_block(matrix_.rows, n);
                  swapper_.run(lane, {a, a, rows_.range({0, m})});
                },
            .calls = narrow(local::ceil_div(m, local::Interchange::batch))};
  }
  return {
      .prepare = [=, this](Lane& lane) { choose_rows(lane, m, 0); },
      .run =
          [=, this](Lane& lane) {
            lane.gather_rows(random(random_.rows, n), rows_.range({0, m}), next_block(m, n));
            lane.scatter_rows(random(m, n), next_block(matrix_.rows, n), rows_.range({m, 2 * m}));
          },
      .calls = 2};
}

Trial Trials::product_trial(const sim::KernelCall& call) {
  return {.run = [this, call](Lane& lane) {
    const auto [m, n, k] = call.size;
    if (call.kernel == Kernel::gemm) {
      lane.gemm(-1, random(m, k), strip_.shaped(k, n), 1, next_block(m, n));
    } else if (call.kernel == Kernel::inner_gemm) {
      lane.gemm(1, random(k, m).adjoint(), next_block(k, n), 0, strip_.shaped(m, n));
    } else {
      lane.herk(Uplo::lower, -1, random(m, k), 1, next_block(m, m));
    }
  }};
}

/// The three steps of an emulated update are timed one at a time, after all of them have run.
Trial Trials::emulation_trial(const sim::KernelCall& call) {
  const bool is_product = call.kernel == Kernel::residue_gemm;
  const Index k = call.size[is_product ? 2 : 1];
  const Index m = is_product ? call.size[0] : local::ExponentMean::sample_size;
  const Index n = call.kernel == Kernel::balance_columns ? m : call.size[is_product ? 1 : 0];
  const std::vector<local::Operation> steps = multiplier_->steps_of_gemm(
      runner_->executor().panel_lane(), -1, random(m, k), random(n, k).t(), 1, next_block(m, n));
  const auto timed = std::ranges::find(
      steps, call.kernel, [](const local::Operation& step) { return local::call_of(step).kernel; });
  return {.prepare =
              [=](Lane& lane) {
                for (const local::Operation& step : steps) lane.submit(step);
              },
          .run = [step = *timed](Lane& lane) { lane.submit(step); }};
}

Trial Trials::trsm_trial(const sim::KernelCall& call) {
  const Index order = call.size[0];
  const Block l = definite_.sub(0, 0, order, order);
  const bool is_left = call.kernel == Kernel::left_trsm;
  const Block b = is_left ? next_block(order, call.size[1]) : next_block(call.size[1], order);
  return {.prepare = [=, this](Lane& lane) { lane.copy(random(b.rows, b.cols), b); },
          .run =
              [=](Lane& lane) {
                if (is_left) return lane.trsm(Side::left, Uplo::lower, Diag::non_unit, l, b);
                lane.trsm(Side::right, Uplo::upper, Diag::non_unit, l.adjoint(), b);
              },
          .overwrites_operands = true};
}

Trial Trials::factor_trial(const sim::KernelCall& call, local::PivotExchange* exchange) {
  const bool is_panel = call.kernel == Kernel::getrf || call.kernel == Kernel::geqrf;
  const Index n = call.size[is_panel ? 1 : 0];
  const Index m = std::max(call.size[0], n);
  const Block a = m > matrix_.rows ? matrix_.shaped(m, n) : next_block(m, n);
  const Block source = is_panel ? random_.shaped(m, n) : definite_.sub(0, 0, n, n);
  const Block tau = tau_.row_range(0, n);
  const Block r = strip_.shaped(n, n);
  return {
      .prepare = [=](Lane& lane) { lane.copy(source, a); },
      .run =
          [=, this](Lane& lane) {
            switch (call.kernel) {
              case Kernel::potrf:
                return solver_.run(lane, local::Potrf{Uplo::lower, a, indices_.row_range(0, 1)});
              case Kernel::getrf:
                return solver_.run(lane, local::Getrf{a, indices_.row_range(0, n), {}, exchange});
              case Kernel::unpivoted_getrf:
                return solver_.run(lane, local::Getrf{a, {}});
              case Kernel::geqrf:
                return solver_.run(lane, local::Geqrf{a, tau});
              default:
                lane.submit(local::Reconstruct{a, r, tau});
            }
          },
      .overwrites_operands = true};
}

Block Trials::next_block(Index rows, Index cols) {
  if (next_column_ + cols > matrix_.cols) next_column_ = 0;
  return matrix_.sub(0, std::exchange(next_column_, next_column_ + cols), rows, cols);
}

std::vector<Index> Trials::panel_heights() const {
  std::vector<Index> heights = heights_;
  if (2 * orders_.back() <= matrix_.cols) {
    heights.insert(heights.end(), {matrix_.rows + 1, 2 * matrix_.rows});
  }
  return heights;
}

std::vector<local::Operation> Trials::panel_shapes() const {
  std::vector<local::Operation> shapes;
  for (const Index n : orders_) {
    const Block square = matrix_.sub(0, 0, n, n);
    shapes.emplace_back(local::Potrf{Uplo::lower, square, indices_});
    shapes.emplace_back(local::Getrf{square, {}});
    for (const Index m : panel_heights()) {
      const Block panel = matrix_.shaped(std::max(m, n), n);
      shapes.emplace_back(local::Getrf{panel, indices_});
      shapes.emplace_back(local::Geqrf{panel, tau_.row_range(0, n)});
    }
  }
  return shapes;
}

void Trials::choose_rows(Lane& lane, Index count, Index first) {
  const std::span<Index> rows = rows_.rewrite(lane.scheduler(), 2 * count);
  for (Index i = 0; i < count; ++i) rows[i] = rows[count + i] = first + i * matrix_.rows / count;
  std::ranges::shuffle(rows.first(count), std::minstd_rand(count));
  rows_.upload(lane);
}

}  // namespace rubato::bench
