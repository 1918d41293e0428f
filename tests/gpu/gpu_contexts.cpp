// Runs the shared tests on real GPUs, over the transport that RUBATO_TRANSPORT names.
#include <optional>

#include "api/access.hpp"
#include "fixtures/solver_fixture.hpp"

namespace rubato::test {

namespace {

/// The real GPUs, with sizes at which small matrices take deep steps and both kinds of LU panel.
class SmallSizes : public local::Platform {
 public:
  explicit SmallSizes(std::shared_ptr<Platform> real) : real_(std::move(real)) {}
  std::vector<local::GpuInfo> gpus() override { return real_->gpus(); }
  std::unique_ptr<local::Device> open(int index) override { return real_->open(index); }
  bool has_nccl() override { return real_->has_nccl(); }
  std::string describe_nccl() override { return real_->describe_nccl(); }

  local::Tuning tuning() const override {
    local::Tuning tuning = real_->tuning();
    tuning.depth = {.least = 8, .most = 128, .count = 1};
    tuning.gathered_rows = 150;
    tuning.emulation.piece_rows = 2 * tuning.emulation.tile;
    tuning.emulation.piece_columns = tuning.emulation.piece_depth = 4 * tuning.emulation.tile;
    return tuning;
  }

 private:
  std::shared_ptr<Platform> real_;
};

Context context_with(Arithmetic arithmetic) {
  dist::Hardware hardware = dist::Hardware::real();
  hardware.load_platform = [load = hardware.load_platform] {
    return std::make_shared<SmallSizes>(load());
  };
  const Options options{.arithmetic = arithmetic, .working_ranks = WorkingRanks::all};
  return PrivateAccess::make<Context>(std::make_shared<dist::Runtime>(
      dist::Communicator::duplicate(MPI_COMM_WORLD), options, hardware));
}

// One context serves most tests, since starting NCCL takes seconds. It outlives MPI_Finalize.
const Context& shared_context() {
  static const Context context = context_with(Arithmetic::automatic);
  return context;
}

bool is_small() {
  const std::string name = testing::UnitTest::GetInstance()->current_test_info()->name();
  return name.find("Small") != std::string::npos;
}

}  // namespace

Scale scale() {
  // Ranks that share a GPU take turns on it, so each message takes milliseconds.
  if (world_size() > 1) return {.rounds = 2, .size = 200, .block = 80, .fast_block = 160};
  return {.rounds = is_small() ? 2 : 8, .size = 300, .block = 100, .fast_block = 320};
}

std::string obstacle() {
  return shared_context().backend() == Backend::cuda ? "" : "there is no GPU";
}

Context emulating_context() {
  static const Context context = context_with(Arithmetic::emulated);
  return context;
}

std::vector<Context> typical_contexts() { return {shared_context()}; }

Context random_context(Random& /*random*/) { return shared_context(); }

}  // namespace rubato::test
