// The programs' reports, and whether their outputs can be written. All of it is collective.
#pragma once

#include <mpi.h>

#include <string>

namespace rubato {
inline namespace internal {

/// Writes rank 0's text to a file, which appears whole or not at all.
void write_text(MPI_Comm comm, const std::string& path, const std::string& text);

/// Throw now, before any work is spent, if `write_matrix` or `write_text` would refuse this path.
void check_matrix_path(MPI_Comm comm, const std::string& path);
void check_text_path(MPI_Comm comm, const std::string& path);

}  // namespace internal
}  // namespace rubato
