#include "machine/power_file.hpp"

#include <cstring>
#include <filesystem>
#include <fstream>

namespace rubato::sim {

void read_machine_json(const std::string& path, const std::function<void(const Field&)>& read) {
  std::error_code unknown;
  if (std::filesystem::is_directory(path, unknown)) throw InvalidArgument(path + " is a folder");
  std::ifstream file(path);
  if (!file) throw InvalidArgument(fmt::format("cannot read {}: {}", path, std::strerror(errno)));
  try {
    read(Field(app::Json::parse(file)));
  } catch (const app::Json::exception& error) {
    const std::string_view cause = error.what();
    throw InvalidArgument(
        fmt::format("{} is not a machine file:{}", path, cause.substr(cause.find(']') + 1)));
  } catch (const InvalidArgument& error) {
    throw InvalidArgument(fmt::format("{}: {}", path, error.what()));
  }
}

PowerCurve curve_from(const Field& field) {
  const auto state_from = [](const Field& entry) {
    PowerState state{entry["speed"].number(1e-3, 1e3), entry["watts"].number(0, 1e6)};
    if (entry.has("megahertz")) state.megahertz = entry["megahertz"].number(1, 1e6);
    return state;
  };
  PowerCurve curve{field["idle_watts"].number(0, 1e6), field["states"].list(state_from),
                   field["switch_seconds"].number(0, 1e6)};
  double faster = std::numeric_limits<double>::infinity();
  for (const PowerState& state : curve.states) {
    if (state.speed < std::exchange(faster, state.speed) && state.watts > curve.idle_watts)
      continue;
    field["states"].refuse("each must be slower than the last, and draw more than idle_watts");
  }
  return curve;
}

PowerCurve read_power_curve(const std::string& path) {
  PowerCurve curve;
  read_machine_json(path, [&](const Field& file) {
    if (!file["power"].is_null()) curve = curve_from(file["power"]["value"]);
    if (curve.states.size() < 2) file["power"].refuse("a curve needs at least two states");
  });
  return curve;
}

}  // namespace rubato::sim
