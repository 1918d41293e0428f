#include "local/algorithms/stager.hpp"

#include <bit>

namespace rubato::local {

Stager::Stager(Workspace& workspace, const Block& array, Index piece_bytes, int route,
               bool transposes)
    : pool_(&workspace.pool()), piece_bytes_(piece_bytes), route_(route) {
  const bool is_slow = array.memory == Memory::host && array.bytes() >= piece_bytes / 8;
  if (!workspace.device().is_gpu() || !(is_slow || array.on_disk() || transposes)) return;
  // Round up to a power of two, so that the allocator can reuse the buffers in the next call.
  const auto whole = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(array.bytes())));
  piece_bytes_ = std::min(piece_bytes, whole);
  for (Slot& slot : slots_) slot.buffer = workspace.on_host(Type::byte, piece_bytes_);
}

void Stager::copy(Scheduler& scheduler, const Block& from, const Block& to) {
  if (to.transposed) return copy(scheduler, from.t(), to.t());
  if (to.empty()) return;
  bytes_moved_ += to.bytes();
  // If neither side is on a GPU, copy in one piece, because a CPU that is computing is slow to
  // start the next.
  if (!from.on_device() && !to.on_device()) return scheduler.transfer_lane(route_).copy(from, to);

  // A piece has enough columns for every thread and for a file's tiles. Copies of pinned memory are
  // split too, so that other lanes' copies can run in between.
  constexpr Index least_width = 2 * ScratchFile::tile_edge;
  const Index capacity = piece_bytes_ / size_of(to.type);
  const Index height = std::clamp<Index>(capacity / std::min(to.cols, least_width), 1, to.rows);
  const Index most = capacity / height;
  for (const Range cols :
       pieces_of({0, to.cols}, most < least_width ? most : most - most % least_width)) {
    for (const Range rows : pieces_of({0, to.rows}, height)) {
      copy_piece(scheduler, from.col_range(cols).row_range(rows),
                 to.col_range(cols).row_range(rows));
    }
  }
}

void Stager::wait(Scheduler& scheduler, const Event& event, const char* reason) const {
  scheduler.transfer_lane(route_).wait(event, reason);
  if (!slots_[0].buffer.empty()) scheduler.host_lane(route_).wait(event, reason);
}

Event Stager::record(Scheduler& scheduler) const {
  return (ended_on_host_lane_ ? scheduler.host_lane(route_) : scheduler.transfer_lane(route_))
      .record();
}

void Stager::copy_piece(Scheduler& scheduler, const Block& from, const Block& to) {
  Lane& transfer = scheduler.transfer_lane(route_);
  Slot& slot = slots_[next_slot_++ % slots_.size()];
  const bool is_pinned = from.memory == Memory::pinned || to.memory == Memory::pinned;
  if (slot.buffer.empty() || (is_pinned && !from.transposed)) return transfer.copy(from, to);

  // The link cannot transpose, so the buffer has the form of the GPU's side.
  const Block& on_device = from.on_device() ? from : to;
  Block staged = slot.buffer.retyped(to.type).shaped_like(on_device);
  staged.conjugated = on_device.conjugated;
  const auto move = [&](Lane& lane, const Block& source, const Block& target) {
    if (&lane == &transfer || source.on_disk() || target.on_disk())
      return lane.copy(source, target);
    lane.run_on_pool(*pool_, Copy{source, target});
  };
  Lane& producer = from.on_device() ? transfer : scheduler.host_lane(route_);
  Lane& consumer = to.on_device() ? transfer : scheduler.host_lane(route_);
  producer.wait(slot.emptied, "the staging buffer is empty");
  move(producer, from, staged);
  consumer.wait(producer.record(), "the staging buffer is full");
  move(consumer, staged, to);
  slot.emptied = consumer.record();
  ended_on_host_lane_ = &consumer != &transfer;
}

}  // namespace rubato::local
