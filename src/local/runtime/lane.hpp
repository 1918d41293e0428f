// A lane is an in-order stream of tasks on top of a device queue. A task is an operation, a
// transfer, a piece of host work, or the recording of or the wait for an event.
//
// Enqueuing never blocks. The lane holds each task until the scheduler finds that it can start.
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <variant>

#include "local/runtime/device.hpp"

namespace rubato::local {

class Scheduler;

namespace cpu {
class ThreadPool;
}

/// A point in a lane. A default-constructed event counts as reached.
class Event {
 public:
  explicit operator bool() const { return state_ != nullptr; }

 private:
  friend class Lane;
  friend class Scheduler;

  struct State {
    std::unique_ptr<DeviceEvent> device_event;  ///< It is null if the device failed to make it.
    /// The lane has recorded the device event in its queue.
    bool is_recorded = false;
  };

  std::shared_ptr<DeviceEvent> device_event() const { return {state_, state_->device_event.get()}; }

  std::shared_ptr<State> state_;
};

class Lane {
 public:
  Lane(Scheduler& scheduler, int index, std::string_view name, std::unique_ptr<Queue> queue);

  int index() const { return index_; }
  Scheduler& scheduler() const { return *scheduler_; }

  // These enqueue the operations of operation.hpp. Any block may be a transposed view. `copy` also
  // works between host memory and a scratch file.
  void copy(const Block& from, const Block& to);
  void fill(const Block& a, double value, Part part = Part::all);
  void add(Number alpha, const Block& a, Number beta, const Block& b, Part part = Part::all);
  /// B = beta B
  void scale(Number beta, const Block& b, Part part = Part::all);
  void gather_rows(const Block& from, const Block& rows, const Block& to);
  void scatter_rows(const Block& from, const Block& to, const Block& rows);
  void gemm(Number alpha, const Block& a, const Block& b, Number beta, const Block& c);
  void herk(Uplo uplo, double alpha, const Block& a, double beta, const Block& c);
  void trsm(Side side, Uplo uplo, Diag diag, const Block& a, const Block& b);
  void submit(Operation operation);

  /// Once the lane's earlier work is complete, the host calls `step` until it returns true.
  void run_on_host(const Activity& activity, std::span<const Access> accesses,
                   std::function<bool()> step);

  /// Once the lane's earlier work is complete, the thread pool runs the operation in the
  /// background. The calling thread keeps driving the other lanes, unless the operation
  /// `communicates`.
  void run_on_pool(cpu::ThreadPool& pool, Operation operation);

  /// Calls `issue` with the lane's queue. These calls are made in program order across all lanes,
  /// as NCCL requires.
  void run_in_program_order(const Activity& activity, std::span<const Access> accesses,
                            std::function<void(Queue&)> issue);

  Event record();

  /// Makes the lane's later tasks wait for the event. `reason` says what the event stands for. The
  /// tests drop the waits of one reason at a time, to check that each is needed.
  void wait(const Event& event, const char* reason);

 private:
  friend class Scheduler;

  struct Record {
    Event event;
  };
  struct Wait {
    Event event;
  };
  struct OnHost {
    Event after;
    std::function<bool()> step;
    Activity activity;
    bool has_begun = false;
  };
  struct Ordered {
    Index sequence_number;
    std::function<void(Queue&)> issue;
    Activity activity;
  };
  using Task = std::variant<Operation, Record, Wait, OnHost, Ordered>;
  struct Labelled {
    Task task;
    Label label;
  };

  void run_in_background(const Activity& activity, std::span<const Access> accesses,
                         std::function<void()> work);
  void push(Task task);
  void notify_listener(std::span<const Access> accesses, const Operation* operation = nullptr);

  // These report the start and the end of the first task to the timeline, if it is running.
  void begin(Queue* queue, Activity activity, std::optional<double> volume = {});
  void end(Queue* queue);
  void run(const Operation& operation);

  /// Tries to run the first task. Returns true if the task has left the lane.
  bool advance();

  bool is_idle() const { return tasks_.empty(); }
  bool is_at_operation() const { return !is_idle() && tasks_.front().task.index() == 0; }

  Scheduler* scheduler_;
  int index_;
  std::string_view name_;
  std::unique_ptr<Queue> queue_;
  std::deque<Labelled> tasks_;
  Index pushed_ = 0;   ///< This counts all tasks so far.
  Index drained_ = 0;  ///< The host has waited for this many in `Scheduler::finish`.
};

}  // namespace rubato::local
