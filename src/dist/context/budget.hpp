// The memory and disk that the ranks have, by their caps and by what is really free.
#pragma once

#include <tuple>

#include "dist/context/runtime.hpp"
#include "rubato/plan.hpp"

namespace rubato::dist {

/// Bytes, beyond those in use.
struct Need {
  double device = 0;
  double host = 0;
  double scratch = 0;

  double& of(Memory memory) {
    return memory == Memory::device ? device : memory == Memory::scratch ? scratch : host;
  }
};

/// What a need comes to, the same on all ranks.
struct Assessment {
  bool is_beyond_machine = false;  ///< So that no cap would help.
  Need excess;
  Need total;  ///< With what is in use.

  bool fits() const { return excess.device <= 0 && excess.host <= 0 && excess.scratch <= 0; }
  /// Orders those that do not fit by how near they come.
  auto distance() const {
    return std::tuple(is_beyond_machine, excess.device, excess.host, excess.scratch);
  }
  Footprint footprint() const;
};

/// All calls are collective over the context, with each rank's own need. The machine is asked once.
class Budget {
 public:
  explicit Budget(Runtime& runtime);

  Assessment assess(const Need& need);

  /// Throws OutOfMemory for a need that does not fit, with what would do.
  [[noreturn]] void refuse(const Need& need);

 private:
  /// The ranks of a node share its memory and disk, and may share a GPU.
  Need together(const Need& need) const;
  Need free_for(const Need& shared, const Need& own);

  Runtime* runtime_;
  bool is_under_slurm_;
  std::optional<double> gpu_free_, node_free_, disk_free_;
};

/// Collective. The host memory that every rank has left, for buffers that may be of any size.
Index spare_host_bytes(Runtime& runtime);

}  // namespace rubato::dist
