// rubato-sim's command line.
#pragma once

#include "common/flags.hpp"
#include "sim/prediction.hpp"

namespace rubato::sim {

struct Request {
  Question question;
  Options settings;
  bool all_grids = false;
  std::string machine;
  std::string json;

  /// With the settings and the grids worked in.
  Question whole_question() const;
};

void add_flags(CLI::App& cli, Request& request);

}  // namespace rubato::sim
