// Small kernels for a diagonal block: LU without pivoting, and the last step of Householder
// reconstruction.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int order = unpivoted_leaf_order;

/// A - S = L U in one thread block, with a thread for each entry. The matrix is in shared memory,
/// and each column takes two barriers. Step k sets s_k = -sign(Re a_kk). If `signs` is null,
/// S is zero.
template <class T>
__global__ void __launch_bounds__(order* order) unpivoted_lu(Strided<T> a, T* signs) {
  __shared__ T tile[order][order + 1];
  const int i = threadIdx.x;
  const int j = threadIdx.y;
  const bool inside = i < a.rows && j < a.cols;
  tile[i][j] = inside ? a(i, j) : T(0);
  for (int k = 0; k < a.rows; ++k) {
    if (signs != nullptr && i == k && j == k) {
      signs[k] = T(real_of(tile[k][k]) < 0 ? 1 : -1);
      tile[k][k] -= signs[k];
    }
    __syncthreads();
    if (j == k && i > k) tile[i][k] /= tile[k][k];
    __syncthreads();
    if (i > k && j > k) tile[i][j] -= tile[i][k] * tile[k][j];
  }
  if (inside) a(i, j) = tile[i][j];
}

/// Sets (q, r) = (S r, q) on the upper triangle, and tau_i = -s_i u_ii. A thread block takes
/// one row, and its threads stride over the columns. The barrier lets all of them read s_i from
/// `tau` before it is overwritten.
template <class T>
__global__ void exchange_triangles(Strided<T> q, Strided<T> r, T* tau) {
  const Index i = blockIdx.x;
  const T sign = tau[i];
  __syncthreads();
  for (Index j = i + threadIdx.x; j < q.cols; j += blockDim.x) {
    const T u = q(i, j);
    q(i, j) = sign * r(i, j);
    r(i, j) = u;
    if (j == i) tau[i] = -sign * u;
  }
}

}  // namespace

void launch_unpivoted_lu_leaf(cudaStream_t stream, const Block& a, const Block& signs) {
  launch_for(a.type, [&]<class T>(T) {
    unpivoted_lu<<<1, dim3(order, order), 0, stream>>>(Strided<T>(a), signs.as<T>());
  });
}

void launch_finish_reconstruct(cudaStream_t stream, const Reconstruct& op) {
  launch_for(op.q.type, [&]<class T>(T) {
    exchange_triangles<<<op.q.rows, 256, 0, stream>>>(Strided<T>(op.q), Strided<T>(op.r),
                                                      op.tau.as<T>());
  });
}

}  // namespace rubato::local::cuda
