// Helpers that treat real and complex scalars alike, in both host and device code.
#pragma once

#include <type_traits>

#ifdef __CUDACC__
#define RUBATO_ANYWHERE __host__ __device__
#else
#define RUBATO_ANYWHERE
#endif

#ifdef __CUDA_ARCH__
#define RUBATO_UNROLL _Pragma("unroll")
#else
#define RUBATO_UNROLL
#endif

namespace rubato::local {

template <class T>
struct PartOf {
  using Type = T;
};
template <class T>
requires requires { typename T::value_type; }
struct PartOf<T> {
  using Type = typename T::value_type;
};
/// The real type of a scalar. Unlike Real<T>, this also accepts CUDA's complex types.
template <class T>
using RealPart = typename PartOf<T>::Type;

template <class T>
RUBATO_ANYWHERE T conjugated(T value) {
  if constexpr (!std::is_floating_point_v<T>) value.imag(-value.imag());
  return value;
}

template <class T>
RUBATO_ANYWHERE double real_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return value;
  } else {
    return value.real();
  }
}

template <class T>
RUBATO_ANYWHERE double imaginary_of(T value) {
  if constexpr (std::is_floating_point_v<T>) {
    return 0;
  } else {
    return value.imag();
  }
}

template <class T>
RUBATO_ANYWHERE T conj_if(bool conjugate, T value) {
  return conjugate ? conjugated(value) : value;
}

/// Returns alpha x. A real alpha scales each part of a complex x alone, so that 1 times an infinite
/// x is x.
template <class T>
RUBATO_ANYWHERE T scaled_by(T alpha, T x) {
  return imaginary_of(alpha) == 0 ? static_cast<RealPart<T>>(real_of(alpha)) * x : alpha * x;
}

/// y = alpha x + beta y, where x is conjugated on request. A term whose coefficient is 0 is not
/// read.
template <class T>
RUBATO_ANYWHERE void add_entry(T alpha, bool conjugate, const T& x, T beta, T& y) {
  const T term = alpha == T(0) ? T(0) : scaled_by(alpha, conj_if(conjugate, x));
  y = beta == T(0) ? term : term + scaled_by(beta, y);
}

}  // namespace rubato::local
