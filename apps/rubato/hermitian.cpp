#include "hermitian.hpp"

#include <mpi.h>

#include <cmath>
#include <limits>
#include <vector>

#include "rubato/operations.hpp"

namespace rubato::app {

namespace {

// Each rank compares a tile of this size at a time.
constexpr Index tile_rows = 512;
constexpr Index tile_cols = 256;
constexpr Index nowhere = std::numeric_limits<Index>::max();

template <Scalar T>
std::vector<double> roots_of_diagonal(const Matrix<T>& a, const Matrix<T>& workspace) {
  std::vector<double> roots(a.rows());
  for (Index k = 0; k < a.rows(); k += tile_cols) {
    const Index count = std::min(tile_cols, a.rows() - k);
    const Matrix<T> square = workspace.submatrix(0, 0, count, count);
    copy(a.submatrix(k, k, count, count), square);
    for (Index j = 0; j < std::min(square.local_rows(), square.local_cols()); ++j) {
      roots[k + j] = std::sqrt(std::abs(square.local(j, j)));
    }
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
  const GridShape grid = a.context().grid();
  const Layout tiles{std::min(n, tile_rows * grid.rows), std::min(n, tile_cols * grid.cols),
                     tile_rows, tile_cols};
  const Matrix<T> below(a.context(), tiles);
  const Matrix<T> above(a.context(), tiles);
  const std::vector<double> roots =
      tolerance > 0 ? roots_of_diagonal(a, below) : std::vector<double>(n);

  for (Index left = 0; left < n; left += tiles.cols) {
    for (Index top = left; top < n; top += tiles.rows) {
      const Index height = std::min(tiles.rows, n - top);
      const Index width = std::min(tiles.cols, n - left);
      const Matrix<T> own = below.submatrix(0, 0, height, width);
      const Matrix<T> mirror = above.submatrix(0, 0, height, width);
      copy(a.submatrix(top, left, height, width), own);
      copy(a.submatrix(left, top, width, height), mirror, Op::adjoint);
      Index first = first_local_difference(own, mirror, [&](Index i, Index j, double difference) {
        return difference <= tolerance * roots[top + i] * roots[left + j];
      });
      MPI_Allreduce(MPI_IN_PLACE, &first, 1, MPI_INT64_T, MPI_MIN, MPI_COMM_WORLD);
      if (first != nowhere) return Position{top + first % height, left + first / height};
    }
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
