#include "api/arguments.hpp"

#include <cstdint>

namespace rubato::api {

bool overlap(const local::Block& a, const local::Block& b) {
  if (a.empty() || b.empty()) return false;
  const auto address = [](const local::Block& block) {
    return static_cast<Index>(reinterpret_cast<std::uintptr_t>(block.data));
  };
  if (address(a) > address(b)) return overlap(b, a);
  const local::Block low = a.stored();
  const local::Block high = b.stored();
  const Index distance = (address(high) - address(low)) / size_of(low.type);
  for (Index j = 0; j < high.cols; ++j) {
    const Index start = distance + j * high.ld;
    const Index col = start / low.ld;
    const Index row = start % low.ld;
    if (col >= low.cols) return false;
    if (row < low.rows || (row + high.rows > low.ld && col + 1 < low.cols)) return true;
  }
  return false;
}

}  // namespace rubato::api
