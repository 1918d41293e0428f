// The level-3 BLAS of large updates, in native arithmetic or emulated on INT8 tensor cores.
//
// An emulated product C = alpha A B + beta C takes these steps, for pieces that fit a lane's buffer
// (Ozaki, Uchino and Imamura's "Ozaki scheme II"):
//
//   A = A D, B = inv(D) B               for powers of two that balance them (BalanceColumns)
//   A' = round(R A), B' = round(B S)    for powers of two that fill the integers (SplitResidues)
//   C_p = A' B' mod p                   exactly, in bytes, for each modulus p (ResidueGemm)
//   C = alpha inv(R) C' inv(S) + beta C, where C' is rebuilt from the C_p
//
// A piece that fails the guard of residue_scaling.hpp is computed in native arithmetic instead.
#pragma once

#include <array>
#include <vector>

#include "local/runtime/workspace.hpp"
#include "local/tuning.hpp"
#include "rubato/options.hpp"

namespace rubato::local {

/// What the error in entry (i, j) of an emulated product must be small against.
enum class ErrorBound {
  entries,  ///< The sum of |a_ik| |b_kj|, as in native arithmetic.
  norms     ///< The product of the 2-norms of the row and the column. Cholesky needs no more.
};

/// The sizes m, n and k of a product.
struct ProductShape {
  Index rows = 0, cols = 0, depth = 0;
};

/// With `automatic`, a product is emulated if that is faster.
bool is_emulated(Arithmetic arithmetic, const EmulationTuning& tuning, Type type,
                 ProductShape shape);

class Multiplier {
 public:
  using Shapes = std::array<ProductShape, Scheduler::lane_count>;

  /// This multiplier is always native.
  Multiplier() = default;
  /// Allocates for each lane's usual product. If that is not emulated, the lane is native.
  Multiplier(Workspace& workspace, Type type, const EmulationTuning& tuning, Arithmetic arithmetic,
             const Shapes& shapes);

  bool emulates(const Lane& lane, ProductShape shape) const;

  /// C = alpha A B + beta C
  void gemm(Lane& lane, Number alpha, const Block& a, const Block& b, Number beta, const Block& c,
            ErrorBound bound = ErrorBound::entries) const;
  /// C = C - A A1^H on and below the diagonal of C, where A1 is the first `c.cols` rows of A. The
  /// bound is `norms`.
  void subtract_hermitian(Lane& lane, const Block& a, const Block& c) const;
  /// B = inv(A) B or B inv(A). It halves A until the products no longer gain from emulation.
  void trsm(Lane& lane, const Trsm& op, ErrorBound bound = ErrorBound::entries) const;

  /// Returns the operations that `gemm` submits if it emulates. A calibration times them singly.
  std::vector<Operation> steps_of_gemm(const Lane& lane, Number alpha, const Block& a,
                                       const Block& b, Number beta, const Block& c,
                                       ErrorBound bound = ErrorBound::entries) const;

  /// Enqueues the reset of the count below.
  void start_counting(Scheduler& scheduler) const;
  /// Waits for the lanes, and returns how many multiplications have passed the guard.
  double emulated_multiplications(Scheduler& scheduler) const;

 private:
  struct OperandParts {
    Block planes, scalings, balance;
  };
  /// The parts of a lane's buffer, for pieces of one shape.
  struct Parts {
    ProductShape piece;
    OperandParts left, right;
    Block products;
    Block verdict;
  };

  Index padded(Index size) const { return ceil_div(size, tuning_.tile) * tuning_.tile; }
  ProductShape largest_piece(ProductShape shape) const;
  Index bytes_for(ProductShape piece) const;
  Parts parts_for(const Lane& lane, ProductShape shape) const;
  SplitResidues split(const Block& a, ErrorBound bound, const OperandParts& to,
                      const Parts& parts) const;
  ResidueGemm with_buffers(ResidueGemm op, const Parts& parts) const;

  Type type_ = Type::d;
  EmulationTuning tuning_{};
  Arithmetic arithmetic_ = Arithmetic::native;
  std::array<Block, Scheduler::lane_count> buffers_{};
  std::array<Block, Scheduler::lane_count> tables_{};  ///< They hold the scalings and balances.
  Block verdicts_{};                                   ///< Each column is a lane's Verdict.
  Block host_verdicts_{};
};

}  // namespace rubato::local
