#include "dist/eigen/tridiagonal.hpp"

#include <numeric>

namespace rubato::dist {

using local::SecularStep;
using local::SecularTable;
using local::cpu::Eigenpair;

MergeTree::MergeTree(GridExecutor& executor, Workspace& workspace, Type type, Index order)
    : executor_(&executor),
      pool_(&workspace.pool()),
      has_data_(workspace.device().has_data()),
      tolerance_(2 * epsilon_of(type)),
      diagonal_(workspace.list<double>(order)),
      off_diagonal_(workspace.list<double>(order)),
      values_(workspace.list<double>(order)),
      roots_(workspace.list<Index>(order)) {
  Index leaf = order;
  do {
    leaf = local::ceil_div(leaf, 2);
    Level& level = levels_.emplace_back(
        Level{{workspace.list<local::cpu::Rotation>(order), workspace.list<Index>(order)},
              workspace.on_device(Type::d, order, SecularTable::columns)});
    // The lists keep their capacity.
    level.deflations.rotations.clear();
    level.deflations.columns.clear();
  } while (leaf > executor.tuning().eigen.leaf);
  host_tridiagonal_ = workspace.on_host(real_type(type), order, 2);
  host_leaves_ = workspace.on_host(real_type(type), leaf, order);
  leaves_ = workspace.on_device(real_type(type), leaf, order);
  host_pairs_ = workspace.on_host(Type::d, Eigenpair::doubles, order);
  pairs_ = workspace.on_device(Type::d, Eigenpair::doubles, order);
  host_table_ = workspace.on_host(Type::d, order, SecularTable::columns);
}

void MergeTree::solve(const Block& tridiagonal) {
  read_scaled(tridiagonal);
  solve_leaves();
  for (Index depth = std::ssize(levels_) - 1; depth >= 0; --depth) merge(depth);
  on_host([&] {
    const std::span<const Eigenpair> found = pairs();
    std::iota(roots_.begin(), roots_.end(), 0);
    std::ranges::stable_sort(roots_, {}, [&](Index j) { return found[j].value; });
    std::ranges::transform(roots_, values_.begin(),
                           [&](Index j) { return found[j].value * scale_; });
  });
}

Range MergeTree::own_share(Index count) const {
  const Grid& grid = executor_->grid();
  return local::part_of({0, count}, grid.position(), std::ssize(grid.ranks));
}

void MergeTree::on_host(const std::function<void()>& work) {
  scheduler().finish(executor_->panel_lane());
  if (has_data_ && scheduler().is_computing()) scheduler().guard(work);
}

std::span<Eigenpair> MergeTree::pairs() {
  return {reinterpret_cast<Eigenpair*>(scheduler().on_host<double>(host_pairs_).data()),
          static_cast<std::size_t>(order())};
}

/// Scales T so that its largest entry is 1, and subtracts |b| on both sides of every cut.
void MergeTree::read_scaled(const Block& tridiagonal) {
  executor_->panel_lane().copy(tridiagonal, host_tridiagonal_);
  on_host([&] {
    local::with_real(tridiagonal.type, [&]<class R>(R) {
      const std::span<const R> entries = scheduler().on_host<const R>(host_tridiagonal_);
      std::copy_n(entries.begin(), order(), diagonal_.begin());
      std::copy_n(entries.begin() + order(), order() - 1, off_diagonal_.begin());
    });
    scale_ = std::numeric_limits<double>::min();
    for (Index i = 0; i < order(); ++i)
      scale_ = std::max({scale_, std::abs(diagonal_[i]), std::abs(off_diagonal_[i])});
    for (auto* entries : {&diagonal_, &off_diagonal_}) {
      for (double& entry : *entries) entry /= scale_;
    }
    for (Index k = 1; k < Index{1} << levels_.size() && order() > 1; ++k) {
      const Index cut = part(std::ssize(levels_), k).begin;
      for (const Index i : {cut - 1, cut}) diagonal_[i] -= std::abs(off_diagonal_[cut - 1]);
    }
  });
}

/// Each rank solves some leaves and leaves zeros for the others, so a sum gives it all of them.
void MergeTree::solve_leaves() {
  on_host([&] {
    const std::span<Eigenpair> found = pairs();
    std::ranges::fill(found, Eigenpair{});
    std::fill_n(scheduler().on_host<std::byte>(host_leaves_).data(), host_leaves_.bytes(),
                std::byte{});
    const Range own = own_share(Index{1} << levels_.size());
    pool_->run(pool_->workers_for(own.size(), 2), [&](const local::cpu::Worker& worker) {
      for (auto [k, end] = worker.range_of(own); k < end; ++k) {
        const Range leaf = part(std::ssize(levels_), k);
        const auto of_leaf = [&](auto& all) {
          return std::span(all).subspan(leaf.begin, leaf.size());
        };
        local::cpu::solve_leaf(of_leaf(diagonal_), of_leaf(off_diagonal_), of_leaf(found),
                               host_leaves_.col_range(leaf));
      }
    });
  });
  Lane& lane = executor_->panel_lane();
  lane.copy(host_leaves_, leaves_);
  lane.copy(host_pairs_, pairs_);
  for (const Block& shares : {leaves_, pairs_}) executor_->sum_over_grid(lane, shares);
  lane.copy(pairs_, host_pairs_);
}

void MergeTree::merge(Index depth) {
  Level& level = levels_[depth];
  const SecularTable table(host_table_);
  on_host([&] {
    std::ranges::fill(scheduler().on_host<double>(host_table_), 0);
    for (Index k = 0; k < Index{1} << depth; ++k) {
      const Index cut = part(depth + 1, 2 * k).end;
      level.deflations.append(pairs(), part(depth, k), cut, cut > 0 ? off_diagonal_[cut - 1] : 0,
                              tolerance_, table);
    }
  });
  // A dry run assumes that nothing deflates.
  for (Index k = 0; k < Index{1} << depth && !has_data_; ++k)
    level.deflations.counts.push_back(part(depth, k).size());

  Lane& lane = executor_->panel_lane();
  lane.copy(host_table_, level.table);
  for (const SecularStep step : {SecularStep::roots, SecularStep::weights, SecularStep::norms}) {
    lane.submit(local::Secular{step, level.table, own_share(order()), part(depth, 0).size()});
    executor_->sum_over_grid(lane, level.table.col_range(SecularTable::results_of(step)));
  }
  const Range results{SecularTable::origin, SecularTable::columns};
  lane.copy(level.table.col_range(results), host_table_.col_range(results));
  on_host([&] {
    scheduler().on_host<const double>(host_table_);
    for (Index j = 0; Eigenpair & pair : pairs()) {
      pair = {table[SecularTable::origin][j] + table[SecularTable::shift][j],
              table[SecularTable::new_top][j], table[SecularTable::new_bottom][j]};
      ++j;
    }
  });
}

}  // namespace rubato::dist
