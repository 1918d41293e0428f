#include "bench/calibrate/kernel_times.hpp"

#include <cmath>
#include <numeric>
#include <random>

#include "bench/harness/spread.hpp"
#include "dist/comm/agreement.hpp"

namespace rubato::bench {

namespace {

using sim::Kernel;
using sim::KernelCall;

/// Short kernels are timed in batches of about this length, so the timer's cost is negligible.
constexpr double batch_seconds = 2e-3;
constexpr int largest_batch = 200;

/// A point is one entry of a table: one kernel at one size.
struct Point {
  KernelCall call;
  int batch = 1;
  double first = 0;  ///< The seconds that it took in the warm-up round.
  std::vector<double> samples{};
};

/// Lists the points in the order in which the tables store them.
std::vector<Point> all_points(const Trials& trials) {
  std::vector<Point> points;
  for (std::size_t index = 0; index < trials.kernel_count(); ++index) {
    const auto kernel = static_cast<Kernel>(index);
    const auto [heights, widths, depths] = trials.sizes_for(kernel);
    for (const Index m : heights) {
      for (const Index n : widths) {
        for (const Index k : depths) points.push_back({{kernel, {m, n, k}}});
      }
    }
  }
  return points;
}

/// Returns true if the call resembles a full-size trailing update. The simulator extrapolates all
/// larger updates from these points.
bool is_full_size(const KernelRunner& runner, const Trials& trials, const KernelCall& call) {
  const auto [rows, cols, depths] = trials.sizes_for(call.kernel);
  const auto [m, n, k] = call.size;
  if (std::min({m, n, k}) < runner.executor().tuning().block.least) return false;
  if (call.kernel == Kernel::gemm || call.kernel == Kernel::residue_gemm)
    return m == rows.back() && n == cols.back();
  return call.kernel == Kernel::inner_gemm && k == depths.back() &&
         std::max(m, n) == std::max(rows.back(), cols.back());
}

/// Adds one sample to each point. At the power limit, the clock oscillates by about 10% over about
/// a second. So each sample is the mean of several short passes in shuffled order, which exposes
/// every point to every phase of the oscillation.
void sample_shuffled(Lane& lane, Trials& trials, std::span<Point*> points,
                     std::minstd_rand& random) {
  constexpr int passes = 8;
  for (Point* point : points) point->samples.push_back(0);
  for (int pass = 0; pass < passes; ++pass) {
    std::ranges::shuffle(points, random);
    for (Point* point : points) {
      point->samples.back() +=
          seconds_of(lane, trials.trial_of(point->call), point->batch) / passes;
    }
  }
}

void sample(const dist::Communicator& comm, KernelRunner& runner, Trials& trials,
            std::span<Point> points, int repeats) {
  Lane& lane = runner.executor().panel_lane();
  std::vector<Point*> full_size;
  std::vector<Point*> others;
  for (Point& point : points) {
    const Trial trial = trials.trial_of(point.call);
    point.first = seconds_of(lane, trial);
    if (!trial.overwrites_operands) {
      point.batch =
          static_cast<int>(std::clamp<double>(batch_seconds / point.first, 1, largest_batch));
    }
    (is_full_size(runner, trials, point.call) ? full_size : others).push_back(&point);
  }
  // The long products come first, while the chip is still hot.
  std::ranges::stable_sort(others, std::greater(), [](const Point* point) {
    return std::pair(point->call.size[2] > 1, point->first);
  });
  std::minstd_rand random(repeats);
  for (int round = 0; round < repeats; ++round) {
    agree(comm, runner.executor().scheduler().failure());
    trials.preheat(lane);
    sample_shuffled(lane, trials, full_size, random);
    for (Point* point : others) {
      point->samples.push_back(seconds_of(lane, trials.trial_of(point->call), point->batch));
    }
  }
  agree(comm, runner.executor().scheduler().failure());
}

}  // namespace

KernelTimes time_kernels(const dist::Communicator& comm, KernelRunner& runner, Trials& trials,
                         int repeats) {
  std::vector<Point> points = all_points(trials);
  sample(comm, runner, trials, points, repeats);

  constexpr double timer_resolution = 1e-9;
  std::vector<double> seconds;
  double gemm_seconds = 0;
  for (const Point& point : points) {
    seconds.push_back(std::max(spread_of(point.samples).median, timer_resolution));
    if (point.call.kernel == Kernel::gemm) gemm_seconds += seconds.back();
  }
  comm.sum(seconds);
  for (double& each : seconds) each /= comm.size();

  // A rank's relative speed is the mean GEMM time of all ranks divided by its own.
  KernelTimes times{.tables = {}, .speeds = comm.gather(gemm_seconds)};
  const double mean = std::reduce(times.speeds.begin(), times.speeds.end()) / comm.size();
  for (double& speed : times.speeds) speed = mean / speed;
  for (auto next = seconds.begin(); next != seconds.end();) {
    const auto kernel = static_cast<Kernel>(times.tables.size());
    const sim::KernelTable::Sizes sizes = trials.sizes_for(kernel);
    const auto first = next;
    next += std::ssize(sizes[0]) * std::ssize(sizes[1]) * std::ssize(sizes[2]);
    times.tables.emplace_back(kernel, sizes, std::vector(first, next));
  }
  return times;
}

double time_launch(KernelRunner& runner, Trials& trials) {
  const Trial tiny = trials.trial_of({Kernel::fill, {1, 1, 1}});
  std::vector<double> samples;
  for (int round = 0; round < 9; ++round) {
    runner.executor().synchronize();
    const double began = MPI_Wtime();
    for (int call = 0; call < largest_batch; ++call) tiny.run(runner.executor().panel_lane());
    samples.push_back((MPI_Wtime() - began) / largest_batch);
  }
  runner.executor().synchronize();
  return spread_of(samples).median;
}

}  // namespace rubato::bench
