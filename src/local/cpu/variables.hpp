// Numbers from the environment.
#pragma once

#include <cstdlib>
#include <optional>
#include <sstream>

namespace rubato::local::cpu {

/// Slurm writes 0 for no limit.
template <class Number = double>
std::optional<Number> positive_variable(const char* name) {
  const char* text = std::getenv(name);
  Number value = 0;
  const bool is_valid = text != nullptr && std::istringstream(text) >> value && value > 0;
  return is_valid ? std::optional(value) : std::nullopt;
}

}  // namespace rubato::local::cpu
