#include "local/algorithms/multiplier.hpp"

#include <algorithm>

namespace rubato::local {
namespace {

template <class Record>
constexpr Index doubles_in = sizeof(Record) / sizeof(double);

}  // namespace

bool is_emulated(Arithmetic arithmetic, const EmulationTuning& tuning, Type type,
                 ProductShape shape) {
  const auto [m, n, k] = shape;
  if (arithmetic == Arithmetic::native || !tuning.is_possible() || std::min({m, n, k}) <= 0)
    return false;
  return arithmetic == Arithmetic::emulated || tuning.pays(type, m, n, k);
}

Multiplier::Multiplier(Workspace& workspace, Type type, const EmulationTuning& tuning,
                       Arithmetic arithmetic, const Shapes& shapes)
    : type_(type), tuning_(tuning), arithmetic_(arithmetic) {
  for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
    if (!is_emulated(arithmetic, tuning, type, shapes[lane])) continue;
    buffers_[lane] = workspace.on_device(Type::byte, bytes_for(largest_piece(shapes[lane])));
    tables_[lane] = workspace.on_device(
        Type::d, doubles_in<RowScaling> * (tuning.piece_rows + tuning.piece_columns) +
                     2 * doubles_in<ColumnBalance> * tuning.piece_depth);
  }
  if (std::ranges::all_of(buffers_, &Block::empty)) return;
  verdicts_ = workspace.on_device(Type::d, doubles_in<Verdict>, Scheduler::lane_count);
  host_verdicts_ = workspace.on_host(Type::d, verdicts_.rows, verdicts_.cols);
}

bool Multiplier::emulates(const Lane& lane, ProductShape shape) const {
  return !buffers_.at(lane.index()).empty() && is_emulated(arithmetic_, tuning_, type_, shape);
}

void Multiplier::gemm(Lane& lane, Number alpha, const Block& a, const Block& b, Number beta,
                      const Block& c, ErrorBound bound) const {
  const ProductShape shape{c.rows, c.cols, a.cols};
  if (!emulates(lane, shape) || alpha == 0.0 || !std::isfinite(std::abs(alpha)))
    return lane.gemm(alpha, a, b, beta, c);
  for (const Operation& step : steps_of_gemm(lane, alpha, a, b, beta, c, bound)) lane.submit(step);
}

std::vector<Operation> Multiplier::steps_of_gemm(const Lane& lane, Number alpha, const Block& a,
                                                 const Block& b, Number beta, const Block& c,
                                                 ErrorBound bound) const {
  const Parts parts = parts_for(lane, {c.rows, c.cols, a.cols});
  std::vector<Operation> steps;
  for (const Range inner : pieces_of({0, a.cols}, parts.piece.depth)) {
    const Block a_k = a.col_range(inner);
    const Block b_k = b.t().col_range(inner);
    if (bound == ErrorBound::entries)
      steps.emplace_back(BalanceColumns{a_k, b_k, parts.left.balance, parts.right.balance});
    for (const Range cols : pieces_of({0, c.cols}, parts.piece.cols)) {
      const SplitResidues right = split(b_k.row_range(cols), bound, parts.right, parts);
      steps.emplace_back(right);
      for (const Range rows : pieces_of({0, c.rows}, parts.piece.rows)) {
        const SplitResidues left = split(a_k.row_range(rows), bound, parts.left, parts);
        steps.emplace_back(left);
        steps.emplace_back(
            with_buffers({alpha, left.a, right.a, left.to, right.to, inner.begin == 0 ? beta : 1,
                          c.row_range(rows).col_range(cols)},
                         parts));
      }
    }
  }
  return steps;
}

void Multiplier::subtract_hermitian(Lane& lane, const Block& a, const Block& c) const {
  const ProductShape shape{c.rows, c.cols, a.cols};
  if (!emulates(lane, shape)) {
    const Block a1 = a.row_range(0, c.cols);
    lane.herk(Uplo::lower, -1, a1, 1, c.row_range(0, c.cols));
    return lane.gemm(-1, a.rows_from(c.cols), a1.adjoint(), 1, c.rows_from(c.cols));
  }
  const Parts parts = parts_for(lane, shape);
  for (const Range inner : pieces_of({0, a.cols}, parts.piece.depth)) {
    for (const Range cols : pieces_of({0, c.cols}, parts.piece.cols)) {
      // The piece has the rows from its diagonal down. Those of its triangle are split only once.
      const Block a_k = a.col_range(inner).rows_from(cols.begin);
      const Block c_j = c.col_range(cols).rows_from(cols.begin);
      const SplitResidues top =
          split(a_k.row_range(0, c_j.cols), ErrorBound::norms, parts.right, parts);
      const auto subtract = [&](const Residues& left, Range i, Range j, std::optional<Uplo> uplo) {
        Residues right = top.to.row_range(j);
        right.conjugated = a.conj().conjugated;
        lane.submit(with_buffers({-1, a_k.row_range(i), a_k.row_range(j).conj(), left, right, 1,
                                  c_j.row_range(i).col_range(j), uplo},
                                 parts));
      };
      lane.submit(top);
      for (const Range rows : pieces_of({0, c_j.cols}, parts.piece.rows)) {
        subtract(top.to.row_range(rows), rows, {0, rows.begin}, {});
        subtract(top.to.row_range(rows), rows, rows, Uplo::lower);
      }
      for (const Range rows : pieces_of({c_j.cols, c_j.rows}, parts.piece.rows)) {
        const SplitResidues below =
            split(a_k.row_range(rows), ErrorBound::norms, parts.left, parts);
        lane.submit(below);
        subtract(below.to, rows, {0, c_j.cols}, {});
      }
    }
  }
}

