// The benchmark's settings, as given on the command line.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rubato/io.hpp"
#include "rubato/options.hpp"
#include "support/text.hpp"

namespace rubato::bench {

struct Request {
  std::vector<std::string> routines;
  std::vector<Index> sizes;   ///< The numbers of columns, and of rows unless `rows` is set.
  std::optional<Index> rows;  ///< The number of rows of a rectangular matrix.
  std::optional<Index> nrhs;  ///< The number of columns of B.
  ScalarType type = ScalarType::float64;
  Uplo uplo = Uplo::lower;
  std::optional<Memory> resident;  ///< By default, the matrix is in the back end's memory.
  int repeats = 5;
  std::vector<Index> blocks;  ///< Rubato's block sizes to compare; empty means the default.
  bool steps = false;
  bool energy = false;
  std::vector<Index> inner_blocks;  ///< The values of --inner to compare; empty means the default.

  std::string peer;
  std::vector<GridShape> peer_grids;  ///< Empty means every grid that the ranks can form.
  std::vector<Index> peer_blocks{64, 96, 128, 192, 256, 384};
  std::vector<std::string> peer_routes;  ///< Empty means all of the peer's routes.

  std::string json;
  Options options;
};

/// Throws if a flag is set that only the library's routines use. The kernel benchmarks, the
/// calibration and the survey would silently ignore it.
inline void reject_routine_flags(const Request& request, std::string_view name) {
  const auto refuse = [&](bool given, const char* flag) {
    require(!given, name, " takes no ", flag);
  };
  refuse(!request.peer.empty(), "--peer");
  refuse(request.nrhs.has_value(), "--nrhs");
  refuse(request.resident.has_value(), "--resident");
  refuse(request.uplo != Uplo::lower, "--uplo");
  refuse(!request.blocks.empty(), "--blocks");
  refuse(request.steps, "--steps");
  refuse(request.energy, "--energy");
}

}  // namespace rubato::bench
