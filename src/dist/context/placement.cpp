#include "dist/context/placement.hpp"

#include <algorithm>
#include <map>

namespace rubato::dist {

GpuChoice choose_gpu(const std::vector<std::vector<std::string>>& visible, int me) {
  // Ranks with the least choice go first, lest another take the one GPU they see.
  std::vector<int> order(visible.size());
  std::map<std::string, std::vector<int>> takers;
  for (std::size_t rank = 0; rank < visible.size(); ++rank) {
    order[rank] = static_cast<int>(rank);
    for (const std::string& uuid : visible[rank]) takers[uuid];
  }
  std::stable_sort(order.begin(), order.end(),
                   [&](int a, int b) { return visible[a].size() < visible[b].size(); });

  GpuChoice choice;
  for (const int rank : order) {
    const auto least_taken = std::min_element(
        visible[rank].begin(), visible[rank].end(),
        [&](const auto& a, const auto& b) { return takers[a].size() < takers[b].size(); });
    takers[*least_taken].push_back(rank);
    if (rank == me) choice.index = static_cast<int>(least_taken - visible[rank].begin());
  }
  const std::vector<int>& sharers = takers[visible[me][choice.index]];
  choice.is_first = *std::min_element(sharers.begin(), sharers.end()) == me;
  for (const auto& [uuid, ranks] : takers) choice.unused += ranks.empty() ? 1 : 0;
  return choice;
}

int share_of_cores(const std::vector<std::vector<std::string>>& allowed, int me) {
  std::map<std::string, int> users;
  for (const auto& cores : allowed) {
    for (const std::string& core : cores) ++users[core];
  }
  double share = 1e-9;  // So that three thirds make one.
  for (const std::string& core : allowed[me]) share += 1.0 / users[core];
  return std::max(static_cast<int>(share), 1);
}

}  // namespace rubato::dist
