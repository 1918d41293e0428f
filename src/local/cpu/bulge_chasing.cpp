// Reduces a band matrix to tridiagonal form by bulge chasing on the host. Batches of consecutive
// sweeps go to the threads round-robin, and each thread runs in a pipeline behind the previous one.
#include <atomic>

#include "local/cpu/kernels.hpp"
#include "local/cpu/level2.hpp"
#include "local/ops/householder.hpp"

namespace rubato::local::cpu {

namespace {

/// Runs one step of a sweep, which updates a diagonal block D and the block B to its left. Between
/// steps, `vectors` starts with the reflector H = I - tau v v^H, as Diamonds stores it.
template <Scalar T>
class SweepStepper {
 public:
  SweepStepper(const ChaseBulges& op, T* vectors)
      : op_(op), a_(op.matrix()), band_(op.diamonds.band), vectors_(vectors) {}

  template <int bytes>
  void step(Index sweep, Index position, Index store_column) {
    using Blas = Level2<T, bytes>;
    const Range rows = op_.diamonds.rows_of(sweep, position);
    const Index m = rows.size();
    if (position == 0) {
      annihilate_column<Blas>(m, &at<T>(a_, rows.begin, sweep));
    } else {
      tau_ = std::exchange(v()[0], T(1));
      move_bulge<Blas>(m, &at<T>(a_, rows.begin, rows.begin - band_));
    }
    // Both triangles of D are kept. The previous sweep has left all but its last column.
    for (Index j = sweep == 0 ? rows.begin : rows.end - 1; j < rows.end; ++j) {
      for (Index i = rows.begin; i < j; ++i) at<T>(a_, i, j) = conjugated(at<T>(a_, j, i));
    }
    reflect_both_sides<Blas>(m, &at<T>(a_, rows.begin, rows.begin));
    v()[0] = tau_;
    if (!op_.store.empty()) std::copy_n(v(), m, &at<T>(op_.store, 0, store_column));
  }

 private:
  T* v() { return vectors_; }
  T* w() { return vectors_ + band_; }
  T* u() { return vectors_ + 2 * band_; }
  T* y() { return vectors_ + 3 * band_; }
  T* work() { return vectors_ + 4 * band_; }

  /// Computes the reflector that annihilates all but the first entry of a column, and applies it.
  template <class Blas>
  void annihilate_column(Index m, T* column) {
    const T alpha = std::exchange(column[0], T(0));
    const Reflector<T> reflector = bulge_reflector(alpha, real_of(Blas::dot(column, column, m)));
    tau_ = reflector.tau;
    for (Index i = 0; i < m; ++i) v()[i] = std::exchange(column[i], T(0)) * reflector.scale;
    v()[0] = 1;
    column[0] = reflector.beta;
  }

  /// Applies the previous reflector u to B from the right, which creates the bulge. The new
  /// reflector v then annihilates the first column from the left. The other columns get both in one
  /// rank-2 update:
  ///
  ///   w = tau_u B u
  ///   y = tau_v (B^H v - (w^H v) u)
  ///   B = B - w u^H - v y^H
  template <class Blas>
  void move_bulge(Index m, T* b) {
    const Index n = band_ - 1;
    std::copy_n(v() + 1, n, u());
    Blas(m, band_, b, a_.ld, work()).multiply(tau_, v(), w());
    for (Index i = 0; i < m; ++i) b[i] -= w()[i];
    annihilate_column<Blas>(m, b);
    const Blas rest(m, n, b + a_.ld, a_.ld, work());
    const T product = Blas::dot(w(), v(), m);
    for (Index j = 0; j < n; ++j) y()[j] = -product * u()[j];
    rest.add_adjoint_product(v(), y());
    for (Index j = 0; j < n; ++j) y()[j] *= tau_;
    rest.subtract_rank_2(w(), u(), v(), y());
  }

  /// D = H^H D H = D - v w^H - w v^H, where w = p - (conj(tau) v^H p / 2) v and p = tau D v.
  template <class Blas>
  void reflect_both_sides(Index m, T* d) {
    const Blas block(m, m, d, a_.ld, work());
    block.multiply(tau_, v(), w());
    const T half = conjugated(tau_) * Blas::dot(v(), w(), m) * Real<T>(0.5);
    for (Index i = 0; i < m; ++i) w()[i] -= half * v()[i];
    block.subtract_rank_2(v(), w(), w(), v());
  }

  const ChaseBulges& op_;
  Block a_;
  Index band_;
  T* vectors_;
  T tau_{};
};

template <Scalar T>
void step(const ChaseBulges& op, Index sweep, Index position, Index store_column, T* vectors) {
  with_widest_vectors([&]<int bytes>() {
    SweepStepper<T>(op, vectors).template step<bytes>(sweep, position, store_column);
  });
}

/// A thread's progress, with its sweep and step encoded as one increasing number.
struct alignas(64) Progress {
  std::atomic<Index> steps = 0;
};

/// A thread moves this many sweeps down the band together, so that they reuse blocks in its cache.
constexpr Index sweeps_per_batch = 4;
/// A sweep stays this many positions behind the previous one.
constexpr Index lag = 2;

template <Scalar T>
void chase(const ChaseBulges& op, ThreadPool& pool) {
  const Index longest = op.diamonds.positions(op.sweeps.begin);
  const auto encode = [&](Index sweep, Index steps) { return sweep * (longest + 1) + steps; };
  const int workers = pool.workers_for(longest, 2 * lag * sweeps_per_batch);
  std::vector<Progress> progress(workers);
  const Index length = sweep_vectors * op.diamonds.band;
  std::vector<T> vectors(workers * sweeps_per_batch * length);
  const auto run_batches = [&](const Worker& worker) {
    const std::atomic<Index>& ahead = progress[(worker.index() + workers - 1) % workers].steps;
    for (Index first = op.sweeps.begin + worker.index() * sweeps_per_batch; first < op.sweeps.end;
         first += workers * sweeps_per_batch) {
      const Index size = std::min(sweeps_per_batch, op.sweeps.end - first);
      for (Index front = 0; front < op.diamonds.positions(first) + lag * size; ++front) {
        const Index steps = op.steps_before(first, front);
        while (steps > 0 && ahead.load(std::memory_order_acquire) < encode(first - 1, steps))
          std::this_thread::yield();
        for (Index k = 0, position = front; k < size && position >= 0; ++k, position -= lag) {
          if (position >= op.diamonds.positions(first + k)) continue;
          step<T>(op, first + k, position, op.store_column(first + k, position),
                  &vectors[(worker.index() * sweeps_per_batch + k) * length]);
          if (k + 1 == size)
            progress[worker.index()].steps.store(encode(first + k, position + 1),
                                                 std::memory_order_release);
        }
      }
    }
  };
  pool.run(workers, run_batches);
}

}  // namespace

void run_step(const ChaseBulges& op, Index sweep, Index position, Index store_column,
              const Block& vectors) {
  with_scalar(op.band.type,
              [&]<class T>(T) { step<T>(op, sweep, position, store_column, vectors.as<T>()); });
}

void run(const ChaseBulges& op, ThreadPool& pool) {
  with_scalar(op.band.type, [&]<class T>(T) { chase<T>(op, pool); });
}

}  // namespace rubato::local::cpu
