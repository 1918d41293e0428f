// The operations of an emulated product C = alpha A B^T + beta C. Multiplier enqueues them.
#pragma once

#include <optional>

#include "local/memory/block.hpp"
#include "local/ops/kernel_call.hpp"
#include "local/ops/residue_scaling.hpp"

namespace rubato::local {

/// Finds the balance of each column of A and of B, which may be any views.
struct BalanceColumns {
  Block a, b;
  Block a_balance, b_balance;  ///< Each holds a ColumnBalance for each column.

  Operands operands() { return {input(a), input(b), output(a_balance), output(b_balance)}; }
  KernelCall call() const { return {Kernel::balance_columns, {1, a.cols, 1}}; }
};

/// An operand as integers modulo each p.
struct Residues {
  /// Each column is a plane, with `depth` bytes for each row of the operand. A back end may reorder
  /// the bytes within each `EmulationTuning::tile` rows. The last plane is for the magnitudes.
  Block planes;
  Index depth = 0;          ///< The operand's columns are padded with zeros to this number.
  Block scalings;           ///< Each column is the RowScaling of one row.
  bool conjugated = false;  ///< Conjugation swaps the planes u and v of each modulus.
  bool has_magnitudes = false;

  /// The range must begin at a multiple of the tile.
  Residues row_range(Range rows) const {
    return {planes.rows_from(rows.begin * depth), depth, scalings.col_range(rows), conjugated,
            has_magnitudes};
  }
  Residues magnitudes() const {
    return {planes.col_range(planes.cols - 1, planes.cols), depth, scalings};
  }
  constexpr int plane_for(int plane) const { return conjugated ? plane ^ 1 : plane; }
};

/// Scales and rounds each row of A, and stores its residues. A may be any view, but is not
/// conjugated here. If `balance` is empty, the columns are not scaled, and there are neither angles
/// nor magnitudes.
struct SplitResidues {
  Block a, balance;
  Residues to;
  Block spare;  ///< A GPU keeps sums here. It has at least `tile` doubles for each row.

  Operands operands() {
    return {input(a), input(balance), output(to.planes), output(to.scalings), output(spare)};
  }
  KernelCall call() const { return call_on(Kernel::split_residues, a); }
};

/// C = alpha A B^T + beta C. If the guard passes, it multiplies the residues, rebuilds each entry
/// and undoes the scaling. Otherwise it calls GEMM or HERK on A and B themselves. The device
/// decides, so the host need not wait.
struct ResidueGemm {
  Number alpha;
  Block a, b;
  Residues left, right;
  Number beta;
  Block c;
  /// If this is set, B = conj(A), and only this triangle of C is written.
  std::optional<Uplo> uplo{};
  /// Each column is for one plane of the product, padded to whole tiles, and one more is spare.
  Block products{};
  Block verdict{};  ///< It holds a Verdict.

  double multiplications() const {
    return static_cast<double>(c.size()) * static_cast<double>(a.cols) / (uplo ? 2 : 1);
  }
  Operands operands() {
    return {output(c),
            input(a),
            input(b),
            input(left.planes),
            input(right.planes),
            input(left.scalings),
            input(right.scalings),
            output(products),
            output(verdict)};
  }
  KernelCall call() const {
    return {Kernel::residue_gemm, {c.rows, uplo ? ceil_div(c.cols, 2) : c.cols, a.cols}};
  }
};

/// The last step of a ResidueGemm, for single entries of C.
template <class T>
class EntryUpdate {
 public:
  explicit EntryUpdate(const ResidueGemm& op)
      : alpha_{op.alpha.real(), op.alpha.imag()},
        beta_{op.beta.real(), op.beta.imag()},
        is_lower_(op.uplo == Uplo::lower),
        is_upper_(op.uplo == Uplo::upper) {}

  RUBATO_ANYWHERE bool covers(Index i, Index j) const {
    return is_lower_ ? i >= j : !is_upper_ || i <= j;
  }
  RUBATO_ANYWHERE bool reads_c() const { return beta_.re != 0 || beta_.im != 0; }

  /// Returns beta c + alpha x, where x is the integer with these residues, times both units.
  template <class Load>
  RUBATO_ANYWHERE T operator()(T c, bool is_diagonal, Load residue, double left_unit,
                               double right_unit) const {
    const double re = from_residues<T, 0>(residue) * left_unit * right_unit;
    if constexpr (std::is_floating_point_v<T>) {
      return static_cast<T>(beta_.re * c + alpha_.re * re);
    } else {
      const Pair term = alpha_.times({re, from_residues<T, 1>(residue) * left_unit * right_unit});
      const Pair old = beta_.times({c.real(), c.imag()});
      const bool is_real = is_diagonal && (is_lower_ || is_upper_);
      return {static_cast<RealPart<T>>(old.re + term.re),
              static_cast<RealPart<T>>(is_real ? 0 : old.im + term.im)};
    }
  }

 private:
  struct Pair {
    double re, im;

    /// A real factor must not turn an infinite part of x into a NaN.
    RUBATO_ANYWHERE Pair times(Pair x) const {
      if (im == 0) return {re * x.re, re * x.im};
      return {re * x.re - im * x.im, re * x.im + im * x.re};
    }
  };

  Pair alpha_, beta_;
  bool is_lower_, is_upper_;
};

}  // namespace rubato::local
