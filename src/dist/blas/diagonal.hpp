// Reads and changes the diagonal of a matrix in any layout and memory.
#pragma once

#include <vector>

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// Replicates the diagonal on every rank. Both calls are collective. The constructor allocates
/// everything, so that `read` cannot run out of memory after a factorization has overwritten A.
class DiagonalReader {
 public:
  DiagonalReader(Runtime& runtime, const View& a);

  const std::vector<Number>& read();

 private:
  GridExecutor* solo_;
  View a_;
  Workspace workspace_;
  Block gathered_, on_host_;
  Block square_;  ///< A matrix in a file is read through this buffer, one diagonal tile at a time.
  std::vector<Number> values_;
};

// These are collective.

/// a_ii = a_ii + values_i. Every rank passes all min(m, n) values.
void add_to_diagonal(Runtime& runtime, const View& a, std::span<const Number> values);
/// Sets the imaginary parts on the diagonal to 0, without reading them.
void make_diagonal_real(Runtime& runtime, const View& a);

}  // namespace rubato::dist
