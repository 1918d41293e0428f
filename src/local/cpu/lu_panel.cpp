// LU factorization of a panel on the host.
#include <cmath>
#include <limits>

#include "local/cpu/small_blas.hpp"

namespace rubato::local::cpu {

namespace {

constexpr Index least_lu_rows = 256;

struct PivotCandidate {
  double size = -1;
  Index row = 0;
  Number value;
};

/// Finds the first entry with the largest |Re| + |Im|. NaN wins, so that it reaches the diagonal.
template <Scalar T>
PivotCandidate best_of(const Block& a, Range rows, Index column) {
  PivotCandidate best;
  // A run of rows is searched one by one only if a vectorized pass finds a better entry in it.
  constexpr Index run = 64;
  with_unfused_vectors([&] {
    for (Index first = rows.begin; first < rows.end && !std::isinf(best.size); first += run) {
      const T* entries = &at<T>(a, first, column);
      const Index count = std::min(run, rows.end - first);
      const auto so_far = static_cast<Real<T>>(best.size);
      int better = 0;
      for (Index i = 0; i < count; ++i) better += abs1(entries[i]) <= so_far ? 0 : 1;
      for (Index i = 0; i < count && better > 0 && !std::isinf(best.size); ++i) {
        const double size = abs1(entries[i]);
        if (size <= best.size) continue;
        best = {std::isnan(size) ? HUGE_VAL : size, first + i, entries[i]};
      }
    }
  });
  return best;
}

/// Divides part of a column by the pivot, unless the pivot is zero. A tiny pivot needs true
/// division, because its reciprocal would overflow.
template <Scalar T>
void divide(const Block& a, Range rows, Index column, T pivot) {
  if (pivot == T(0) || rows.size() <= 0) return;
  if (std::abs(pivot) >= std::numeric_limits<Real<T>>::min()) {
    small::scale(T(1) / pivot, &at<T>(a, rows.begin, column), rows.size());
  } else {
    for (Index i = rows.begin; i < rows.end; ++i) at<T>(a, i, column) /= pivot;
  }
}

/// One thread's part of Toledo's recursive LU. A thread keeps the same rows throughout, so they
/// stay in its cache. For row swaps and triangular solves, the threads divide the columns instead.
template <Scalar T>
class RecursiveLu {
 public:
  RecursiveLu(const Getrf& op, const Worker& worker)
      : a_(op.a),
        pivots_(op.pivots),
        exchange_(op.exchange),
        leaf_width_(exchange_ != nullptr ? exchange_->leaf_width() : a_.cols),
        worker_(worker),
        rows_(worker.range_of({0, op.a.rows})),
        candidates_(op.scratch.as<PivotCandidate>(), worker.count() + 1) {}

  void factor(Range columns) const {
    if (columns.size() == 1)
      return exchange_ != nullptr ? factor_across_ranks(columns.begin)
                                  : factor_column(columns.begin);
    const Range left{
        columns.begin,
        columns.begin + half_of(columns.size(), columns.size() > leaf_width_ ? leaf_width_ : 1)};
    const Range right{left.end, columns.end};
    const Block l = a_.col_range(left);

    // P1 [A11; A21] = [L11; L21] U11
    factor(left);
    // [A12; A22] = P1 [A12; A22], and U12 = inv(L11) A12
    const Block own_columns = swap_rows(left, right);
    solve_unit_lower<T>(l.row_range(left), own_columns.row_range(left));
    // A22 = A22 - L21 U12
    const Block r = a_.col_range(right);
    subtract_product<T>(worker_, left.end, l, r.row_range(left), r);
    // P2 A22 = L22 U22, and L21 = P2 L21
    factor(right);
    swap_rows(right, left);
  }

 private:
  Range rows_from(Index first) const { return common(rows_, {first, a_.rows}); }

  void factor_column(Index j) const {
    PivotCandidate& diagonal = candidates_.back();
    candidates_[worker_.index()] = best_of<T>(a_, rows_from(j), j);
    if (rows_.contains(j)) diagonal.value = at<T>(a_, j, j);
    worker_.barrier();
    const PivotCandidate best =
        *std::ranges::max_element(candidates_.first(worker_.count()), {}, &PivotCandidate::size);
    if (rows_.contains(best.row)) at<T>(a_, best.row, j) = number_as<T>(diagonal.value);
    if (rows_.contains(j)) {
      at<T>(a_, j, j) = number_as<T>(best.value);
      pivots_.as<Index>()[j] = best.row + 1;
    }
    divide(a_, rows_from(j + 1), j, number_as<T>(best.value));
  }

