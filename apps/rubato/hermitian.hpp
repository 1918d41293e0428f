// Whether the values of a matrix are Hermitian, whatever its file says.
#pragma once

#include <fmt/core.h>

#include <limits>
#include <optional>

#include "rubato/error.hpp"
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

/// Cholesky reads one triangle, and would solve another problem if the other one differed.
template <Scalar T>
void require_hermitian(const std::string& name, const Matrix<T>& a, const char* purpose) {
  // As in a product such as G D G^H.
  const double rounding = 16 * std::numeric_limits<Real<T>>::epsilon();
  if (const auto entry = find_non_hermitian_entry(a, rounding)) {
    throw InvalidArgument(
        fmt::format("{0}: {5} needs a {1} matrix, and entry ({2}, {3}) is not {4} entry ({3}, {2})",
                    name, is_complex<T> ? "Hermitian" : "symmetric", entry->row + 1, entry->col + 1,
                    is_complex<T> ? "the conjugate of" : "equal to", purpose));
  }
}

}  // namespace rubato::app
