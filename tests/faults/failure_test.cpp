// Tests that after any failure on one rank, all ranks throw the same error and can go on.
#include <fcntl.h>
#include <unistd.h>

#include <cstdlib>

#include "api/access.hpp"
#include "fixtures/case.hpp"
#include "fixtures/checked_contexts.hpp"
#include "fixtures/lapack.hpp"
#include "fixtures/stray_messages.hpp"
#include "support/shared_folder.hpp"

namespace rubato::test {
namespace {

bool is_last_rank() { return world_rank() == world_size() - 1; }

/// Factors and solves a system whose solution is all ones, and returns the 1-norm of the error.
double solve_by(Method method, const Context& context, PanelPlacement panel) {
  constexpr Index n = 48;
  const Dense values = matrix_for(method, n);
  const Dense ones = tabulate(n, 1, [](Index, Index) { return 1; });
  const auto a = distribute<double>(context, values, 7);
  const auto x = distribute<double>(context, values * ones, 7);
  const FactorOptions options{.block = 6, .panel = panel};
  if (method == Method::cholesky) cholesky(a, Uplo::lower, options).solve(x);
  if (method == Method::lu) lu(a, options).solve(x);
  if (method == Method::qr) qr(a, options).solve(x, x);
  if (method == Method::qrcp) {
    const Pivoting pivoting =
        panel == PanelPlacement::host ? Pivoting::exact : Pivoting::randomized;
    qrcp(a, {}, {.block = 6, .pivoting = pivoting}).solve(x.clone(Memory::host), x);
  }
  return one_norm(gather(x) - ones);
}

/// Makes the last rank fail at points spread over a whole solve. `counter` selects the
/// kind of call.
template <class Expected>
void fail_throughout(Index CheckedPlatform::*counter, const Options& options,
                     const std::vector<Method>& tried = {Method::cholesky, Method::lu, Method::qr,
                                                         Method::qrcp, Method::qrcp}) {
  Random random(1);
  for (int turn = 0; const Method method : tried) {
    const PanelPlacement panel = ++turn % 2 == 0 ? PanelPlacement::host : PanelPlacement::device;
    const Gpu gpu = checked_gpu();
    const Context context = checked_context(gpu, options);
    solve_by(method, context, panel);
    (*gpu).*counter = never;
    solve_by(method, context, panel);
    const Index total = gpu->network.gather(never - (*gpu).*counter).back();
    ASSERT_GT(total, 0);

    for (Index point = 0; point < total; point += random.between(1, total / 6 + 1)) {
      SCOPED_TRACE(concat(to_string(method), ", point ", point, " of ", total));
      (*gpu).*counter = is_last_rank() ? point : never;
      const std::string message = error_of<Expected>([&] { solve_by(method, context, panel); });
      EXPECT_TRUE(world_size() == 1 || mentions(message, concat("rank ", world_size() - 1)));
      ASSERT_LT(solve_by(method, context, panel), 1e-10);
    }
  }
}

TEST(Failure, OfAnOperationOnOneRankEndsAll) {
  for (const TransportKind transport : {TransportKind::mpi, TransportKind::nccl}) {
    for (const Pivoting pivoting : {Pivoting::partial, Pivoting::tournament}) {
      fail_throughout<DeviceError>(&CheckedPlatform::operations_until_failure,
                                   {.transport = transport, .pivoting = pivoting});
    }
  }
}

TEST(Failure, OfAnAllocationOnOneRankEndsAll) {
  // Partial pivoting would not fail, because it can do without some of its buffers.
  fail_throughout<OutOfMemory>(&CheckedPlatform::allocations_until_failure,
                               {.transport = TransportKind::mpi, .pivoting = Pivoting::tournament});
}

TEST(Failure, InMixedPrecisionEndsAllOrFallsBack) {
  const Options options{.transport = TransportKind::mpi, .precision = Precision::mixed};
  fail_throughout<DeviceError>(&CheckedPlatform::operations_until_failure, options,
                               {Method::cholesky, Method::lu});

  const Gpu gpu = checked_gpu();
  const Context context = checked_context(gpu, options);
  for (const Method method : {Method::cholesky, Method::lu}) {
    solve_by(method, context, PanelPlacement::device);
    gpu->allocations_until_failure = never;
    solve_by(method, context, PanelPlacement::device);
    const Index total = gpu->network.gather(never - gpu->allocations_until_failure).back();
    for (Index point = 0; point < total; point += total / 20 + 1) {
      gpu->allocations_until_failure = is_last_rank() ? point : never;
      EXPECT_LT(solve_by(method, context, PanelPlacement::device), 1e-10) << point;
    }
  }
}

TEST(Failure, InTheEigensolverEndsAll) {
  for (const TransportKind transport : {TransportKind::mpi, TransportKind::nccl}) {
    const Gpu gpu = checked_gpu();
    const Context context = checked_context(gpu, {.transport = transport});
    const auto a = distribute<double>(context, tabulate(30, 30, min_ij), 7);
    const auto solve = [&] { return eig(a, a.clone(Memory::host)).values; };
    const std::vector<double> usual = solve();
    for (const auto counter : {&CheckedPlatform::operations_until_failure,
                               &CheckedPlatform::allocations_until_failure}) {
      (*gpu).*counter = never;
      solve();
      const Index total = gpu->network.gather(never - (*gpu).*counter).back();
      for (Index point = 0; point < total; point += total / 9 + 1) {
        (*gpu).*counter = is_last_rank() ? point : never;
        std::string message;
        try {
          // A product that is refused its buffers takes narrower ones.
          EXPECT_EQ(solve(), usual) << point;
          EXPECT_EQ(counter, &CheckedPlatform::allocations_until_failure) << point;
        } catch (const Error& error) {
          message = error.what();
        }
        for (const std::string& other : gpu->network.gather(message)) EXPECT_EQ(other, message);
        ASSERT_EQ(solve(), usual) << point;
      }
    }
  }
}

TEST(Failure, OfAWholeDeviceEndsAll) {
  Random random(1);
  for (const TransportKind transport : {TransportKind::mpi, TransportKind::nccl}) {
    for (int round = 0; round < 12; ++round) {
      const Gpu gpu = checked_gpu();
      const Context context = checked_context(gpu, {.transport = transport});
      const Index point = random.between(0, 60);
      SCOPED_TRACE(concat(to_string(transport), ", point ", point));
      gpu->failure_is_fatal = true;
      gpu->operations_until_failure = is_last_rank() ? point : never;
      const PanelPlacement panel = round == 3 ? PanelPlacement::host : PanelPlacement::device;
      const auto solve = [&] { solve_by(static_cast<Method>(round % 4), context, panel); };
      EXPECT_TRUE(mentions(error_of<DeviceError>(solve), "an injected failure"));
    }
  }
}

TEST(Failure, ThatNoRankReportsGivesNoWrongResult) {
  if (world_size() == 1) GTEST_SKIP() << "a lone rank has no alarms";
  const Context context = checked_context(checked_gpu(), {.transport = TransportKind::nccl});
  for (const Method method : methods) {
    const auto solve = [&] { return solve_by(method, context, PanelPlacement::device); };
    probes_find_a_stray = is_last_rank();
    EXPECT_TRUE(mentions(error_of<DeviceError>(solve), "no rank has raised"));
    probes_find_a_stray = false;
    EXPECT_LT(solve(), 1e-9);
  }
}

TEST(Failure, OfMemoryOnOneRankLeavesTheMatrixIntact) {
  for (const Method method : methods) {
    const Dense values = matrix_for(method, 48);
    for (const Memory memory : {Memory::host, Memory::device}) {
      const Gpu gpu = checked_gpu();
      const Context context = checked_context(gpu, {.transport = TransportKind::mpi});
      const auto a = distribute<double>(context, values, 8, memory);
      Index failures = 0;
      for (bool failed = true; failed; ++failures) {
        gpu->allocations_until_failure = is_last_rank() ? failures : never;
        try {
          failed = factor_by(method, a) != 0;
        } catch (const OutOfMemory&) {
          ASSERT_EQ(gather(a).entries, values.entries) << to_string(method) << ", " << failures;
        }
      }
      EXPECT_GT(failures, 3);
    }
  }
}

TEST(Failure, ToFindMemoryOnOneRankTakesAllOutOfCore) {
  const Gpu gpu = checked_gpu();
  const Context context = checked_context(gpu);
  const Dense values = tabulate(240, 240, min_ij);
  const auto a = distribute<double>(context, values, 4);
  if (is_last_rank()) gpu->memory_limit = 1000;
  EXPECT_TRUE(mentions(error_of<OutOfMemory>([&] { cholesky(a); }), "the GPU has 1000 bytes free"));
  EXPECT_EQ(gather(a).entries, values.entries);

  if (is_last_rank()) gpu->memory_limit = a.local_rows() * a.local_cols() * 6;
  EXPECT_GT(cholesky(a).plan().slabs, 1);
  EXPECT_EQ(triangle(gather(a), Uplo::lower).entries,
            triangle(tabulate(240, 240, [](Index, Index) { return 1; }), Uplo::lower).entries);
}

/// Throws on the last rank after the given number of steps.
struct ThrowingObserver : Observer {
  explicit ThrowingObserver(Index steps) : steps_left(steps) {}
  bool wants_activities() const override { return true; }
  void on_progress(double /*fraction*/, double /*seconds*/) override {
    if (--steps_left == 0 && is_last_rank()) throw IoError("objection");
  }

