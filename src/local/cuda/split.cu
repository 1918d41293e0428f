// From single precision to high and low halves, through a tile that lets either index be
// contiguous.
#include <cuda_fp16.h>

#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;
constexpr int tile_places = 2 * warp;

/// `runs` is the halves in pairs, as one run of each column.
template <class T>
__global__ void split(SplitForm form, Strided<T> a, bool conjugate, Strided<__half2> runs) {
  __shared__ float tile[warp][tile_places + 1];
  const Index first_column = Index{blockIdx.x} * warp;
  const Index first_place = Index{blockIdx.y} * tile_places;
  const auto entries = [&](Index i, Index j) { return conj_if(conjugate, a(i, j)); };
#pragma unroll
  for (int k = threadIdx.x; k < warp * tile_places; k += threads) {
    const int column = a.row_stride == 1 ? k % warp : k / tile_places;
    const int place = a.row_stride == 1 ? k / warp : k % tile_places;
    if (first_column + column < runs.cols)
      tile[column][place] =
          form.value_at(entries, a.cols, first_place + place, first_column + column);
  }
  __syncthreads();

  const int pair = threadIdx.x % warp;
  for (int column = threadIdx.x / warp; column < warp; column += threads / warp) {
    if (first_column + column >= runs.cols || first_place / 2 + pair >= runs.rows) return;
    const float2 values{tile[column][2 * pair], tile[column][2 * pair + 1]};
    const __half2 high = __float22half2_rn(values);
    const __half2 low =
        __floats2half2_rn(values.x - __low2float(high), values.y - __high2float(high));
    for (int term = 0; term < SplitForm::terms; ++term) {
      runs(term * runs.rows + first_place / 2 + pair, first_column + column) =
          form.is_low(term) ? low : high;
    }
  }
}

}  // namespace

void launch(cudaStream_t stream, const Split& op) {
  Strided<__half2> runs(op.halves);
  runs.rows /= 2 * SplitForm::terms;
  runs.col_stride /= 2;
  const dim3 grid(ceil_div(runs.cols, warp), ceil_div(2 * runs.rows, tile_places));
  with_demotion(op.a.type, [&]<class T, class Low>(T, Low) {
    split<<<grid, threads, 0, stream>>>(op.form, Strided<OnDevice<Low>>(op.a), op.a.conjugated,
                                        runs);
  });
  check(cudaGetLastError());
}

}  // namespace rubato::local::cuda
