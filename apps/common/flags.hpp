// The flags that all programs share.
#pragma once

#include <optional>
#include <vector>

#include "rubato/io.hpp"
#include "rubato/options.hpp"

namespace CLI {
class App;
class Option;
class Validator;
}  // namespace CLI

namespace rubato::app {

/// Adds the flag of one of `settings()`, by default with that one's help.
CLI::Option* add_setting_flag(CLI::App& command, Options& options, std::string_view name,
                              const std::string& help = "");

/// Adds a flag for each of `settings()`. After parsing, `options` holds the flags and the
/// environment, and logs to standard error. Takes the command's `parse_complete_callback`.
void add_setting_flags(CLI::App& command, Options& options);

/// Adds --type s|d|c|z.
void add_type_flag(CLI::App& command, std::optional<ScalarType>& type, const std::string& help);

/// Accepts a positive number that fits an int.
CLI::Validator positive();

// Flags that take lists with commas.
CLI::Option* add_sizes(CLI::App& command, const std::string& flag, std::vector<Index>& sizes,
                       const std::string& help);
CLI::Option* add_grids(CLI::App& command, const std::string& flag, std::vector<GridShape>& grids,
                       const std::string& help);

/// Options with the one setting of that name, read as its flag would be.
Options parse_setting(std::string_view name, const std::string& text);

}  // namespace rubato::app
