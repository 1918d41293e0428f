#include "local/runtime/scheduler.hpp"

namespace rubato::local {

Scheduler::Scheduler(Device& device, Disk& disk, bool has_peers)
    : device_(&device),
      disk_(&disk),
      listener_(device.listener()),
      has_peers_(has_peers),
      timeline_(device, [this] { return acquire_device_event(); }) {
  using enum Priority;
  for (const auto& [name, priority] : {std::pair{"panel", high},
                                       {"exchange", raised},
                                       {"near", middle},
                                       {"far", low},
                                       {"link", transfer},
                                       {"host", transfer},
                                       {"link out", transfer},
                                       {"host out", transfer}}) {
    lanes_.emplace_back(*this, static_cast<int>(lanes_.size()), name, device.make_queue(priority));
  }
}

void Scheduler::wait(const Event& event, const char* reason) {
  if (!event) return;
  notify_wait(nullptr, event, reason);
  wait_until([&] { return reached(event); });
}

void Scheduler::wait_until(const std::function<bool()>& done) {
  for (Backoff backoff;;) {
    const bool finished = done();
    poll();
    if (finished) break;
    if (advance()) {
      backoff.restart();
    } else {
      idle(backoff);
    }
  }
  report_idleness({});
  submit_ready_tasks();
}

void Scheduler::abandon_device() {
  device_lost_ = true;
  for (Lane& lane : lanes_) lane.queue_->cancel();
}

void Scheduler::idle(Backoff& backoff) {
  with_timeline([&](Timeline& timeline) {
    timeline.note_pause();
    if (idleness_callback_ && backoff.has_stopped_spinning()) report_idleness(timeline.idleness());
  });
  // With scratch files, sleep instead of yielding. A thread that only yields can keep an I/O thread
  // that has just woken off the core for a whole time slice.
  backoff.pause(std::chrono::microseconds(disk_->has_files() ? 20 : 0));
}

void Scheduler::set_idleness_callback(std::function<void(Idleness)> callback) {
  idleness_callback_ = std::move(callback);
  idleness_ = {};
}

void Scheduler::report_idleness(Idleness idleness) {
  if (idleness != std::exchange(idleness_, idleness)) idleness_callback_(idleness);
}

void Scheduler::set_label(Label label) {
  label_ = label;
  if (listener_ != nullptr) listener_->on_label(label);
}

void Scheduler::finish() {
  // A GPU takes some microseconds to reach an event, so skip the lanes that have had no new tasks,
  // and record all the events before waiting for any.
  std::vector<std::tuple<Lane*, Event, Index>> ends;
  for (Lane& lane : lanes_) {
    if (lane.drained_ == lane.pushed_) continue;
    const Index with_record = lane.pushed_ + 1;
    ends.emplace_back(&lane, lane.record(), with_record);
  }
  // A failure is reported to the other ranks by the poll, so that is needed even without a wait.
  if (ends.empty()) poll();
  for (const auto& [lane, end, count] : ends) {
    wait(end, "the lane has drained");
    lane->drained_ = count;
  }
  if (!device_lost_) return;
  for (Lane& lane : lanes_) lane.queue_->quiesce();
}

double Scheduler::seconds_between(const Event& earlier, const Event& later) {
  double seconds = 0;
  use_device(
      [&] { seconds = later.state_->device_event->seconds_since(*earlier.state_->device_event); });
  return seconds;
}

bool Scheduler::advance() {
  bool moved = false;
  for (Lane& lane : lanes_) {
    while (!lane.is_at_operation() && lane.advance()) moved = true;
  }
  // Operations come last, because a task that just finished may have unblocked a more urgent lane,
  // or the host.
  if (moved) return true;
  // The transfer lane's few operations go first, so that they do not delay the file
  // reads behind them.
  if (disk_->has_files() && transfer_lane().is_at_operation()) return transfer_lane().advance();
  for (Lane& lane : lanes_) {
    if (lane.is_at_operation()) return lane.advance();
  }
  return false;
}

void Scheduler::submit_ready_tasks() {
  while (device_->is_gpu() && advance()) {
  }
}

bool Scheduler::reached(const Event& event) {
  if (!event) return true;
  if (!event.state_->is_recorded) return false;
  bool reached = true;
  use_device([&] { reached = event.state_->device_event->reached(); });
  return reached;
}

bool Scheduler::should_split_gemm(Index m, Index n, Index k) const {
  constexpr double multiplications_between_polls = 6e7;
  const double multiplications = static_cast<double>(m * n) * static_cast<double>(k);
  return has_peers_ && !device_->is_gpu() && multiplications > multiplications_between_polls;
}

Event Scheduler::acquire_event() {
  if (event_pool_->empty()) {
    // Reserve space for every event, so that returning one to the pool cannot throw.
    event_pool_->reserve(++events_made_);
    Event::State& state = *event_pool_->emplace_back(std::make_unique<Event::State>());
    if (!guard([&] { state.device_event = device_->make_event(); })) device_lost_ = true;
  }
  Event::State* state = event_pool_->back().release();
  event_pool_->pop_back();
  state->is_recorded = false;
  Event event;
  event.state_.reset(state, [pool = event_pool_](auto* unused) { pool->emplace_back(unused); });
  return event;
}

std::shared_ptr<DeviceEvent> Scheduler::acquire_device_event() {
  std::shared_ptr<DeviceEvent> device_event = acquire_event().device_event();
  if (!device_event) throw DeviceError("the device could not create an event");
  return device_event;
}

void Scheduler::notify_wait(const Queue* queue, const Event& event, const char* reason) {
  if (listener_ != nullptr && event.state_->device_event) {
    listener_->on_wait(queue, *event.state_->device_event, reason);
  }
}

}  // namespace rubato::local
