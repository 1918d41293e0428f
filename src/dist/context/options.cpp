// The table of settings from which the flags, the environment variables and the help text derive.
#include "internal/settings.hpp"
#include "rubato/solve.hpp"

#include <algorithm>
#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "local/method.hpp"
#include "support/text.hpp"

namespace rubato {

namespace {

// These list the names of each enumeration's values, in the order of their declaration.
constexpr std::string_view names_of(Backend /*tag*/) { return "auto|cpu|cuda"; }
constexpr std::string_view names_of(PanelPlacement /*tag*/) { return "auto|host|device"; }
constexpr std::string_view names_of(TransportKind /*tag*/) { return "auto|mpi|cuda-mpi|nccl"; }
constexpr std::string_view names_of(WorkingRanks /*tag*/) { return "one-per-gpu|all"; }
constexpr std::string_view names_of(Pivoting /*tag*/) {
  return "partial|tournament|none|exact|randomized";
}
constexpr std::string_view names_of(Precision /*tag*/) { return "full|mixed"; }
constexpr std::string_view names_of(Arithmetic /*tag*/) { return "auto|native|emulated"; }
constexpr std::string_view names_of(PowerMode /*tag*/) { return "off|observe|race|reclaim"; }
constexpr std::string_view names_of(ClockControl /*tag*/) { return "none|direct|daemon|emulate"; }
constexpr std::string_view names_of(Scaled /*tag*/) { return "none|rows|columns|both"; }
constexpr std::string_view names_of(Work /*tag*/) {
  return "panel|update|transfer|communication|host|wait";
}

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
  } else if constexpr (std::is_same_v<T, double>) {
    const char* end = text.data() + text.size() - (text.ends_with('%') ? 1 : 0);
    const auto [stop, error] = std::from_chars(text.data(), end, value);
    require(error == std::errc() && stop == end && value >= 0 && value <= 100, '"', text,
            "\" is not a percentage from 0 to 100");
  } else if constexpr (std::is_same_v<T, std::string>) {
    require(!text.empty(), "the name is empty");
    value = text;
  } else if constexpr (std::is_same_v<T, ClockLock>) {
    const std::size_t comma = text.find(',');
    require(comma != std::string_view::npos && read_positive(text.substr(0, comma), value.least) &&
                read_positive(text.substr(comma + 1), value.most) && value.least <= value.most,
            '"', text, "\" is not a range in MHz such as 1200,1410");
  } else {
    const std::size_t cross = text.find_first_of("xX");
    require(cross != std::string_view::npos && read_positive(text.substr(0, cross), value.rows) &&
                read_positive(text.substr(cross + 1), value.cols),
            '"', text, "\" is not a grid such as 2x3");
  }
  setting = value;
}

template <class T>
std::string shown(const T& value) {
  if constexpr (requires { rubato::to_string(value); }) {
    return to_string(value);
  } else {
    return concat(value);
  }
}

template <auto member>
constexpr Setting setting(std::string_view name, std::string_view values, std::string_view help) {
  return {name, values, help,
          [](Options& options, std::string_view text) { read(text, options.*member); },
          [](const Options& options) { return options.*member ? shown(*(options.*member)) : ""; }};
}

/// Parses a size such as "512M", "8GiB" or "1.5gb". As in Slurm, every prefix is a power of 1024.
Index read_size(std::string_view text) {
  double number = 0;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, number, std::chars_format::fixed);
  std::string unit(stop, end);
  std::erase(unit, ' ');
  for (char& letter : unit)
    letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  const std::size_t prefix =
      unit.empty() ? std::string::npos : std::string_view("kmgt").find(unit[0]);
  if (prefix != std::string::npos) {
    number = std::ldexp(number, 10 * (static_cast<int>(prefix) + 1));
    unit.erase(0, unit.ends_with("ib") ? 2 : 1);
  }
  require(error == std::errc() && (unit.empty() || unit == "b") && number >= 1 && number < 0x1p62,
          '"', text, "\" is not a size such as 512M or 1.5G");
  return static_cast<Index>(number);
}

template <auto member>
constexpr Setting size_setting(std::string_view name, std::string_view help) {
  Setting result = setting<member>(name, "SIZE", help);
  result.parse = [](Options& options, std::string_view text) { options.*member = read_size(text); };
  return result;
}

void read_tolerance(Options& options, std::string_view text) {
  double value = -1;
  const char* end = text.data() + text.size();
  const auto [stop, error] = std::from_chars(text.data(), end, value);
  require(error == std::errc() && stop == end && value >= 0 && value < 1, '"', text,
          "\" is not a number from 0 to under 1");
  options.rank_tolerance = value;
}

/// Prints enough digits for the tolerance to be read back exactly.
std::string show_tolerance(const Options& options) {
  std::array<char, 32> text{};
  if (options.rank_tolerance) std::to_chars(text.begin(), text.end(), *options.rank_tolerance);
  return text.data();
}

/// Returns the numbers that `separator` divides. Text that is no finite number gives NaN.
std::vector<double> numbers_in(const std::string& text, char separator) {
  std::vector<double> numbers;
  std::istringstream stream(text + separator);
  for (std::string word; std::getline(stream, word, separator);) {
    double value = NAN;
    const char* end = word.data() + word.size();
    const bool is_whole = std::from_chars(word.data(), end, value).ptr == end;
    numbers.push_back(is_whole && std::isfinite(value) ? value : NAN);
  }
  return numbers;
}

