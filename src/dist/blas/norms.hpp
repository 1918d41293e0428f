// Norms and other reductions of a distributed matrix. All calls that take a Runtime are collective
// over the context, and give every rank the same answer.
#pragma once

#include <vector>

#include "dist/context/runtime.hpp"
#include "local/method.hpp"

namespace rubato::dist {

double norm(Runtime& runtime, Norm kind, const View& a);

/// Returns the 2-norm of every column. The matrix must lie in memory.
std::vector<double> column_norms(Runtime& runtime, const View& a);

/// Returns the sum or the maximum of the magnitudes in every column, with optional weights on the
/// rows. A column that holds a NaN gives infinity.
std::vector<double> column_measures(Runtime& runtime, const View& a, local::Measure measure,
                                    std::span<const double> row_weights = {});

/// Returns max_i |a_ij| / d_ij for every column j, where 0 / 0 counts as 0. The real matrix D must
/// have the distribution and storage order of A, and neither may lie in a file.
std::vector<double> largest_ratios(Runtime& runtime, const View& a, const View& divisors);

/// Returns max_i floor(log2 |a_ij|) + row_exponents_i for every column j. That is minus infinity
/// for a column of zeros, and infinity for one that is not finite. Unlike a norm,
/// it cannot overflow.
std::vector<double> largest_exponents(Runtime& runtime, const View& a,
                                      std::span<const double> row_exponents = {});

/// Uploads this rank's entries of a vector that is distributed along `axis`, on the executor's
/// panel lane. An empty vector gives an empty block. The block may refer to the vector itself, and
/// must only be read. It is not collective.
Block local_part(GridExecutor& executor, Workspace& workspace, const Axis& axis,
                 std::span<const double> all);

/// Says how to interpret a stored square. A Hermitian matrix is given by its lower triangle.
enum class Structure { general, hermitian, upper };

constexpr Structure structure_for(Method method) {
  return traits_of(method).is_hermitian ? Structure::hermitian : Structure::general;
}

/// Returns the 1-norm of a square matrix.
double one_norm(Runtime& runtime, const View& a, Structure structure);

/// Accumulates the 1-norm of a square matrix, one block of columns at a time.
class NormMeter {
 public:
  NormMeter(Workspace& workspace, const View& a, Structure structure);

  // Call these three in this order, on one lane.
  void reset(Lane& lane);
  /// Adds the columns `block` of `a`. Their square on the diagonal must lie on one rank.
  void add(Lane& lane, const View& a, Range block);
  void download(Lane& lane);

  /// Returns the norm. The lane must have drained.
  double read(Runtime& runtime) const;

 private:
  Axis rows_, cols_;
  Structure structure_;
  Block sums_, host_sums_;  ///< They hold the sum of each local column, and then of each local row.
};

}  // namespace rubato::dist
