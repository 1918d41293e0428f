// Tests that a dry run has the same tasks as the real run, and sends the same number of bytes.
#include "dist/dry_run/dry_run.hpp"

#include <map>

#include "fixtures/case.hpp"
#include "fixtures/checked_contexts.hpp"
#include "fixtures/traffic.hpp"

namespace rubato::test {
namespace {

/// Maps each queue's name to its tasks, in order.
using Tasks = std::map<std::string, std::vector<std::string>>;

std::string text_of(Activity task) {
  // A GETRF across ranks reports the width of its leaves, which depends on the device.
  if (task.name == "getrf") task.size[2] = std::min<Index>(task.size[2], 2);
  return concat(task.name, " ", task.size[0], "x", task.size[1], "x", task.size[2], ", ",
                task.bytes, " bytes");
}

constexpr std::array<std::string_view, local::Scheduler::lane_count> lane_names{"panel", "exchange",
                                                                                "near", "far"};

/// Records the tasks of a real run.
struct RealRunTasks : Observer {
  bool wants_activities() const override { return true; }
  void on_activity(const Activity& task) override {
    if (std::ranges::count(lane_names, task.queue) == 0 || task.work == Work::wait) return;
    tasks[std::string(task.queue)].push_back(text_of(task));
  }

  Tasks tasks;
};

/// Records the tasks of a dry run, and counts the bytes that it would send.
struct DryRunTasks : dist::ScheduleRecorder {
  DryRunTasks(GridShape shape, int rank) : grid(shape), rank(rank) {}

  void on_kernel(int lane, const local::KernelCall& call) override {
    record(lane, {.name = call.name(), .size = call.size});
  }

  void on_host_kernel(int lane, const local::KernelCall& call) override { on_kernel(lane, call); }

  void on_transfer(int lane, dist::Line line, const local::Transfer& transfer) override {
    using enum local::Transfer::Kind;
    record(lane, transfer.activity());
    const Index length = line == dist::Line::row ? grid.cols : grid.rows;
    const int place = line == dist::Line::row ? rank % grid.cols : rank / grid.cols;
    const Index bytes = transfer.data.bytes();
    if (transfer.kind == sum) bytes_sent += 2 * bytes * (length - 1) / length;
    if (transfer.kind == broadcast && transfer.root == place) bytes_sent += bytes * (length - 1);
    for (const local::Message& message : transfer.sends) bytes_sent += message.data.bytes();
  }

  void record(int lane, const Activity& task) {
    if (lane < std::ssize(lane_names))
      tasks[std::string(lane_names[lane])].push_back(text_of(task));
  }

  GridShape grid;
  int rank;
  Tasks tasks;
  Index bytes_sent = 0;
};

/// Returns a diagonally dominant matrix with its rows permuted, so that LU finds the pivots that a
/// dry run assumes.
Dense with_assumed_pivots(Index m, Index n) {
  Dense a = Random(1).matrix<double>(m, n) + static_cast<double>(4 * m) * identity(m, n);
  for (Index row = std::min(m, n) - 1; row >= 0; --row) {
    for (Index j = 0; j < n; ++j) std::swap(a(row, j), a(dist::assumed_pivot(row, m) - 1, j));
  }
  return a;
}

std::vector<dist::Scenario> scenarios_on(GridShape grid) {
  std::vector<dist::Scenario> scenarios;
  const auto add = [&](Method method, Index m, Index n, Pivoting pivoting = Pivoting::partial) {
    scenarios.push_back(
        {.method = method, .rows = m, .cols = n, .grid = grid, .block = 8, .pivoting = pivoting});
  };
  add(Method::cholesky, 203, 203);
  add(Method::lu, 203, 203);
  add(Method::lu, 150, 203);
  add(Method::lu, 203, 203, Pivoting::tournament);
  add(Method::lu, 203, 203, Pivoting::none);
  add(Method::qr, 260, 203);
  return scenarios;
}

void expect_the_same(const Context& context, const dist::Scenario& scenario) {
  SCOPED_TRACE(concat(to_string(scenario.method), " ", to_string(scenario.pivoting), " of ",
                      scenario.rows, " x ", scenario.cols, " on ", to_string(scenario.grid)));
  const Dense values = scenario.method == Method::cholesky || scenario.pivoting == Pivoting::none
                           ? matrix_for(Method::cholesky, scenario.rows)
                           : with_assumed_pivots(scenario.rows, scenario.cols);
  const auto a = distribute<double>(context, values, scenario.block,
                                    scenario.on_gpu ? Memory::device : Memory::host);
  RealRunTasks real;
  FactorOptions options{
      .block = scenario.block, .arithmetic = scenario.arithmetic, .observers = {&real}};
  if (scenario.method == Method::lu) options.pivoting = scenario.pivoting;
  if (scenario.host_panels) options.panel = PanelPlacement::host;
  std::optional<Cap> cap;
  if (scenario.sizes == dist::SizeChoice::plain) {
    cap.emplace(context, plan(Method::lu, a, options).needs.device_bytes - 1);
  }
  const Index before = bytes_given_to_mpi();
  ASSERT_EQ(factor_by(scenario.method, a, options), 0);
  const Index given_to_mpi = bytes_given_to_mpi() - before;

  DryRunTasks dry(scenario.grid, context.rank());
  dry_run(scenario, context.rank(), dry);
  EXPECT_GT(real.tasks["panel"].size(), 10U);
  EXPECT_EQ(dry.tasks, real.tasks);
  if (scenario.on_gpu) return;
  // In the real run, the hosts also exchange the pivots and the status.
  const Index host_traffic = (scenario.rows + scenario.cols) * 8 * context.size();
  EXPECT_GE(given_to_mpi, dry.bytes_sent);
  EXPECT_LE(given_to_mpi, dry.bytes_sent + host_traffic);
}

std::vector<GridShape> every_grid() {
  std::vector<GridShape> grids;
  for (int rows = 1; rows <= world_size(); ++rows) {
    if (world_size() % rows == 0) grids.push_back({rows, world_size() / rows});
  }
  return grids;
}

TEST(DryRun, HasTheTasksAndBytesOfARunOnCpus) {
  for (const GridShape grid : every_grid()) {
    const Context context = cpu_context(MPI_COMM_WORLD, grid);
    for (const dist::Scenario& scenario : scenarios_on(grid)) expect_the_same(context, scenario);
  }
}

TEST(DryRun, HasTheTasksAndBytesOfARunOnGpus) {
  for (const GridShape grid : every_grid()) {
    const Gpu gpu = checked_gpu();
    const Context context = checked_context(gpu, {.grid = grid});
    std::vector<dist::Scenario> scenarios = scenarios_on(grid);
    if (world_size() > 1) scenarios.emplace_back(scenarios.at(1)).sizes = dist::SizeChoice::plain;
    for (const int each : {0, 1, 5}) {
      scenarios.emplace_back(scenarios.at(each)).host_panels = true;
      scenarios.emplace_back(scenarios.at(each)).arithmetic = Arithmetic::automatic;
    }
    for (dist::Scenario scenario : scenarios) {
      scenario.on_gpu = true;
      scenario.tuning = gpu->sizes;
      expect_the_same(context, scenario);
    }
  }
}

}  // namespace
}  // namespace rubato::test
