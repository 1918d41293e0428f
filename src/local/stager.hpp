// Large copies between the host and a GPU, beside the work of the other lanes.
#pragma once

#include <array>

#include "local/workspace.hpp"

namespace rubato::local {

/// CUDA copies pageable memory on one thread, at a ninth of the link's rate, and blocks meanwhile.
/// Here the host lane has the crew move it through pinned buffers, which the transfer lane copies.
class Stager {
 public:
  /// For the parts of `array`, which is in host memory.
  Stager(Workspace& workspace, const Block& array, Index piece_bytes);

  /// In the order of the transfer lane. A download is complete only once the host lane has drained.
  void copy(Scheduler& scheduler, const Block& from, const Block& to);

 private:
  struct Stage {
    Block buffer;
    Event emptied;
  };

  void copy_piece(Scheduler& scheduler, const Block& from, const Block& to);

  cpu::Crew* crew_;
  Index piece_bytes_;
  std::array<Stage, 3> stages_;
  std::size_t turn_ = 0;
};

}  // namespace rubato::local
