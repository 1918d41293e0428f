// The one table of settings, for flags, environment variables and help.
#include "rubato/options.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cstdlib>

#include "local/text.hpp"

namespace rubato {

namespace {

// The names of each enumeration's values, in their order.
constexpr std::string_view names_of(Backend /*tag*/) { return "auto|cpu|cuda"; }
constexpr std::string_view names_of(PanelPlacement /*tag*/) { return "auto|host|device"; }
constexpr std::string_view names_of(TransportKind /*tag*/) { return "auto|mpi|cuda-mpi|nccl"; }
constexpr std::string_view names_of(WorkingRanks /*tag*/) { return "one-per-gpu|all"; }
constexpr std::string_view names_of(Pivoting /*tag*/) { return "partial|tournament|none"; }
constexpr std::string_view names_of(Method /*tag*/) { return "cholesky|lu|qr"; }

template <class Enum>
std::vector<std::string> name_list() {
  std::vector<std::string> names;
  std::istringstream stream{std::string(names_of(Enum{}))};
  for (std::string name; std::getline(stream, name, '|');) names.push_back(name);
  return names;
}

template <class Enum>
std::string name_of(Enum value) {
  return name_list<Enum>().at(static_cast<std::size_t>(value));
}

template <class Integer>
bool read_positive(std::string_view text, Integer& value) {
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  return error == std::errc() && stop == end && value > 0;
}

template <class T>
void read(std::string_view text, std::optional<T>& setting) {
  T value{};
  if constexpr (std::is_enum_v<T>) {
    const std::vector<std::string> names = name_list<T>();
    const auto name = std::find(names.begin(), names.end(), text);
    require(name != names.end(), '"', text, "\" is not one of ", names_of(value));
    value = static_cast<T>(name - names.begin());
  } else if constexpr (std::is_integral_v<T>) {
    require(read_positive(text, value), '"', text, "\" is not a positive whole number");
  } else {
    const std::size_t cross = text.find_first_of("xX");
    require(cross != std::string_view::npos && read_positive(text.substr(0, cross), value.rows) &&
                read_positive(text.substr(cross + 1), value.cols),
            '"', text, "\" is not a grid such as 2x3");
  }
  setting = value;
}

template <auto member>
constexpr Setting setting(std::string_view name, std::string_view values, std::string_view help) {
  return {name, values, help,
          [](Options& options, std::string_view text) { read(text, options.*member); },
          [](const Options& options) {
            using std::to_string;
            return options.*member ? to_string(*(options.*member)) : "";
          }};
}

constexpr std::array table{
    setting<&Options::backend>("backend", names_of(Backend{}),
                               "Where to compute; auto takes GPUs if every rank has one"),
    setting<&Options::transport>("transport", names_of(TransportKind{}),
                                 "How GPUs exchange data; auto prefers NCCL"),
    setting<&Options::panel>("panel", names_of(PanelPlacement{}), "Where panels are factored"),
    setting<&Options::pivoting>("pivoting", names_of(Pivoting{}),
                                "How LU chooses its pivots; partial by default"),
    setting<&Options::working_ranks>("working-ranks", names_of(WorkingRanks{}),
                                     "Which of the ranks that share a GPU work on it"),
    setting<&Options::grid>("grid", "PxQ", "The grid of ranks"),
    setting<&Options::block>("block", "NB", "The block size to work in"),
    setting<&Options::threads>("threads", "N", "Host threads of each rank"),
};

}  // namespace

std::string to_string(Backend value) { return name_of(value); }
std::string to_string(PanelPlacement value) { return name_of(value); }
std::string to_string(TransportKind value) { return name_of(value); }
std::string to_string(WorkingRanks value) { return name_of(value); }
std::string to_string(Pivoting value) { return name_of(value); }
std::string to_string(Method value) { return name_of(value); }
std::string to_string(GridShape value) { return concat(value.rows, 'x', value.cols); }

std::string Setting::variable() const {
  std::string text = "RUBATO_";
  for (const char letter : name)
    text += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return text;
}

std::span<const Setting> settings() { return table; }

Options with_environment(Options options) {
  for (const Setting& setting : table) {
    const char* text = std::getenv(setting.variable().c_str());
    if (text == nullptr || *text == '\0' || !setting.show(options).empty()) continue;
    try {
      setting.parse(options, text);
    } catch (const InvalidArgument& error) {
      throw InvalidArgument(concat(setting.variable(), ": ", error.what()));
    }
  }
  return options;
}

}  // namespace rubato
