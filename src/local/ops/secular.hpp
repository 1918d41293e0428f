// The eigenproblem of D + rho z z^T, as both the CPU and the GPU kernels solve it. Its eigenvalues
// are the roots of the secular equation
//
//   f(lambda) = 1 / rho + sum_i z_i^2 / (d_i - lambda) = 0
//
// Root j lies between the poles d_j and d_(j+1). It is held as origin + shift, where the origin is
// the nearer pole, which keeps every difference d_i - lambda accurate.
#pragma once

#include <cmath>

#include "local/memory/block.hpp"
#include "local/ops/scalars.hpp"

namespace rubato::local {

/// Each step needs all results of the one before.
enum class SecularStep { roots, weights, norms };

/// A view of the merges of one level. Each has a row for each of its eigenpairs: first the `count`
/// that are not deflated, in ascending order of their poles, and then the others.
struct SecularTable {
  enum Column {
    // These are given. The first three are the same in all rows of a merge.
    first_row,
    count,
    rho,
    pole,
    z,
    top,  ///< The first entry of the pole's eigenvector in the two parts that are merged.
    bottom,
    // These are the results of the three steps.
    origin,
    shift,
    weight,
    scale,
    new_top,
    new_bottom,
    columns
  };

  double* data;
  Index ld;

  explicit SecularTable(const Block& table) : data(table.as<double>()), ld(table.ld) {}

  static constexpr Range results_of(SecularStep step) {
    if (step == SecularStep::roots) return {origin, weight};
    return step == SecularStep::weights ? Range{weight, scale} : Range{scale, columns};
  }

  RUBATO_ANYWHERE double* operator[](Column column) const { return data + column * ld; }

  /// Returns d_i - lambda_j.
  RUBATO_ANYWHERE double distance(Index i, Index j) const {
    return ((*this)[pole][i] - (*this)[origin][j]) - (*this)[shift][j];
  }

  /// Returns entry i of the unit eigenvector j, for a table that starts with their merge.
  RUBATO_ANYWHERE double vector_entry(Index i, Index j) const {
    const auto kept = static_cast<Index>(*(*this)[count]);
    if (j < 0 || j >= kept || i >= kept) return i == j ? 1 : 0;
    return (*this)[weight][i] / distance(i, j) * (*this)[scale][j];
  }
};

struct SecularSums {
  double a = 0, b = 0, c = 0;
};

/// Runs the steps for one row of a table. `Reduce::sum(begin, end, term)` adds the SecularSums of
/// a range of rows, and `Reduce::product` multiplies their doubles.
template <class Reduce>
class SecularRow {
 public:
  RUBATO_ANYWHERE SecularRow(SecularTable table, Index row)
      : t_(table),
        j_(row),
        begin_(static_cast<Index>(table[Table::first_row][row])),
        end_(begin_ + static_cast<Index>(table[Table::count][row])) {}

  RUBATO_ANYWHERE void run(SecularStep step) const {
    if (j_ >= end_) return copy_deflated(step);
    if (step == SecularStep::roots) return find_root();
    step == SecularStep::weights ? find_weight() : normalize();
  }

 private:
  using Table = SecularTable;

  RUBATO_ANYWHERE void copy_deflated(SecularStep step) const {
    if (step == SecularStep::roots) store_root(t_[Table::pole][j_], 0);
    if (step == SecularStep::norms) store_ends(1, t_[Table::top][j_], t_[Table::bottom][j_]);
  }

  RUBATO_ANYWHERE void store_root(double origin, double shift) const {
    t_[Table::origin][j_] = origin;
    t_[Table::shift][j_] = shift;
  }

  RUBATO_ANYWHERE void store_ends(double scale, double top, double bottom) const {
    t_[Table::scale][j_] = scale;
    t_[Table::new_top][j_] = scale * top;
    t_[Table::new_bottom][j_] = scale * bottom;
  }

  /// Returns the middle of an interval that excludes 0, in the exponent if it spans several.
  RUBATO_ANYWHERE static double bisect(double low, double high) {
    const bool is_wide = high / low > 4 || low / high > 4;
    return is_wide ? std::copysign(std::sqrt(low * high), low) : (low + high) / 2;
  }

