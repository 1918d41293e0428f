// How the ranks of one node divide its GPUs and cores. These are pure functions of what each sees.
#pragma once

#include <string>
#include <vector>

namespace rubato::dist {

struct GpuChoice {
  int index = -1;         ///< Among the GPUs that this rank sees.
  bool is_first = false;  ///< Whether no lower rank has the same GPU.
  int unused = 0;         ///< GPUs that some rank of the node sees and none takes.
};

/// `visible[r]` has the UUIDs that rank r of the node sees, at least one. In turn, each rank takes
/// the least taken of them. UUIDs tell GPUs apart where indices do not.
GpuChoice choose_gpu(const std::vector<std::vector<std::string>>& visible, int me);

/// `allowed[r]` names the cores that rank r may run on. A core open to several ranks counts for
/// each in part; a rank gets one thread at least.
int share_of_cores(const std::vector<std::vector<std::string>>& allowed, int me);

}  // namespace rubato::dist
