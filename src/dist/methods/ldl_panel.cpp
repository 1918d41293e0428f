#include "dist/methods/ldl_panel.hpp"

#include <bit>
#include <numeric>

#include "local/algorithms/pivot_block.hpp"
#include "local/ops/precision_operations.hpp"

namespace rubato::dist {

namespace {

/// No entry of L exceeds this. Rook pivoting's own bound is 2.8.
constexpr double largest_entry_of_l = 6;

/// After this many rounds without a pivot, the step ends. The next one starts from a matrix that is
/// exactly symmetric, which X is not where only rounding errors are left of it.
constexpr int most_idle_rounds = 8;

/// A GPU waits while the host factors the candidates' block, which takes four times as long in
/// complex arithmetic. So it then takes half as many.
Index candidates_for(const local::Tuning& tuning, const Block& a) {
  const bool is_halved = a.on_device() && has_imaginary_part(a.type);
  return tuning.ldl_candidates / (is_halved ? 2 : 1);
}

bool is_finite(double size) { return std::isfinite(size); }

}  // namespace

LdlPanel::LdlPanel(const MethodSetup& setup)
    : executor_(setup.executor),
      pool_(setup.workspace.pool()),
      symmetry_(setup.factors.d.symmetry),
      width_(std::min(candidates_for(executor_.tuning(), setup.a.local), setup.a.rows.size)),
      is_used_(setup.workspace.list<char>(setup.a.rows.size)),
      columns_(executor_, setup.workspace, setup.a, symmetry_, width_),
      pivot_rows_(executor_, setup.workspace, setup.sizes().depth),
      candidate_rows_(executor_, setup.workspace, width_),
      places_(setup.workspace, width_),
      largest_(setup.workspace, Type::d, std::max(setup.a.local.rows, width_)) {
  Workspace& workspace = setup.workspace;
  const Type type = setup.a.type();
  const Index columns = setup.sizes().depth + width_;
  for (Block* buffer : {&l_, &w_, &previous_l_, &previous_w_})
    *buffer = workspace.on_device(type, aligned_rows(setup.a.local.rows), columns + width_);
  small_ = workspace.on_device(type, width_, columns);
  squares_ = workspace.on_device(type, width_, 3 * width_);
  host_squares_ = workspace.on_host(type, width_, 3 * width_);
  // The message has the number of pivots, their order, L11 and D's subdiagonal.
  message_ = workspace.on_host(
      Type::index, 2 * width_ + 2 + local::ceil_div(size_of(type) * width_ * (width_ + 1), 8));
}

bool LdlPanel::factor(const View& a, const PendingUpdate& pending, Index wanted,
                      local::BlockDiagonal& d) {
  a_ = a;
  std::swap(l_, previous_l_);
  std::swap(w_, previous_w_);
  pivots_.clear();
  candidates_.clear();
  std::ranges::fill(is_used_, false);
  for (int idle = 0;
       std::ssize(pivots_) < wanted && (idle < most_idle_rounds || pivots_.empty());) {
    add_fresh_candidates();
    if (std::ranges::max(candidates_) >= pending.first) pending.await(lane());
    const Block x = candidate_columns();
    const auto sizes = largest_in(x, {x.cols, x.cols});
    if (!sizes || !std::ranges::all_of(*sizes, is_finite)) return false;

    const std::vector<Index> order = factor_block(*sizes);
    const Index count = std::ssize(order);
    const Block results = block_factors();
    const local::BlockDiagonal block =
        local::block_diagonal_of(symmetry_, results.shaped(x.cols, count).row_range(0, count),
                                 results.rows_from(x.cols * x.cols));
    const Block l2 = solve_for_l(x, order, block);
    const auto multipliers = largest_in(l2, {count, std::max<Index>(count, 1)});
    // NaN means that the block's factors have overflowed.
    if (!multipliers || (count > 0 && std::isnan(multipliers->front()))) return false;

    // Keep the whole blocks of D before the first large multiplier.
    const Range added{std::ssize(pivots_), std::ssize(pivots_) + count};
    candidate_rows_.scatter(squares_.shaped(count, count), l2);
    candidate_rows_.scatter(squares_.shaped(count, count, count * count), columns_of(w_, added));
    Index kept = 0;
    while (kept < count && added.begin + kept < wanted) {
      const Index last = kept + block.block_at(kept) - 1;
      if (!((*multipliers)[kept] <= largest_entry_of_l &&
            (*multipliers)[last] <= largest_entry_of_l))
        break;
      kept = last + 1;
    }
    for (Index k = 0; k < kept; ++k) {
      pivots_.push_back(candidates_[order[k]]);
      d.diagonal.push_back(block.diagonal[k]);
      d.subdiagonal.push_back(block.subdiagonal[k]);
    }
    idle = kept == 0 ? idle + 1 : 0;
    // A search among finite entries visits no column twice.
    if (idle > most_idle_rounds + a.rows.size) return false;

    std::vector<Index> delayed(x.cols);
    std::iota(delayed.begin(), delayed.end(), 0);
    for (Index k = 0; k < kept; ++k) delayed[order[k]] = -1;
    std::erase(delayed, -1);
    if (4 * kept < x.cols && std::ssize(pivots_) < wanted) {
      if (!add_partners(x, delayed, *sizes)) return false;
    } else {
      candidates_ = candidates_at(delayed);
    }
  }
  return true;
}

std::vector<Index> LdlPanel::candidates_at(std::span<const Index> places) const {
  std::vector<Index> columns;
  for (const Index place : places) columns.push_back(candidates_[place]);
  return columns;
}

Block LdlPanel::columns_of(const Block& buffer, Range range) const {
  return buffer.col_range(range).row_range(0, a_.local.rows);
}

void LdlPanel::gather_columns(const Block& from, std::span<const Index> places, const Block& to) {
  std::ranges::copy(places, places_.rewrite(executor_.scheduler(), to.cols).begin());
  places_.upload(lane());
  lane().gather_rows(from.t(), places_.range({0, to.cols}), to.t());
}

std::optional<std::vector<double>> LdlPanel::largest_in(const Block& block, const Axis& axis) {
  const Block totals = largest_.on_device().row_range(0, block.cols);
  lane().fill(totals, 0);
  lane().submit(local::ReduceColumns{local::Measure::max, Part::all, block, totals});
  largest_.download(lane(), block.cols);
  const double* own = largest_.await(executor_.scheduler()).as<double>();
  // Magnitudes are ordered like their bits, with NaN above infinity. The last entry is a failure.
  std::vector<Index> bits(axis.size + 1);
  for (Index j = 0; j < block.cols; ++j)
    bits[axis.global(j)] = std::bit_cast<Index>(std::abs(own[j]));
  bits.back() = executor_.scheduler().is_computing() ? 0 : 1;
  executor_.host_collectives().allreduce_max(bits);
  if (bits.back() != 0) return {};
  std::vector<double> largest(axis.size);
  for (Index j = 0; j < axis.size; ++j) largest[j] = std::bit_cast<double>(bits[j]);
  return largest;
}

void LdlPanel::add_fresh_candidates() {
  for (Index j = 0; j < a_.cols.size && std::ssize(candidates_) < width_; ++j) {
    if (!std::exchange(is_used_[j], true)) candidates_.push_back(j);
  }
}

/// Returns X, with zeros in the rows of the pivots, and starts the download of X(C, :).
Block LdlPanel::candidate_columns() {
  const Block padded = columns_.partial_columns(a_, candidates_);
  const Block x = padded.row_range(0, a_.local.rows);
  candidate_rows_.select(a_, candidates_);
  // Each process column subtracts its share of the terms of L W(C, :)*.
  const Range share = local::part_of({0, std::ssize(pivots_)}, a_.cols.me, a_.cols.ranks);
  if (share.size() > 0) {
    const Block w_rows = small_.shaped(x.cols, share.size());
    candidate_rows_.gather(columns_of(w_, share), w_rows);
    lane().gemm(-1, columns_of(l_, share), columns_.mirrored(w_rows), 1, x);
  }
  executor_.sum(lane(), a_.along_row(), padded);
  pivot_rows_.select(a_, pivots_);
  pivot_rows_.zero(x, small_);
  const Block square = squares_.shaped(x.cols, x.cols);
  candidate_rows_.gather(x, square);
  if (symmetry_ == Symmetry::hermitian && has_imaginary_part(x.type)) {
    // The updates leave rounding errors in the imaginary parts of the diagonal.
    lane().fill(local::as_real(square.diagonal()).row_range(1, 2), 0);
    candidate_rows_.scatter(square, x);
  }
  lane().copy(square, block_factors().shaped_like(square));
  return x;
}

/// Returns the places of the candidates that the block's factors cover, in the order of the pivots.
/// One rank computes them, in case the ranks would round differently.
std::vector<Index> LdlPanel::factor_block(std::span<const double> sizes) {
  const std::span<Index> message = executor_.scheduler().on_host<Index>(message_);
  const Index size = std::ssize(candidates_);
  const Block results = block_factors();
  const Grid& grid = executor_.grid();
  message[0] = 0;
  if (grid.position() == 0) {
    executor_.scheduler().guard([&] {
      pool_.run_serial([&] {
        message[0] = local::factor_pivot_block(symmetry_, results.shaped(size, size), sizes,
                                               message.subspan(1), results.rows_from(size * size));
      });
    });
  }
  executor_.host_collectives().broadcast(message, grid.ranks.front());
  return {message.begin() + 1, message.begin() + 1 + message[0]};
}

/// Computes W2 and L2 in the next columns of their buffers, with zeros in the block's own rows, and
/// returns L2. It leaves L11 and L11 D in `squares_`.
Block LdlPanel::solve_for_l(const Block& x, std::span<const Index> order,
                            const local::BlockDiagonal& d) {
  const Index count = std::ssize(order);
  const auto square = [&](const Block& buffer, Index k) {
    return buffer.shaped(count, count, k * count * count);
  };
  const Block l11 = block_factors().shaped(x.cols, count).row_range(0, count);
  executor_.scheduler().on_host<std::byte>(host_squares_);
  local::cpu::run(local::Copy{l11, square(host_squares_, 0)});
  local::expand_pivot_block(l11, d, square(host_squares_, 1), square(host_squares_, 2));
  lane().copy(host_squares_.shaped(count, 3 * count), squares_.shaped(count, 3 * count));

  const Range added{std::ssize(pivots_), std::ssize(pivots_) + count};
  const Block w2 = columns_of(w_, added);
  gather_columns(x, order, w2);
  candidate_rows_.select(a_, candidates_at(order));
  candidate_rows_.zero(w2, small_);
  lane().trsm(Side::right, Uplo::upper, Diag::unit, columns_.mirrored(square(squares_, 0)), w2);
  lane().gemm(1, w2, square(squares_, 2), 0, columns_of(l_, added));
  return columns_of(l_, added);
}

/// Keeps the larger half of the delayed candidates, and adds the rows that are largest in them.
bool LdlPanel::add_partners(const Block& x, std::vector<Index> delayed,
                            std::span<const double> sizes) {
  std::ranges::stable_sort(delayed, std::greater(), [&](Index place) { return sizes[place]; });
  for (const Index place : delayed) is_used_[candidates_[place]] = false;
  delayed.resize(std::min(std::ssize(delayed), std::max<Index>(width_ / 2, 1)));
  const Block larger =
      columns_of(l_, {std::ssize(pivots_), std::ssize(pivots_) + std::ssize(delayed)});
  gather_columns(x, delayed, larger);
  const auto row_sizes = largest_in(larger.t(), a_.rows);
  if (!row_sizes) return false;

  candidates_ = candidates_at(delayed);
  for (const Index column : candidates_) is_used_[column] = true;
  std::vector<Index> rows;
  for (Index i = 0; i < a_.rows.size; ++i) {
    if (!is_used_[i] && (*row_sizes)[i] > 0) rows.push_back(i);
  }
  const auto end = rows.begin() + std::min(std::ssize(rows), width_ - std::ssize(candidates_));
  std::ranges::partial_sort(rows, end, {}, [&](Index i) { return std::pair(-(*row_sizes)[i], i); });
  for (const Index row : std::span(rows.begin(), end))
    is_used_[candidates_.emplace_back(row)] = true;
  return true;
}

}  // namespace rubato::dist
