#include "dist/row_moves.hpp"

#include <numeric>

namespace rubato::dist {

namespace {

Move move_between(const Axis& rows, Index from, Index to) {
  if (rows.ranks == 1) return {0, 0, from, to};
  const int from_owner = rows.owner(from);
  const int to_owner = rows.owner(to);
  return {from_owner, to_owner, rows.seen_from(from_owner).local(from),
          rows.seen_from(to_owner).local(to)};
}

}  // namespace

std::vector<Move> moves_of_panel(const Axis& rows, std::span<const Index> pivots, Index first) {
  const Range top{first, first + std::ssize(pivots)};
  const bool has_top = local_count(rows, top) > 0;
  std::vector<Move> moves;
  const auto add = [&](Index from, Index to) {
    if (from != to) moves.push_back(move_between(rows, from, to));
  };

  // A row that comes up from below stays, so what goes down is always one of the top rows.
  std::vector<Index> in_top(top.size());
  std::iota(in_top.begin(), in_top.end(), first);
  std::vector<std::pair<Index, Index>> visits;  // A row below, and the turn at which it is a pivot.
  for (Index i = 0; i < top.size(); ++i) {
    const Index row = pivots[i] - 1;
    if (top.contains(row)) {
      std::swap(in_top[i], in_top[row - first]);
      if (has_top) add(in_top[i], first + i);
    } else if (has_top || rows.is_mine(row)) {
      visits.emplace_back(row, i);
    }
  }

  std::ranges::sort(visits);
  for (auto visit = visits.begin(); visit != visits.end();) {
    const Index row = visit->first;
    Index occupant = row;
    for (; visit != visits.end() && visit->first == row; ++visit) {
      add(std::exchange(occupant, in_top[visit->second]), first + visit->second);
    }
    add(occupant, row);
  }
  return moves;
}

Destinations::Destinations(local::Workspace& workspace, const Axis& rows)
    : rows_(rows),
      destination_(workspace.list<Index>(rows.size)),
      source_(workspace.list<Index>(rows.size)),
      moves_(workspace.list<Move>(rows.local_size() * (rows.ranks == 1 ? 1 : 2))) {
  reset();
}

void Destinations::prepend(std::span<const Index> pivots, Index first) {
  for (Index i = std::ssize(pivots) - 1; i >= 0; --i) {
    Index& one = destination_[first + i];
    Index& other = destination_[pivots[i] - 1];
    std::swap(source_[one], source_[other]);
    std::swap(one, other);
  }
}

void Destinations::reset() {
  std::iota(destination_.begin(), destination_.end(), 0);
  std::iota(source_.begin(), source_.end(), 0);
}

std::span<const Move> Destinations::moves(Index first) {
  const auto for_each_own_row = [&](auto visit) {
    for (const Range block : blocks_of(rows_, {first, rows_.size})) {
      if (!rows_.is_mine(block.begin)) continue;
      for (Index row = block.begin; row < block.end; ++row) visit(row);
    }
  };

  auto end = moves_.begin();
  if (rows_.ranks > 1) {
    for_each_own_row([&](Index row) {
      if (!rows_.is_mine(destination_[row])) *end++ = move_between(rows_, row, destination_[row]);
    });
    std::ranges::sort(moves_.begin(), end, {}, &Move::to);
  }
  for_each_own_row([&](Index row) {
    if (source_[row] != row) *end++ = move_between(rows_, source_[row], row);
  });
  return {moves_.begin(), end};
}

}  // namespace rubato::dist
