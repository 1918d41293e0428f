// Norms and diagonals. All are collective over the context, and give every rank the same answer.
#pragma once

#include <vector>

#include "dist/runtime.hpp"

namespace rubato::dist {

double norm(Runtime& runtime, Norm kind, const View& a);

/// Of every column, for a matrix in memory.
std::vector<double> column_norms(Runtime& runtime, const View& a);

/// What a stored square stands for. A Hermitian matrix is its lower triangle.
enum class Structure { general, hermitian, upper };

/// Of a square matrix in square blocks.
double one_norm(Runtime& runtime, const View& a, Structure structure);

/// The same, a block of columns at a time.
class NormMeter {
 public:
  NormMeter(Workspace& workspace, const View& a, Structure structure);

  // In this order, on one lane.
  void reset(Lane& lane);
  /// `a` has the columns, which lie within one block.
  void add(Lane& lane, const View& a, Range block);
  void download(Lane& lane);

  /// Once the lane has drained.
  double read(Runtime& runtime) const;

 private:
  Axis rows_, cols_;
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
  Block square_;  ///< For a matrix in a file.
  std::vector<Number> values_;
};

}  // namespace rubato::dist
