// The leaf kernel of the recursive product with a triangle on the GPU.
#include "local/cuda/lower_system.cuh"
#include "local/cuda/tile_product.cuh"

namespace rubato::local::cuda {

namespace {

using namespace tiles;

/// B = alpha L B, where L is at most one tile. A thread block takes 64 columns of B, and reads all
/// of them before it writes any. Blocks are independent.
template <class T>
__global__ void __launch_bounds__(threads)
    multiply_lower(T alpha, Strided<T> l, bool conjugate, bool unit, Strided<T> b) {
  extern __shared__ double2 memory[];
  auto& shared = *reinterpret_cast<SharedColumns<T>*>(memory);
  constexpr int depth = SharedColumns<T>::depth;
  const Index left = Index{blockIdx.x} * order;
  Entries<T> product;
  for (int first = 0; first < l.cols; first += depth) {
    for_my_entries<depth>(abs(l.row_stride) == 1, [&](int i, int k) {
      const int j = first + k;
      shared.left[k].rows[i] = i < j || i >= l.rows ? T(0)
                               : unit && i == j     ? T(1)
                                                    : conj_if(conjugate, l(i, j));
    });
    for_my_entries<depth>(abs(b.col_stride) == 1, [&](int j, int k) {
      const bool is_inside = first + k < b.rows && left + j < b.cols;
      shared.right[k].rows[j] = is_inside ? conjugated(b(first + k, left + j)) : T(0);
    });
    __syncthreads();
#pragma unroll 2
    for (int k = 0; k < depth; k += panel) product.add_product(shared.left + k, shared.right + k);
    __syncthreads();
  }
  product.for_each([&](int r, int c) {
    const int i = product.row(r);
    const Index j = left + product.column(c);
    if (i < b.rows && j < b.cols) b(i, j) = scaled_by(alpha, product.at(r, c));
  });
}

}  // namespace

void launch_leaf(cudaStream_t stream, const Trmm& op) {
  with_scalar(op.b.type, [&]<class Host>(Host) {
    using T = OnDevice<Host>;
    constexpr int bytes = sizeof(SharedColumns<T>);
    const LowerSystem<T> system({op.side, op.uplo, op.diag, op.a, op.b});
    check(cudaFuncSetAttribute(multiply_lower<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               bytes));
    multiply_lower<<<ceil_div(system.b.cols, order), threads, bytes, stream>>>(
        T(number_as<Host>(op.alpha)), system.l, op.a.conjugated, op.diag == Diag::unit, system.b);
  });
  check(cudaGetLastError());
}

}  // namespace rubato::local::cuda
