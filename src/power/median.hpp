#pragma once

#include <algorithm>
#include <vector>

namespace rubato::power {

/// 0 if there are none.
inline double median_of(std::vector<double> values) {
  if (values.empty()) return 0;
  std::ranges::sort(values);
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

}  // namespace rubato::power
