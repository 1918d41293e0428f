// Generates a test matrix on the GPU.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {
namespace {

constexpr int threads = 256;

template <class T>
__global__ void generate(Strided<T> a, Generate op) {
  const Index i = my_index();
  if (i >= a.rows) return;
  const Index row = op.rows.global(i);
  for (Index j = blockIdx.y; j < a.cols; j += gridDim.y)
    a(i, j) = op.entry<T>(row, op.first_col + op.cols.global(j));
}

}  // namespace

void launch(cudaStream_t stream, const Generate& op) {
  launch_for(op.a.type, [&]<class T>(T) {
    generate<<<grid_over(op.a.rows, op.a.cols, threads), threads, 0, stream>>>(Strided<T>(op.a),
                                                                               op);
  });
}

}  // namespace rubato::local::cuda
