#include "checked/platform.hpp"

#include <gtest/gtest.h>

#include <chrono>
#include <deque>
#include <mutex>
#include <optional>
#include <random>
#include <thread>

#include "checked/device_comm.hpp"
#include "checked/memory.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::test {

namespace {

using local::Block;
using local::Operation;
using Clock = std::chrono::steady_clock;
/// Each task returns true when it is done, and false if it must be tried again.
using TaskList = std::deque<std::function<bool()>>;

/// Counts the creation of a device, queue or event, and throws if a failure is due.
void take_handle(CheckedPlatform& platform) {
  if (platform.handles_until_failure-- != 0) return;
  // An event that could not be created orders nothing, so races would be reported. They do not
  // matter, because the results are lost anyway.
  platform.detector.report = [](const std::string&) {};
  throw DeviceError("the checked GPU has no handle left");
}

/// The state that the queues, events and communicators of one device have in common.
struct DeviceState {
  CheckedPlatform& platform;
  std::mt19937 random;
  CheckedMemory memory{};
  local::cpu::ThreadPool pool{1};
  std::vector<std::shared_ptr<TaskList>> queues{};
  Index transfers_issued = 0;
  Index transfers_done = 0;
  int generation = 1;
  bool aborted = false;

  void check_health() const {
    if (platform.has_failed && platform.failure_is_fatal) throw DeviceError("the GPU has faulted");
  }

  /// Tries the first task of a few queues, which are picked at random.
  void run_random_tasks() {
    check_health();
    if (platform.delays && random() % 512 == 0) {
      std::this_thread::sleep_for(std::chrono::microseconds(random() % 300));
    }
    for (std::size_t turns = random() % (8 * queues.size()); turns > 0; --turns) {
      TaskList& work = *queues[random() % queues.size()];
      if (!work.empty() && work.front()()) work.pop_front();
    }
  }
};

struct CheckedEvent : local::DeviceEvent {
  explicit CheckedEvent(DeviceState& owner) : state(owner) {}

  bool reached() override {
    state.run_random_tasks();
    return time->has_value();
  }

  double seconds_since(const DeviceEvent& earlier) const override {
    const auto start = static_cast<const CheckedEvent&>(earlier).time->value();
    return std::chrono::duration<double>(time->value() - start).count();
  }

  DeviceState& state;
  std::shared_ptr<std::optional<Clock::time_point>> time;
};

struct CheckedQueue : local::Queue {
  explicit CheckedQueue(DeviceState& owner) : state(owner) { state.queues.push_back(work); }
  ~CheckedQueue() override { std::erase(state.queues, work); }

  void submit(const Operation& operation) override {
    state.check_health();
    if (state.platform.operations_until_failure-- == 0) {
      state.platform.has_failed = true;
      throw DeviceError("an injected failure");
    }
    Operation copy = operation;
    check_rules(copy);
    work->emplace_back([this, copy]() mutable {
      for (const local::Operand& operand : operands(copy)) {
        *operand.block = state.memory.translate(*operand.block);
      }
      local::cpu::execute(copy, state.pool);
      return true;
    });
  }

  void record(local::DeviceEvent& event) override {
    state.check_health();
    const auto time = std::make_shared<std::optional<Clock::time_point>>();
    static_cast<CheckedEvent&>(event).time = time;
    work->emplace_back([time] { return (*time = Clock::now()).has_value(); });
  }

  void wait_for(local::DeviceEvent& event) override {
    state.check_health();
    work->emplace_back(
        [time = static_cast<CheckedEvent&>(event).time] { return time->has_value(); });
  }

  void quiesce() noexcept override { work->clear(); }

  /// Throws if a real GPU could not run the operation.
  static void check_rules(Operation& operation) {
    if (const auto* copy = std::get_if<local::Copy>(&operation)) {
      const bool plain = !copy->from.transposed && !copy->from.conjugated;
      if (plain || (copy->from.on_device() && copy->to.on_device())) return;
      throw std::logic_error("a copy engine cannot transpose or conjugate");
    }
    if (std::holds_alternative<local::Trmm>(operation))
      throw std::logic_error("only hosts run Trmm");
    for (const local::Operand& operand : operands(operation)) {
      if (operand.block->empty() || operand.block->on_device()) continue;
      throw std::logic_error("a kernel was given host memory");
    }
  }

  DeviceState& state;
  std::shared_ptr<TaskList> work = std::make_shared<TaskList>();
};

/// Like NCCL's, this communicator joins its peers and launches a transfer only after the call.
struct CheckedDeviceComm : local::DeviceComm {
  CheckedDeviceComm(DeviceState& owner, const std::string& name, int rank, int size)
      : state(owner),
        joining(start_init(state.platform.network, name, rank, size, state.generation)) {
    ++state.platform.nccl_comms_made;
  }

  void submit(local::Queue& queue, const local::Transfer& transfer) override {
    state.check_health();
    if (!members || submitted)
      throw std::logic_error("a communicator was used before it was ready");
    state.platform.memory_limit -= std::exchange(bytes_to_take, 0);
    submitted = {&queue, transfer};
  }