void Multiplier::trsm(Lane& lane, const Trsm& op, ErrorBound bound) const {
  const Index half = op.a.rows / 2;
  const Index vectors = op.side == Side::left ? op.b.cols : op.b.rows;
  if (!emulates(lane, {half, vectors, half}) || !tuning_.pays(type_, half, vectors, half))
    return lane.trsm(op.side, op.uplo, op.diag, op.a, op.b);
  const auto [first, between, second] = halves_of(op, half);
  trsm(lane, first, bound);
  gemm(lane, between.alpha, between.a, between.b, between.beta, between.c, bound);
  trsm(lane, second, bound);
}

void Multiplier::start_counting(Scheduler& scheduler) const {
  for (int lane = 0; lane < verdicts_.cols; ++lane)
    scheduler.lane(lane).fill(verdicts_.col_range(lane, lane + 1), 0);
}

double Multiplier::emulated_multiplications(Scheduler& scheduler) const {
  if (verdicts_.empty()) return 0;
  scheduler.finish();
  scheduler.lane(0).copy(verdicts_, host_verdicts_);
  scheduler.finish(scheduler.lane(0));
  double total = 0;
  for (int lane = 0; lane < verdicts_.cols; ++lane)
    total += host_verdicts_.as<Verdict>()[lane].emulated_multiplications;
  return total;
}

/// Cuts each dimension into equal pieces. A piece of A has half the rows if it is deep, so that a
/// plane of it stays in the GPU's L2 cache.
ProductShape Multiplier::largest_piece(ProductShape shape) const {
  const auto piece_of = [&](Index size, Index most) {
    return padded(ceil_div(size, ceil_div(size, most)));
  };
  const Index depth = piece_of(shape.depth, tuning_.piece_depth);
  const bool is_deep = depth > tuning_.piece_depth / 4;
  return {piece_of(shape.rows, tuning_.piece_rows / (is_deep ? 2 : 1)),
          piece_of(shape.cols, tuning_.piece_columns), depth};
}

Index Multiplier::bytes_for(ProductShape piece) const {
  const auto [m, n, k] = piece;
  return (plane_count(type_) + 1) * ((m + n) * k + m * n);
}

/// A product of another shape than the lane was allocated for may need smaller pieces.
Multiplier::Parts Multiplier::parts_for(const Lane& lane, ProductShape shape) const {
  const Block& buffer = buffers_[lane.index()];
  ProductShape piece = largest_piece(shape);
  while (bytes_for(piece) > buffer.rows) {
    // Halving the columns doubles the cost of splitting A, so they may stay four times as long.
    Index& other = piece.rows >= piece.depth ? piece.rows : piece.depth;
    Index& halved = piece.cols > 4 * other || other == tuning_.tile ? piece.cols : other;
    halved = padded(halved / 2);
  }
  const int planes = plane_count(type_) + 1;
  const auto taker = [](const Block& from) {
    return [&from, used = Index{0}](Index rows, Index cols) mutable {
      return from.shaped(rows, cols, std::exchange(used, used + rows * cols));
    };
  };
  auto bytes = taker(buffer);
  auto table = taker(tables_[lane.index()]);
  const auto operand = [&](Index rows) {
    return OperandParts{bytes(rows * piece.depth, planes), table(doubles_in<RowScaling>, rows),
                        table(doubles_in<ColumnBalance>, piece.depth)};
  };
  return {piece, operand(piece.rows), operand(piece.cols), bytes(piece.rows * piece.cols, planes),
          verdicts_.col_range(lane.index(), lane.index() + 1)};
}

SplitResidues Multiplier::split(const Block& a, ErrorBound bound, const OperandParts& to,
                                const Parts& parts) const {
  const Residues residues{to.planes.shaped(padded(a.rows) * padded(a.cols), to.planes.cols),
                          padded(a.cols), to.scalings.col_range(0, a.rows), a.conjugated,
                          bound == ErrorBound::entries};
  return {a, bound == ErrorBound::entries ? to.balance : Block{}, residues, parts.products};
}

ResidueGemm Multiplier::with_buffers(ResidueGemm op, const Parts& parts) const {
  op.products = parts.products.shaped(padded(op.c.rows) * padded(op.c.cols), parts.products.cols);
  op.verdict = parts.verdict;
  return in_storage_order(op);
}

}  // namespace rubato::local
