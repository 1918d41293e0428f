// Functions with which the programs write their outputs, and check early that they can. All are
// collective, except `remove_temporary_files`.
#pragma once

#include <mpi.h>

#include <string>
#include <vector>

#include "rubato/io.hpp"

namespace rubato {

struct FactorsInfo;

inline namespace internal {

/// Writes rank 0's text to a file, which appears whole or not at all.
RUBATO_API void write_text(MPI_Comm comm, const std::string& path, const std::string& text);

template <Scalar T>
struct MatrixOutput {
  std::string path;
  Matrix<T> matrix;
};

/// Writes all the files or none. The values are left out if their path is empty.
template <Scalar T>
RUBATO_API void write_decomposition(const MatrixOutput<Real<T>>& values,
                                    const std::vector<MatrixOutput<T>>& vectors);

/// These throw if the path cannot be written. The last two also refuse to replace a file
/// of another kind.
RUBATO_API void check_matrix_path(MPI_Comm comm, const std::string& path);
RUBATO_API void check_json_path(MPI_Comm comm, const std::string& path);
RUBATO_API void check_factors_path(MPI_Comm comm, const std::string& path);

/// These throw IoError if the file would not fit. They assume the shortest possible text.
RUBATO_API void check_matrix_space(MPI_Comm comm, const std::string& path,
                                   const MatrixInfo& matrix);
RUBATO_API void check_factors_space(MPI_Comm comm, const std::string& path,
                                    const FactorsInfo& factors);

/// Removes unfinished outputs and lock files. It is for a signal handler that blocks all other
/// signals and then ends the process, since no file can be written afterwards.
RUBATO_API void remove_temporary_files() noexcept;

}  // namespace internal
}  // namespace rubato
