// The vectors are rows, so each factor is transposed and multiplies from the right.
#include "dist/eigen/tridiagonal_vectors.hpp"

namespace rubato::dist {

VectorBuilder::VectorBuilder(GridExecutor& executor, Workspace& workspace, const MergeTree& tree,
                             const Block& result, const Block& work, Arithmetic arithmetic)
    : executor_(&executor),
      tree_(&tree),
      result_(result),
      work_(work),
      roots_(workspace, result.rows),
      columns_(workspace, tree.order()),
      rotated_(workspace, 2 * tree.order()),
      host_rotations_(workspace.on_host(Type::d, 2, tree.order())),
      rotations_(workspace.on_device(Type::d, 2, tree.order())) {
  const Index half = local::ceil_div(tree.order(), 2);
  u_ = workspace.on_device(result.type, aligned_rows(half),
                           std::min(half, executor.tuning().eigen.strip.most));
  multiplier_ = {workspace,
                 result.type,
                 executor.tuning().emulation,
                 arithmetic,
                 {{{result.rows, u_.cols, half}}}};
}

void VectorBuilder::build(Range values) {
  if (result_.empty()) return;
  const std::span<Index> roots = roots_.rewrite(executor_->scheduler(), result_.rows);
  std::ranges::fill(roots, -1);
  std::copy_n(tree_->roots().begin() + values.begin, values.size(), roots.begin());
  roots_.upload(lane());

  const Index depths = std::ssize(tree_->levels());
  for (Index depth = 0; depth < depths; ++depth) {
    const auto& [deflations, table] = tree_->levels()[depth];
    if (depth == 0)
      lane().submit(local::SecularVectors{table, roots_.range({0, result_.rows}), 0, result_});
    for (Index k = 0; depth > 0 && k < Index{1} << depth; ++k)
      multiply_by_u(table, tree_->part(depth, k), deflations.counts[k]);
    undo_deflation(deflations);
  }
  for (Index k = 0; k < Index{1} << depths; ++k) {
    const Range leaf = tree_->part(depths, k);
    lane().gemm(1, work_.col_range(leaf),
                tree_->leaves().col_range(leaf).row_range(0, leaf.size()).t(), 0,
                result_.col_range(leaf));
  }
}

/// result = work diag(U, I)^T in the columns of one merge, whose U has the order `count`.
void VectorBuilder::multiply_by_u(const Block& table, Range part, Index count) {
  const Block from = work_.col_range(part);
  const Block to = result_.col_range(part);
  for (const Range poles : pieces_of({0, count}, u_.cols)) {
    const Block u = u_.shaped(aligned_rows(count), poles.size()).row_range(0, count);
    lane().submit(local::SecularVectors{table.row_range(part), {}, poles.begin, u});
    multiplier_.gemm(lane(), 1, from.col_range(0, count), u, 0, to.col_range(poles),
                     local::ErrorBound::norms);
  }
  lane().copy(from.col_range(count, part.size()), to.col_range(count, part.size()));
}

/// work = result P^T G^T
void VectorBuilder::undo_deflation(const local::cpu::Deflations& deflations) {
  Scheduler& scheduler = executor_->scheduler();
  const Index count = std::ssize(deflations.rotations);
  // The lists are uploaded last. So once they may be rewritten, the rotations may be too.
  std::ranges::copy(deflations.columns, columns_.rewrite(scheduler, tree_->order()).begin());
  const std::span<Index> rotated = rotated_.rewrite(scheduler, 2 * count);
  const std::span<double> rotations = scheduler.on_host<double>(host_rotations_);
  for (Index k = 0; k < count; ++k) {
    const auto [i, j, c, s] = deflations.rotations[count - 1 - k];
    std::tie(rotated[2 * k], rotated[2 * k + 1]) = std::pair(i, j);
    std::tie(rotations[2 * k], rotations[2 * k + 1]) = std::pair(c, -s);
  }
  lane().copy(host_rotations_.col_range(0, count), rotations_.col_range(0, count));
  columns_.upload(lane());
  rotated_.upload(lane());
  lane().scatter_rows(result_.t(), work_.t(), columns_.range({0, tree_->order()}));
  if (count == 0) return;
  lane().submit(local::Rotate{work_, rotated_.range({0, 2 * count}).shaped(2, count),
                              rotations_.col_range(0, count)});
}

}  // namespace rubato::dist
