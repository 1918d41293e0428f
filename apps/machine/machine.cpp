#include "machine/machine.hpp"

namespace rubato::sim {

Cost Machine::cost_of(const KernelCall& call) const {
  const Cost cost = kernels.value[static_cast<std::size_t>(call.kernel)].cost(call.size);
  // A CPU runs one kernel at a time, and a GPU's copy engines run beside everything.
  if (!is_gpu()) return {.work = cost.latency + cost.work};
  return call.crosses_link() ? Cost{.latency = cost.latency + cost.work} : cost;
}

}  // namespace rubato::sim
