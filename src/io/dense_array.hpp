// Reads a dense binary array, such as those of NumPy and HDF5, on all ranks and threads.
#pragma once

#include "io/distribute/file_chunks.hpp"
#include "io/npy/npy_types.hpp"

namespace rubato::io {

struct DenseArray {
  std::string name;
  const NpyType& type;
  bool swap_bytes;
  bool row_major;
  /// Fetches the stored bytes of a chunk. If the array is row-major, that is one of its transpose.
  ChunkVisitor fetch;
};

/// Collective. Converts and checks the entries, and returns the largest part that this rank saw.
template <Scalar T>
double read_dense(const DenseArray& array, const Matrix<T>& into, const RangeCheck& range);

}  // namespace rubato::io
