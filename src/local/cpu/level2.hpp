// Level-2 BLAS for blocks that lie in the first cache, where a call of the BLAS would cost more
// than the arithmetic. A complex column is treated as a real one of twice the length, with
//
//   x conj(c) = x Re(c) + (-i x) Im(c)     and     a^H x = <a, x> + i <a, -i x>
#pragma once

#include "local/cpu/simd.hpp"
#include "local/ops/scalars.hpp"

namespace rubato::local::cpu {

template <Scalar T, int bytes>
class Level2 {
 public:
  using R = Real<T>;
  static constexpr Index parts = is_complex<T> ? 2 : 1;

  /// A is m x n. `work` has room for 2 m entries.
  Level2(Index m, Index n, T* a, Index ld, T* work)
      : m_(m), n_(n), a_(reals(a)), ld_(parts * ld), work_(work) {}

  /// y = alpha A x
  void multiply(T alpha, const T* x, T* y) const {
    for_each_chunk<R, bytes, 4>(0, parts * m_, [&]<class S, int count>(Index first) {
      typename S::Vector sums[parts][count]{};
      for_each_vector<S, count>(first, 0, n_, [&](Index j, int k, const auto& entries) {
        for (Index part = 0; part < parts; ++part)
          sums[part][k] += entries * reals(x)[parts * j + part];
      });
      for (Index part = 0; part < parts; ++part) {
        for (int k = 0; k < count; ++k)
          S::store(reals(work_ + part * m_) + first + k * S::lanes, sums[part][k]);
      }
    });
    for (Index i = 0; i < m_; ++i)
      y[i] = alpha * (is_complex<T> ? work_[i] - times_minus_i(work_[m_ + i]) : work_[i]);
  }

  /// y = y + A^H x
  void add_adjoint_product(const T* x, T* y) const {
    const std::array<const T*, 2> vectors{x, rotated(x, work_)};
    for_each_chunk<R, bytes, 4>(0, parts * m_, [&]<class S, int count>(Index first) {
      typename S::Vector held[parts][count];
      load<S>(held, vectors, first);
      for (Index j = 0; j < n_; ++j) {
        typename S::Vector sums[parts]{};
        for_each_vector<S, count>(first, j, j + 1, [&](Index, int k, const auto& entries) {
          for (Index part = 0; part < parts; ++part) sums[part] += entries * held[part][k];
        });
        for (Index part = 0; part < parts; ++part) reals(y)[parts * j + part] += S::sum(sums[part]);
      }
    });
  }

  /// A = A - w u^H - v y^H
  void subtract_rank_2(const T* w, const T* u, const T* v, const T* y) const {
    const std::array<const T*, 4> vectors{w, v, rotated(w, work_), rotated(v, work_ + m_)};
    for_each_chunk<R, bytes, 4 / parts>(0, parts * m_, [&]<class S, int count>(Index first) {
      typename S::Vector held[2 * parts][count];
      load<S>(held, vectors, first);
      for (Index j = 0; j < n_; ++j) {
        R weights[2 * parts];
        for (Index t = 0; t < 2 * parts; ++t) weights[t] = reals(t % 2 == 0 ? u + j : y + j)[t / 2];
        for_each_vector<S, count>(first, j, j + 1, [&](Index, int k, auto& entries) {
          for (Index t = 0; t < 2 * parts; ++t) entries -= held[t][k] * weights[t];
          S::store(a_ + j * ld_ + first + k * S::lanes, entries);
        });
      }
    });
  }

  /// Returns x^H y.
  static T dot(const T* x, const T* y, Index size) {
    T result = 0;
    if constexpr (is_complex<T>) {
      for (Index i = 0; i < size; ++i) result += conjugated(x[i]) * y[i];
    } else {
      Level2(size, 1, const_cast<T*>(x), size, nullptr).add_adjoint_product(y, &result);
    }
    return result;
  }

  static T times_minus_i(T x) {
    if constexpr (is_complex<T>) return {x.imag(), -x.real()};
    return x;
  }

 private:
  static R* reals(T* x) { return reinterpret_cast<R*>(x); }
  static const R* reals(const T* x) { return reinterpret_cast<const R*>(x); }

  /// Returns -i x, which only complex types use.
  const T* rotated(const T* x, T* to) const {
    for (Index i = 0; i < m_ && is_complex<T>; ++i) to[i] = times_minus_i(x[i]);
    return to;
  }

  template <class S, class Vector, std::size_t how_many, std::size_t count>
  static void load(Vector (&held)[how_many][count], const auto& vectors, Index first) {
    for (std::size_t t = 0; t < how_many; ++t) {
      for (std::size_t k = 0; k < count; ++k)
        S::load(held[t][k], reals(vectors[t]) + first + k * S::lanes);
    }
  }

  /// Calls `visit(j, k, entries)` for vector k of a chunk of rows, in each of some columns.
  template <class S, int count, class Visit>
  void for_each_vector(Index first, Index begin, Index end, const Visit& visit) const {
    for (Index j = begin; j < end; ++j) {
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) {
        typename S::Vector entries;
        S::load(entries, a_ + j * ld_ + first + k * S::lanes);
        visit(j, k, entries);
      }
    }
  }

  Index m_, n_;
  R* a_;
  Index ld_;
  T* work_;
};

}  // namespace rubato::local::cpu
