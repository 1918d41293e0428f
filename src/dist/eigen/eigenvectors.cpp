#include "dist/eigen/eigenvectors.hpp"

namespace rubato::dist {

Eigenvectors::Eigenvectors(GridExecutor& executor, Workspace& workspace, const View& a, Index count)
    : executor_(&executor), z_(a) {
  constexpr Index unit = local::ApplyDiamonds::row_multiple;
  const Index n = a.rows.size;
  const Index parts = local::parts_of(a.type());
  const Type real = real_type(a.type());
  z_.cols = {count,    std::max<Index>(local::ceil_div(count, a.cols.ranks), 1), 0, 0, a.cols.ranks,
             a.cols.me};
  const Index cols = z_.cols.local_size();
  const Index rows = local::ceil_div(cols, a.rows.ranks * unit) * unit;
  // On a CPU, columns that are an odd number of cache lines apart spread over all of the cache.
  const Index ld = rows + (rows == 0 || a.local.on_device() ? 0 : unit / 2);
  transposed_ = workspace.on_device(real, ld, parts * n).row_range(0, rows);
  received_ = workspace.on_device(real, ld * parts * std::min(a.rows.block, n),
                                  a.rows.ranks > 1 ? a.rows.ranks : 0);

  const Index z_ld = aligned_rows(a.local.rows);
  const Block buffer =
      workspace.on_device(a.type(), std::max(z_ld * cols, local::ceil_div(rows * n, parts)));
  z_.local = buffer.shaped(z_ld, cols).row_range(0, a.local.rows);
  spare_ = buffer.retyped(real).shaped(rows, n);
}

Range Eigenvectors::own() const {
  const Range share = share_of(z_.rows.me);
  const Index first = std::min(z_.cols.me * z_.cols.block, z_.cols.size);
  return {first + share.begin, first + share.end};
}

Block Eigenvectors::part(Index which) const {
  Block columns = transposed_.col_range(which, which + z_.rows.size);
  columns.ld *= local::parts_of(z_.type());
  return columns;
}

/// In each round, every process row gets one of its blocks of rows from all the others.
void Eigenvectors::distribute() {
  Lane& lane = executor_->panel_lane();
  const Axis& axis = z_.rows;
  const Index parts = local::parts_of(z_.type());
  const auto columns_for = [&](Range rows) {
    Block columns = transposed_.col_range(parts * rows.begin, parts * rows.end);
    columns.rows = transposed_.empty() ? 0 : columns.ld;
    return columns;
  };
  const std::vector<Range> blocks =
      axis.ranks > 1 ? blocks_of(axis, z_.rows_from(0)) : std::vector{z_.rows_from(0)};
  for (const Range round : pieces_of({0, std::ssize(blocks)}, axis.ranks)) {
    std::vector<Message> sends;
    std::vector<Message> receives;
    Range mine;
    for (const Range block : std::span(blocks).subspan(round.begin, round.size())) {
      if (axis.is_mine(block.begin)) {
        mine = block;
      } else {
        sends.push_back({axis.owner(block.begin), columns_for(block)});
      }
    }
    const Block own = columns_for(mine);
    const auto piece_from = [&](int row) {
      return row == axis.me ? own : received_.col_range(row, row + 1).shaped_like(own);
    };
    for (int row = 0; row < axis.ranks; ++row) {
      if (row != axis.me) receives.push_back({row, piece_from(row)});
    }
    executor_->exchange(lane, z_.down_column(), sends, receives);
    for (int row = 0; row < axis.ranks; ++row) {
      lane.copy(piece_from(row).row_range(0, share_of(row).size()).t(),
                as_real(rows_of(z_.local, axis, mine).col_range(share_of(row))));
    }
  }
}

}  // namespace rubato::dist
