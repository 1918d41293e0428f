// Checks that keep a command from overwriting its inputs, or from computing an output that will not
// fit. All are collective over MPI_COMM_WORLD, and all ignore an empty name.
#pragma once

#include <string>
#include <vector>

#include "job.hpp"

namespace rubato::app {

bool is_same_file(const std::string& first, const std::string& second);

/// Throws InvalidArgument if an output is an input, or another output.
void require_apart(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

/// Throws if the report or the trace cannot be written, or would replace a file of another kind.
void check_report_paths(const Request& request);

// In `solve -o A B` and `eig --vectors A B`, the flag consumes A, and B is then read as A. To catch
// this when no B was given, these two functions throw InvalidArgument if the existing output looks
// more like an input than like an earlier result.
void require_no_operand_as_x(const Job& job);
void require_no_operand_as_eigenpairs(const Context& context, const std::string& output, Index n);

/// Throws IoError if X would not fit on its disk, or if the factors would not fit by any of the
/// job's methods. Returns a warning if only Cholesky's factors would fit.
std::optional<std::string> check_output_space(const Job& job);

}  // namespace rubato::app