  Index steps_left;
};

TEST(Failure, OfAnObserverAfterAnyStepEndsAll) {
  constexpr Index steps = 6;
  const Context context = checked_context(gpu_without_deep_steps());
  for (const Method method : methods) {
    for (Index step = 1; step <= steps; ++step) {
      ThrowingObserver observer(step);
      const auto a = distribute<double>(context, matrix_for(method, 4 * steps), 4);
      const FactorOptions options{.block = 4, .observers = {&observer}};
      EXPECT_TRUE(mentions(error_of<IoError>([&] { factor_by(method, a, options); }), "objection"))
          << to_string(method) << ", step " << step;
    }
  }
}

/// Makes the last rank's scratch files unreadable and unwritable after the given number of steps.
struct DiskFaultInjector : Observer {
  explicit DiskFaultInjector(Index steps) : steps_left(steps) {}
  void on_progress(double /*fraction*/, double /*seconds*/) override {
    if (steps_left-- != 0 || !is_last_rank()) return;
    for (const auto& link : std::filesystem::directory_iterator("/proc/self/fd")) {
      std::error_code closed;
      if (!std::filesystem::read_symlink(link, closed).string().starts_with(folder.path()))
        continue;
      const int unusable = ::open("/", O_RDONLY | O_CLOEXEC);
      ::dup2(unusable, std::stoi(link.path().filename()));
      ::close(unusable);
    }
  }

