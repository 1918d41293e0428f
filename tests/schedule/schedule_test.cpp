// Tests of the distributed schedule: its waits, its overlap, its memory and its traffic.
#include <chrono>
#include <thread>

#include "api/access.hpp"
#include "fixtures/case.hpp"
#include "fixtures/checked_contexts.hpp"
#include "fixtures/traffic.hpp"

namespace rubato::test {
namespace {

/// Runs every algorithm that orders work by events.
void run_everything(const Context& context) {
  constexpr Index n = 96;
  const auto on_device = [&](const Dense& a) {
    return distribute<double>(context, a, 4, Memory::device);
  };
  const Matrix<double> b =
      distribute<double>(context, matrix_for(Method::lu, n), 5, Memory::device);
  cholesky(on_device(matrix_for(Method::cholesky, n)), Uplo::lower, {.block = 4}).solve(b);
  lu(on_device(matrix_for(Method::lu, n)), {.block = 4}).solve(b);
  qr(on_device(matrix_for(Method::qr, n)), {.block = 4}).apply_q(b);
  ldl(on_device(matrix_for(Method::cholesky, n)), Uplo::lower, Symmetry::hermitian, {.block = 4});
  // These matrices are in pageable memory, and are large enough to be staged.
  for (const Pivoting pivoting : {Pivoting::partial, Pivoting::tournament}) {
    lu(distribute<double>(context, matrix_for(Method::lu, n), 4),
       {.block = 4, .pivoting = pivoting});
  }
  gemm(Op::none, Op::none, 1, b, b, 0, Matrix<double>(context, n, n, Memory::device));

  eig(on_device(matrix_for(Method::cholesky, n)).submatrix(0, 0, n / 2, n / 2),
      b.submatrix(0, 0, n / 2, n / 2));

  const auto far = distribute<double>(context, matrix_for(Method::lu, n), 4, Memory::pinned);
  const Cap cap(context, least_in_core(Method::lu, far, {.block = 4}) * 3 / 4);
  const auto in_slabs = lu(far, {.block = 4});
  EXPECT_GT(in_slabs.plan().slabs, 1);
  in_slabs.solve(b.submatrix(0, 0, n, 1));
  lu(distribute<double>(context, Random(1).matrix<double>(n / 2, 4 * n), 4, Memory::pinned),
     {.block = 4});
}

TEST(Schedule, TakingOutAnyOneWaitIsARace) {
  if (world_size() != 4) GTEST_SKIP() << "needs 4 ranks";
  const auto network = dist::Communicator::duplicate(MPI_COMM_WORLD);
  const auto races_without = [&](const std::string& reason, std::set<std::string>& seen) {
    Index races = 0;
    const Gpu gpu = checked_gpu();
    gpu->detector.ignored_reason = reason;
    gpu->detector.report = [&](const std::string&) { ++races; };
    run_everything(checked_context(gpu));
    seen = gpu->detector.reasons_seen;
    return network.max(races);
  };

  std::set<std::string> reasons;
  EXPECT_EQ(races_without("", reasons), 0);
  std::string lines;
  for (const std::string& reason : reasons) lines += reason + '\n';
  for (const std::string& text : network.gather(lines)) {
    std::istringstream stream(text);
    for (std::string reason; std::getline(stream, reason);) reasons.insert(reason);
  }
  EXPECT_TRUE(reasons.contains("the panel has arrived"));
  for (const std::string& reason : reasons) {
    std::set<std::string> seen;
    EXPECT_GT(races_without(reason, seen), 0) << "nothing needs the wait until " << reason;
  }
}

struct Recorder : Observer {
  void on_start(const SweepInfo& info) override { sweep = info; }
  void on_step(const StepTimes& times) override { steps.push_back(times); }
  void on_catch_up(const Interval& update) override { catch_ups.push_back(update); }
  void on_finish() override { finished = true; }

