// Norms and diagonals. All are collective over the context, and give every rank the same answer.
#pragma once

#include <vector>

#include "dist/runtime.hpp"

namespace rubato::dist {

double norm(Runtime& runtime, Norm kind, const View& a);

// These take square matrices in square blocks.

/// The 1-norm of the Hermitian matrix whose lower triangle is stored.
double hermitian_norm(Runtime& runtime, const View& a);

/// The 1-norm of the upper triangle.
double upper_norm(Runtime& runtime, const View& a);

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
