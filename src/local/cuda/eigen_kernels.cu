// The eigensolver's small operations on the GPU.
#include "local/cuda/warp.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 128;

/// Every lane of the warp gets the same result, so all of them take the same branches.
struct ReduceInWarp {
  template <class Term>
  __device__ static SecularSums sum(Index begin, Index end, const Term& term) {
    SecularSums sums;
#pragma unroll 4
    for (Index i = begin + threadIdx.x % warp; i < end; i += warp) {
      const SecularSums terms = term(i);
      sums = {sums.a + terms.a, sums.b + terms.b, sums.c + terms.c};
    }
    return {sum_in_warp(sums.a), sum_in_warp(sums.b), sum_in_warp(sums.c)};
  }

  template <class Factor>
  __device__ static double product(Index begin, Index end, const Factor& factor) {
    double product = 1;
#pragma unroll 4
    for (Index i = begin + threadIdx.x % warp; i < end; i += warp) product *= factor(i);
    for (int step = warp / 2; step > 0; step /= 2)
      product *= shuffled(product, threadIdx.x % warp ^ step);
    return product;
  }
};

/// A warp takes one row of the table.
__global__ void secular(SecularStep step, SecularTable table, Range rows) {
  const Index row = rows.begin + my_index() / warp;
  if (row < rows.end) SecularRow<ReduceInWarp>(table, row).run(step);
}

/// A thread takes one row, and applies all the rotations to it in order.
template <class R>
__global__ void rotate(Strided<R> a, Strided<Index> pairs, Strided<double> rotations) {
  for (Index k = 0; k < pairs.cols && my_index() < a.rows; ++k) {
    R& x = a(my_index(), pairs(0, k));
    R& y = a(my_index(), pairs(1, k));
    const double first = x;
    x = static_cast<R>(rotations(0, k) * first + rotations(1, k) * y);
    y = static_cast<R>(rotations(0, k) * y - rotations(1, k) * first);
  }
}

/// A thread takes one row, and the blocks stride over the columns.
template <class R>
__global__ void secular_vectors(SecularTable table, const Index* roots, Index first_pole,
                                Strided<R> u) {
  if (my_index() >= u.rows) return;
  const Index root = roots == nullptr ? my_index() : roots[my_index()];
  for (Index j = blockIdx.y; j < u.cols; j += gridDim.y)
    u(my_index(), j) = static_cast<R>(table.vector_entry(first_pole + j, root));
}

template <class Body>
void launch_for_real(Type type, Body body) {
  with_real(type, body);
  check(cudaGetLastError());
}

}  // namespace

void launch(cudaStream_t stream, const Secular& op) {
  if (op.rows.size() == 0) return;
  secular<<<ceil_div(op.rows.size(), threads / warp), threads, 0, stream>>>(
      op.step, SecularTable(op.table), op.rows);
  check(cudaGetLastError());
}

void launch(cudaStream_t stream, const Rotate& op) {
  launch_for_real(op.a.type, [&]<class R>(R) {
    rotate<<<ceil_div(op.a.rows, threads), threads, 0, stream>>>(
        Strided<R>(op.a), Strided<Index>(op.pairs), Strided<double>(op.rotations));
  });
}

void launch(cudaStream_t stream, const SecularVectors& op) {
  launch_for_real(op.u.type, [&]<class R>(R) {
    secular_vectors<<<grid_over(op.u.rows, op.u.cols, threads), threads, 0, stream>>>(
        SecularTable(op.table), op.roots.as<Index>(), op.first_pole, Strided<R>(op.u));
  });
}

}  // namespace rubato::local::cuda
