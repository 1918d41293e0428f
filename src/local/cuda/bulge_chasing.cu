// Reduces a band matrix to tridiagonal form by bulge chasing, in one persistent kernel.
//
// Each thread block runs one sweep at a time, in a pipeline behind the block that runs the previous
// sweep. Blocks synchronize through a counter of completed steps for each sweep, in global memory.
//
// A step updates a diagonal block D and the block B to its left. With the previous step's reflector
// u and the new reflector H = I - tau v v^H, it computes
//
//   B = B (I - tau_u u u^H)    which creates the bulge
//   B = H^H B                  where H annihilates the first column of B below its first entry
//   D = H^H D H
//
// Each row of B and D is divided among `parts` threads, which hold their entries in registers.
// Shared memory holds a copy of both blocks for access by columns, the vectors, and partial sums.
#include "local/cuda/packet.cuh"
#include "local/cuda/warp.cuh"
#include "local/ops/householder.hpp"

namespace rubato::local::cuda {

namespace {

constexpr int parts = 8;

template <class T>
struct Shared {
  static constexpr int order = Diamonds::gpu_band * sizeof(RealPart<T>) / sizeof(T);
  static constexpr int per_thread = order / parts;  ///< The entries of a row that one thread holds.

  T off_diagonal[order][order + 1];  ///< B, indexed as [column][row].
  T diagonal[order][order + 1];      ///< D with both triangles, indexed as [column][row].
  T partial[2][parts][order];
  T v[order], w[order], products[order];
  Index sweep;
};

/// One thread's state in a sweep. The thread holds part `part_` of row `i_` of B and of D.
template <class T>
class SweepStepper {
 public:
  static constexpr int order = Shared<T>::order;
  static constexpr int per_thread = Shared<T>::per_thread;

  __device__ SweepStepper(const ChaseBulges& op, Strided<T> a, Shared<T>& shared)
      : op_(op), a_(a), shared_(shared), i_(threadIdx.x % order), part_(threadIdx.x / order) {}

  __device__ void step(Index sweep, Index position) {
    const Range rows = op_.diamonds.rows_of(sweep, position);
    top_ = rows.begin;
    m_ = static_cast<int>(rows.size());
    n_ = position == 0 ? 1 : static_cast<int>(op_.diamonds.band);
    load();
    if (position > 0) reflect_from_right();
    const RealPart<T> beta = annihilate_column();
    multiply();
    store(beta);
    if (op_.store.data == nullptr || part_ != 0 || i_ >= m_) return;
    Strided<T>(op_.store)(i_, op_.store_column(sweep, position)) = i_ == 0 ? tau_ : shared_.v[i_];
  }

 private:
  __device__ int column(int k) const { return part_ * per_thread + k; }

  /// Adds up the partial sums of the threads of this row.
  __device__ T total(int which) const {
    T sum{};
#pragma unroll
    for (int part = 0; part < parts; ++part) sum += shared_.partial[which][part][i_];
    return sum;
  }

  /// Returns the sum of term(i) over all rows. Every warp computes it, which saves a barrier.
  template <class Term>
  __device__ static auto sum_of(Term term) {
    auto sum = term(threadIdx.x % warp);
    if constexpr (order > warp) sum += term(threadIdx.x % warp + warp);
    return sum_in_warp(sum);
  }

  __device__ void load() {
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const int j = column(k);
      off_diagonal_[k] = i_ < m_ && j < n_ ? a_(top_ + i_, top_ - n_ + j) : T(0);
      diagonal_[k] = i_ < m_ && j <= i_ ? a_(top_ + i_, top_ + j) : T(0);
    }
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const int j = column(k);
      if (j == i_) diagonal_[k] = T(static_cast<RealPart<T>>(real_of(diagonal_[k])));
      if (j <= i_) shared_.diagonal[j][i_] = diagonal_[k];
      if (j < i_) shared_.diagonal[i_][j] = conjugated(diagonal_[k]);
    }
  }

  /// B = B - tau (B u) u^H, where u is the previous step's reflector, still in `shared_.v`.
  __device__ void reflect_from_right() {
    T sum{};
#pragma unroll
    for (int k = 0; k < per_thread; ++k) sum += off_diagonal_[k] * shared_.v[column(k)];
    shared_.partial[0][part_][i_] = sum;
    __syncthreads();
    const T weight = tau_ * total(0);
#pragma unroll
    for (int k = 0; k < per_thread; ++k)
      off_diagonal_[k] -= weight * conjugated(shared_.v[column(k)]);
  }

