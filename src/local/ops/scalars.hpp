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

}  // namespace rubato::local
