// Column norms and the steps of exact column pivoting on the host.
#include "local/cpu/small_blas.hpp"
#include "local/ops/column_arithmetic.hpp"
#include "local/ops/householder.hpp"

namespace rubato::local::cpu {

namespace {

template <Scalar T>
SafeSquares squares_of(const T* x, Index count) {
  // The unscaled sum is accurate unless it is close to overflow or underflow.
  constexpr Real<T> epsilon = std::numeric_limits<Real<T>>::epsilon();
  const Real<T> plain = std::real(small::dot(x, x, count));
  SafeSquares squares;
  if (std::isnormal(plain * epsilon * epsilon)) {
    squares.add(std::sqrt(double{plain}));
  } else {
    for (Index i = 0; i < count; ++i) squares.add(x[i]);
  }
  return squares;
}

template <Scalar T>
void sum_squares(const Squares& op) {
  auto* sums = op.sums.as<SafeSquares>();
  std::fill_n(sums, op.a.cols, SafeSquares{});
  if (op.a.transposed) {
    for (Index i = 0; i < op.a.rows; ++i) {
      for (Index j = 0; j < op.a.cols; ++j) sums[j].add(at<T>(op.a, i, j));
    }
  } else if (op.a.rows > 0) {
    for (Index j = 0; j < op.a.cols; ++j) sums[j] = squares_of(&at<T>(op.a, 0, j), op.a.rows);
  }
}

BestColumn winner_of(const Block& candidates) {
  return {candidates.as<ColumnCandidate>(), candidates.cols};
}

template <Scalar T>
void take_column(const TakeColumn& op) {
  const BestColumn winner = winner_of(op.candidates);
  const Index own = winner.local_for(op.own, op.a.cols);
  const auto scaling = unit_scaling_for<Real<T>>(winner.best.norm);
  for (Index i = 0; i < op.column.rows; ++i)
    at<T>(op.column, i, 0) = own < 0 ? T(0) : at<T>(op.a, i, own) * scaling;
  for (Index k = 0; k < op.f_row.rows; ++k)
    at<T>(op.f_row, k, 0) = own < 0 ? T(0) : at<T>(op.f, own, k) * scaling;
  if (own >= 0) op.norms.as<ColumnNorm>()[own].current = ColumnNorm::taken;
  *op.chosen.as<Index>() = winner.chosen();
}

template <Scalar T>
void reflect_column(const ReflectColumn& op) {
  const BestColumn winner = winner_of(op.candidates);
  if (winner.any_unsafe) return;
  const Reflector<T> h(at<T>(op.own_products, 0, 1), std::real(at<T>(op.own_products, 0, 0)));
  small::scale(h.scale, op.column.as<T>(), op.column.rows);
  if (op.has_diagonal) at<T>(op.column, 0, 0) = 1;
  for (Index j = 0; j < op.f.rows; ++j) {
    const T entry = at<T>(op.products, j, 1);
    const T weight = at<T>(op.f, j, 0) = h.weight(at<T>(op.products, j, 0), entry);
    op.norms.as<ColumnNorm>()[j].downdate(static_cast<Real<T>>(modulus(entry - weight)));
  }
  at<T>(op.scalars, 0, 0) = h.tau;
  at<T>(op.scalars, 1, 0) = h.beta / unit_scaling_for<Real<T>>(winner.best.norm);
}

}  // namespace

void run(const Squares& op) {
  with_scalar(op.a.type, [&]<class T>(T) { sum_squares<T>(op); });
}

void run(const FindPivotColumn& op) {
  auto* norms = op.norms.as<ColumnNorm>();
  ColumnCandidate best{ColumnNorm::taken, 0, 0, 0};
  for (Index j = 0; j < op.norms.cols; ++j) {
    if (!op.squares.empty())
      norms[j].current = norms[j].computed = op.squares.as<SafeSquares>()[j].root();
    if (norms[j].current == ColumnNorm::unsafe) best.is_unsafe = 1;
    if (!op.eligible.contains(j) || comparable_norm(norms[j].current) <= best.norm) continue;
    best.norm = comparable_norm(norms[j].current);
    best.local = static_cast<double>(j);
  }
  best.global = static_cast<double>(op.cols.global(static_cast<Index>(best.local)));
  std::fill_n(op.candidates.as<ColumnCandidate>(), op.candidates.cols, ColumnCandidate{});
  op.candidates.as<ColumnCandidate>()[op.own] = best;
}

void run(const TakeColumn& op) {
  with_scalar(op.a.type, [&]<class T>(T) { take_column<T>(op); });
}

void run(const ReflectColumn& op) {
  with_scalar(op.scalars.type, [&]<class T>(T) { reflect_column<T>(op); });
}

}  // namespace rubato::local::cpu
