// rubato-sim's command line.
#pragma once

#include "common/flags.hpp"
#include "sim/prediction.hpp"

namespace rubato::sim {

struct Request {
  Query query;
  Options settings;
  bool all_grids = false;
  std::string machine;
  std::optional<ScalarType> type;
  std::string json;

  /// Returns `query` with the settings and `all_grids` applied.
  Query full_query() const;
};

void add_flags(CLI::App& cli, Request& request);

}  // namespace rubato::sim
