#include "machine/kernel_table.hpp"

#include <algorithm>
#include <optional>

#include "support/text.hpp"

namespace rubato::sim {

namespace {

/// A kernel's work is the product of its sizes raised to `powers`. `serial` is the dimension, if
/// any, that it must process sequentially.
struct Growth {
  std::array<int, 3> powers;
  std::optional<std::size_t> serial{};
};

constexpr Growth growth_of(Kernel kernel) {
  switch (kernel) {
    case Kernel::gemm:
    case Kernel::inner_gemm:
    case Kernel::residue_gemm:
      return {{1, 1, 1}};
    case Kernel::herk:
      return {{2, 0, 1}};
    case Kernel::left_trsm:
    case Kernel::right_trsm:
      return {{2, 1, 0}, 0};
    case Kernel::potrf:
    case Kernel::unpivoted_getrf:
    case Kernel::reconstruct:
      return {{3, 0, 0}, 0};
    case Kernel::getrf:
    case Kernel::geqrf:
      return {{1, 2, 0}, 1};
    default:
      return {{1, 1, 0}};
  }
}

double raised(Index size, int power) {
  double result = 1;
  for (int i = 0; i < power; ++i) result *= static_cast<double>(size);
  return result;
}

}  // namespace

KernelTable::KernelTable(Kernel kernel, Sizes sizes, std::vector<double> seconds)
    : kernel_(kernel), sizes_(std::move(sizes)), seconds_(std::move(seconds)) {
  std::size_t count = 1;
  for (const std::vector<Index>& list : sizes_) {
    require(!list.empty() && list.front() > 0 &&
                std::ranges::adjacent_find(list, std::greater_equal()) == list.end(),
            "each list of sizes must be positive and rise");
    count *= list.size();
  }
  require(seconds_.size() == count, "its sizes call for ", count, " times, and it has ",
          seconds_.size());
  quickest_ = std::ranges::min(seconds_);
}

Cost KernelTable::cost(const std::array<Index, 3>& size) const {
  const std::array places{place_of(0, size[0]), place_of(1, size[1]), place_of(2, size[2])};
  const double seconds = interpolate(places);
  double latency = quickest_;
  double serial_beyond = 1;
  if (const auto axis = growth_of(kernel_).serial) {
    std::array<Place, 3> least{};
    least[*axis] = places[*axis];
    latency = std::min(interpolate(least), seconds);
    serial_beyond = places[*axis].beyond;
  }
  const double beyond = places[0].beyond * places[1].beyond * places[2].beyond;
  return {latency * serial_beyond, (seconds - latency) * beyond * work_factor_};
}

KernelTable::Place KernelTable::place_of(std::size_t axis, Index size) const {
  const std::vector<Index>& list = sizes_[axis];
  const int power = growth_of(kernel_).powers[axis];
  if (power == 0 || size <= list.front()) return {};
  const double work = raised(size, power);
  const auto below =
      static_cast<std::size_t>(std::ranges::upper_bound(list, size) - list.begin()) - 1;
  const double lower = raised(list[below], power);
  if (below + 1 == list.size()) return {.below = below, .beyond = work / lower};
  return {.below = below, .onward = (work - lower) / (raised(list[below + 1], power) - lower)};
}

double KernelTable::interpolate(const std::array<Place, 3>& places) const {
  const auto along = [&](std::size_t axis, std::size_t outer, auto inner) {
    const Place& place = places[axis];
    const std::size_t index = outer * sizes_[axis].size() + place.below;
    const double first = inner(index);
    return place.onward == 0 ? first : first + place.onward * (inner(index + 1) - first);
  };
  return along(0, 0, [&](std::size_t i) {
    return along(1, i, [&](std::size_t j) {
      return along(2, j, [&](std::size_t k) { return seconds_[k]; });
    });
  });
}

}  // namespace rubato::sim
