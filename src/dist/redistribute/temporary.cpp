#include "dist/redistribute/temporary.hpp"

#include "dist/context/budget.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/working_layouts.hpp"

namespace rubato::dist {

namespace {

/// Returns true if a matrix of this shape fits, with memory left for a few panels of workspace.
bool fits_with_workspace(Runtime& runtime, const View& shape) {
  constexpr Index working_panels = 8;
  const Index width = std::min(runtime.tuning().block.most, shape.cols.size);
  Need need{.host = static_cast<double>(runtime.pending_host_bytes(false))};
  need.of(shape.local.memory) += local::bytes_of(shape.type(), shape.local.rows, shape.local.cols);
  need.of(runtime.backend_memory()) += local::bytes_of(
      shape.type(), std::max(shape.local.rows, shape.local.cols), working_panels * width);
  return Budget(runtime).assess(need).fits();
}

}  // namespace

Working temporary_like(Runtime& runtime, View a) {
  a.local.data = nullptr;
  while (!a.local.on_disk() && !fits_with_workspace(runtime, a))
    a.local.memory = a.local.on_device() ? Memory::host : Memory::scratch;
  return allocate(runtime, a);
}

Working working_copy_of(Runtime& runtime, const View& a) {
  const View best = WorkingLayouts(runtime, a, {}, {}).in_core(a).front().view;
  Working copy =
      fits_with_workspace(runtime, best) ? allocate(runtime, best) : temporary_like(runtime, a);
  redistribute(runtime, a, copy.view);
  return copy;
}

}  // namespace rubato::dist
