// Norms and diagonals. All are collective over the context, and give every rank the same answer.
#pragma once

#include <vector>

#include "dist/runtime.hpp"

namespace rubato::dist {

double norm(Runtime& runtime, Norm kind, const View& a);

/// The 1-norm of the upper triangle of a square matrix in square blocks.
double upper_norm(Runtime& runtime, const View& a);

/// What a stored square stands for. A Hermitian matrix is its lower triangle.
enum class Structure { general, hermitian, upper };

/// The 1-norm of a square matrix in square blocks, a block of columns at a time.
class NormMeter {
 public:
  NormMeter(Workspace& workspace, const View& a, Structure structure);

  // In this order, on one lane.
  void reset(Lane& lane);
  void add(Lane& lane, Range block);
  void download(Lane& lane);

  /// Once the lane has drained.
  double read(Runtime& runtime) const;

 private:
  View a_;
  Structure structure_;
  Block sums_, host_sums_;  ///< Of each local column, and then of each local row.
};

/// For any matrix in square blocks. It allocates first, so that reading cannot run out of memory
/// once a factorization has overwritten A.
class DiagonalReader {
 public:
  DiagonalReader(Runtime& runtime, const View& a);

  const std::vector<Number>& read();

 private:
  Team* solo_;
  View a_;
  Workspace workspace_;
  Block gathered_, on_host_;
  std::vector<Number> values_;
};

}  // namespace rubato::dist
