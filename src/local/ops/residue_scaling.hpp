// The scaling of an emulated product A B^T, and the guard that decides whether it is accurate.
// Both the CPU and the GPU kernels use them.
//
// Each row of A and of B is scaled to a 2-norm just below sqrt(P / 2), and rounded to integers.
// That is the only rounding, so entry (i, j) has an error of about eps ||a_i|| ||b_j||, where
// native arithmetic has eps |a_i| . |b_j|. The two agree if the angle between |a_i| and |b_j| is
// well below 90 degrees. For any vector w of weights,
//
//   angle(|a_i|, |b_j|) <= angle(|a_i|, w) + angle(|b_j|, w),
//
// so one cosine for each row bounds the angles of all pairs. To make the angles small, column k of
// A is first multiplied by 2^d, and that of B by 2^-d, which gives them one typical size w_k.
//
// That bound is cheap but loose. Where it proves nothing, one more INT8 product gives a lower bound
// on each |a_i| . |b_j|, from the entries' magnitudes rounded down to bytes.
#pragma once

#include <cfloat>
#include <cmath>

#include "local/ops/powers_of_two.hpp"
#include "local/ops/residues.hpp"

namespace rubato::local {

/// The mean exponent of the nonzero entries in a sample of a column. Unlike a norm, it is affected
/// alike in all columns by any scaling of the rows.
struct ExponentMean {
  static constexpr Index sample_size = 128;
  double sum = 0, count = 0;

  /// Adds the sample's n-th entry of column k.
  template <class Entries>
  RUBATO_ANYWHERE void add(const Entries& a, Index rows, Index n, Index k) {
    const double exponent = biased_exponent(a(n * rows / sample_size, k), 0);
    if (exponent == 0 || exponent == HUGE_VAL) return;
    sum += exponent - exponent_bias;
    count += 1;
  }
};

/// The balance of one column of an operand. The factor 2^d is `power` times `remainder`. The
/// operand is multiplied only by the power of two, which is exact, and the guard uses both.
struct ColumnBalance {
  double power = 1, remainder = 1;
  double weight = 0;  ///< This is w_k.
};

RUBATO_ANYWHERE inline ColumnBalance balance_of(ExponentMean own, ExponentMean other) {
  if (own.count == 0 || other.count == 0) return {};
  const double own_mean = own.sum / own.count;
  const double other_mean = other.sum / other.count;
  // Both operands must round d alike, and rint is symmetric.
  const double d = std::fmin(std::fmax((other_mean - own_mean) / 2, -400.0), 400.0);
  return {times_power_of_two(1.0, std::rint(d)), std::exp2(d - std::rint(d)),
          std::exp2((own_mean + other_mean) / 2)};
}

/// The guard demands |a_i| . |b_j| >= least_cosine ||a_i|| ||b_j|| for all pairs of balanced rows.
inline constexpr double least_cosine = 0.125;
inline constexpr double rms_magnitude = 16;

/// For a complex x, this is between 0.92 |x| and |x|, and saves a square root.
template <class T>
RUBATO_ANYWHERE double size_of(T x) {
  const double re = std::fabs(real_of(x));
  const double im = std::fabs(imaginary_of(x));
  return std::is_floating_point_v<T> ? re : 0.9238 * std::fmax(re, im) + 0.3826 * std::fmin(re, im);
}

/// Rounds a magnitude down to a signed byte. A row of zeros has an infinite scale, and gets the
/// largest bytes, because its products are exact.
template <class T>
RUBATO_ANYWHERE unsigned magnitude_of(T x, double scale) {
  return static_cast<unsigned>(std::fmin(size_of(x) * scale, 127.0));
}

/// Returns the least inner product of two rows' magnitudes that passes the guard.
constexpr int least_magnitude_product(Index length) {
  return static_cast<int>(least_cosine * rms_magnitude * rms_magnitude *
                          static_cast<double>(length));
}

/// What the product needs to know of one row of an operand.
struct RowScaling {
  double unit = 0;    ///< The row is this power of two times its integers.
  double cosine = 1;  ///< The cosine of the row's angle to w, or 0 if the row cannot be emulated.
  double norm = 0;

  RUBATO_ANYWHERE double scale() const { return unit > 0 ? 1 / unit : 0; }
  /// Returns the factor that gives a row of this length a root mean square of `rms_magnitude`.
  RUBATO_ANYWHERE double magnitude_scale(Index length) const {
    return rms_magnitude * std::sqrt(static_cast<double>(length)) / norm;
  }
};

/// The sums over a row from which its RowScaling follows.
struct RowSums {
  double nonzeros = 0;
  double squares = 0;           ///< The sum of |x|^2, for x = power a.
  double balanced_squares = 0;  ///< The sum of |y|^2, for y = remainder x.
  double weighted = 0;          ///< The sum of w |y|.
  double weight_squares = 0;

  template <class T>
  RUBATO_ANYWHERE void add(T entry, const ColumnBalance& column) {
    const double re = real_of(entry) * column.power;
    const double im = imaginary_of(entry) * column.power;
    const double square = std::is_floating_point_v<T> ? re * re : re * re + im * im;
    nonzeros += entry != T(0) ? 1 : 0;
    squares += square;
    balanced_squares += square * (column.remainder * column.remainder);
    weighted += size_of(entry) * column.power * (column.remainder * column.weight);
    weight_squares += column.weight * column.weight;
  }

  RUBATO_ANYWHERE RowSums operator+(const RowSums& other) const {
    return {nonzeros + other.nonzeros, squares + other.squares,
            balanced_squares + other.balanced_squares, weighted + other.weighted,
            weight_squares + other.weight_squares};
  }

  /// A row is refused if it has a NaN or an Inf, or if any product might overflow or underflow.
  /// Without `has_weights`, every other row is accepted.
  template <class T>
  RUBATO_ANYWHERE RowScaling scaling(bool has_weights) const {
    constexpr HighAndLow product = ResidueSystem<T>().product;
    constexpr double largest_squares = sizeof(RealPart<T>) == 4 ? 0x1p120 : 0x1p800;
    if (nonzeros == 0) return {};
    if (!(squares > 0x1p-800 && squares < largest_squares)) return {.cosine = 0};
    // The margin covers the rounding of the row, and that of the quotient in `from_residues`.
    const int exponent = std::ilogb(std::sqrt(0.499 * product.high / squares));
    // Weights that underflow or overflow prove nothing, and leave the verdict to the magnitudes.
    const double cosine = weighted / std::sqrt(balanced_squares) / std::sqrt(weight_squares);
    const double trusted = weight_squares > 0x1p-800 && cosine > DBL_MIN ? cosine : DBL_MIN;
    return {times_power_of_two(1.0, -exponent), has_weights ? trusted : 1, std::sqrt(squares)};
  }
};

/// The state of the guard on the device. Each flag is 0 or 1, for the latest product.
struct Verdict {
  double is_native;
  double needs_magnitudes;          ///< The product of the magnitudes must still decide.
  double emulated_multiplications;  ///< Each product that passes adds its count.

  /// Takes the least cosines among the rows of A and of B. Normally distributed entries have
  /// cosines near 0.8, for which the bound is 0.27.
  RUBATO_ANYWHERE void judge_angles(double left, double right) {
    const auto sine = [](double cosine) { return std::sqrt(std::fmax(1 - cosine * cosine, 0.0)); };
    is_native = left > 0 && right > 0 ? 0 : 1;
    needs_magnitudes =
        is_native == 0 && left * right - sine(left) * sine(right) < least_cosine ? 1 : 0;
  }
};

}  // namespace rubato::local