  /// Uses Li's "middle way". The terms up to pole `left` sum to psi, and the others to phi. Each
  /// sum is replaced by a constant and one term at its nearest pole, with the same value and slope.
  /// A step that leaves the root's bracket is replaced by bisection.
  RUBATO_ANYWHERE void find_root() const {
    constexpr double eps = 0x1p-52;
    constexpr double least_shift = 1e-100;  // Deflation keeps the roots further from the poles.
    constexpr int most_rational_steps = 32;
    const double* d = t_[Table::pole];
    const double* z = t_[Table::z];
    const double rho = t_[Table::rho][j_];
    if (end_ == begin_ + 1) return store_root(d[j_], rho * z[j_] * z[j_]);

    const bool is_last = j_ + 1 == end_;
    const Index left = is_last ? j_ - 1 : j_;
    const double gap = d[left + 1] - d[left];
    bool is_from_left = !is_last;
    double origin = d[j_];
    double shift = is_last ? rho : gap / 2;
    double low = least_shift;
    double high = 2 * shift;
    const auto term = [&](Index i) {
      const double quotient = z[i] / ((d[i] - origin) - shift);
      return SecularSums{z[i] * quotient, quotient * quotient};
    };
    for (int step = 0;; ++step) {
      const SecularSums psi = Reduce::sum(begin_, left + 1, term);
      const SecularSums phi = Reduce::sum(left + 1, end_, term);
      const double f = 1 / rho + psi.a + phi.a;
      if (step == 0 && is_from_left && f < 0) {
        is_from_left = false;
        origin = d[left + 1];
        shift = -shift;
        high = -least_shift;
      }
      const double size = 1 / rho + std::fabs(psi.a) + std::fabs(phi.a);
      if (!(std::fabs(f) > 4 * eps * size)) break;
      (f < 0 ? low : high) = shift;

      // The model is c - s0 / x + s1 / (delta - x) = 0 for the shift x, or c x^2 - a x + b = 0.
      const double to_left = (d[left] - origin) - shift;
      const double to_right = (d[left + 1] - origin) - shift;
      const double of_left = to_left * to_left * psi.b;
      const double of_right = to_right * to_right * phi.b;
      const double delta = is_from_left ? gap : -gap;
      const double c = f - to_left * psi.b - to_right * phi.b;
      const double a = c * delta + of_left + of_right;
      const double b = (is_from_left ? of_left : of_right) * delta;
      const double root = (is_last ? -1 : 1) * std::sqrt(std::fabs(a * a - 4 * b * c));
      double next = a * root > 0 ? 2 * b / (a + root) : (a - root) / (2 * c);
      if (std::fabs(next - shift) <= 2 * eps * std::fabs(shift)) break;
      if (!(low < next && next < high) || step >= most_rational_steps) next = bisect(low, high);
      if (!(low < next && next < high)) break;
      shift = next;
    }
    store_root(origin, shift);
  }

  /// Finds the z for which the computed roots are exact, which makes the eigenvectors orthogonal
  /// (Gu and Eisenstat): z_j^2 = (lambda_j - d_j) prod_(i != j) (d_j - lambda_i) / (d_j - d_i).
  RUBATO_ANYWHERE void find_weight() const {
    const double* d = t_[Table::pole];
    const auto factor = [&](Index i) { return t_.distance(j_, i) / (d[j_] - d[i]); };
    const double square = Reduce::product(begin_, j_, factor) *
                          Reduce::product(j_ + 1, end_, factor) * -t_.distance(j_, j_);
    t_[Table::weight][j_] = std::copysign(std::sqrt(square), t_[Table::z][j_]);
  }

  /// The eigenvector is u_i = scale z_i / (d_i - lambda_j). Its products with `top` and `bottom`
  /// are the ends of the merged eigenvector.
  RUBATO_ANYWHERE void normalize() const {
    const SecularSums sums = Reduce::sum(begin_, end_, [&](Index i) {
      const double u = t_[Table::weight][i] / t_.distance(i, j_);
      return SecularSums{u * u, u * t_[Table::top][i], u * t_[Table::bottom][i]};
    });
    store_ends(1 / std::sqrt(sums.a), sums.b, sums.c);
  }

  SecularTable t_;
  Index j_, begin_, end_;
};

}  // namespace rubato::local
