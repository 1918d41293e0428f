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

}  // namespace rubato::app
