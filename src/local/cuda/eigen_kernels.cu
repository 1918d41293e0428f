// The eigensolver's small operations on the GPU. The thread blocks of each kernel are independent,
// and only `form_diamonds` uses shared memory.
#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 128;

/// Calls `visit(i, j)` for this thread's entries, in a grid from `grid_over`. A thread takes one
/// row, and the blocks stride over the columns. `secular_vectors` and `widen` work this way.
template <class T, class Visit>
__device__ void for_my_entries(const Strided<T>& a, Visit visit) {
  for (Index j = blockIdx.y; j < a.cols && my_index() < a.rows; j += gridDim.y)
    visit(my_index(), j);
}

/// Forms W = V T column by column: w_j = tau_j (v_j - W(:, 0:j) V(:, 0:j)^H v_j).
///
/// A thread block takes one diamond, and a thread takes one row of W. Shared memory holds the
/// stored reflectors and V^H v_j. The latter is double-buffered, so each column needs
/// only one barrier.
template <class T>
__global__ void form_diamonds(Strided<T> stored, int width, Strided<T> v_adjoint,
                              Strided<T> v_times_t) {
  constexpr int most = ChaseBulges::widest_band(sizeof(T));
  auto& columns = uninitialized_shared<T[most][most + 2]>();
  auto& gram = uninitialized_shared<T[2][most]>();
  const int band = static_cast<int>(stored.rows);
  const int height = band + width;
  const int me = threadIdx.x;
  const Index first = Index{blockIdx.x} * width;
  for (int k = me; k < band * width; k += threads)
    columns[k / band][k % band] = stored(k % band, first + k / band);
  __syncthreads();
  const auto entry = [&](Index i, Index j) { return columns[j][i]; };
  const auto v = [&](int i, int j) { return Diamonds::v<T>(entry, band, i, j); };
  for (int k = me; k < width * height; k += threads)
    v_adjoint(k % width, Index{blockIdx.x} * height + k / width) =
        conjugated(v(k / width, k % width));

  for (int j = 0; j < width; ++j) {
    if (me < j) {
      T product{};
      for (int i = j + 1; i <= me + band; ++i) product += conjugated(v(i, me)) * v(i, j);
      gram[j % 2][me] = product;
    }
    __syncthreads();
    if (me >= height) continue;
    T rest = v(me, j);
#pragma unroll 8
    for (int k = 0; k < j; ++k) rest -= v_times_t(me, first + k) * gram[j % 2][k];
    v_times_t(me, first + j) = rest * columns[j][0];
  }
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

template <class R>
__global__ void secular_vectors(const SecularPole* poles, const SecularRoot* roots, Strided<R> u) {
  for_my_entries(u,
                 [&](Index i, Index j) { u(i, j) = static_cast<R>(poles[i].entry_of(roots[j])); });
}

template <class R, class T>
__global__ void widen(Strided<R> from, Strided<T> to) {
  for_my_entries(to, [&](Index i, Index j) { to(i, j) = T(from(i, j)); });
}

template <class Body>
void launch_for_real(Type type, Body body) {
  with_real(type, body);
  check(cudaGetLastError());
}

}  // namespace

void launch(cudaStream_t stream, const FormDiamonds& op) {
  launch_for(op.stored.type, [&]<class T>(T) {
    form_diamonds<<<op.count(), threads, 0, stream>>>(Strided<T>(op.stored), narrow(op.width),
                                                      Strided<T>(op.v_adjoint),
                                                      Strided<T>(op.v_times_t));
  });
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
        op.poles.as<SecularPole>(), op.roots.as<SecularRoot>(), Strided<R>(op.u));
  });
}

void launch(cudaStream_t stream, const Widen& op) {
  launch_for_real(op.from.type, [&]<class R>(R) {
    widen<<<grid_over(op.to.rows, op.to.cols, threads), threads, 0, stream>>>(
        Strided<R>(op.from), Strided<OnDevice<std::complex<R>>>(op.to));
  });
}

}  // namespace rubato::local::cuda
