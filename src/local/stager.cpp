#include "local/stager.hpp"

#include <bit>

namespace rubato::local {

Stager::Stager(Workspace& workspace, const Block& array, Index piece_bytes)
    : crew_(&workspace.crew()), piece_bytes_(piece_bytes) {
  if (array.memory != Memory::host || array.bytes() < piece_bytes / 8) return;
  // Few sizes, so that one call's buffers serve the next.
  const auto whole = static_cast<Index>(std::bit_ceil(static_cast<std::size_t>(array.bytes())));
  piece_bytes_ = std::min(piece_bytes, whole);
  for (Stage& stage : stages_) stage.buffer = workspace.on_host(Type::byte, piece_bytes_);
}

void Stager::copy(Scheduler& scheduler, const Block& from, const Block& to) {
  if (to.transposed) return copy(scheduler, from.t(), to.t());
  if (to.empty()) return;
  // Enough columns for every thread. Pinned memory is cut up too, to let other lanes' copies by.
  const Index capacity = piece_bytes_ / size_of(to.type);
  const Index height = std::clamp<Index>(capacity / std::min<Index>(to.cols, 64), 1, to.rows);
  for (const Range cols : pieces_of({0, to.cols}, capacity / height)) {
    for (const Range rows : pieces_of({0, to.rows}, height)) {
      copy_piece(scheduler, from.col_range(cols).row_range(rows),
                 to.col_range(cols).row_range(rows));
    }
  }
}

void Stager::copy_piece(Scheduler& scheduler, const Block& from, const Block& to) {
  Lane& transfer = scheduler.transfer_lane();
  Stage& stage = stages_[turn_++ % stages_.size()];
  if (stage.buffer.empty()) return transfer.copy(from, to);

  Block staged = stage.buffer.retyped(to.type).shaped_like(to);
  staged.conjugated = to.conjugated;
  const auto move = [&](Lane& lane, const Block& source, const Block& target) {
    if (&lane == &transfer) return lane.copy(source, target);
    lane.run_on_crew(*crew_, Copy{source, target});
  };
  Lane& filler = from.on_device() ? transfer : scheduler.host_lane();
  Lane& emptier = to.on_device() ? transfer : scheduler.host_lane();
  filler.wait(stage.emptied, "the staging buffer is empty");
  move(filler, from, staged);
  emptier.wait(filler.record(), "the staging buffer is full");
  move(emptier, staged, to);
  stage.emptied = emptier.record();
}

}  // namespace rubato::local
