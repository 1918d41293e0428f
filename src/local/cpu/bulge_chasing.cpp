// From band to tridiagonal. The threads take sweeps in turn, and each follows the one before it.
#include <atomic>

#include "local/cpu/kernels.hpp"
#include "local/cpu/lapack.hpp"

namespace rubato::local::cpu {

namespace {

template <Scalar T>
class Chaser {
 public:
  explicit Chaser(const ChaseBulges& op)
      : op_(op), a_(op.matrix()), ld_(narrow(a_.ld)), v_(op.diamonds.band), w_(op.diamonds.band) {}

  void step(Index sweep, Index position) {
    const Range rows = op_.diamonds.rows_of(sweep, position);
    const int m = narrow(rows.size());
    const int n = position == 0 ? 1 : narrow(op_.diamonds.band);
    T* beside = &at<T>(a_, rows.begin, rows.begin - n);
    if (position > 0) reflect_from_right(m, n, beside);
    clear_column(m, beside);
    reflect_from_left(m, n - 1, beside + ld_);
    reflect_both_sides(m, &at<T>(a_, rows.begin, rows.begin));
    if (op_.store.empty()) return;
    T* stored = &at<T>(op_.store, 0, op_.store_column(sweep, position));
    std::copy_n(v_.begin(), m, stored);
    *stored = tau_;
  }

 private:
  /// By the reflector of the position before, which makes the bulge.
  void reflect_from_right(int m, int n, T* b) {
    fortran::gemv<T>('N', m, n, T(1), b, ld_, v_.data(), 1, T(0), w_.data(), 1, 1);
    fortran::gerc<T>(m, n, -tau_, w_.data(), 1, v_.data(), 1, b, ld_);
  }

  void clear_column(int m, T* column) {
    double tail_squares = 0;
    for (int i = 1; i < m; ++i) tail_squares += std::norm(column[i]);
    const Reflector<T> reflector = bulge_reflector(column[0], tail_squares);
    tau_ = reflector.tau;
    v_[0] = 1;
    column[0] = reflector.beta;
    for (int i = 1; i < m; ++i) v_[i] = std::exchange(column[i], T(0)) * reflector.scale;
  }

  void reflect_from_left(int m, int n, T* b) {
    if (n == 0) return;
    fortran::gemv<T>('C', m, n, T(1), b, ld_, v_.data(), 1, T(0), w_.data(), 1, 1);
    fortran::gerc<T>(m, n, -conjugated(tau_), v_.data(), 1, w_.data(), 1, b, ld_);
  }

  void reflect_both_sides(int m, T* square) {
    fortran::hemv<T>('L', m, tau_, square, ld_, v_.data(), 1, T(0), w_.data(), 1, 1);
    T along{};
    for (int i = 0; i < m; ++i) along += conjugated(v_[i]) * w_[i];
    const T half = conjugated(tau_) * along / T(2);
    for (int i = 0; i < m; ++i) w_[i] -= half * v_[i];
    fortran::her2<T>('L', m, T(-1), v_.data(), 1, w_.data(), 1, square, ld_, 1);
  }

  const ChaseBulges& op_;
  Block a_;
  int ld_;
  std::vector<T> v_, w_;
  T tau_{};
};

/// How far a thread has come, as one number that only grows.
struct alignas(64) Progress {
  std::atomic<Index> steps = 0;
};

template <Scalar T>
void chase(const ChaseBulges& op, Crew& crew) {
  const Index longest = op.diamonds.positions(op.sweeps.begin);
  const auto count = [&](Index sweep, Index steps) { return sweep * (longest + 1) + steps; };
  // A sweep stays two positions behind the one before, and the last ones are short.
  const int hands = crew.hands_for(longest, 8);
  std::vector<Progress> progress(hands);
  std::vector<Chaser<T>> chasers(hands, Chaser<T>(op));
  crew.run(hands, [&](const Hand& hand) {
    const std::atomic<Index>& ahead = progress[(hand.index() + hands - 1) % hands].steps;
    for (Index sweep = op.sweeps.begin + hand.index(); sweep < op.sweeps.end; sweep += hands) {
      for (Index position = 0; position < op.diamonds.positions(sweep); ++position) {
        const Index steps = op.steps_before(sweep, position);
        while (steps > 0 && ahead.load(std::memory_order_acquire) < count(sweep - 1, steps))
          std::this_thread::yield();
        chasers[hand.index()].step(sweep, position);
        progress[hand.index()].steps.store(count(sweep, position + 1), std::memory_order_release);
      }
    }
  });
}

}  // namespace

void run(const ChaseBulges& op, Crew& crew) {
  with_scalar(op.band.type, [&]<class T>(T) { chase<T>(op, crew); });
}

}  // namespace rubato::local::cpu
