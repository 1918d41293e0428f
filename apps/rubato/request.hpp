// What the command line asks of `rubato solve`.
#pragma once

#include <optional>
#include <string>

#include "rubato/io.hpp"
#include "rubato/options.hpp"

namespace rubato::app {

/// What is empty or unset was not given.
struct SolveRequest {
  std::string a;
  std::string b;
  std::string output;
  std::string json;
  std::optional<Method> method;
  std::optional<ScalarType> type;
  bool check = true;
  Options options;
};

}  // namespace rubato::app
