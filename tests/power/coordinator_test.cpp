// Tests the meters and clocks of checked GPUs, with our NVML code and a stand-in for NVML itself.
#include <dlfcn.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "api/access.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/sweep/schedule_observer.hpp"
#include "fixtures/case.hpp"
#include "fixtures/checked_contexts.hpp"
#include "internal/abilities.hpp"
#include "power/hardware/sysfs.hpp"
#include "support/shared_folder.hpp"

namespace rubato::test {
namespace {

struct Power : testing::Test {
  void SetUp() override {
    if (world_size() != 2) GTEST_SKIP() << "needs 2 ranks";
    void* library = dlopen(NVML_STAND_IN, RTLD_NOW | RTLD_LOCAL);
    ASSERT_TRUE(library != nullptr && dlsym(library, "rubato_nvml_stand_in") != nullptr);
    setenv("NVML_STAND_IN_FOLDER", folder.path("").c_str(), 1);
    use_card(concat("GPU-", world_rank()));
  }

  void use_card(const std::string& uuid) {
    gpu->visible = {{"checked", uuid}};
    // The tests slow a GPU fifty times, and emulating its products on a CPU would take minutes.
    gpu->sizes.emulation = {};
    card = folder.path(uuid);
    count_to(1000);
  }

  void count_to(Index millijoules) const {
    MPI_Barrier(MPI_COMM_WORLD);
    std::ofstream(card + ".energy") << millijoules;
    MPI_Barrier(MPI_COMM_WORLD);
  }

  Context context_with(Options options) {
    options.log = [this](const std::string& text) { logged.push_back(text); };
    options.grid = {1, 2};
    // The stand-in's clocks slow nothing, so the limit on the delay is lifted.
    options.max_slowdown = 100;
    // Its switches take no time. On this curve, slowing the critical rank saves no energy.
    if (knows_the_curve) options.power_curve = PowerCurve{400, {{1, 700}, {0.5, 500}}, 0};
    const dist::Hardware environment{[this] { return gpu; }, false, NVML_STAND_IN, sysfs};
    return PrivateAccess::make<Context>(std::make_shared<dist::Runtime>(
        dist::Communicator::duplicate(MPI_COMM_WORLD), options, environment));
  }

  void write_sysfs(const std::filesystem::path& file, const char* text) {
    sysfs = folder.path(concat("sys", world_rank()));
    std::filesystem::create_directories((sysfs / file).parent_path());
    std::ofstream(sysfs / file) << text;
  }

  /// Sets the energy counter of a single package that has all the cores.
  void count_package_to(const char* microjoules) {
    for (unsigned cpu = 0; cpu < static_cast<unsigned>(sysconf(_SC_NPROCESSORS_CONF)); ++cpu) {
      write_sysfs(concat("devices/system/cpu/cpu", cpu, "/topology/physical_package_id"), "0");
    }
    const std::filesystem::path zone = "class/powercap/intel-rapl:0";
    write_sysfs(zone / "name", "package-0");
    write_sysfs(zone / "max_energy_range_uj", "10000000");
    write_sysfs(zone / "energy_uj", microjoules);
  }

  /// Factors with rank 1 far slower than rank 0.
  static LU<double> factor_unevenly(const Context& context, FactorOptions options = {}) {
    const auto a = distribute<double>(context, matrix_for(Method::lu, 320), 8, Memory::device);
    if (world_rank() == 1) runtime_of(context).gpu().emulate_clock(0.02);
    options.block = 8;
    return lu(a, options);
  }

  std::vector<std::string> setter_calls() const {
    std::vector<std::string> lines;
    std::ifstream log(card + ".log");
    for (std::string line; std::getline(log, line);) lines.push_back(line);
    return lines;
  }

  /// Checks that rank 0's card was limited to less than its power cap allows, and then restored.
  void expect_lowered_and_then(const std::string& restoring) const {
    const std::vector<std::string> calls = setter_calls();
    if (world_rank() == 1 && calls.empty()) return;
    ASSERT_GE(calls.size(), 2U);
    EXPECT_LT(std::stoi(calls.front().substr(std::string("lock 300 ").size())), 1500);
    EXPECT_EQ(calls.back(), restoring);
  }

