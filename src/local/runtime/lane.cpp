#include "local/runtime/lane.hpp"

#include <future>

#include "local/cpu/kernels.hpp"
#include "local/ops/kernel_call.hpp"
#include "local/runtime/scheduler.hpp"
#include "support/overloaded.hpp"

namespace rubato::local {

namespace {

std::vector<Access> accesses_of(Operation& operation) {
  std::vector<Access> accesses;
  for (const Operand& operand : operands(operation))
    accesses.push_back({*operand.block, operand.written});
  return accesses;
}

Activity activity_of(const KernelCall& call, Work work) {
  return {
      .work = call.crosses_link() ? Work::transfer : work, .name = call.name(), .size = call.size};
}

}  // namespace

Lane::Lane(Scheduler& scheduler, int index, std::string_view name, std::unique_ptr<Queue> queue)
    : scheduler_(&scheduler), index_(index), name_(name), queue_(std::move(queue)) {}

void Lane::copy(const Block& from, const Block& to) {
  if (to.transposed) return copy(from.t(), to.t());
  if (to.conjugated) return copy(from.conj(), to.conj());
  const bool already_there = from.data == to.data && !from.transposed && !from.conjugated;
  if (already_there || to.empty()) return;
  if (!from.on_disk() && !to.on_disk()) return submit(Copy{from, to});
  run_in_background(
      {.work = Work::transfer, .name = from.on_disk() ? "read" : "write", .bytes = to.bytes()},
      std::array{Access{from, false}, Access{to, true}},
      [disk = scheduler_->disk_, from, to] { disk->copy(from, to); });
}

void Lane::fill(const Block& a, double value, Part part) {
  submit(Fill{a.stored(), a.transposed ? mirrored(part) : part, value});
}

void Lane::add(Number alpha, const Block& a, Number beta, const Block& b, Part part) {
  if (b.transposed) return add(alpha, a.t(), beta, b.t(), mirrored(part));
  if (b.conjugated) return add(std::conj(alpha), a.conj(), std::conj(beta), b.conj(), part);
  submit(Add{alpha, a, beta, b, part});
}

void Lane::scale(Number beta, const Block& b, Part part) {
  if (beta != 1.0) add(0, b, beta, b, part);
}

void Lane::gather_rows(const Block& from, const Block& rows, const Block& to) {
  if (!rows.empty()) submit(MoveRows{from, rows, to, {}});
}

void Lane::scatter_rows(const Block& from, const Block& to, const Block& rows) {
  if (!rows.empty()) submit(MoveRows{from, {}, to, rows});
}

void Lane::gemm(Number alpha, const Block& a, const Block& b, Number beta, const Block& c) {
  if (a.cols == 0 && beta == 0.0) return fill(c, 0);
  if (a.cols == 0 && beta == 1.0) return;

  if (scheduler_->should_split_gemm(c.rows, c.cols, a.cols)) {
    // Halve the longer side of C. BLAS packs A and B again for each piece, which costs least when
    // the pieces are nearly square.
    if (const Index half = c.cols / 2 / 16 * 16; c.cols >= c.rows && half > 0) {
      gemm(alpha, a, b.col_range(0, half), beta, c.col_range(0, half));
      gemm(alpha, a, b.col_range(half, c.cols), beta, c.col_range(half, c.cols));
      return;
    }
    if (const Index half = c.rows / 2 / 16 * 16; half > 0) {
      gemm(alpha, a.row_range(0, half), b, beta, c.row_range(0, half));
      gemm(alpha, a.rows_from(half), b, beta, c.rows_from(half));
      return;
    }
  }
  submit(in_storage_order(Gemm{alpha, a, b, beta, c}));
}

void Lane::herk(Uplo uplo, double alpha, const Block& a, double beta, const Block& c) {
  if (a.cols == 0 && beta == 0) return fill(c, 0, uplo == Uplo::lower ? Part::lower : Part::upper);
  submit(in_storage_order(Herk{uplo, alpha, a, beta, c}));
}

void Lane::trsm(Side side, Uplo uplo, Diag diag, const Block& a, const Block& b) {
  submit(in_storage_order(Trsm{side, uplo, diag, a, b}));
}

void Lane::submit(Operation operation) {
  if (operands(operation).front().block->empty()) return;
  if (scheduler_->listener_ != nullptr) notify_listener(accesses_of(operation), &operation);
  push(operation);
}

void Lane::run_on_host(const Activity& activity, std::span<const Access> accesses,
                       std::function<bool()> step) {
  Event after = record();
  notify_listener(accesses);
  push(OnHost{std::move(after), std::move(step), activity});
}

void Lane::run_on_pool(cpu::ThreadPool& pool, Operation operation) {
  if (scheduler_->listener_ != nullptr) {
    scheduler_->listener_->on_host_operation(queue_.get(), operation);
  }
  if (!scheduler_->device_->has_data()) return;
  const Work work = std::holds_alternative<Copy>(operation) ? Work::transfer : Work::host;
  const Activity activity = activity_of(call_of(operation), work);
  const auto execute = [&pool, operation] { cpu::execute(operation, pool); };
  if (!communicates(operation)) return run_in_background(activity, accesses_of(operation), execute);
  run_on_host(activity, accesses_of(operation), [this, execute] {
    if (scheduler_->is_computing()) execute();
    return true;
  });
}

void Lane::run_in_background(const Activity& activity, std::span<const Access> accesses,
                             std::function<void()> work) {
  run_on_host(activity, accesses,
              [this, work = std::move(work), result = std::shared_future<void>()]() mutable {
                if (!result.valid()) {
                  if (!scheduler_->is_computing()) return true;
                  result = std::async(std::launch::async, work);
                }
                if (result.wait_for(std::chrono::seconds(0)) != std::future_status::ready)
                  return false;
                result.get();
                return true;
              });
}

void Lane::run_in_program_order(const Activity& activity, std::span<const Access> accesses,
                                std::function<void(Queue&)> issue) {
  notify_listener(accesses);
  push(Ordered{scheduler_->ordered_enqueued_++, std::move(issue), activity});
}

Event Lane::record() {
  Event event = scheduler_->acquire_event();
  if (scheduler_->listener_ != nullptr && event.state_->device_event) {
    scheduler_->listener_->on_record(queue_.get(), *event.state_->device_event);
  }
  push(Record{event});
  return event;
}

void Lane::wait(const Event& event, const char* reason) {
  if (!event) return;
  scheduler_->notify_wait(queue_.get(), event, reason);
  push(Wait{event});
}

void Lane::push(Task task) {
  tasks_.push_back({std::move(task), scheduler_->label_});
  ++pushed_;
  scheduler_->submit_ready_tasks();
}

void Lane::notify_listener(std::span<const Access> accesses, const Operation* operation) {
  if (scheduler_->listener_ != nullptr) {
    scheduler_->listener_->on_work(queue_.get(), accesses, operation);
  }
}

void Lane::begin(Queue* queue, Activity activity, std::optional<double> volume) {
  activity.queue = name_;
  activity.stage = tasks_.front().label.stage;
  activity.step = tasks_.front().label.step;
  if (activity.work != Work::communication) scheduler_->report_idleness({});
  scheduler_->with_timeline(
      [&](Timeline& timeline) { timeline.begin(index_, queue, activity, volume); });
}

void Lane::end(Queue* queue) {
  scheduler_->with_timeline([&](Timeline& timeline) { timeline.end(index_, queue); });
}

void Lane::run(const Operation& operation) {
  if (scheduler_->is_timing()) {
    const KernelCall call = call_of(operation);
    begin(queue_.get(), activity_of(call, index_ == 0 ? Work::panel : Work::update),
          call.crosses_link() ? std::nullopt : std::optional(call.volume()));
  }
  scheduler_->guard([&] { queue_->submit(operation); });
  end(queue_.get());
}

bool Lane::advance() {
  Scheduler& scheduler = *scheduler_;
  const auto attempt = Overloaded{
      [&](const Operation& operation) {
        if (scheduler.is_computing()) run(operation);
        return true;
      },
      [&](const Record& task) {
        scheduler.use_device([&] { queue_->record(*task.event.state_->device_event); });
        scheduler.with_timeline([&](Timeline& timeline) {
          timeline.note_device_event(index_, task.event.device_event());
        });
        return task.event.state_->is_recorded = true;
      },
      [&](const Wait& task) {
        scheduler.with_timeline([&](Timeline& timeline) { timeline.note_pause(index_); });
        if (!task.event.state_->is_recorded) return false;
        scheduler.use_device([&] { queue_->wait_for(*task.event.state_->device_event); });
        return true;
      },
      [&](OnHost& task) {
        if (!scheduler.reached(task.after)) return false;
        task.after = {};
        if (!std::exchange(task.has_begun, true)) begin(nullptr, task.activity);
        bool done = true;
        scheduler.guard([&] { done = task.step(); });
        if (done) end(nullptr);
        return done;
      },
      [&](const Ordered& task) {
        if (task.sequence_number != scheduler.ordered_issued_) return false;
        begin(queue_.get(), task.activity);
        scheduler.use_device([&] { task.issue(*queue_); });
        end(queue_.get());
        ++scheduler.ordered_issued_;
        return true;
      }};
  if (is_idle()) return false;
  if (!std::visit(attempt, tasks_.front().task)) return false;
  tasks_.pop_front();
  return true;
}

}  // namespace rubato::local