  void factor_across_ranks(Index j) const {
    const Index first = std::max(j, exchange_->first_candidate());
    candidates_[worker_.index()] = best_of<T>(a_, rows_from(first), j);
    worker_.barrier();
    if (worker_.index() == 0) take_pivot_row(j);
    worker_.barrier();
    divide(a_, rows_from(j + 1), j, at<T>(a_, j, j));
  }

  /// Agrees on the pivot with the other ranks, and puts its row in place.
  void take_pivot_row(Index j) const {
    const PivotCandidate best =
        *std::ranges::max_element(candidates_.first(worker_.count()), {}, &PivotCandidate::size);
    const Index leaf_begin = j / leaf_width_ * leaf_width_;
    const Range leaf{leaf_begin, std::min(leaf_begin + leaf_width_, a_.cols)};
    std::array<T, PivotExchange::widest_leaf> entries;
    for (Index k = 0; k < leaf.size(); ++k) entries[k] = at<T>(a_, best.row, leaf.begin + k);
    const Index row =
        exchange_->choose(best.size < 0 ? PivotExchange::no_row : best.row,
                          column_of(std::span(entries).first(leaf.size())), j - leaf.begin);
    pivots_.as<Index>()[j] = row + 1;
    for (Index k = 0; row != j && k < a_.cols; ++k) std::swap(at<T>(a_, j, k), at<T>(a_, row, k));
    for (Index k = 0; k < leaf.size(); ++k) at<T>(a_, j, leaf.begin + k) = entries[k];
    if (j + 1 < leaf.end) return;
    const Block rows = exchange_->pivot_rows(leaf.size());
    run(Copy{a_.row_range(leaf).t(), rows.t()});
    exchange_->share();
    run(Copy{rows, a_.row_range(leaf)});
  }

  /// Applies the swaps of `steps` to this thread's part of `columns`, and returns that part. Across
  /// ranks, `take_pivot_row` has swapped whole rows already.
  Block swap_rows(Range steps, Range columns) const {
    const Block own_columns = a_.col_range(worker_.range_of(columns));
    worker_.barrier();
    if (exchange_ != nullptr) return own_columns;
    run(Interchange{own_columns, own_columns, pivots_.row_range(steps), steps.begin});
    return own_columns;
  }

  Block a_;
  Block pivots_;
  PivotExchange* exchange_;
  Index leaf_width_;
  const Worker& worker_;
  Range rows_;
  std::span<PivotCandidate> candidates_;  ///< One for each thread, then the diagonal entry.
};

/// Recursive LU: A11 = L11 U11, L21 = A21 inv(U11), U12 = inv(L11) A12, A22 - L21 U12 = L22 U22.
void factor_without_pivoting(const Block& a) {
  const Index half = std::max<Index>(a.cols / 2, 1);
  const Block a11 = a.sub(0, 0, half, half);
  const Block a21 = a.col_range(0, half).rows_from(half);
  const Block right = a.col_range(half, a.cols);
  if (half > 1) factor_without_pivoting(a11);
  run(Trsm{Side::right, Uplo::upper, Diag::non_unit, a11, a21});
  if (right.empty()) return;
  run(Trsm{Side::left, Uplo::lower, Diag::unit, a11, right.row_range(0, half)});
  run(Gemm{-1, a21, right.row_range(0, half), 1, right.rows_from(half)});
  factor_without_pivoting(right.rows_from(half));
}

}  // namespace

Index scratch_for(const Getrf& op, const ThreadPool& pool) {
  return (pool.workers_for(op.a.rows, least_lu_rows) + 1) * Index{sizeof(PivotCandidate)};
}

void run(const Getrf& op, ThreadPool& pool) {
  if (op.pivots.empty()) return factor_without_pivoting(op.a);
  const int workers = pool.workers_for(op.a.rows, least_lu_rows);
  with_scalar(op.a.type, [&]<class T>(T) {
    pool.run(workers, [&](const Worker& worker) {
      RecursiveLu<T>(op, worker).factor({0, op.a.cols});
    });
  });
}

}  // namespace rubato::local::cpu