  static constexpr PowerMode reclaim = PowerMode::reclaim;
  static constexpr ClockControl direct = ClockControl::direct;
  SharedFolder folder;
  Gpu gpu = gpu_without_deep_steps();
  bool knows_the_curve = true;
  std::string card;
  std::string sysfs;
  std::vector<std::string> logged;
};

TEST_F(Power, ASharedGpuIsCountedOnceAndAMissingMeterIsUnset) {
  use_card("GPU-shared");
  EnergyMeter meter(context_with({}));
  EXPECT_FALSE(meter.read().job.total());
  count_to(7000);
  const Energy energy = meter.read();
  EXPECT_EQ(energy.job.gpu, 6);
  EXPECT_EQ(energy.ranks.at(1).gpu, 3);
  EXPECT_FALSE(energy.job.cpu);
}

TEST_F(Power, AJobWithAnUnmeteredGpuHasNoSum) {
  if (world_rank() == 1) gpu->visible = {{"checked", "GPU-unknown"}};
  EnergyMeter meter(context_with({}));
  count_to(7000);
  const Energy energy = meter.read();
  EXPECT_EQ(energy.ranks.at(0).gpu, 6);
  EXPECT_FALSE(energy.job.total());
}

TEST_F(Power, ASharedProcessorIsCountedOnceThroughAWrap) {
  count_package_to("8000000");
  EnergyMeter meter(context_with({}));
  count_package_to("1000000");
  EXPECT_FALSE(meter.read().job.total()) << "the GPUs have no reading yet";
  count_to(7000);
  const Energy energy = meter.read();
  EXPECT_EQ(energy.job.cpu, 3);
  EXPECT_EQ(energy.job.total(), 15);
  EXPECT_TRUE(power::open_cpu_meters(sysfs, std::array{0, 1 << 20}).empty());
}

TEST_F(Power, ARankSleepsWhileItWaitsForAnother) {
  const Context context = context_with({});
  const std::clock_t began = std::clock();
  dist::on_root(runtime_of(context).comm(),
                [] { std::this_thread::sleep_for(std::chrono::seconds(1)); });
  EXPECT_LT(std::clock() - began, CLOCKS_PER_SEC / 2);
}

TEST_F(Power, ObservingFindsTheSlowRankAndCallsNoSetter) {
  const Context context = context_with({.power = PowerMode::observe, .clocks = direct});
  EXPECT_EQ(power_abilities(context).at(1).meters, "NVML");
  const PowerReport report = factor_unevenly(context).power().value_or(PowerReport{});
  const RankPower fast = report.ranks.at(0).value_or(RankPower{});
  const RankPower slow = report.ranks.at(1).value_or(RankPower{});
  EXPECT_GT(fast.speed, slow.speed);
  EXPECT_GT(fast.backend.slack, slow.backend.slack);
  EXPECT_LT(fast.backend.advised, 1);
  EXPECT_EQ(fast.backend.mean, 1);
  EXPECT_TRUE(setter_calls().empty());
}

TEST_F(Power, ObservingAdvisesAClockBelowThatOfThePowerCap) {
  knows_the_curve = false;
  const Context context = context_with({.power = PowerMode::observe});
  const PowerReport report = factor_unevenly(context).power().value_or(PowerReport{});
  EXPECT_EQ(report.ranks.at(1).value_or(RankPower{}).megahertz, 1500);
  EXPECT_EQ(report.estimates.at(2).megahertz, 1200);
  const ClockEstimate advised = report.advised.value_or(ClockEstimate{});
  EXPECT_NEAR(advised.megahertz.value_or(0), 1500 * advised.speed, 1);
  EXPECT_LE(advised.least_saved, advised.most_saved);
}

TEST_F(Power, ABriefRunRisksNoSwitchOfUnknownLength) {
  knows_the_curve = false;
  const Context context = context_with({.power = reclaim, .clocks = direct});
  const auto a = distribute<double>(context, matrix_for(Method::lu, 64), 8, Memory::device);
  EXPECT_TRUE(lu(a, {.block = 8}).ok());
  EXPECT_TRUE(setter_calls().empty());
}

TEST_F(Power, ReclaimLowersTheFastCardAndResetsIt) {
  const auto factors = factor_unevenly(context_with({.power = reclaim, .clocks = direct}));
  EXPECT_LT(factors.power().value_or(PowerReport{}).ranks.at(0).value_or(RankPower{}).backend.mean,
            1);
  expect_lowered_and_then("reset");
  EXPECT_TRUE(logged.empty());
}

TEST_F(Power, ASitesOwnLockIsPutBack) {
  factor_unevenly(context_with({.power = reclaim, .clocks = direct, .gpu_lock = {{900, 1700}}}));
  expect_lowered_and_then("lock 900 1700");
}

TEST_F(Power, AFailureOnOneRankEndsAllWithTheClocksRestored) {
  struct FailingObserver : Observer {
    void on_step(const StepTimes& times) override {
      if (world_rank() == 1 && times.step == 30) throw std::runtime_error("sabotage");
    }
  } failing;
  const Context context = context_with({.power = reclaim, .clocks = direct});
  EXPECT_TRUE(mentions(
      error_of<Error>([&] { factor_unevenly(context, {.observers = {&failing}}); }), "sabotage"));
  expect_lowered_and_then("reset");
}

TEST_F(Power, AClockThatCannotBeRestoredIsReportedAsSuch) {
  struct Revoker : Observer {
    void on_step(const StepTimes& /*times*/) override {
      if (std::filesystem::exists(card + ".log")) std::ofstream(card + ".denied") << '\n';
    }
    std::string card;
  } revoker;
  revoker.card = card;
  const Context context = context_with({.power = reclaim, .clocks = direct});
  EXPECT_TRUE(factor_unevenly(context, {.observers = {&revoker}}).ok());
  ASSERT_EQ(context.warnings().size(), 1U);
  EXPECT_TRUE(mentions(context.warnings().front(), "NOT been restored"));
}

TEST_F(Power, NoPermissionOrMigMeansOneWarningAndASolve) {
  for (const auto& [mark, cause] : {std::pair{".denied", "takes root"}, {".mig", "no clocks"}}) {
    std::ofstream(card + mark) << '\n';
    const Context context = context_with({.power = reclaim, .clocks = direct});
    for (int round = 0; round < 2; ++round) {
      const auto factors = factor_unevenly(context);
      EXPECT_TRUE(factors.ok());
      EXPECT_EQ(factors.power().value_or(PowerReport{}).clocks, ClockControl::none);
    }
    ASSERT_EQ(context.warnings().size(), 1U);
    EXPECT_TRUE(mentions(context.warnings().front(), cause));
    EXPECT_TRUE(setter_calls().empty());
  }
}

TEST_F(Power, FactorsAreTheSameInEveryModeInCoreAndOut) {
  const Context context = context_with({.clocks = ClockControl::emulate});
  for (const Method method : methods) {
    for (const Memory memory : {Memory::device, Memory::scratch}) {
      const Dense values = matrix_for(method, 96);
      const auto factors_in = [&](PowerMode mode) {
        const auto a = distribute<double>(context, values, 4, memory);
        std::optional<Cap> cap;
        if (memory == Memory::scratch)
          cap.emplace(context, least_in_core(method, a, {.block = 4}) * 3 / 4);
        EXPECT_EQ(factor_by(method, a, {.block = 4, .power = mode}), 0);
        cap.reset();
        return gather(a);
      };
      const Dense plain = factors_in(PowerMode::off);
      for (const PowerMode mode : {PowerMode::observe, PowerMode::race, reclaim}) {
        EXPECT_EQ(factors_in(mode).entries, plain.entries) << to_string(mode);
      }
    }
  }
}

TEST_F(Power, TheScheduleHasEveryStepThatIsTaken) {
  struct Counter : dist::ScheduleObserver {
    void on_schedule(const dist::Schedule& schedule) override { left = std::ssize(schedule.steps); }
    void on_progress(double /*fraction*/, double /*seconds*/) override { --left; }
    Index left = -1;
  } counter;
  const Context context = context_with({});
  const auto a = distribute<double>(context, matrix_for(Method::lu, 96), 4, Memory::pinned);
  const Cap cap(context, least_in_core(Method::lu, a, {.block = 4}) * 3 / 4);
  EXPECT_GT(lu(a, {.block = 4, .observers = {&counter}}).plan().slabs, 1);
  EXPECT_EQ(counter.left, 0);
}

}  // namespace
}  // namespace rubato::test
