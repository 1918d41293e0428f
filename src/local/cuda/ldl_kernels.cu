// The small operations of LDL^T on the GPU. A thread takes one row.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;

template <class T>
__global__ void copy_segments(Strided<T> from, bool conjugate, Strided<T> to,
                              const Segment* segments) {
  const Segment segment = segments[blockIdx.y];
  const Index i = my_index();
  if (i >= segment.begin && i < segment.end)
    to(i, segment.to) = conj_if(conjugate, from(i, segment.from));
}

template <class T>
__global__ void combine_rows(Strided<T> factors, Strided<T> a, Strided<T> b) {
  const Index i = my_index();
  for (Index j = blockIdx.y; j < b.cols && i < b.rows; j += gridDim.y)
    add_entry(factors(i, 0), false, a(i, j), factors(i, 1), b(i, j));
}

}  // namespace

void launch(cudaStream_t stream, const CopySegments& op) {
  if (op.segments.empty()) return;
  const dim3 grid(ceil_div(op.to.rows, threads), op.segments.cols);
  launch_for(op.to.type, [&]<class T>(T) {
    copy_segments<<<grid, threads, 0, stream>>>(Strided<T>(op.from),
                                                op.from.conjugated != op.to.conjugated,
                                                Strided<T>(op.to), op.segments.as<Segment>());
  });
}

void launch(cudaStream_t stream, const CombineRows& op) {
  launch_for(op.b.type, [&]<class T>(T) {
    combine_rows<<<grid_over(op.b.rows, op.b.cols, threads), threads, 0, stream>>>(
        Strided<T>(op.factors), Strided<T>(op.a), Strided<T>(op.b));
  });
}

}  // namespace rubato::local::cuda
