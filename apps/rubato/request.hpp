// The parsed command line of `rubato solve` and `rubato factor`. `eig` and `svd` use a part of it.
#pragma once

#include <optional>
#include <string>

#include "rubato/io.hpp"
#include "rubato/options.hpp"

namespace rubato::app {

enum class Goal { solution, factors };

/// A field that is empty or unset was not given.
struct Request {
  Goal goal = Goal::solution;
  std::string a;
  std::string factors;  ///< A factor file to use in place of A.
  std::string b;
  std::string output;
  std::string json;
  std::string trace;
  std::optional<Method> method;
  std::optional<Index> max_rank;
  std::optional<ScalarType> type;
  bool check = true;
  bool dry_run = false;
  std::string checkpoint;
  double checkpoint_seconds = 1800;
  Options options;

  bool has_factor_file() const { return goal == Goal::factors || !factors.empty(); }
};

}  // namespace rubato::app
