#include "io/generated.hpp"

#include <array>
#include <cmath>

#include "api/arguments.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/strips.hpp"
#include "io/limits.hpp"
#include "io/text/words.hpp"

namespace rubato::io {

Generator::Generator(const std::string& name) {
  constexpr std::array<std::string_view, 4> prefixes{
      "gen:random:", "gen:spd:", "gen:kernel:", "gen:minij:"};
  const std::string usage =
      name + ": expected gen:random:N, gen:random:MxN, gen:spd:N, gen:kernel:N or gen:minij:N";
  const auto* const prefix =
      std::ranges::find_if(prefixes, [&](std::string_view each) { return name.starts_with(each); });
  require(prefix != prefixes.end(), usage);
  kind_ = static_cast<Kind>(prefix - prefixes.begin());

  const std::string_view size = std::string_view(name).substr(prefix->size());
  const std::size_t cross = kind_ == Kind::random ? size.find('x') : std::string_view::npos;
  const auto rows = parse_count(size.substr(0, cross));
  const auto cols = cross == std::string_view::npos ? rows : parse_count(size.substr(cross + 1));
  require(rows && cols, usage);
  require(is_plausible_size(*rows, *cols), name, ": the size ", implausible_size);
  info_ = {.rows = *rows, .cols = *cols};
}

void Generator::fill(dist::Runtime& runtime, const dist::View& a) const {
  dist::GridExecutor& solo = runtime.solo(a.local.on_device());
  local::Workspace workspace = solo.workspace();
  local::Block by_distance;
  if (kind_ == Kind::kernel) {
    // a(i, j) = exp(-|i - j| / 500)
    const local::Block on_host = dist::agree_on(runtime.comm(), [&] {
      by_distance = workspace.on_device(local::Type::d, a.rows.size);
      return workspace.on_host(local::Type::d, a.rows.size);
    });
    for (Index distance = 0; distance < a.rows.size; ++distance)
      on_host.as<double>()[distance] = std::exp(-static_cast<double>(distance) / 500);
    solo.panel_lane().copy(on_host, by_distance);
  }
  const double shift = std::sqrt(static_cast<double>(a.rows.size));
  dist::for_each_resident_strip(
      runtime, a, Use::overwrite, [&](const dist::View& strip, local::Range columns) {
        const dist::View part = strip.columns(columns);
        if (!part.local.empty())
          solo.panel_lane().submit(local::Generate{kind_, part.local, part.rows, part.cols,
                                                   columns.begin, shift, by_distance});
        solo.synchronize();
      });
}

}  // namespace rubato::io
