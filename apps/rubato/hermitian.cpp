#include "hermitian.hpp"

#include <mpi.h>

#include <cmath>
#include <limits>
#include <vector>

#include "rubato/operations.hpp"

namespace rubato::app {

namespace {

constexpr Index least_panel_width = 256;
constexpr Index nowhere = std::numeric_limits<Index>::max();

template <Scalar T>
std::vector<double> roots_of_diagonal(const Matrix<T>& a) {
  std::vector<double> roots(a.rows());
  for (Index k = 0; k < a.rows(); ++k) {
    if (!a.row_axis().is_mine(k) || !a.col_axis().is_mine(k)) continue;
    roots[k] = std::sqrt(std::abs(a.local(a.row_axis().local(k), a.col_axis().local(k))));
  }
  MPI_Allreduce(MPI_IN_PLACE, roots.data(), static_cast<int>(roots.size()), MPI_DOUBLE, MPI_SUM,
                MPI_COMM_WORLD);
  return roots;
}

// The first place, in column-major order, where two matrices of one layout are not `close`.
template <Scalar T, class Close>
Index first_local_difference(const Matrix<T>& a, const Matrix<T>& b, Close close) {
  const Index height = a.local_rows();
  for (Index j = 0; j < a.local_cols(); ++j) {
    for (Index i = 0; i < height; ++i) {
      if (a.local(i, j) == b.local(i, j)) continue;
      const Index row = a.row_axis().global(i);
      const Index col = a.col_axis().global(j);
      if (!close(row, col, std::abs(a.local(i, j) - b.local(i, j)))) return row + col * a.rows();
    }
  }
  return nowhere;
}

}  // namespace

template <Scalar T>
std::optional<Position> find_non_hermitian_entry(const Matrix<T>& a, double tolerance) {
  const Index n = a.rows();
  const Axis& rows = a.row_axis();
  const Axis& cols = a.col_axis();
  const std::vector<double> roots = roots_of_diagonal(a);

  // Whole turns of the grid's columns, so that every panel is dealt as the workspace is.
  const Index turn = std::min(cols.block, n + 1) * cols.ranks;
  const Index width = std::min(n, (least_panel_width + turn - 1) / turn * turn);
  const Matrix<T> workspace(a.context(),
                            Layout{n, width, rows.block, cols.block, rows.source, cols.source});

  for (Index k = 0; k < n; k += width) {
    const Index count = std::min(width, n - k);
    const Matrix<T> mirror = workspace.submatrix(k, 0, n - k, count);
    copy(a.submatrix(k, k, count, n - k), mirror, Op::adjoint);
    Index first = first_local_difference(
        a.submatrix(k, k, n - k, count), mirror, [&](Index i, Index j, double difference) {
          return difference <= tolerance * roots[k + i] * roots[k + j];
        });
    MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
    if (first != nowhere) return Position{k + first % (n - k), k + first / (n - k)};
  }
  return std::nullopt;
}

template std::optional<Position> find_non_hermitian_entry(const Matrix<float>&, double);
template std::optional<Position> find_non_hermitian_entry(const Matrix<double>&, double);
template std::optional<Position> find_non_hermitian_entry(const Matrix<std::complex<float>>&,
                                                          double);
template std::optional<Position> find_non_hermitian_entry(const Matrix<std::complex<double>>&,
                                                          double);

}  // namespace rubato::app
