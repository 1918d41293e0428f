// The leaves of the recursive triangular algorithms.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int order = leaf_order;

template <class T>
constexpr int vectors_per_block = sizeof(T) > 8 ? 32 : 64;

/// Solves L x = b for each column of B. The columns pass through shared memory, so that global
/// memory is read and written along its contiguous index, whichever that is.
template <class T>
__global__ void solve_lower(Strided<T> l, bool conjugate, bool unit, Strided<T> b) {
  constexpr int width = vectors_per_block<T>;
  __shared__ T columns_of_l[order][order];  // With reciprocals on the diagonal.
  __shared__ T tile[order][width + 1];
  const int n = static_cast<int>(l.rows);
  const Index first = Index{blockIdx.x} * width;
  const int me = threadIdx.x;

#pragma unroll 8
  for (int entry = me; entry < order * order; entry += width) {
    const int i = entry % order;
    const int j = entry / order;
    const bool stored = i < n && (i > j || (i == j && !unit));
    columns_of_l[j][i] = stored ? conj_if(conjugate, l(i, j)) : T(i == j ? 1 : 0);
  }
  const bool along_columns = b.row_stride == 1 || b.row_stride == -1;
  const auto for_each_entry = [&](auto visit) {
#pragma unroll
    for (int k = 0; k < order; ++k) {
      const int i = along_columns ? me % order : k;
      const int j = along_columns ? k * (width / order) + me / order : me;
      visit(i, j, i < n && first + j < b.cols);
    }
  };
  for_each_entry([&](int i, int j, bool inside) { tile[i][j] = inside ? b(i, first + j) : T(0); });
  __syncthreads();
  if (me < order) columns_of_l[me][me] = T(1) / columns_of_l[me][me];
  __syncthreads();

  T x[order];
#pragma unroll
  for (int i = 0; i < order; ++i) x[i] = tile[i][me];
#pragma unroll
  for (int j = 0; j < order; ++j) {
    x[j] *= columns_of_l[j][j];
    tile[j][me] = x[j];
#pragma unroll
    for (int i = j + 1; i < order; ++i) x[i] -= columns_of_l[j][i] * x[j];
  }
  __syncthreads();
  for_each_entry([&](int i, int j, bool inside) {
    if (inside) b(i, first + j) = tile[i][j];
  });
}

template <class T>
__global__ void __launch_bounds__(order* order) signed_lu(Strided<T> a, T* signs) {
  __shared__ T tile[order][order + 1];
  const int i = threadIdx.x;
  const int j = threadIdx.y;
  const bool inside = i < a.rows && j < a.cols;
  tile[i][j] = inside ? a(i, j) : T(0);
  for (int k = 0; k < a.rows; ++k) {
    if (i == k && j == k) {
      signs[k] = T(real_part(tile[k][k]) < 0 ? 1 : -1);
      tile[k][k] -= signs[k];
    }
    __syncthreads();
    if (j == k && i > k) tile[i][k] /= tile[k][k];
    __syncthreads();
    if (i > k && j > k) tile[i][j] -= tile[i][k] * tile[k][j];
  }
  if (inside) a(i, j) = tile[i][j];
}

/// A thread block for each row.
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

template <class T>
__global__ void check_pivots(Strided<T> a, const int* solver_info, Index* info) {
  __shared__ int first_bad;
  const int n = static_cast<int>(a.rows);
  if (threadIdx.x == 0) first_bad = *solver_info > 0 ? *solver_info - 1 : n;
  __syncthreads();
  for (int j = threadIdx.x; j < n; j += blockDim.x) {
    if (!(real_part(a(j, j)) > 0)) atomicMin(&first_bad, j);
  }
  __syncthreads();
  if (threadIdx.x == 0) *info = first_bad == n ? 0 : first_bad + 1;
}

template <class T>
void reverse_rows(Strided<T>& a) {
  a.data += (a.rows - 1) * a.row_stride;
  a.row_stride = -a.row_stride;
}

}  // namespace

void launch_leaf(cudaStream_t stream, const Trsm& op) {
  launch_for(op.b.type, [&]<class T>(T) {
    // From the right it is a solve for the transposes, and read backwards an upper triangle is
    // lower.
    const bool left = op.side == Side::left;
    Strided<T> a(left ? op.a : op.a.t());
    Strided<T> b(left ? op.b : op.b.t());
    if (left != (op.uplo == Uplo::lower)) {
      reverse_rows(a);
      reverse_rows(b);
      a.data += (a.cols - 1) * a.col_stride;
      a.col_stride = -a.col_stride;
    }
    constexpr int width = vectors_per_block<T>;
    solve_lower<<<ceil_div(b.cols, width), width, 0, stream>>>(a, op.a.conjugated,
                                                               op.diag == Diag::unit, b);
  });
}

void launch_signed_lu_leaf(cudaStream_t stream, const Block& a, const Block& signs) {
  launch_for(a.type, [&]<class T>(T) {
    signed_lu<<<1, dim3(order, order), 0, stream>>>(Strided<T>(a), signs.as<T>());
  });
}

void launch_after_signed_lu(cudaStream_t stream, const Reconstruct& op) {
  launch_for(op.q.type, [&]<class T>(T) {
    exchange_triangles<<<op.q.rows, 256, 0, stream>>>(Strided<T>(op.q), Strided<T>(op.r),
                                                      op.tau.as<T>());
  });
}

void launch_pivot_check(cudaStream_t stream, const Potrf& op, const int* solver_info) {
  launch_for(op.a.type, [&]<class T>(T) {
    check_pivots<<<1, 256, 0, stream>>>(Strided<T>(op.a), solver_info, op.info.as<Index>());
  });
}

}  // namespace rubato::local::cuda
