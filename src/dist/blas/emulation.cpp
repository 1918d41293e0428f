#include "dist/blas/emulation.hpp"

#include <algorithm>

#include "dist/comm/agreement.hpp"

namespace rubato::dist {

bool would_emulate(const Runtime& runtime, Type type, local::ProductShape shape,
                   Index total_depth) {
  const local::EmulationTuning& tuning = runtime.tuning().emulation;
  return local::is_emulated(runtime.arithmetic(), tuning, type, shape) &&
         (runtime.arithmetic() == Arithmetic::emulated ||
          tuning.suits_call(type, shape.rows, shape.cols, total_depth));
}

local::Multiplier multiplier_if_it_fits(Runtime& runtime, GridExecutor& executor,
                                        Workspace& workspace, Type type,
                                        const local::Multiplier::Shapes& shapes,
                                        Index total_depth) {
  const auto is_wanted = [&](local::ProductShape shape) {
    return executor.tuning().emulation.is_possible() &&
           would_emulate(runtime, type, shape, total_depth);
  };
  if (std::ranges::none_of(shapes, is_wanted)) return {};
  try {
    return agree_on(runtime.comm(), [&] {
      return local::Multiplier(workspace, type, executor.tuning().emulation, runtime.arithmetic(),
                               shapes);
    });
  } catch (const OutOfMemory&) {
    return {};
  }
}

}  // namespace rubato::dist
