#include "dist/permute/row_permutation.hpp"

#include "dist/comm/agreement.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// Returns how many columns stay in cache between packing and unpacking. All ranks get
/// the same result.
Index cached_columns(const GridExecutor& executor, const View& a, Index moves) {
  const Index rows = std::min(max_local_count(a.rows, a.rows.size), moves);
  const Index column_bytes = (rows + 1) * size_of(a.type());
  return executor.tuning().transfer_bytes / 2 / column_bytes + 1;
}

}  // namespace

RowExchange::RowExchange(Workspace& workspace, const View& a, Index moves)
    : line_(a.down_column()),
      axis_(a.rows),
      buffer_rows_(std::min(moves, a.rows.local_size()) * (a.rows.ranks == 1 ? 1 : 2)),
      rows_(workspace, 2 * std::min(moves, a.rows.local_size())),
      outgoing_(a.rows.ranks),
      incoming_(a.rows.ranks) {}

void RowExchange::plan(Lane& lane, std::span<const Move> moves, Index first) {
  first_local_ = axis_.local(first);
  const auto for_each_move = [&](auto visit) {
    for (const Move& move : moves) {
      if (move.from_owner == axis_.me) visit(outgoing_[move.to_owner], move.from);
      if (move.to_owner == axis_.me) visit(incoming_[move.from_owner], move.to);
    }
  };

  // Group the rows by peer with a counting sort, directly into the index list.
  for (auto* parts : {&outgoing_, &incoming_}) std::fill(parts->begin(), parts->end(), Range{});
  for_each_move([](Range& part, Index /*row*/) { ++part.end; });
  Index count = 0;
  for (auto* parts : {&outgoing_, &incoming_}) {
    for (Range& part : *parts) count += std::exchange(part, {count, count}).end;
  }
  const std::span<Index> rows = rows_.rewrite(lane.scheduler(), count);
  for_each_move([&](Range& part, Index row) { rows[part.end++] = row - first_local_; });
  rows_.upload(lane);
}

void RowExchange::apply(GridExecutor& executor, Lane& lane, const Block& part,
                        const Block& buffer) const {
  const Block columns = part.rows_from(part.rows - (axis_.local_size() - first_local_));
  if (columns.cols == 0) return;
  Index used = 0;
  const auto reserve = [&](Range rows) {
    const Block reserved = buffer.shaped_like(columns, rows.size(), columns.cols, used);
    used += reserved.size();
    return reserved;
  };

  std::vector<Message> sends;
  std::vector<Message> receives;
  std::vector<Block> received;
  for (int peer = 0; peer < std::ssize(outgoing_); ++peer) {
    const Block packed = reserve(outgoing_[peer]);
    lane.gather_rows(columns, rows_.range(outgoing_[peer]), packed);
    received.push_back(peer == axis_.me ? packed : reserve(incoming_[peer]));
    if (peer == axis_.me) continue;
    sends.push_back({peer, packed});
    receives.push_back({peer, received.back()});
  }
  executor.exchange(lane, line_, std::move(sends), std::move(receives));
  for (int peer = 0; peer < std::ssize(incoming_); ++peer) {
    lane.scatter_rows(received[peer], columns, rows_.range(incoming_[peer]));
  }
}

RowPermuter::RowPermuter(GridExecutor& executor, Workspace& workspace, const View& a,
                         Index most_columns, std::optional<Index> most_moves)
    : executor_(&executor),
      permutation_(workspace, a, most_moves.value_or(a.rows.size)),
      buffer_(workspace.on_device(
          a.type(), permutation_.buffer_rows(),
          std::min({a.local.cols, most_columns,
                    cached_columns(executor, a, most_moves.value_or(a.rows.size))}))) {}

void RowPermuter::permute(const Block& part, std::span<const Move> moves, Index first) {
  if (part.cols == 0) return;
  Lane& lane = executor_->panel_lane();
  permutation_.plan(lane, moves, first);
  for (const Range cols : pieces_of({0, part.cols}, buffer_.cols)) {
    permutation_.apply(*executor_, lane, part.col_range(cols.begin, cols.end), buffer_);
  }
}

void interchange_rows(Runtime& runtime, const View& a, std::span<const Index> pivots,
                      local::Order order) {
  if (pivots.empty()) return;
  if (a.local.on_disk()) {
    return update_in_pieces(
        runtime, a, [&](const View& host) { interchange_rows(runtime, host, pivots, order); });
  }
  GridExecutor& executor = runtime.executor_for(a);
  Workspace workspace = executor.workspace();
  std::optional<RowPermuter> permuter;
  std::optional<Destinations> destinations;
  agree_on(runtime.comm(), [&] {
    permuter.emplace(executor, workspace, a, a.cols.block);
    destinations.emplace(workspace, a.rows);
    if (order == local::Order::forward) return destinations->prepend(pivots, 0);
    destinations->prepend_inverse(pivots, 0);
  });
  if (executor.is_member()) permuter->permute(a.local, destinations->moves(0), 0);
  executor.synchronize();
}

}  // namespace rubato::dist
