#include "machine/machine_file.hpp"

#include "machine/power_file.hpp"

namespace rubato::sim {

namespace {

using app::Json;
using namespace std::string_view_literals;

constexpr int format_version = 2;

constexpr double assumed_pivot_seconds = 8e-6;

// These names are in the order of their enumerations.
constexpr std::array source_names{"measured"sv, "assumed"sv};
constexpr std::array type_names{"s"sv, "d"sv, "c"sv, "z"sv};
constexpr std::array backend_names{"cpu"sv, "cuda"sv};
constexpr std::array axis_names{"rows"sv, "cols"sv, "depth"sv};

// The bounds only keep the simulated clock finite and moving.
double duration(const Field& field) { return field.number(0, 1e6); }
double speed(const Field& field) { return field.number(1e-3, 1e3); }
double fraction(const Field& field) { return field.number(0, 1); }

Link link_from(const Field& field) {
  return {field["bytes_per_second"].number(1e3, 1e18), duration(field["hop_seconds"])};
}

Power power_from(const Field& field) {
  return {curve_from(field), field["clock_step"].number(1e-3, 1)};
}

EigenRates eigen_rates_from(const Field& field) {
  return {duration(field["sweep_seconds"]), duration(field["step_seconds"]),
          field["diamond_flops"].number(1e3, 1e18), duration(field["secular_seconds"])};
}

std::vector<KernelTable> tables_from(const Field& field) {
  std::vector<KernelTable> tables;
  const bool emulates = field.has(name_of(Kernel::residue_gemm));
  while (tables.size() < (emulates ? local::calibrated_kernel_count : local::native_kernel_count)) {
    const auto kernel = static_cast<Kernel>(tables.size());
    const Field table = field[name_of(kernel)];
    KernelTable::Sizes sizes;
    for (std::size_t axis = 0; axis < sizes.size(); ++axis) {
      sizes[axis] =
          table[axis_names[axis]].list([](const Field& size) -> Index { return size.count(); });
    }
    std::vector<double> seconds =
        table["seconds"].list([](const Field& time) { return time.number(1e-12, 1e6); });
    try {
      tables.emplace_back(kernel, std::move(sizes), std::move(seconds));
    } catch (const InvalidArgument& error) {
      table.refuse(error.what());
    }
  }
  return tables;
}

template <class Read>
auto sourced(const Field& field, Read read) {
  return Sourced{static_cast<Source>(field["source"].one_of(source_names)),
                 std::invoke(read, field["value"])};
}

template <class Read>
auto sourced_or_null(const Field& field, Read read) {
  return field.is_null() ? std::nullopt : std::optional(sourced(field, read));
}

Machine machine_from(const Field& file) {
  const int format = file["format"].count();
  if (format > format_version) {
    file["format"].refuse(fmt::format("{} needs a later release of Rubato", format));
  }
  Machine machine{
      .name = file["name"].text(),
      .device = file["device"].text(),
      .origin = file["origin"].text(),
      .backend = file["backend"].one_of(backend_names) == 0 ? Backend::cpu : Backend::cuda,
      .type = static_cast<ScalarType>(file["type"].one_of(type_names)),
      .ranks_per_node = sourced(file["ranks_per_node"], &Field::count),
      .memory_bytes =
          sourced(file["memory_bytes"], [](const Field& bytes) { return bytes.number(1, 1e15); }),
      .speeds = sourced(file["speeds"], [](const Field& speeds) { return speeds.list(speed); }),
      .launch_seconds = sourced(file["launch_seconds"], duration),
      .crowding =
          sourced(file["crowding"],
                  [](const Field& field) {
                    return Crowding{field["stretch"].number(1, 1e3), fraction(field["load"])};
                  }),
      .message_load =
          sourced(file["message_load"],
                  [](const Field& field) {
                    return MessageLoad{fraction(field["waiting"]), fraction(field["moving"])};
                  }),
      .within_node = sourced(file["within_node"], link_from),
      .between_nodes = sourced(file["between_nodes"], link_from),
      .host_hop_seconds = {},
      .pivot_seconds = {},
      .power = sourced_or_null(file["power"], power_from),
      .host_panel_flops = sourced_or_null(
          file["host_panel_flops"], [](const Field& flops) { return flops.number(1e3, 1e18); }),
      .eigen_rates = {},
      .kernels = sourced(file["kernels"], tables_from)};
  if (file.has("eigen_rates"))
    machine.eigen_rates = sourced_or_null(file["eigen_rates"], eigen_rates_from);
  // Format 1 lacks these figures, so they keep their assumed values.
  if (machine.is_gpu()) machine.pivot_seconds.value = assumed_pivot_seconds;
  if (format == 1) return machine;
  machine.host_hop_seconds = sourced(file["host_hop_seconds"], [](const Field& field) {
    return HostHops{duration(field["within_node"]), duration(field["between_nodes"])};
  });
  machine.message_load.value.start_seconds =
      duration(file["message_load"]["value"]["start_seconds"]);
  machine.pivot_seconds = sourced(file["pivot_seconds"], duration);
  return machine;
}

Json json_of(int value) { return value; }
Json json_of(double value) { return value; }
Json json_of(const std::vector<double>& values) { return values; }
Json json_of(const Crowding& value) { return {{"stretch", value.stretch}, {"load", value.load}}; }

Json json_of(const MessageLoad& value) {
  return {
      {"waiting", value.waiting}, {"moving", value.moving}, {"start_seconds", value.start_seconds}};
}

Json json_of(const HostHops& hop) {
  return {{"within_node", hop.within_node}, {"between_nodes", hop.between_nodes}};
}

Json json_of(const EigenRates& rates) {
  return {{"sweep_seconds", rates.sweep_seconds},
          {"step_seconds", rates.step_seconds},
          {"diamond_flops", rates.diamond_flops},
          {"secular_seconds", rates.secular_seconds}};
}

Json json_of(const Link& link) {
  return {{"bytes_per_second", link.bytes_per_second}, {"hop_seconds", link.hop_seconds}};
}

Json json_of(const Power& power) {
  Json states = Json::array();
  for (const PowerState& state : power.states) {
    states.push_back({{"speed", state.speed}, {"watts", state.watts}});
    if (state.megahertz) states.back()["megahertz"] = *state.megahertz;
  }
  return {{"idle_watts", power.idle_watts},
          {"states", states},
          {"clock_step", power.clock_step},
          {"switch_seconds", power.switch_seconds}};
}

Json json_of(const std::vector<KernelTable>& tables) {
  Json json = Json::object();
  for (const KernelTable& table : tables) {
    Json& entry = json[std::string(name_of(static_cast<Kernel>(json.size())))];
    for (std::size_t axis = 0; axis < axis_names.size(); ++axis) {
      entry[std::string(axis_names[axis])] = table.sizes()[axis];
    }
    entry["seconds"] = table.seconds();
  }
  return json;
}

template <class Value>
Json json_of(const Sourced<Value>& figure) {
  return {{"source", source_names[static_cast<std::size_t>(figure.source)]},
          {"value", json_of(figure.value)}};
}

template <class Value>
Json json_of(const std::optional<Sourced<Value>>& figure) {
  return figure ? json_of(*figure) : Json();
}

Json json_of(const Machine& machine) {
  return {{"format", format_version},
          {"name", machine.name},
          {"device", machine.device},
          {"origin", machine.origin},
          {"backend", to_string(machine.backend)},
          {"type", type_names[static_cast<std::size_t>(machine.type)]},
          {"ranks_per_node", json_of(machine.ranks_per_node)},
          {"memory_bytes", json_of(machine.memory_bytes)},
          {"speeds", json_of(machine.speeds)},
          {"launch_seconds", json_of(machine.launch_seconds)},
          {"crowding", json_of(machine.crowding)},
          {"message_load", json_of(machine.message_load)},
          {"within_node", json_of(machine.within_node)},
          {"between_nodes", json_of(machine.between_nodes)},
          {"host_hop_seconds", json_of(machine.host_hop_seconds)},
          {"pivot_seconds", json_of(machine.pivot_seconds)},
          {"power", json_of(machine.power)},
          {"host_panel_flops", json_of(machine.host_panel_flops)},
          {"eigen_rates", json_of(machine.eigen_rates)},
          {"kernels", json_of(machine.kernels)}};
}

/// A host's name need not be UTF-8.
std::string one_line(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

/// Formats JSON for people to edit, with four digits, and a line for each list and short object.
std::string text_of(const Json& json, const std::string& indent) {
  if (json.is_number_float()) return fmt::format("{:.4g}", json.get<double>());
  if (!json.is_structured()) return one_line(json);
  const bool is_spread = json.is_object() && one_line(json).size() > 130;
  const std::string inner = indent + "  ";
  std::string text;
  for (const auto& [key, value] : json.items()) {
    if (!text.empty()) text += is_spread ? ",\n" + inner : ", ";
    text += (json.is_object() ? fmt::format("\"{}\": ", key) : "") + text_of(value, inner);
  }
  if (is_spread) return fmt::format("{{\n{}{}\n{}}}", inner, text, indent);
  return json.is_object() ? '{' + text + '}' : '[' + text + ']';
}

}  // namespace

Machine read_machine(const std::string& path) {
  Machine machine;
  read_machine_json(path, [&](const Field& file) { machine = machine_from(file); });
  return machine;
}

std::string machine_text(const Machine& machine) { return text_of(json_of(machine), "") + '\n'; }

std::vector<std::string> fields_from(const Machine& machine, Source source) {
  const Json file = json_of(machine);
  std::vector<std::string> fields;
  for (const auto& [key, figure] : file.items()) {
    if (figure.is_object() && figure["source"] == source_names[static_cast<std::size_t>(source)]) {
      fields.push_back(key);
    }
  }
  return fields;
}

}  // namespace rubato::sim
