// The flags that all programs share.
#pragma once

#include <optional>

#include "rubato/io.hpp"
#include "rubato/options.hpp"

namespace CLI {
class App;
}

namespace rubato::app {

/// Adds a flag for each of `settings()`. After parsing, `options` holds the flags and the
/// environment, and logs to standard error. Takes the command's `parse_complete_callback`.
void add_setting_flags(CLI::App& command, Options& options);

/// Adds --type s|d|c|z.
void add_type_flag(CLI::App& command, std::optional<ScalarType>& type, const std::string& help);

}  // namespace rubato::app
