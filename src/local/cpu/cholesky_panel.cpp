// Cholesky of a diagonal block.
#include "local/cpu/kernels.hpp"
#include "local/cpu/lapack.hpp"

namespace rubato::local::cpu {

namespace {

constexpr Index tile = 64;

/// By LAPACK. Returns how many pivots are positive before the first that is not.
template <Scalar T>
Index factor_alone(const Block& lower) {
  int info = 0;
  fortran::potrf<T>(lower.transposed ? 'U' : 'L', narrow(lower.rows), lower.as<T>(), ld(lower),
                    info, 1);
  // OpenBLAS takes NaN for a positive pivot.
  const Index checked = info > 0 ? info - 1 : lower.rows;
  Index good = 0;
  while (good < checked && std::real(at<T>(lower, good, good)) > 0) ++good;
  return good;
}

/// Right-looking, with the tiles of each update dealt round the hands.
template <Scalar T>
void factor_together(const Hand& hand, const Block& lower, Index& good) {
  const Index n = lower.rows;
  for (const Range panel : pieces_of({0, n}, tile)) {
    const Block l = lower.col_range(panel);
    if (hand.index() == 0) good += factor_alone<T>(l.row_range(panel));
    hand.meet();
    if (good < panel.end) return;
    run(Trsm{Side::right, Uplo::upper, Diag::non_unit, l.row_range(panel).adjoint(),
             l.row_range(hand.share_of({panel.end, n}))});
    hand.meet();

    // The first hand gets the next diagonal tile, and so can go on to factor it at once.
    int turn = 0;
    const auto is_mine = [&] { return turn++ % hand.count() == hand.index(); };
    for (const Range cols : pieces_of({panel.end, n}, tile)) {
      const Block c = lower.col_range(cols);
      if (is_mine()) run(Herk{Uplo::lower, -1, l.row_range(cols), 1, c.row_range(cols)});
      for (const Range rows : pieces_of({cols.end, n}, 2 * tile)) {
        if (!is_mine()) continue;
        run(Gemm{-1, l.row_range(rows), l.row_range(cols).adjoint(), 1, c.row_range(rows)});
      }
    }
  }
}

}  // namespace

void run(const Potrf& op, Crew& crew) {
  const Block lower = op.uplo == Uplo::lower ? op.a : op.a.t();
  const int hands = lower.rows < 4 * tile ? 1 : crew.hands_for(lower.rows, tile / 2);
  Index good = 0;
  with_scalar(lower.type, [&]<class T>(T) {
    if (hands == 1) {
      good = factor_alone<T>(lower);
    } else {
      crew.run(hands, [&](const Hand& hand) { factor_together<T>(hand, lower, good); });
    }
  });
  *op.info.as<Index>() = good == lower.rows ? 0 : good + 1;
}

}  // namespace rubato::local::cpu
