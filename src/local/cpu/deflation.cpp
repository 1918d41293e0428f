#include "local/cpu/deflation.hpp"

#include <numbers>
#include <numeric>

#include "local/cpu/kernels.hpp"
#include "local/cpu/lapack.hpp"
#include "rubato/error.hpp"

namespace rubato::local::cpu {

void solve_leaf(std::span<const double> diagonal, std::span<const double> off_diagonal,
                std::span<Eigenpair> pairs, const Block& vectors) {
  const Index n = std::ssize(pairs);
  if (n == 0) return;
  std::vector<double> d(diagonal.begin(), diagonal.end());
  std::vector<double> e(off_diagonal.begin(), off_diagonal.end());
  std::vector<double> q(n * n);
  std::vector<double> work(2 * n);
  int info = 0;
  fortran::dsteqr_('I', narrow(n), d.data(), e.data(), q.data(), narrow(n), work.data(), info, 1);
  if (info != 0) throw NumericalError("the tridiagonal eigenproblem has not converged");
  for (Index j = 0; j < n; ++j) {
    pairs[j] = {d[j], q[j * n], q[j * n + n - 1]};
    with_real(vectors.type, [&]<class R>(R) {
      std::transform(&q[j * n], &q[j * n] + n, &at<R>(vectors, 0, j),
                     [](double entry) { return static_cast<R>(entry); });
    });
  }
}

void Deflations::append(std::span<Eigenpair> pairs, Range part, Index cut, double coupling,
                        double tolerance, SecularTable table) {
  // z = [last row of Q1, sign(coupling) first row of Q2] / sqrt(2)
  const double rho = 2 * std::abs(coupling);
  std::vector<double> entries(part.size());
  const auto z = [&](Index j) -> double& { return entries[j - part.begin]; };
  for (Index j = part.begin; j < part.end; ++j) {
    const double inner = std::exchange(j < cut ? pairs[j].bottom : pairs[j].top, 0);
    z(j) = (j < cut || coupling >= 0 ? inner : -inner) / std::numbers::sqrt2;
  }

  // Zeroes z(i) by a rotation with z(j), if the off-diagonal entry that this creates,
  // (d_j - d_i) c s, is negligible.
  const auto try_to_rotate = [&](Index i, Index j) {
    const double length = std::sqrt(z(i) * z(i) + z(j) * z(j));
    const double c = z(j) / length;
    const double s = -z(i) / length;
    const Eigenpair x = pairs[i];
    const Eigenpair y = pairs[j];
    const double gap = y.value - x.value;
    if (std::abs(gap * c * s) > tolerance) return false;
    z(j) = length;
    pairs[i] = {x.value + s * s * gap, c * x.top + s * y.top, c * x.bottom + s * y.bottom};
    pairs[j] = {y.value - s * s * gap, c * y.top - s * x.top, c * y.bottom - s * x.bottom};
    rotations.push_back({i, j, c, s});
    return true;
  };

  // A column deflates if its z is negligible, or if its eigenvalue is close to the next one.
  std::vector<Index> sorted(part.size());
  std::iota(sorted.begin(), sorted.end(), part.begin);
  std::ranges::stable_sort(sorted, {}, [&](Index j) { return pairs[j].value; });
  std::vector<Index> deflated;
  for (const Index j : sorted) {
    if (rho * std::abs(z(j)) <= tolerance) {
      deflated.push_back(j);
    } else if (std::ssize(columns) > part.begin && try_to_rotate(columns.back(), j)) {
      deflated.push_back(std::exchange(columns.back(), j));
    } else {
      columns.push_back(j);
    }
  }
  counts.push_back(std::ssize(columns) - part.begin);
  columns.insert(columns.end(), deflated.begin(), deflated.end());

  for (Index row = part.begin; row < part.end; ++row) {
    const Eigenpair& pair = pairs[columns[row]];
    table[SecularTable::first_row][row] = static_cast<double>(part.begin);
    table[SecularTable::count][row] = static_cast<double>(counts.back());
    table[SecularTable::rho][row] = rho;
    table[SecularTable::pole][row] = pair.value;
    table[SecularTable::z][row] = z(columns[row]);
    table[SecularTable::top][row] = pair.top;
    table[SecularTable::bottom][row] = pair.bottom;
  }
}

}  // namespace rubato::local::cpu
