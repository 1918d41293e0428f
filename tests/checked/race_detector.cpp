#include "checked/race_detector.hpp"

namespace rubato::test {

namespace {

template <class Clock>
void merge(Clock& into, const Clock& other) {
  for (const auto& [queue, time] : other) into[queue] = std::max(into[queue], time);
}

}  // namespace

RaceDetector::Clock& RaceDetector::clock_of(const local::Queue* queue) {
  // Whatever the host has waited for comes before anything that it enqueues afterwards.
  if (queue != nullptr) merge(clocks_[queue], clocks_[nullptr]);
  return clocks_[queue];
}

void RaceDetector::on_work(const local::Queue* queue, std::span<const local::Access> accesses,
                           const local::Operation* operation) {
  Clock& clock = clock_of(queue);
  const bool is_product =
      operation != nullptr && (std::holds_alternative<local::Gemm>(*operation) ||
                               std::holds_alternative<local::Herk>(*operation) ||
                               std::holds_alternative<local::ResidueGemm>(*operation));
  for (const Pending& earlier : pending_) {
    if (clock[earlier.queue] >= earlier.time) continue;
    if (is_product && earlier.by_panel) overlapped_panels.insert(earlier.time);
    // A panel across ranks is enqueued after the update that it overlaps.
    if (operation != nullptr && communicates(*operation) && earlier.by_product)
      overlapped_panels.insert(now_ + 1);
    for (const local::Access& access : accesses) {
      if ((access.written || earlier.access.written) &&
          overlap(access.block, earlier.access.block)) {
        report(concat("a ", access.written ? "write" : "read", " of ", access.block.rows, " x ",
                      access.block.cols, queue != nullptr ? " on a queue" : " by the host",
                      " races with a ", earlier.access.written ? "write" : "read", " of ",
                      earlier.access.block.rows, " x ", earlier.access.block.cols));
      }
    }
  }
  if (queue == nullptr) return;

  clock[queue] = ++now_;
  const bool is_panel = operation != nullptr && std::visit(
                                                    [](const auto& op) {
                                                      return requires { op.scratch; };
                                                    },
                                                    *operation);
  for (const local::Access& access : accesses)
    pending_.push_back({access, queue, now_, is_panel, is_product});
}

void RaceDetector::on_record(const local::Queue* queue, const local::DeviceEvent& event) {
  event_clocks_[&event] = clock_of(queue);
}

void RaceDetector::on_wait(const local::Queue* queue, const local::DeviceEvent& event,
                           const char* reason) {
  reasons_seen.insert(reason);
  if (ignored_reason == reason) return;
  Clock& clock = clock_of(queue);
  merge(clock, event_clocks_[&event]);
  if (queue == nullptr) {
    std::erase_if(pending_, [&](const Pending& work) { return clock[work.queue] >= work.time; });
  }
}

}  // namespace rubato::test
