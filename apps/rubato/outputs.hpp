// Keeping a command from writing over its own files. Both are collective over MPI_COMM_WORLD, and
// an empty name is no file.
#pragma once

#include <string>
#include <vector>

namespace rubato::app {

bool is_same_file(const std::string& first, const std::string& second);

/// Throws InvalidArgument if an output is an input, or another output.
void require_apart(const std::vector<std::string>& inputs, const std::vector<std::string>& outputs);

}  // namespace rubato::app
