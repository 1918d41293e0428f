// Checks whether a square matrix is Hermitian. All calls that take a Runtime are collective over
// the context.
#pragma once

#include <optional>
#include <span>
#include <string>

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// An entry on or below the diagonal that is not the conjugate of its mirror image.
struct Asymmetry {
  Index row = 0;
  Index col = 0;
  double gap = 0;  ///< |a_ij - conj(a_ji)|

  /// Names the entry and the gap, counting from 1.
  std::string describe(Type type) const;
};

/// Finds an entry whose gap is more than `tolerance` sqrt(sizes_i sizes_j). Without sizes, they all
/// count as 1. An entry that is not finite always differs.
std::optional<Asymmetry> find_asymmetry(Runtime& runtime, const View& a, double tolerance = 0,
                                        std::span<const double> sizes = {},
                                        Symmetry symmetry = Symmetry::hermitian);

/// Calls `find_asymmetry` with sizes_i = |a_ii|.
std::optional<Asymmetry> find_asymmetry_by_diagonal(Runtime& runtime, const View& a,
                                                    double tolerance);

/// Throws InvalidArgument, calling the matrix `name`, unless it is Hermitian within the rounding
/// errors of its Cholesky factorization. Cholesky reads one triangle, and would otherwise solve
/// another problem.
void require_hermitian_for_cholesky(Runtime& runtime, const View& a, const std::string& name);

/// Returns the symmetry that A has within the rounding errors of entries of these sizes, which are
/// exponents. If it has neither, this throws InvalidArgument, calling the matrix `name`.
Symmetry require_symmetry(Runtime& runtime, const View& a, std::span<const double> row_sizes,
                          const std::string& name);

/// Throws InvalidArgument with the entry, the gap and a remedy.
[[noreturn]] void refuse_asymmetry(const Asymmetry& asymmetry, Type type, const std::string& name);

}  // namespace rubato::dist
