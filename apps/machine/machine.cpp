#include "machine/machine.hpp"
#include "rubato/plan.hpp"

#include <bit>
#include <cmath>

namespace rubato::sim {

namespace {

/// One core drives a host's messages, and is assumed to copy no faster than this.
constexpr double host_bytes_per_second = 5e9;

}  // namespace

Cost Machine::cost_of(const KernelCall& call) const {
  const auto [m, n, k] = call.size;
  if (call.kernel == Kernel::other) return cost_of({Kernel::copy, {m, n, 1}});
  if (call.kernel >= Kernel::chase_bulges) {
    const EigenRates& rates = eigen_rates.value().value;
    if (call.kernel == Kernel::secular) return {.work = call.volume() * rates.secular_seconds};
    if (call.kernel == Kernel::apply_diamonds) {
      const double operations = has_imaginary_part(local::type_of(type)) ? 16 : 4;
      return {.work = operations * call.volume() / rates.diamond_flops};
    }
    // There are n sweeps of m / k steps. The last ends m / k steps after it begins.
    const double steps = static_cast<double>(m) / static_cast<double>(k);
    const auto sweeps = static_cast<double>(n);
    return {.work = std::max((sweeps + steps / 2) * rates.sweep_seconds,
                             sweeps * steps * rates.step_seconds)};
  }
  const Cost cost = kernels.value[static_cast<std::size_t>(call.kernel)].cost(call.size);
  // A CPU runs one kernel at a time, and a GPU's copy engines run beside everything.
  if (!is_gpu()) return {.work = cost.latency + cost.work};
  return call.crosses_link() ? Cost{.latency = cost.latency + cost.work} : cost;
}

double Machine::host_seconds_of(const KernelCall& call) const {
  const Method method = call.kernel == Kernel::potrf   ? Method::cholesky
                        : call.kernel == Kernel::geqrf ? Method::qr
                                                       : Method::lu;
  const bool is_complex = has_imaginary_part(local::type_of(type));
  return operation_count(method, call.size[0], call.size[1], is_complex) /
         host_panel_flops.value().value;
}

double Machine::exchange_seconds_of(const KernelCall& call, int ranks, int nodes) const {
  const auto [rows, width, leaf_width] = call.size;
  const HostHops& hop = host_hop_seconds.value;
  const double collective = tree_depth(nodes) * hop.between_nodes +
                            (tree_depth(ranks) - tree_depth(nodes)) * hop.within_node;
  // There is an allreduce for each column, and an allgather of the pivot rows for each leaf.
  const double bytes = local::bytes_of(local::type_of(type), width, width);
  return static_cast<double>(width) * (pivot_seconds.value + collective) +
         static_cast<double>(local::ceil_div(width, leaf_width)) * collective +
         bytes / std::min(host_bytes_per_second,
                          (nodes > 1 ? between_nodes : within_node).value.bytes_per_second);
}

double Machine::host_collective_seconds(int contributors, int ranks) const {
  const HostHops& hop = host_hop_seconds.value;
  return std::max(tree_depth(contributors), 1) *
         (node_of(ranks - 1) == 0 ? hop.within_node : hop.between_nodes);
}

int tree_depth(int ranks) {
  return static_cast<int>(std::bit_width(static_cast<unsigned>(ranks - 1)));
}

}  // namespace rubato::sim
