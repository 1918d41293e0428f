#include "common/flags.hpp"

#include <fmt/core.h>

#include <CLI/CLI.hpp>
#include <map>

#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "rubato/error.hpp"

namespace rubato::app {

void add_setting_flags(CLI::App& command, Options& options) {
  for (const Setting& setting : settings()) {
    const std::string flag = fmt::format("--{}", setting.name);
    const auto parse = [&setting, &options, flag](const std::string& text) {
      try {
        setting.parse(options, text);
      } catch (const InvalidArgument& error) {
        throw CLI::ValidationError(flag, error.what());
      }
    };
    command
        .add_option_function<std::string>(flag, parse,
                                          fmt::format("{} [{}]", setting.help, setting.variable()))
        ->type_name(std::string(setting.values))
        ->group("Settings");
  }
  options.log = print_warning;
  command.parse_complete_callback([&options] { options = with_environment(options); });
}

void add_type_flag(CLI::App& command, std::optional<ScalarType>& type, const std::string& help) {
  std::map<std::string, ScalarType> types;
  for (const ScalarType each : scalar_types) types[type_letter(each)] = each;
  command
      .add_option_function<std::string>(
          "--type", [&type, types](const std::string& letter) { type = types.at(letter); }, help)
      ->check(CLI::IsMember(types).description(""))
      ->type_name("s|d|c|z");
}

CLI::Validator positive() { return CLI::Range(1, std::numeric_limits<int>::max()).description(""); }

CLI::Option* add_sizes(CLI::App& command, const std::string& flag, std::vector<Index>& sizes,
                       const std::string& help) {
  return command.add_option(flag, sizes, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(positive())
      ->type_name("N,...");
}

CLI::Option* add_grids(CLI::App& command, const std::string& flag, std::vector<GridShape>& grids,
                       const std::string& help) {
  const auto parse = [&grids](const std::vector<std::string>& texts) {
    for (const std::string& text : texts) {
      grids.push_back(parse_setting("grid", text).grid.value_or(GridShape{0, 0}));
    }
  };
  return command.add_option_function<std::vector<std::string>>(flag, parse, help)
      ->delimiter(',')
      ->allow_extra_args(false)
      ->type_name("PxQ,...");
}

Options parse_setting(std::string_view name, const std::string& text) {
  Options options;
  std::ranges::find(settings(), name, &Setting::name)->parse(options, text);
  return options;
}

}  // namespace rubato::app
