#include "machine/other_type.hpp"

#include <utility>

#include "common/scalar_type.hpp"

namespace rubato::sim {

namespace {

/// Returns the cost of one unit of a kernel's work, relative to that in double.
double cost_in(ScalarType type, Kernel kernel, bool is_gpu) {
  const bool is_complex = app::is_complex_type(type);
  const double width = app::is_single_type(type) ? 0.5 : 1;
  switch (kernel) {
    case Kernel::gemm:
    case Kernel::inner_gemm:
    case Kernel::herk:
    case Kernel::left_trsm:
    case Kernel::right_trsm:
    case Kernel::potrf:
    case Kernel::getrf:
    case Kernel::unpivoted_getrf:
    case Kernel::geqrf:
    case Kernel::reconstruct:
      // A complex product is four real ones. A data centre's GPU runs double on its tensor cores at
      // the rate of float, and a CPU's vectors hold twice as many floats.
      return (is_complex ? 4 : 1) * (is_gpu ? 1 : width);
    default:
      // The rest move entries, or multiply one plane of residues for each of their bytes.
      return (is_complex ? 2 : 1) * width;
  }
}

}  // namespace

Machine in_type(Machine machine, ScalarType type) {
  if (type == machine.type) return machine;
  std::vector<KernelTable>& tables = machine.kernels.value;
  for (std::size_t index = 0; index < tables.size(); ++index) {
    const auto kernel = static_cast<Kernel>(index);
    tables[index].scale_work(cost_in(type, kernel, machine.is_gpu()) /
                             cost_in(machine.type, kernel, machine.is_gpu()));
  }
  // A host's rate counts real operations, so only the width of an entry changes it.
  if (machine.host_panel_flops && app::is_single_type(type) != app::is_single_type(machine.type))
    machine.host_panel_flops = {
        Source::assumed, machine.host_panel_flops->value * (app::is_single_type(type) ? 2 : 0.5)};
  if (machine.eigen_rates) machine.eigen_rates->source = Source::assumed;
  machine.kernels.source = Source::assumed;
  machine.scaled_from = std::exchange(machine.type, type);
  return machine;
}

}  // namespace rubato::sim
