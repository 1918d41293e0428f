// The generated test matrices. An entry depends only on its global indices, so every grid and back
// end gets the same matrix.
#pragma once

#include "local/memory/block.hpp"
#include "local/ops/kernel_call.hpp"
#include "local/ops/random.hpp"
#include "rubato/layout.hpp"

namespace rubato::local {

/// Sets a rank's part of a matrix, which may be a transposed view.
struct Generate {
  enum class Kind { random, spd, kernel, minij };

  Kind kind;
  Block a;
  Axis rows, cols;
  Index first_col = 0;  ///< This is the global index of the axis's first column.
  /// The diagonal of `spd` is shifted by this.
  double shift = 0;
  /// For `kernel`, this has the entry for each |i - j|, because a GPU's exp rounds differently.
  Block by_distance{};

  Operands operands() { return {output(a), input(by_distance)}; }
  KernelCall call() const { return call_on("generate", a); }

  /// Takes global indices.
  template <class T>
  RUBATO_ANYWHERE T entry(Index i, Index j) const {
    if (kind == Kind::kernel)
      return rounded<T>(static_cast<const double*>(by_distance.data)[i > j ? i - j : j - i], 0);
    if (kind == Kind::minij) return rounded<T>(static_cast<double>((i < j ? i : j) + 1), 0);
    // spd = L + L^H + Re(D) + shift I, for the strict lower triangle and the diagonal of `random`
    const bool is_mirrored = kind == Kind::spd && i < j;
    const auto position = static_cast<std::uint64_t>(is_mirrored ? (i << 31) + j : (j << 31) + i);
    const double real = uniform(2 * position);
    if (kind == Kind::spd && i == j) return rounded<T>(real + shift, 0);
    const double imaginary = uniform(2 * position + 1);
    return rounded<T>(real, is_mirrored ? -imaginary : imaginary);
  }

 private:
  /// Returns a number in [-0.5, 0.5).
  static constexpr double uniform(std::uint64_t position) {
    return static_cast<double>(static_cast<Index>(split_mix(position) >> 11U)) * 0x1p-53 - 0.5;
  }

  template <class T>
  RUBATO_ANYWHERE static T rounded(double real, [[maybe_unused]] double imaginary) {
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(real);
    } else {
      return {static_cast<RealPart<T>>(real), static_cast<RealPart<T>>(imaginary)};
    }
  }
};

}  // namespace rubato::local
