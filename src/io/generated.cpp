#include "io/generated.hpp"

#include <array>
#include <cmath>
#include <vector>

#include "api/arguments.hpp"
#include "io/entry.hpp"
#include "io/limits.hpp"
#include "io/words.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::io {

namespace {

// Uniform in [-0.5, 0.5): output number `position` of the SplitMix64 generator.
double uniform(std::uint64_t position) {
  std::uint64_t bits = (position + 1) * 0x9e3779b97f4a7c15;
  bits = (bits ^ (bits >> 30U)) * 0xbf58476d1ce4e5b9;
  bits = (bits ^ (bits >> 27U)) * 0x94d049bb133111eb;
  bits ^= bits >> 31U;
  return static_cast<double>(static_cast<Index>(bits >> 11U)) * 0x1p-53 - 0.5;
}

template <Scalar T>
Value random_entry(Index i, Index j) {
  const auto position = static_cast<std::uint64_t>(j * (max_dimension + 1) + i);
  return {uniform(2 * position), is_complex<T> ? uniform(2 * position + 1) : 0};
}

// Writes some of this rank's columns of A to a host block, on all of its threads.
template <Scalar T, class Entry>
void generate_columns(const Matrix<T>& a, local::Range cols, const local::Block& host,
                      Entry entry) {
  constexpr Index least_entries_per_hand = 1 << 16;
  const Axis& rows = a.row_axis();
  local::cpu::Crew& crew = a.context().runtime().crew();
  crew.run(crew.hands_for(host.size(), least_entries_per_hand), [&](const local::cpu::Hand& hand) {
    const local::Range mine = hand.share_of({0, host.cols});
    for (Index j = mine.begin; j < mine.end; ++j) {
      const Index col = a.col_axis().global(cols.begin + j);
      for (Index i = 0; i < host.rows;) {
        const Index first = rows.global(i);
        const Index last = rows.block_end(first);
        for (Index row = first; row < last; ++row) {
          local::cpu::at<T>(host, i++, j) = T(entry(row, col));
        }
      }
    }
  });
}

// A strip at a time, since touching a whole host copy would take longer than generating it.
template <Scalar T, class Entry>
void generate_on_device(const Matrix<T>& a, Entry entry) {
  constexpr Index strip_bytes = 128 << 20;
  const local::Block local = api::view_of(a).local;
  const Index column_bytes = std::max<Index>(local.rows, 1) * size_of(local.type);
  const Index width = local::ceil_div(strip_bytes, column_bytes);

  dist::Team& solo = a.context().runtime().solo(true);
  local::Workspace workspace = solo.workspace();
  const local::Block staging = dist::agree_on(solo.everyone(), [&] {
    return workspace.on_host(local.type, local.rows, std::min(width, local.cols));
  });
  for (const local::Range cols : local::pieces_of({0, local.cols}, width)) {
    const local::Block strip = staging.shaped_like(local.col_range(cols));
    generate_columns(a, cols, strip, entry);
    solo.panel_lane().copy(strip, local.col_range(cols));
    solo.scheduler().finish();
  }
  solo.settle();
}

template <Scalar T, class Entry>
void generate(const Matrix<T>& a, Entry entry) {
  if (a.memory() == Memory::device) return generate_on_device(a, entry);
  generate_columns(a, {0, a.local_cols()}, api::view_of(a).local, entry);
}

template <Scalar T>
void fill_positive_definite(const Matrix<T>& a) {
  const double shift = std::sqrt(static_cast<double>(a.rows()));
  generate(a, [shift](Index i, Index j) {
    const Value lower = random_entry<T>(std::max(i, j), std::min(i, j));
    if (i == j) return to_scalar<T>(lower.real() + shift);
    return to_scalar<T>(i > j ? lower : std::conj(lower));
  });
}

template <Scalar T>
void fill_kernel(const Matrix<T>& a) {
  std::vector<Real<T>> by_distance(a.rows());
  for (Index distance = 0; distance < a.rows(); ++distance) {
    by_distance[distance] = static_cast<Real<T>>(std::exp(-static_cast<double>(distance) / 500));
  }
  generate(a, [&](Index i, Index j) { return by_distance[std::abs(i - j)]; });
}

}  // namespace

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

template <Scalar T>
void Generator::fill(const Matrix<T>& into) const {
  switch (kind_) {
    case Kind::random:
      return generate(into, [](Index i, Index j) { return to_scalar<T>(random_entry<T>(i, j)); });
    case Kind::spd:
      return fill_positive_definite(into);
    case Kind::kernel:
      return fill_kernel(into);
    case Kind::minij:
      return generate(into,
                      [](Index i, Index j) { return static_cast<Real<T>>(std::min(i, j) + 1); });
  }
}

#define RUBATO_INSTANTIATE(T) template void Generator::fill(const Matrix<T>&) const;
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)

}  // namespace rubato::io
