#include "bindings/scalapack/report.hpp"

#include <array>
#include <atomic>
#include <cinttypes>
#include <cstdio>
#include <ctime>
#include <string_view>

#include "bindings/scalapack/settings.hpp"

namespace rubato::scalapack {

namespace {

constexpr std::array path_names{"forwarded", "one-rank", "cpu",   "cuda",
                                "query",     "refused",  "failed"};
static_assert(path_names.size() == static_cast<std::size_t>(Path::count));

constexpr std::string_view type_letters = "sdcz";

/// The calls of one symbol, by the path that they took.
struct Totals {
  std::atomic<const char*> name;
  std::array<std::atomic<std::int64_t>, path_names.size()> calls, nanoseconds;
};

std::array<Totals, static_cast<std::size_t>(Routine::count) * type_letters.size()> all_totals;

std::int64_t now_in_nanoseconds() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1'000'000'000 + now.tv_nsec;
}

using Text = std::array<char, 48>;

/// Formats a time in seconds. Unlike %f, it ignores the program's locale.
Text seconds_text(std::int64_t nanoseconds) {
  Text text{};
  std::snprintf(text.data(), text.size(), "%" PRId64 ".%06" PRId64, nanoseconds / 1'000'000'000,
                nanoseconds / 1000 % 1'000'000);
  return text;
}

/// Returns " label=value", or "" if the field is not shown.
Text field_text(bool is_shown, const char* label, int value) {
  Text text{};
  if (is_shown) std::snprintf(text.data(), text.size(), " %s=%d", label, value);
  return text;
}

[[gnu::destructor]] void print_summary() {
  for (const Totals& totals : all_totals) {
    for (std::size_t path = 0; path < path_names.size(); ++path) {
      if (totals.calls[path] == 0) continue;
      std::fprintf(stderr, "rubato: summary: %-8s %-9s calls=%" PRId64 " seconds=%s\n",
                   totals.name.load(), path_names[path], totals.calls[path].load(),
                   seconds_text(totals.nanoseconds[path]).data());
    }
  }
}

}  // namespace

Report::Report(const char* name, const Request& request, const BlacsGrid& grid)
    : name_(name),
      request_(request),
      grid_(grid),
      is_wanted_(grid.is_root() && is_on("RUBATO_VERBOSE")),
      began_(is_wanted_ ? now_in_nanoseconds() : 0) {}

void Report::finish(const Outcome& outcome) const {
  if (!is_wanted_) return;
  const std::int64_t nanoseconds = now_in_nanoseconds() - began_;
  const auto path = static_cast<std::size_t>(outcome.path);
  if (std::string_view(text_of("RUBATO_VERBOSE")) == "summary") {
    Totals& totals = all_totals[static_cast<std::size_t>(request_.routine) * type_letters.size() +
                                type_letters.find(request_.type)];
    totals.name = name_;
    ++totals.calls[path];
    totals.nanoseconds[path] += nanoseconds;
    return;
  }
  const bool has_refined = outcome.iterations >= 0;
  std::fprintf(stderr, "rubato: %s m=%d n=%d%s%s grid=%dx%d %s info=%d seconds=%s%s%s\n", name_,
               request_.m, request_.n, field_text(request_.k != 0, "k", request_.k).data(),
               field_text(request_.nrhs != 0, "nrhs", request_.nrhs).data(), grid_.rows, grid_.cols,
               path_names[path], outcome.info, seconds_text(nanoseconds).data(),
               field_text(has_refined, "iterations", outcome.iterations).data(),
               field_text(has_refined, "fell_back", outcome.fell_back ? 1 : 0).data());
}

}  // namespace rubato::scalapack