  SweepInfo sweep;
  std::vector<StepTimes> steps;
  std::vector<Interval> catch_ups;
  bool finished = false;
};

TEST(Schedule, NoEventHoldsAPanelBehindTheUpdateBeforeIt) {
  for (const Method method : methods) {
    const Gpu gpu = gpu_without_deep_steps();
    const Context context = checked_context(gpu);
    constexpr Index steps = 24;
    factor_by(method, distribute<double>(context, matrix_for(method, 8 * steps), 8, Memory::device),
              {.block = 8});
    double overlapped = static_cast<double>(gpu->detector.overlapped_panels.size());
    runtime_of(context).comm().sum({&overlapped, 1});
    // The first panel has no update before it, and the last few have none on their rank.
    EXPECT_GE(overlapped, steps - 1 - world_size()) << to_string(method);
  }
}

TEST(Schedule, TheNextPanelIsUnderWayBeforeTheUpdateEnds) {
  const Context context = cpu_context();
  for (const Method method : methods) {
    Recorder recorder;
    constexpr Index n = 24 * 16;
    factor_by(method, distribute<double>(context, matrix_for(method, n), 16),
              {.block = 16, .observers = {&recorder}});
    const Index steps = recorder.sweep.steps;
    ASSERT_GE(steps, 20);
    ASSERT_EQ(std::ssize(recorder.steps), steps);
    EXPECT_EQ(recorder.steps.back().columns_done, n);
    EXPECT_TRUE(recorder.finished);
    Index overlapped = 0;
    for (Index k = 0; k + 1 < steps; ++k) {
      const StepTimes& now = recorder.steps[k];
      EXPECT_LE(now.columns_done + 16, recorder.steps[k + 1].columns_done);
      EXPECT_GE(now.panel.seconds(), 0);
      EXPECT_GE(now.update.begin, now.panel.end);
      EXPECT_GE(now.update.seconds(), 0);
      EXPECT_GE(now.wait, 0);
      overlapped += recorder.steps[k + 1].panel.begin < now.update.end ? 1 : 0;
    }
    // A rank runs the update while it waits for the next panel's rows, and may finish it first.
    EXPECT_GE(overlapped, steps / 2 / context.grid().rows) << to_string(method);
  }
}

TEST(Schedule, WithoutLookAheadEachPanelWaitsForTheUpdate) {
  for (const Method method : methods) {
    Recorder recorder;
    const auto a = distribute<double>(checked_context(gpu_without_deep_steps()),
                                      matrix_for(method, 96), 8, Memory::device);
    ASSERT_EQ(factor_by(method, a, {.block = 8, .look_ahead = false, .observers = {&recorder}}), 0);
    ASSERT_EQ(recorder.steps.size(), 12U);
    for (std::size_t k = 1; k < recorder.steps.size(); ++k) {
      EXPECT_GE(recorder.steps[k].panel.begin, recorder.steps[k - 1].update.end);
    }
  }
}

TEST(Schedule, CatchingUpOnAnUploadIsNotWaiting) {
  if (world_size() > 1) GTEST_SKIP() << "needs one rank";
  Recorder recorder;
  const auto a = distribute<double>(checked_context(checked_gpu()), matrix_for(Method::lu, 160), 8);
  ASSERT_TRUE(lu(a, {.block = 8, .observers = {&recorder}}).ok());
  ASSERT_EQ(recorder.catch_ups.size(), 1U);
  const Interval update = recorder.catch_ups.front();
  const StepTimes& next = recorder.steps.at(8);
  EXPECT_GE(update.begin, recorder.steps.at(7).update.end);
  EXPECT_DOUBLE_EQ(next.wait, next.panel.end - update.end);
}

TEST(Schedule, BriefKernelsAreTimedTogetherAndNoneIsLost) {
  struct Counter : Observer {
    bool wants_activities() const override { return true; }
    void on_activity(const Activity& activity) override {
      if (activity.work != Work::panel && activity.work != Work::update) return;
      EXPECT_GE(activity.time.seconds(), 0);
      ++activities;
      tasks += activity.tasks;
    }
    Index activities = 0;
    Index tasks = 0;
  };
  const auto count = [](double brief_volume) {
    const Gpu gpu = checked_gpu();
    gpu->brief_volume = brief_volume;
    Counter counter;
    qr(distribute<double>(checked_context(gpu), matrix_for(Method::qr, 96), 8, Memory::device),
       {.block = 8, .observers = {&counter}});
    return counter;
  };
  const Counter apart = count(0);
  const Counter together = count(4000);
  EXPECT_EQ(apart.activities, apart.tasks);
  EXPECT_EQ(together.tasks, apart.tasks);
  EXPECT_LT(together.activities, apart.activities * 3 / 4);
}

TEST(Schedule, SmallBlocksOfTheCallersAreReblocked) {
  if (world_size() != 4) GTEST_SKIP() << "needs 4 ranks";
  const Context context = cpu_context();
  for (const Index block : {32, 64}) {
    const Matrix<float> a(context, {2400, 2400, block, block});
    a.fill([](Index i, Index j) { return i == j ? 1.0F : 0.0F; });
    const Plan plan = cholesky(a).plan();
    EXPECT_TRUE(plan.copied);
    EXPECT_GT(plan.block, block);
  }
}

/// The number of entries that the textbook's right-looking algorithm moves, divided by n^2.
struct Volume {
  double per_rank;  ///< A rank takes part in its rows of every panel, and its columns of every U.
  double total;
};

Volume textbook_volume(Method method, GridShape grid) {
  const double p = grid.rows;
  const double q = grid.cols;
  // QR sums V^H C and sends it back. LU swaps n pairs of rows right of the panels, most between two
  // ranks, and at the end moves each entry of L once.
  const double down = method == Method::qr ? 2 : 1;
  const double swaps = method == Method::lu ? 1.5 * (p - 1) / p : 0;
  return {1 / (2 * p) + down / (2 * q) + swaps / (p * q), (q - 1) / 2 + down * (p - 1) / 2 + swaps};
}

TEST(Schedule, EachRankHoldsAndSendsOnlyItsPart) {
  if (world_size() < 4) GTEST_SKIP() << "needs a grid of two dimensions";
  constexpr Index n = 1152;
  constexpr Index block = 16;
  constexpr double matrix_bytes = n * n * sizeof(double);
  constexpr double panel_bytes = n * block * sizeof(double);
  for (const Method method : methods) {
    const Dense values = matrix_for(method, n);
    for (const bool on_gpu : {false, true}) {
      SCOPED_TRACE(to_string(method) + (on_gpu ? " on the GPU" : " on the CPU"));
      const Gpu gpu = gpu_without_deep_steps();
      gpu->sizes.chunk_columns = 256;
      gpu->sizes.emulation = {};
      const Context context =
          on_gpu ? checked_context(gpu, {.transport = TransportKind::mpi}) : cpu_context();
      const Index before = bytes_given_to_mpi();
      ASSERT_EQ(factor_by(method, distribute<double>(context, values, block), {.block = block}), 0);

      // The library's own count must match what MPI was given, apart from pivots and status.
      const auto measured = static_cast<double>(bytes_given_to_mpi() - before);
      EXPECT_NEAR(context.ranks()[context.rank()].bytes_sent, measured, 0.02 * measured);

      const double local_bytes = matrix_bytes / context.size();
      const Volume volume = textbook_volume(method, context.grid());
      Index total = 0;
      for (const RankInfo& rank : context.ranks()) {
        // The CPU's steps take up to three blocks.
        EXPECT_LE(rank.peak_host_bytes, local_bytes + (on_gpu ? 1 : 30) * panel_bytes);
        EXPECT_LE(rank.peak_device_bytes, on_gpu ? local_bytes + 10 * panel_bytes : 0);
        EXPECT_LE(rank.bytes_sent, 1.5 * volume.per_rank * matrix_bytes);
        total += rank.bytes_sent;
      }
      EXPECT_LE(total, 1.5 * volume.total * matrix_bytes);
      EXPECT_GE(total, 0.9 * volume.total * matrix_bytes);
    }
  }
}

TEST(Schedule, NoRankHoldsAllOfAMatrixThatIsOneBlockWide) {
  if (world_size() < 4) GTEST_SKIP() << "needs 4 ranks";
  constexpr Index m = 40000;
  constexpr Index n = 48;
  const Dense values = Random(1).matrix<double>(m, n);
  for (const Method method : {Method::lu, Method::qr}) {
    const Context context = cpu_context(MPI_COMM_WORLD, GridShape{world_size(), 1});
    ASSERT_EQ(factor_by(method, distribute<double>(context, values, n)), 0);
    for (const RankInfo& rank : context.ranks())
      EXPECT_LT(rank.peak_host_bytes, m * n * 8) << to_string(method);
  }
}

TEST(Schedule, ResultsRepeatBitForBitWhateverTheDelays) {
  struct RandomDelay : Observer {
    void on_step(const StepTimes& /*times*/) override {
      if (random.chance(8))
        std::this_thread::sleep_for(std::chrono::microseconds(random.between(0, 500)));
    }
    Random random{static_cast<unsigned>(world_rank())};
  } delay;

  const Gpu gpu = checked_gpu();
  gpu->delays = true;
  for (const Context& context :
       {cpu_context(), checked_context(gpu, {.transport = TransportKind::mpi})}) {
    for (const Method method : methods) {
      const Matrix<double> original = distribute<double>(context, matrix_for(method, 40), 5);
      std::vector<Complex> first;
      for (int round = 0; round < (world_size() == 4 ? 200 : 10); ++round) {
        const Matrix<double> a = original.clone();
        ASSERT_EQ(factor_by(method, a, {.block = 5, .observers = {&delay}}), 0);
        const std::vector<Complex> factors = gather(a).entries;
        if (round == 0) first = factors;
        ASSERT_EQ(factors, first) << to_string(method) << ", round " << round;
      }
    }
  }
}

}  // namespace
}  // namespace rubato::test
