// Matrix files and generated matrices. Every call is collective, and no rank holds a whole matrix.
// Bad input throws InvalidArgument, and a system failure throws IoError, on every rank.
#pragma once

#include <mpi.h>

#include <string>

#include "rubato/matrix.hpp"

namespace rubato {

/// A .npy array has two dimensions or one. A vector is treated as a matrix of one column.
enum class Shape { matrix, vector };

struct MatrixInfo {
  Index rows = 0;
  Index cols = 0;
  /// The precision is double unless the file stores single.
  ScalarType type = ScalarType::float64;
  Shape shape = Shape::matrix;
};

/// Returns a matrix's size and type. `name` is a .npy, .mat or HDF5 file, a Matrix Market or
/// delimited text file that may be gzipped, or one of gen:random:N, gen:random:MxN, gen:spd:N,
/// gen:kernel:N and gen:minij:N. "file.h5:A" and "file.mat:A" choose among several arrays.
RUBATO_API MatrixInfo describe_matrix(MPI_Comm comm, const std::string& name);

/// Reads into a matrix of the same size, in any layout and memory. After an error its entries are
/// unspecified. It rejects NaN, infinity, values beyond the range of T, and complex data for
/// a real T.
template <Scalar T>
RUBATO_API void read_matrix(const std::string& name, const Matrix<T>& into);

template <Scalar T>
RUBATO_API Matrix<T> read_matrix(const Context& context, const std::string& name,
                                 Memory memory = Memory::host);

/// Writes a .npy, .mtx, .csv or .h5 file. The file appears complete or not at all.
template <Scalar T>
RUBATO_API void write_matrix(const std::string& path, const Matrix<T>& matrix,
                             Shape shape = Shape::matrix);

}  // namespace rubato
