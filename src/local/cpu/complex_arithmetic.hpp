// Complex products and moduli that the compiler can vectorize. Those of std::complex call a library
// function or branch for each entry.
#pragma once

#include <algorithm>
#include <cmath>

#include "rubato/types.hpp"

namespace rubato::local::cpu {

/// Returns x y. As in Fortran, an infinite operand may give NaN.
template <Scalar T>
T times(T x, T y) {
  if constexpr (is_complex<T>) {
    return {x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real()};
  } else {
    return x * y;
  }
}

/// Returns |x|. The parts of a huge or tiny x are scaled before they are squared.
template <Scalar T>
double modulus(T x) {
  if constexpr (is_complex<T>) {
    const double re = x.real();
    const double im = x.imag();
    if constexpr (sizeof(Real<T>) == 4) return std::sqrt(re * re + im * im);
    const double larger = std::max(std::abs(re), std::abs(im));
    const double scale = larger > 0x1p500 ? 0x1p-600 : larger < 0x1p-450 ? 0x1p600 : 1;
    const double inverse = larger > 0x1p500 ? 0x1p600 : larger < 0x1p-450 ? 0x1p-600 : 1;
    return std::sqrt((re * scale) * (re * scale) + (im * scale) * (im * scale)) * inverse;
  } else {
    return std::abs(x);
  }
}

}  // namespace rubato::local::cpu
