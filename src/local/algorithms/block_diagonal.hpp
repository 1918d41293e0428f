// The D of a factorization L D L^T or L D L^H, whose diagonal blocks have the order 1 or 2.
#pragma once

#include <optional>
#include <vector>

#include "local/memory/block.hpp"

namespace rubato::local {

struct BlockDiagonal {
  Symmetry symmetry = Symmetry::hermitian;
  std::vector<Number> diagonal{};
  /// Entry i is D(i + 1, i). It is not 0 exactly if a block of order 2 starts at row i.
  std::vector<Number> subdiagonal{};

  Index order() const { return std::ssize(diagonal); }
  /// Returns the order of the block that starts at row i.
  Index block_at(Index i) const { return subdiagonal[i] == 0.0 ? 1 : 2; }
  /// Returns D(i, i + 1).
  Number superdiagonal(Index i) const {
    return symmetry == Symmetry::hermitian ? std::conj(subdiagonal[i]) : subdiagonal[i];
  }

  /// Returns the inverse, which has the same blocks. No entry exceeds the range of the type: the
  /// inverse of 0 is its largest number.
  BlockDiagonal inverse(Type type) const;
  /// Returns numbers whose product is the determinant, one for each row. For a Hermitian D they are
  /// real, and have the signs of its eigenvalues.
  std::vector<Number> determinant_factors() const;
  /// Returns LAPACK's `info`: the first block, from 1, that is not finite or has no finite inverse
  /// in `type`, or else 0.
  Index first_singular_block(Type type) const;
  /// Returns nothing unless D is Hermitian and finite.
  std::optional<Inertia> inertia() const;
};

}  // namespace rubato::local