  bool is_ready() override {
    state.run_random_tasks();
    using enum NcclFault;
    const NcclFault fault = state.platform.nccl_fault;
    if (fault == init_fails || (submitted && fault == transfer_fails))
      throw DeviceError("NCCL lost its network");
    if (!members && fault != init_hangs) members = joining();
    if (submitted && fault != transfer_hangs && state.random() % 4 != 0) {
      launch(*submitted->first, submitted->second);
      submitted.reset();
    }
    return members && !submitted;
  }

  bool orders_launches() const override { return state.platform.nccl_orders_launches; }

  void launch(local::Queue& queue, const local::Transfer& transfer) {
    local::Transfer translated = transfer;
    translated.data = state.memory.translate(transfer.data);
    for (auto* messages : {&translated.sends, &translated.receives}) {
      for (local::Message& message : *messages) message.data = state.memory.translate(message.data);
    }
    static_cast<CheckedQueue&>(queue).work->emplace_back(
        [&device = state, turn = state.transfers_issued++,
         step = start_transfer(*members, translated)] {
          if (turn != device.transfers_done && !device.platform.nccl_orders_launches)
            throw std::logic_error("a transfer could start before the one ahead of it");
          if (turn != device.transfers_done || !step()) return false;
          ++device.transfers_done;
          return true;
        });
  }

  void abort() override {
    static std::mutex mutex;
    const std::scoped_lock lock(mutex);
    for (const auto& work : state.queues) work->clear();
    state.aborted = true;
  }

  DeviceState& state;
  std::function<std::optional<DeviceCommMembers>()> joining;
  std::optional<DeviceCommMembers> members;
  std::optional<std::pair<local::Queue*, local::Transfer>> submitted;
  Index bytes_to_take = state.platform.nccl_comm_bytes;
};

class CheckedDevice : public local::Device {
 public:
  explicit CheckedDevice(CheckedPlatform& platform)
      : state_{platform, std::mt19937(platform.seed + platform.network.rank())} {}

  bool is_gpu() const override { return true; }

  void* allocate(Index bytes, Memory memory) override {
    CheckedPlatform& platform = state_.platform;
    const bool on_device = memory == Memory::device;
    if (platform.allocations_until_failure-- == 0 ||
        (on_device && bytes > platform.memory_limit - state_.memory.device_bytes())) {
      throw OutOfMemory("the checked GPU is full");
    }
    return state_.memory.allocate(bytes, memory, on_device && !platform.host_may_touch);
  }

  std::shared_ptr<void> pin(void* data, Index /*bytes*/) override {
    ++state_.platform.pins;
    return {data, [](void*) {}};
  }

  double free_bytes() override {
    return static_cast<double>(state_.platform.memory_limit - state_.memory.device_bytes());
  }

  void release(void* data, Memory /*memory*/) noexcept override {
    const local::Access freed{state_.memory.release(data), true};
    state_.platform.detector.on_work(nullptr, {&freed, 1}, nullptr);
  }

  std::unique_ptr<local::Queue> make_queue(local::Priority /*priority*/) override {
    take_handle(state_.platform);
    return std::make_unique<CheckedQueue>(state_);
  }

  std::unique_ptr<local::DeviceEvent> make_event() override {
    take_handle(state_.platform);
    return std::make_unique<CheckedEvent>(state_);
  }

  Index scratch_bytes(const Operation& operation) override {
    return local::cpu::scratch_bytes(operation, state_.pool);
  }

  void emulate_clock(std::optional<double> fraction) override {
    state_.pool.emulate_clock(fraction);
  }
  double brief_volume() const override { return state_.platform.brief_volume; }

  /// The ranks differ, so that they have to agree on a width.
  Index lu_leaf_width(const Block& /*panel*/, int /*ranks_on_device*/) const override {
    return 3 + state_.platform.network.rank() % 2;
  }

  void check_ownership(const void* data) override {
    require(state_.memory.holds(data), "the array is not in device memory");
  }

  void wait_for_caller(std::optional<void*> stream) noexcept override {
    state_.platform.waits_for_caller.push_back(stream);
  }

  std::string new_comm_id() override {
    if (state_.platform.nccl_fails_to_start) throw DeviceError("NCCL found no network");
    return concat(state_.platform.network.rank(), ' ', comm_ids_issued_++);
  }

  std::unique_ptr<local::DeviceComm> init_comm(const std::string& name, int rank,
                                               int size) override {
    if (std::exchange(state_.aborted, false)) {
      ++state_.generation;
      state_.transfers_done = state_.transfers_issued;
    }
    return std::make_unique<CheckedDeviceComm>(state_, name, rank, size);
  }

  double message_load() const override { return 1.0 / 16; }

  local::Listener* listener() override { return &state_.platform.detector; }

 private:
  DeviceState state_;
  Index comm_ids_issued_ = 0;
};

}  // namespace

CheckedPlatform::CheckedPlatform(MPI_Comm comm) : network(dist::Communicator::duplicate(comm)) {
  visible = {{"checked", concat("GPU-", network.rank())}};
  detector.report = [](const std::string& race) { ADD_FAILURE() << race; };
}

CheckedPlatform::~CheckedPlatform() { discard_transfers(network); }

std::unique_ptr<local::Device> CheckedPlatform::open(int index) {
  take_handle(*this);
  opened = visible.at(index).uuid;
  return std::make_unique<CheckedDevice>(*this);
}

}  // namespace rubato::test
