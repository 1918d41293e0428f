// The distributed triangular solve, B = inv(T) B. For a lower triangle, and each block k in turn:
//
//   S_k = the sum of the ranks' partial sums along the process row that owns block row k
//   X_k = inv(T_kk) S_k      on the owner of T_kk, which broadcasts it down its process column
//   S_i = S_i - T_ik X_k     for i > k, on that process column
//
// S starts as B. An upper triangle takes the blocks in reverse order.
#pragma once

#include "dist/context/runtime.hpp"
#include "dist/redistribute/panel_fetcher.hpp"
#include "local/algorithms/multiplier.hpp"

namespace rubato::dist {

/// T is stationary, and the right-hand sides are sent to it a few at a time. So they may have any
/// layout and memory, and a solve with one of them moves only vectors. Out of core, the block
/// columns of T are fetched one at a time.
class Substitution {
 public:
  /// The buffers hold `width` right-hand sides at a time.
  struct Buffers {
    Buffers(GridExecutor& executor, Workspace& workspace, const View& a, Index width);

    Block sums, x, piece;
    PanelFetcher fetcher;
    std::array<Block, 2> buffers;
  };

  /// Allocates for the triangles of a square A in a working layout, and of its transpose.
  /// It is collective.
  Substitution(Runtime& runtime, const View& a, Index right_hand_sides);

  /// B = inv(T) B, for a triangle of `t`, which is A or `A.with(op)`. It is collective.
  void solve(const View& t, Uplo uplo, Diag diag, const View& b);

 private:
  void substitute(const View& t, Uplo uplo, Diag diag, const Block& sums, const Block& x);

  Runtime* runtime_;
  GridExecutor* executor_;
  Workspace workspace_;
  std::unique_ptr<Buffers> buffers_;
  local::Multiplier multiplier_;
};

}  // namespace rubato::dist
