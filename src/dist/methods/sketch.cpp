// Exact pivoting on the whole sketch would read it once for each column. So LU with partial
// pivoting of each rank's part of B^T selects a few more candidates than are needed (Melnichenko et
// al.). Only the candidates are gathered on one rank, and ordered by exact column pivoting.
#include "dist/methods/sketch.hpp"

#include <bit>
#include <numeric>

#include "local/ops/column_arithmetic.hpp"
#include "local/ops/random.hpp"

namespace rubato::dist {

namespace {

/// The extra rows are needed to estimate the norms of a panel's last columns. They are at most as
/// many as A has.
Index sketch_size(const View& a, std::span<const Range> panels) {
  Index widest = 0;
  for (const Range panel : panels) widest = std::max(widest, panel.size());
  return widest + std::min(std::max<Index>(widest / 8, 16), a.rows.size);
}

}  // namespace

Sketch::Sketch(const MethodSetup& setup)
    : executor_(setup.executor),
      a_(setup.a),
      seed_(setup.factors.search.options.seed),
      size_(sketch_size(a_, setup.panels)),
      rows_(setup.workspace.on_device(a_.type(), a_.local.cols, size_)),
      work_(setup.workspace.on_device(
          a_.type(),
          std::max(
              {a_.local.cols, size_, std::min(a_.rows.size, executor_.tuning().chunk_columns)}),
          size_)),
      candidates_(setup.workspace.on_device(a_.type(), size_,
                                            std::min(size_ * a_.cols.ranks, a_.cols.size))),
      runner_(setup.workspace, false, shapes(setup.panels)),
      readback_(setup.workspace, Type::index, size_),
      own_indices_(setup.workspace, size_) {}

std::vector<local::Operation> Sketch::shapes(std::span<const Range> panels) const {
  const Block indices = local::shape_only(Type::index, size_, 1);
  std::vector<local::Operation> shapes{local::OrderColumns{candidates_, indices}};
  for (const Range panel : panels) {
    const Index count = local_count(a_.cols, {panel.begin, a_.cols.size});
    if (count > size_)
      shapes.emplace_back(local::Getrf{local::shape_only(a_.type(), count, size_), indices});
  }
  return shapes;
}

void Sketch::draw(Lane& lane, Index first) {
  const Block a = a_.part(a_.rows_from(first), {first, a_.cols.size});
  // With this scale, no entry of B exceeds the norm of its column of A.
  const double entry_size = 1 / std::sqrt(static_cast<double>(a_.rows.size - first));
  const std::uint64_t own_seed = seed_ + (static_cast<std::uint64_t>(a_.rows.me) << 40U);
  // B^T = A^T G^T, a chunk of rows of A at a time, and then summed down the process column.
  lane.fill(rows_, 0);
  for (const Range piece : pieces_of({0, a.rows}, executor_.tuning().chunk_columns)) {
    const Block random = work_.shaped(piece.size(), size_);
    lane.submit(local::Randomize{
        random, std::bit_cast<std::uint64_t>(local::random_at(own_seed, draws_++)), entry_size});
    lane.gemm(1, a.row_range(piece).t(), random, 1, rows_.rows_from(a_.cols.local(first)));
  }
  executor_.sum(lane, a_.down_column(), rows_);
}

void Sketch::downdate(Lane& lane, Range panel) {
  if (a_.rows.is_mine(panel.begin)) {
    const Block x = work_.shaped(panel.size(), size_);
    if (a_.cols.is_mine(panel.begin)) {
      // X = (B1 inv(R11))^T
      lane.copy(rows_.sub(a_.cols.local(panel.begin), 0, panel.size(), size_), x);
      lane.trsm(Side::left, Uplo::lower, Diag::non_unit, a_.part(panel, panel).t(), x);
    }
    executor_.broadcast(lane, a_.along_row(), x, a_.cols.owner(panel.begin));
    // B2^T = B2^T - R12^T X
    lane.gemm(-1, a_.part(panel, {panel.end, a_.cols.size}).t(), x, 1,
              rows_.rows_from(a_.cols.local(panel.end)));
  }
  executor_.broadcast(lane, a_.down_column(), rows_, a_.rows.owner(panel.begin));
}

/// Returns the local indices of this rank's candidates among the columns from `first` on.
std::vector<Index> Sketch::select_candidates(Lane& lane, Index first) {
  const Block left = rows_.rows_from(a_.cols.local(first));
  std::vector<Index> candidates(left.rows);
  std::iota(candidates.begin(), candidates.end(), a_.cols.local(first));
  if (left.rows <= size_) return candidates;

  const Block copy = work_.shaped(left.rows, size_);
  lane.copy(left, copy);
  runner_.run(lane, local::Getrf{copy, readback_.on_device()});
  readback_.download(lane, size_);
  const Index* pivots = readback_.await(executor_.scheduler()).as<Index>();
  for (Index i = 0; i < size_; ++i)
    std::swap(candidates[i], candidates[std::clamp<Index>(pivots[i], 1, left.rows) - 1]);
  candidates.resize(size_);
  return candidates;
}

std::vector<Index> Sketch::choose(Lane& lane, Range panel) {
  std::vector<Range> slots;  // Each process column has a range of `candidates_`.
  for (Index end = 0; const Index held : local_count_per_rank(a_.cols, {panel.begin, a_.cols.size}))
    end = slots.emplace_back(Range{end, end + std::min(held, size_)}).end;
  // One allreduce carries the candidates' global indices, their order, and a flag for a failure.
  std::vector<Index> message(slots.back().end + panel.size() + 1);
  const std::span<Index> columns = std::span(message).first(slots.back().end);
  const std::span<Index> order = std::span(message).subspan(columns.size(), panel.size());
  Index& failed = message.back();

  if (a_.rows.is_mine(panel.begin)) {
    const std::vector<Index> candidates = select_candidates(lane, panel.begin);
    const Range own = slots[a_.cols.me];
    std::ranges::transform(candidates, columns.begin() + own.begin,
                           [&](Index local) { return a_.cols.global(local); });
    std::ranges::copy(candidates, own_indices_.rewrite(executor_.scheduler(), own.size()).begin());
    own_indices_.upload(lane);
    lane.gather_rows(rows_, own_indices_.range({0, own.size()}), candidates_.col_range(own).t());
    gather_candidates(lane, slots, a_.cols.owner(panel.begin));
  }
  if (a_.holds_diagonal(panel.begin)) {
    runner_.run(lane, local::OrderColumns{candidates_.col_range(0, std::ssize(columns)),
                                          readback_.on_device().row_range(0, panel.size())});
    readback_.download(lane, panel.size());
    std::copy_n(readback_.await(executor_.scheduler()).as<Index>(), panel.size(), order.begin());
  }
  failed = executor_.scheduler().is_computing() ? 0 : 1;
  executor_.host_collectives().allreduce_max(message);

  std::vector<Index> chosen(panel.size());
  std::iota(chosen.begin(), chosen.end(), panel.begin);
  if (failed == 0)
    std::ranges::transform(order, chosen.begin(), [&](Index slot) { return columns[slot]; });
  return chosen;
}

void Sketch::gather_candidates(Lane& lane, std::span<const Range> slots, int root) {
  std::vector<Message> sends;
  std::vector<Message> receives;
  if (a_.cols.me != root) sends.push_back({root, candidates_.col_range(slots[a_.cols.me])});
  for (int peer = 0; a_.cols.me == root && peer < a_.cols.ranks; ++peer) {
    if (peer != root) receives.push_back({peer, candidates_.col_range(slots[peer])});
  }
  executor_.exchange(lane, a_.along_row(), std::move(sends), std::move(receives));
}

}  // namespace rubato::dist
