// Whether the values of a matrix are Hermitian, whatever its file says.
#pragma once

#include <optional>

#include "rubato/matrix.hpp"

namespace rubato::app {

struct Position {
  Index row = 0;
  Index col = 0;
};

/// Collective over MPI_COMM_WORLD, for a square matrix. Finds an entry
/// that differs from the conjugate of its mirror image by more than `tolerance` times
/// sqrt(|a_ii a_jj|), which is the scale of Cholesky's own rounding errors in that entry.
template <Scalar T>
std::optional<Position> find_non_hermitian_entry(const Matrix<T>& a, double tolerance);

}  // namespace rubato::app
