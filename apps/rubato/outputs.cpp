#include "outputs.hpp"

#include <mpi.h>

#include <filesystem>

#include "common/program.hpp"
#include "rubato/error.hpp"

namespace rubato::app {

namespace fs = std::filesystem;

// The root writes the files, so its view of them counts.
bool is_same_file(const std::string& first, const std::string& second) {
  if (first.empty() || second.empty()) return false;
  std::error_code missing;
  // Neither need be there yet.
  const auto place = [&](const std::string& path) {
    return fs::weakly_canonical(fs::absolute(path, missing), missing);
  };
  bool same = is_root() && (fs::equivalent(first, second, missing) ||
                            (place(first) == place(second) && !place(first).empty()));
  MPI_Bcast(&same, 1, MPI_CXX_BOOL, 0, MPI_COMM_WORLD);
  return same;
}

void require_apart(const std::vector<std::string>& inputs,
                   const std::vector<std::string>& outputs) {
  for (auto output = outputs.begin(); output != outputs.end(); ++output) {
    const auto is_it = [&](const std::string& other) { return is_same_file(*output, other); };
    if (std::ranges::any_of(inputs, is_it))
      throw InvalidArgument(*output + ": is an input, and would be overwritten");
    if (std::any_of(outputs.begin(), output, is_it))
      throw InvalidArgument(*output + ": is named for two outputs");
  }
}

}  // namespace rubato::app
