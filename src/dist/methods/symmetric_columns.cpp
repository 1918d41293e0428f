#include "dist/methods/symmetric_columns.hpp"

#include "dist/blas/panel_broadcast.hpp"

namespace rubato::dist {

using local::Segment;

RowSelection::RowSelection(GridExecutor& executor, Workspace& workspace, Index capacity)
    : executor_(&executor), list_(workspace, 2 * capacity) {}

void RowSelection::select(const View& a, std::span<const Index> rows) {
  line_ = a.down_column();
  count_ = std::ranges::count_if(rows, [&](Index row) { return a.rows.is_mine(row); });
  const std::span<Index> list = list_.rewrite(executor_->scheduler(), 2 * count_);
  for (Index place = 0, k = 0; place < std::ssize(rows); ++place) {
    if (!a.rows.is_mine(rows[place])) continue;
    list[k] = a.rows.local(rows[place]);
    list[count_ + k++] = place;
  }
  list_.upload(executor_->panel_lane());
}

void RowSelection::gather(const Block& tall, const Block& small) const {
  Lane& lane = executor_->panel_lane();
  if (count_ < small.rows) lane.fill(small, 0);
  if (count_ > 0) lane.submit(local::MoveRows{tall, own_rows(), small, own_places()});
  executor_->sum(lane, line_, small);
}

void RowSelection::scatter(const Block& small, const Block& tall) const {
  if (count_ > 0)
    executor_->panel_lane().submit(local::MoveRows{small, own_places(), tall, own_rows()});
}

void RowSelection::zero(const Block& tall, const Block& zeros) const {
  const Block own = zeros.shaped(count_, tall.cols);
  executor_->panel_lane().fill(own, 0);
  executor_->panel_lane().scatter_rows(own, tall, own_rows());
}

SymmetricColumns::SymmetricColumns(GridExecutor& executor, Workspace& workspace, const View& a,
                                   Symmetry symmetry, Index width)
    : executor_(&executor),
      symmetry_(symmetry),
      segments_(workspace, 2 * Segment::indices * width),
      rows_(executor, workspace, width),
      by_rows_(workspace.on_device(a.type(), aligned_rows(a.local.rows), width)),
      by_cols_(workspace.on_device(a.type(), a.local.cols, width)),
      packed_(workspace.on_device(a.type(), a.rows.ranks > 1 ? a.local.cols : 0, width)),
      square_(workspace.on_device(a.type(), width, width)) {}

Block SymmetricColumns::partial_columns(const View& a, std::span<const Index> columns) {
  Lane& lane = executor_->panel_lane();
  const Range above{0, std::ranges::max(columns)};
  const Block by_rows = by_rows_.shaped(aligned_rows(a.local.rows), std::ssize(columns));
  const Block by_cols = by_cols_.shaped(local_count(a.cols, above), by_rows.cols);
  lane.fill(by_rows, 0);
  lane.fill(by_cols, 0);
  copy_segments(a, columns, by_rows, by_cols, false);
  executor_->sum(lane, a.down_column(), by_cols);
  add_shared_rows(lane, a.sub(above, above), by_cols, by_rows);
  return by_rows;
}

void SymmetricColumns::move(const View& a, std::span<const Index> from, std::span<const Index> to) {
  Lane& lane = executor_->panel_lane();
  for (const Range some : pieces_of({0, std::ssize(from)}, square_.cols)) {
    const auto sources = from.subspan(some.begin, some.size());
    const auto targets = to.subspan(some.begin, some.size());
    const Block by_rows = partial_columns(a, sources);
    executor_->sum(lane, a.along_row(), by_rows);
    // The entries where the moved rows and columns cross move in both directions.
    const Block crossings = square_.shaped(some.size(), some.size());
    rows_.select(a, sources);
    rows_.gather(by_rows, crossings);
    rows_.select(a, targets);
    rows_.scatter(crossings, by_rows);
    const Block by_cols = by_cols_.shaped(a.local.cols, some.size());
    transpose_panel(*executor_, lane, a.down_column(), a.rows, by_rows, a.cols, by_cols, packed_);
    copy_segments(a, targets, by_rows, by_cols, true);
  }
}

Block SymmetricColumns::mirrored(const Block& block) const {
  return symmetry_ == Symmetry::hermitian ? block.adjoint() : block.t();
}

void SymmetricColumns::copy_segments(const View& a, std::span<const Index> columns,
                                     const Block& by_rows, const Block& by_cols, bool to_a) {
  std::array<std::vector<Segment>, 2> lists;
  for (Index k = 0; k < std::ssize(columns); ++k) {
    const Index i = a.rows.local(columns[k]);
    const Index j = a.cols.local(columns[k]);
    if (a.cols.is_mine(columns[k])) lists[0].push_back({j, k, i, a.local.rows});
    if (a.rows.is_mine(columns[k])) lists[1].push_back({i, k, 0, j});
  }
  const Index count = std::ssize(lists[0]) + std::ssize(lists[1]);
  auto* next = reinterpret_cast<Segment*>(
      segments_.rewrite(executor_->scheduler(), Segment::indices * count).data());
  for (const std::vector<Segment>& list : lists) {
    for (const auto& [in_a, in_buffer, begin, end] : list)
      *next++ = {to_a ? in_buffer : in_a, to_a ? in_a : in_buffer, begin, end};
  }
  Lane& lane = executor_->panel_lane();
  segments_.upload(lane);
  const Block all = segments_.range({0, Segment::indices * count}).shaped(Segment::indices, count);
  const auto copy = [&](const Block& stored, const Block& buffer, Range some) {
    lane.submit(
        local::CopySegments{to_a ? buffer : stored, to_a ? stored : buffer, all.col_range(some)});
  };
  // An update may still be writing the later columns.
  const Block used = a.local.col_range(0, local_count(a.cols, {0, std::ranges::max(columns) + 1}));
  copy(used, by_rows, {0, std::ssize(lists[0])});
  copy(mirrored(used), by_cols, {std::ssize(lists[0]), count});
}

}  // namespace rubato::dist