void read_curve(Options& options, std::string_view text) {
  const std::vector<double> items = numbers_in(std::string(text), ',');
  require(items.size() >= 4 && items[0] >= 0 && items[1] >= 0, '"', text,
          "\" is not a power curve such as 125,0.01,1:700,0.8:460");
  PowerCurve curve{.idle_watts = items[0], .switch_seconds = items[1]};
  std::istringstream stream(concat(text.substr(text.find(',', text.find(',') + 1) + 1), ','));
  for (std::string item; std::getline(stream, item, ',');) {
    const std::vector<double> state = numbers_in(item, ':');
    require((state.size() == 2 || state.size() == 3) &&
                std::ranges::all_of(state, [](double value) { return value > 0; }),
            '"', item, "\" is not a power state such as 0.8:460 or 0.8:460:1200");
    require(state[1] > curve.idle_watts &&
                (curve.states.empty() || state[0] < curve.states.back().speed),
            "each power state must be slower than the last, and draw more than the idle watts");
    curve.states.push_back({state[0], state[1]});
    if (state.size() == 3) curve.states.back().megahertz = state[2];
  }
  options.power_curve = curve;
}

std::string show_curve(const Options& options) {
  if (!options.power_curve) return "";
  const PowerCurve& curve = *options.power_curve;
  std::string text = concat(curve.idle_watts, ',', curve.switch_seconds);
  for (const auto& [speed, watts, megahertz] : curve.states)
    text += concat(',', speed, ':', watts, megahertz ? concat(':', *megahertz) : "");
  return text;
}

constexpr Setting per_rank(Setting setting) {
  setting.per_rank = true;
  return setting;
}

constexpr std::array table{
    setting<&Options::backend>("backend", names_of(Backend{}),
                               "Where to compute; auto takes GPUs if every rank has one"),
    setting<&Options::transport>("transport", names_of(TransportKind{}),
                                 "How GPUs exchange data; auto prefers NCCL"),
    setting<&Options::panel>("panel", names_of(PanelPlacement{}), "Where panels are factored"),
    setting<&Options::pivoting>(
        "pivoting", names_of(Pivoting{}),
        "For LU partial (the default), tournament or none; for qrcp exact or randomized"),
    setting<&Options::precision>(
        "precision", names_of(Precision{}),
        "With mixed, LU and Cholesky factor in single precision and refine to double"),
    setting<&Options::arithmetic>(
        "arithmetic", names_of(Arithmetic{}),
        "Whether large products use INT8 tensor cores; auto does where that is faster"),
    setting<&Options::working_ranks>("working-ranks", names_of(WorkingRanks{}),
                                     "Which of the ranks that share a GPU work on it"),
    setting<&Options::grid>("grid", "PxQ", "The grid of ranks"),
    setting<&Options::block>("block", "NB", "The block size to work in"),
    Setting{"rank-tolerance", "T",
            "What qrcp neglects, relative to the largest column; by default rounding errors",
            read_tolerance, show_tolerance},
    setting<&Options::power>(
        "power", names_of(PowerMode{}),
        "What to do about slack; `rubato solve` and `factor` observe by default"),
    setting<&Options::clocks>("clocks", names_of(ClockControl{}),
                              "Who sets the clocks; none, the default, only advises"),
    setting<&Options::max_slowdown>("max-slowdown", "PERCENT",
                                    "The time that may be added to save energy; 1 by default"),
    setting<&Options::power_threshold>("power-threshold", "PERCENT",
                                       "The least drop in a clock worth a switch; 0.5 by default"),
    setting<&Options::power_margin>("power-margin", "PERCENT",
                                    "How much more work a clock allows for; 0 by default"),
    setting<&Options::power_coverage>("power-coverage", "PERCENT",
                                      "The steps in which clocks may be lowered; 100 by default"),
    Setting{"power-curve", "IDLE,SWITCH,SPEED:WATTS[:MHZ],...",
            "Idle watts, the seconds of a switch, and busy watts from full speed down", read_curve,
            show_curve},
    per_rank(setting<&Options::threads>("threads", "N", "Host threads of each rank")),
    per_rank(size_setting<&Options::device_memory>(
        "device-memory", "A cap on each rank's GPU memory; by default what is free")),
    per_rank(size_setting<&Options::host_memory>(
        "host-memory", "A cap on each rank's host memory; by default what is free")),
    per_rank(setting<&Options::scratch>(
        "scratch", "DIR",
        "Where a matrix larger than host memory goes; by default TMPDIR or /var/tmp")),
    per_rank(setting<&Options::gpu_lock>("gpu-lock", "MIN,MAX",
                                         "The site's own lock on GPU clocks, in MHz, to restore")),
    per_rank(setting<&Options::clock_socket>("clock-socket", "PATH",
                                             "Where rubato-clockd listens; by default the job's")),
};

}  // namespace

std::string to_string(Backend value) { return name_of(value); }
std::string to_string(PanelPlacement value) { return name_of(value); }
std::string to_string(TransportKind value) { return name_of(value); }
std::string to_string(WorkingRanks value) { return name_of(value); }
std::string to_string(Pivoting value) { return name_of(value); }
std::string to_string(Arithmetic value) { return name_of(value); }
std::string to_string(Precision value) { return name_of(value); }
std::string to_string(Method value) { return std::string(traits_of(value).name); }
std::string to_string(Scaled value) { return name_of(value); }
std::string to_string(Work value) { return name_of(value); }
std::string to_string(PowerMode value) { return name_of(value); }
std::string to_string(ClockControl value) { return name_of(value); }
std::string to_string(ClockLock value) { return concat(value.least, ',', value.most); }
std::string to_string(GridShape value) { return concat(value.rows, 'x', value.cols); }

std::string Setting::variable() const {
  std::string text = "RUBATO_";
  for (const char letter : name)
    text += letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return text;
}

std::span<const Setting> internal::settings() { return table; }

Options internal::with_environment(Options options) {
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
