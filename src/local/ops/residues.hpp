// The modular arithmetic of an emulated product, for both the CPU and the GPU kernels.
//
// An integer x with |x| < P / 2 is determined by its residues for coprime moduli whose product is
// P. Each modulus is at most 256, so a residue fits in a byte. The Chinese remainder theorem gives
//
//   x = sum of w_p (x mod p), modulo P,    where w_p is 1 modulo p, and 0 modulo the other moduli.
//
// The moduli of complex types have a square root s of -1. Then u = Re + s Im and v = Re - s Im
// multiply separately, so a complex product takes two real ones for each modulus.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "local/memory/block.hpp"
#include "local/ops/scalars.hpp"

namespace rubato::local {

/// A plane holds one residue of every entry of a matrix. A complex modulus has two, for u and v.
/// These counts give an operand 27 bits in single precision, and 54 in double.
constexpr int plane_count(Type type) {
  return std::array{7, 14, 2 * 7, 2 * 15}.at(static_cast<std::size_t>(type));
}

constexpr unsigned modulus_of(Type type, int plane) {
  constexpr std::array real{256U, 255U, 253U, 251U, 247U, 241U, 239U,
                            233U, 229U, 227U, 223U, 217U, 211U, 199U};
  constexpr std::array complex{241U, 233U, 229U, 221U, 205U, 197U, 193U, 181U,
                               173U, 157U, 149U, 137U, 113U, 109U, 101U};
  return has_imaginary_part(type) ? complex.at(plane / 2) : real.at(plane);
}

/// An integer as the sum of two doubles. The high one has 39 bits, so that a sum of 15 of its
/// multiples by 9-bit numbers is exact.
struct HighAndLow {
  double high = 0, low = 0;
};

/// The constants for one scalar type. Arrays of two are for the real and the imaginary part.
template <class T>
struct ResidueSystem {
  static constexpr int parts = std::is_floating_point_v<T> ? 1 : 2;
  static constexpr Type type = static_cast<Type>(2 * (parts - 1) + (sizeof(RealPart<T>) == 8));
  static constexpr int planes = plane_count(type);

  struct Modulus {
    unsigned p = 0;
    /// Byte i is the residue of the place value of an integer's digit i (see `digits_of`).
    std::array<std::uint64_t, 2> place_values{};
    /// These are w_p for a real type. Otherwise they multiply u + v and u - v.
    std::array<HighAndLow, 2> weights{};
  };
  std::array<Modulus, planes / parts> moduli{};
  HighAndLow product{};  ///< This is P.

  constexpr ResidueSystem() {
    Wide all = 1;
    for (int plane = 0; plane < planes; plane += parts) all *= modulus_of(type, plane);
    Wide unit = 1;
    while ((all / unit) >> 39U != 0) unit *= 2;
    const auto as_doubles = [&](Wide x) {
      return HighAndLow{static_cast<double>(x - x % unit), static_cast<double>(x % unit)};
    };
    product = as_doubles(all);
    for (int plane = 0; plane < planes; plane += parts) {
      const unsigned p = modulus_of(type, plane);
      Modulus& modulus = moduli.at(plane / parts);
      modulus.p = p;
      for (int part = 0; part < parts; ++part) {
        const unsigned factor = part == 0 ? 1 : root_of_minus_one(p);
        modulus.place_values.at(part) = place_values_for(factor, p);
        // Re = (u + v) / 2, and Im = (u - v) / 2s.
        const auto divisor = static_cast<unsigned>(all / p * factor * parts % p);
        modulus.weights.at(part) = as_doubles(all / p * inverse(divisor, p));
      }
    }
  }

 private:
  using Wide = __uint128_t;

  static constexpr unsigned inverse(unsigned x, unsigned p) {
    unsigned found = 1;
    while (found * x % p != 1) ++found;
    return found;
  }

  static constexpr unsigned root_of_minus_one(unsigned p) {
    unsigned found = 1;
    while (found * found % p != p - 1) ++found;
    return found;
  }

  static constexpr std::uint64_t place_values_for(std::uint64_t value, unsigned p) {
    std::uint64_t packed = 0;
    for (unsigned i = 0; i < 7; ++i, value = value * 256 % p) packed |= value << 8 * i;
    return packed | (p - value) % p << 56U;
  }
};

/// Rounds x to an integer n with |n| < 2^56, and returns its digits. Bytes 0 to 6 have the place
/// values 256^i, and byte 7 is 0 or 1 and has the place value -256^7.
RUBATO_ANYWHERE inline std::uint64_t digits_of(double x) {
  return static_cast<std::uint64_t>(std::llrint(x)) & ((std::uint64_t{1} << 57U) - 1);
}

RUBATO_ANYWHERE inline unsigned dot_of_bytes(std::uint64_t a, std::uint64_t b) {
#ifdef __CUDA_ARCH__
  return __dp4a(unsigned(a), unsigned(b), __dp4a(unsigned(a >> 32), unsigned(b >> 32), 0U));
#else
  unsigned sum = 0;
  for (unsigned i = 0; i < 64; i += 8) sum += (a >> i & 255U) * (b >> i & 255U);
  return sum;
#endif
}

/// Returns x mod p. The reciprocal is precise enough for any x below 2^24.
RUBATO_ANYWHERE inline unsigned small_remainder(unsigned x, unsigned p) {
  const std::uint64_t reciprocal = ((std::uint64_t{1} << 32U) + p - 1) / p;
  return x - static_cast<unsigned>(x * reciprocal >> 32U) * p;
}

/// Rounds x times `scale` to an integer, and calls `store(plane, residue, p)` for each plane. The
/// residue lies in [0, p).
template <class T, class Store>
RUBATO_ANYWHERE void to_residues(T x, double scale, Store store) {
  constexpr ResidueSystem<T> system;
  const std::uint64_t real = digits_of(real_of(x) * scale);
  const std::uint64_t imaginary = digits_of(imaginary_of(x) * scale);
  RUBATO_UNROLL
  for (int i = 0; i < system.planes / system.parts; ++i) {
    const unsigned p = system.moduli[i].p;
    const unsigned re = dot_of_bytes(real, system.moduli[i].place_values[0]);
    if constexpr (system.parts == 1) {
      store(i, small_remainder(re, p), p);
    } else {
      const unsigned s_im = dot_of_bytes(imaginary, system.moduli[i].place_values[1]);
      store(2 * i, small_remainder(re + s_im, p), p);
      store(2 * i + 1, small_remainder(re + 8 * 256 * p - s_im, p), p);
    }
  }
}

/// Returns the real or the imaginary part of the integer whose residues, in [0, p), are given by
/// `residue(plane)`. The error is below P / 2^78 before the last rounding, and a zero is exact.
template <class T, int part, class Load>
RUBATO_ANYWHERE double from_residues(Load residue) {
  constexpr ResidueSystem<T> system;
  HighAndLow sum;
  RUBATO_UNROLL
  for (int i = 0; i < system.planes / system.parts; ++i) {
    int term = residue(system.parts * i);
    if constexpr (system.parts == 2) term += part == 0 ? residue(2 * i + 1) : -residue(2 * i + 1);
    // A multiple of p must become 0, or a zero would not be exact.
    if (system.parts == 2 && term == static_cast<int>(system.moduli[i].p)) term = 0;
    sum.high += term * system.moduli[i].weights[part].high;
    sum.low += term * system.moduli[i].weights[part].low;
  }
  // x = sum - P round(sum / P)
  const double quotient = std::rint(sum.high * (1 / system.product.high));
  return (sum.high - quotient * system.product.high) + (sum.low - quotient * system.product.low);
}

}  // namespace rubato::local