  Index steps_left;
  SharedFolder folder;
};

TEST(Failure, OfADiskOnOneRankEndsAll) {
  for (const Method method : methods) {
    for (const Index steps : {0, 17, 40}) {
      DiskFaultInjector injector(steps);
      const Context context = checked_context(checked_gpu(), {.scratch = injector.folder.path()});
      const auto a = distribute<double>(context, matrix_for(method, 160), 4, Memory::scratch);
      const FactorOptions options{.block = 4, .observers = {&injector}};
      const Cap cap(context, least_in_core(method, a, options) * 3 / 4);
      EXPECT_TRUE(
          mentions(error_of<IoError>([&] { factor_by(method, a, options); }), "a scratch file"));
    }
  }
}

TEST(Failure, OfCholeskyOutOfCoreIsLapacksInfoAndIsNeverSaved) {
  const SharedFolder folder;
  const Context context = checked_context(checked_gpu());
  const Checkpoint checkpoint(context, folder.path(), 0);
  Dense values = tabulate(137, 137, min_ij);
  values(99, 99) -= 1;
  for (const bool resumes : {false, true}) {
    const auto a = distribute<double>(context, values, 4);
    const FactorOptions options{.block = 4, .checkpoint = &checkpoint};
    const Cap cap(context, least_in_core(Method::cholesky, a, options) * 3 / 4);
    const auto factored = cholesky(a, Uplo::lower, options);
    EXPECT_GT(factored.plan().slabs, 1);
    EXPECT_EQ(factored.info(), 100);
    EXPECT_EQ(factored.resumed_from_column().has_value(), resumes);
    EXPECT_LT(factored.resumed_from_column().value_or(0), 100);
  }
}

TEST(Failure, OfTheCallersEntryFunctionOnOneRankEndsAll) {
  const Matrix<double> a(checked_context(checked_gpu()), {8, 8, 1, 1}, Memory::device);
  const auto entry = [](Index i, Index j) {
    return i + j < 14 ? 1.0 : throw std::domain_error("corner");
  };
  EXPECT_TRUE(mentions(error_of<Error>([&] { a.fill(entry); }), "corner"));
}

TEST(Failure, ToReblockFallsBackOnTheCallersBlocks) {
  if (world_size() == 1) GTEST_SKIP() << "one rank never re-blocks";
  const Gpu gpu = checked_gpu();
  const Context context = checked_context(gpu);
  const auto a = distribute<double>(context, tabulate(120, 120, min_ij), 2, Memory::device);
  if (is_last_rank()) gpu->memory_limit = a.local_rows() * a.local_cols() * 12;
  const auto factored = cholesky(a);
  EXPECT_TRUE(factored.ok());
  EXPECT_FALSE(factored.plan().copied);
  EXPECT_EQ(factored.plan().block, 2);
}

TEST(Failure, ToFitDeepUpdatesFallsBackOnOneBlockForEachStep) {
  if (world_size() == 1) GTEST_SKIP() << "one rank takes wide blocks instead";
  const Dense values = Random(1).matrix<Complex>(200, 200);
  const Gpu gpu = checked_gpu();
  const Context context = checked_context(gpu, {.grid = GridShape{world_size(), 1}});
  const auto steps_taken = [&](Index bytes_short) {
    const auto a = distribute<Complex>(context, values, 4, Memory::device);
    struct : Observer {
      void on_start(const SweepInfo& sweep) override { steps = sweep.steps; }
      Index steps = 0;
    } counter;
    const FactorOptions options{
        .block = 4, .arithmetic = Arithmetic::native, .observers = {&counter}};
    const Cap cap(context, plan(Method::lu, a, options).needs.device_bytes - bytes_short);
    const auto factored = lu(a, options);
    EXPECT_TRUE(factored.plan().column_by_column);
    EXPECT_EQ(factored.pivots(), lapack_lu<Complex>(values).pivots);
    EXPECT_LT(
        ratio<Complex>(product_of_lu(gather(a), factored.pivots()) - values, one_norm(values)),
        stable);
    return counter.steps;
  };
  EXPECT_LT(steps_taken(-(1 << 20)), 25);
  EXPECT_EQ(steps_taken(1), 50);
}

TEST(Failure, OfNcclToStartIsAnErrorOnlyIfNcclWasAskedFor) {
  if (world_size() == 1) GTEST_SKIP() << "one rank needs no transport";
  const Gpu gpu = checked_gpu();
  gpu->nccl_fails_to_start = true;
  const Context asked = checked_context(gpu, {.transport = TransportKind::nccl});
  error_of<DeviceError>([&] { solve_by(Method::lu, asked, PanelPlacement::device); });

  const Context automatic = checked_context(gpu);
  EXPECT_LT(solve_by(Method::lu, automatic, PanelPlacement::device), 1e-10);
  ASSERT_EQ(automatic.warnings().size(), 1U);
  EXPECT_TRUE(mentions(automatic.warnings()[0], "NCCL did not start"));
}

TEST(BadInput, OnOneRankIsTheSameErrorOnAll) {
  const Context context = cpu_context();
  const Layout layout{60, 60, 4, 4};
  std::vector<double> array(60 * 60);
  const auto view = [&](double* data, Index ld) {
    return error_of<InvalidArgument>([&] {
      Matrix<double>::view(context, layout, is_last_rank() ? data : array.data(),
                           is_last_rank() ? ld : 60);
    });
  };
  EXPECT_TRUE(mentions(view(nullptr, 60), "null"));
  EXPECT_TRUE(mentions(view(array.data(), 3), "leading dimension is 3"));

  if (is_last_rank()) setenv("RUBATO_BLOCK", "large", 1);
  EXPECT_TRUE(
      mentions(error_of<InvalidArgument>([] { cpu_context(); }), "RUBATO_BLOCK: \"large\""));
  unsetenv("RUBATO_BLOCK");
}

TEST(BadInput, IsRefusedBeforeACheckpointOverwritesA) {
  const SharedFolder folder;
  const Context context = cpu_context();
  const Dense values = tabulate(9, 9, min_ij);
  const Checkpoint checkpoint(context, folder.path());
  checkpoint.request_stop();
  EXPECT_THROW(lu(distribute<double>(context, values, 2), {.block = 2, .checkpoint = &checkpoint}),
               Stopped);

  const auto a = distribute<double>(context, values, 2);
  FactorOptions options{.block = 2, .checkpoint = &checkpoint};
  if (is_last_rank()) options.observers = {nullptr};
  EXPECT_TRUE(mentions(error_of<InvalidArgument>([&] { lu(a, options); }), "an observer is null"));
  EXPECT_EQ(one_norm(gather(a) - values), 0);
  options.checkpoint = nullptr;
  EXPECT_THROW(qrcp(a, {}, options), InvalidArgument);
}

TEST(BadInput, RanksThatDisagreeAreToldSo) {
  if (world_size() == 1) GTEST_SKIP() << "needs two ranks";
  const auto disagreement = [](auto call) {
    return mentions(error_of<InvalidArgument>(call), "disagree");
  };
  const Context context = cpu_context();
  const Matrix<double> a(context, 8, 8);
  EXPECT_TRUE(disagreement([&] { Matrix<double>(context, is_last_rank() ? 9 : 8, 8); }));
  EXPECT_TRUE(disagreement([&] { factor_by(is_last_rank() ? Method::lu : Method::qr, a); }));
  EXPECT_TRUE(disagreement([&] { lu(a.submatrix(is_last_rank() ? 1 : 0, 0, 4, 4)); }));
  const Matrix<double> foreign(cpu_context(), 8, 8);
  EXPECT_TRUE(disagreement([&] { copy(is_last_rank() ? foreign : a, a); }));
  EXPECT_TRUE(disagreement([] { cpu_context(MPI_COMM_WORLD, {}, is_last_rank() ? 8 : 16); }));
}

TEST(BadInput, NamesItsCause) {
  const auto refused = [](const char* cause, auto call) {
    EXPECT_TRUE(mentions(error_of<InvalidArgument>(call), cause));
  };
  const Context context = cpu_context();
  const auto a = distribute<double>(context, tabulate(8, 8, min_ij), 2);
  const Matrix<double> wide(context, 4, 8);
  refused("grid needs 35 ranks", [] { cpu_context(MPI_COMM_WORLD, GridShape{5, 7}); });
  refused("\"0\" is not a positive", [] { cpu_context(MPI_COMM_WORLD, {}, 0); });
  refused("MPI_COMM_NULL", [] { cpu_context(MPI_COMM_NULL); });
  refused("back end is cpu", [] { Context(MPI_COMM_WORLD, {Backend::cpu, TransportKind::nccl}); });
  refused("not CUDA-aware",
          [] { checked_context(checked_gpu(), {.transport = TransportKind::cuda_mpi}); });
  refused("back end is cpu", [&] { lu(a, {.panel = PanelPlacement::device}); });
  refused("cuda back end", [&] { a.clone(Memory::device); });
  refused("negative", [&] { Matrix<double>(context, -1, 1); });
  refused("source row", [&] { Matrix<double>(context, Layout{4, 4, 2, 2, 9, 0}); });
  refused("does not lie within", [&] { a.submatrix(4, 4, 5, 1); });
  refused("square", [&] { cholesky(wide); });
  refused("B is 4 x 8", [&] { lu(a.clone()).solve(wide); });
  refused("different contexts", [&] { copy(a, Matrix<double>(cpu_context(), 8, 8)); });
  refused("overlaps", [&] { gemm(Op::none, Op::none, 1, a, a, 0, a); });
  refused("pivot 9", [&] { LU<double>::from_factors(wide, {1, 2, 3, 9}); });
  refused("1-norm", [&] { Cholesky<double>::from_factors(a).rcond(); });
  EXPECT_TRUE(
      mentions(error_of<OutOfMemory>([&] { Matrix<double>(context, 1 << 22, 1 << 22); }), "TiB"));

  // Parts of one array that interleave in memory do not overlap.
  copy(a.submatrix(0, 0, 4, 8), a.submatrix(4, 0, 4, 8));
  EXPECT_EQ(gather(a)(7, 7), 4.0);
}

}  // namespace
}  // namespace rubato::test
