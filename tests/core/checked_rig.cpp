// The shared tests without a GPU: on the CPU, and on the checked back end with each transport.
#include "core/checked_rig.hpp"

namespace rubato::test {

Scale scale() {
  return {.rounds = world_size() == 1 ? 24 : 10, .size = 70, .block = 12, .fast_block = 64};
}

std::string obstacle() { return ""; }

std::vector<Context> typical_contexts() {
  return {cpu_context(), checked_context(checked_gpu(), {.transport = TransportKind::mpi}),
          checked_context(checked_gpu(), {.transport = TransportKind::nccl})};
}

Context random_context(Random& random) {
  const int size = world_size();
  int rows = 0;
  while (rows == 0 || size % rows != 0) rows = narrow(random.between(1, size));
  const GridShape grid{rows, size / rows};
  if (random.chance(4)) return cpu_context(MPI_COMM_WORLD, grid);

  const Gpu gpu = checked_gpu();
  gpu->seed = static_cast<unsigned>(random.between(0, 1000));
  if (random.chance(4)) gpu->visible[0].uuid = concat("GPU-", world_rank() / random.between(2, 3));
  const TransportKind transport =
      random.one_of({TransportKind::mpi, TransportKind::cuda_mpi, TransportKind::nccl});
  gpu->host_may_touch = transport == TransportKind::cuda_mpi;
  return checked_context(gpu, {.transport = transport, .grid = grid});
}

}  // namespace rubato::test