  /// Computes tau and v from the first column of B, and returns that column's new first entry.
  __device__ RealPart<T> annihilate_column() {
#pragma unroll
    for (int k = 0; k < per_thread; ++k) shared_.off_diagonal[column(k)][i_] = off_diagonal_[k];
    __syncthreads();
    const T* x = shared_.off_diagonal[0];
    const Reflector<T> reflector = bulge_reflector(
        x[0], sum_of([&](int i) { return i > 0 ? real_of(x[i] * conjugated(x[i])) : 0.0; }));
    tau_ = reflector.tau;
    if (part_ == 0) shared_.v[i_] = i_ == 0 ? T(1) : x[i_] * reflector.scale;
    __syncthreads();
    return reflector.beta;
  }

  /// products = conj(tau) v^H B and w = tau D v. For the first, `i_` indexes a column of B.
  __device__ void multiply() {
    T v_times_b{};
    T d_times_v{};
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const T v = shared_.v[column(k)];
      v_times_b += conjugated(v) * shared_.off_diagonal[i_][column(k)];
      d_times_v += shared_.diagonal[column(k)][i_] * v;
    }
    shared_.partial[0][part_][i_] = v_times_b;
    shared_.partial[1][part_][i_] = d_times_v;
    __syncthreads();
    if (part_ == 0) shared_.products[i_] = conjugated(tau_) * total(0);
    if (part_ == 1) shared_.w[i_] = tau_ * total(1);
    __syncthreads();
  }

  /// Writes B - v products and D - w v^H - v w^H to the band, after w -= (conj(tau) v^H w / 2) v.
  __device__ void store(RealPart<T> beta) {
    const T* v = shared_.v;
    const T half = conjugated(tau_) * RealPart<T>(0.5) *
                   sum_of([&](int i) { return conjugated(v[i]) * shared_.w[i]; });
    const auto w = [&](int i) { return shared_.w[i] - half * v[i]; };
    if (i_ >= m_) return;
#pragma unroll
    for (int k = 0; k < per_thread; ++k) {
      const int j = column(k);
      const T cleared = i_ == 0 ? T(beta) : T(0);
      if (j < n_)
        a_(top_ + i_, top_ - n_ + j) =
            j == 0 ? cleared : off_diagonal_[k] - v[i_] * shared_.products[j];
      if (j <= i_)
        a_(top_ + i_, top_ + j) =
            diagonal_[k] - w(i_) * conjugated(v[j]) - v[i_] * conjugated(w(j));
    }
  }

  const ChaseBulges& op_;
  Strided<T> a_;
  Shared<T>& shared_;
  int i_, part_;
  Index top_ = 0;
  int m_ = 0, n_ = 0;
  T off_diagonal_[per_thread], diagonal_[per_thread];
  T tau_{};
};

/// counters[0] is the number of sweeps that have been claimed, and counters[1 + s] is the number of
/// completed steps of the s-th sweep. Only running blocks claim sweeps, so no block waits for one
/// that has not started.
template <class T>
__global__ void __launch_bounds__(Shared<T>::order* parts)
    chase(const __grid_constant__ ChaseBulges op, Strided<T> a, int* counters) {
  extern __shared__ double2 memory[];
  Shared<T>& shared = *reinterpret_cast<Shared<T>*>(memory);
  SweepStepper<T> stepper(op, a, shared);
  for (;;) {
    if (threadIdx.x == 0) shared.sweep = op.sweeps.begin + atomicAdd(counters, 1);
    __syncthreads();
    const Index sweep = shared.sweep;
    if (sweep >= op.sweeps.end) return;
    int* done = counters + 1 + (sweep - op.sweeps.begin);
    const Index positions = op.diamonds.positions(sweep);
    for (Index position = 0; position < positions; ++position) {
      // The second warp polls, because the first may still be publishing the previous step.
      if (threadIdx.x == warp) {
        const Index steps = op.steps_before(sweep, position);
        while (Counter(done[-1]).load(::cuda::memory_order_acquire) < steps) continue;
      }
      __syncthreads();
      stepper.step(sweep, position);
      __syncthreads();
      if (threadIdx.x == 0)
        Counter(*done).store(static_cast<int>(position + 1), ::cuda::memory_order_release);
    }
  }
}

}  // namespace

void launch(cudaStream_t stream, const ChaseBulges& op, int multiprocessors) {
  check(cudaMemsetAsync(op.counters.data, 0, op.counters.bytes(), stream));
  const Index useful = op.diamonds.positions(op.sweeps.begin) / 2 + 1;
  launch_for(op.band.type, [&]<class T>(T) {
    check(cudaFuncSetAttribute(chase<T>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                               sizeof(Shared<T>)));
    chase<<<std::min<Index>(useful, 2 * multiprocessors), Shared<T>::order * parts,
            sizeof(Shared<T>), stream>>>(op, Strided<T>(op.matrix()), op.counters.as<int>());
  });
}

}  // namespace rubato::local::cuda
