// The host's part of LDL^T: it chooses pivots among a few candidate columns, from their square
// block on the diagonal alone.
#pragma once

#include <span>

#include "local/algorithms/block_diagonal.hpp"

namespace rubato::local {

/// Factors the square host block S of the candidates by rook pivoting. `sizes` has the largest
/// magnitude in each whole column, and a candidate whose large entries all lie outside S is left
/// out. `order` gets the others in the order of their pivots, and their number is returned.
///
/// Their L overwrites the leading part of S, with D's diagonal on its own, and zeros above it.
/// `subdiagonal` gets the rest of D. The first pivot block holds the largest entry of S, or one on
/// the diagonal that is nearly as large.
Index factor_pivot_block(Symmetry symmetry, const Block& s, std::span<const double> sizes,
                         std::span<Index> order, const Block& subdiagonal);

/// Reads D from those results.
BlockDiagonal block_diagonal_of(Symmetry symmetry, const Block& l, const Block& subdiagonal);

/// Fills two square host blocks with L D and with inv(D).
void expand_pivot_block(const Block& l, const BlockDiagonal& d, const Block& l_times_d,
                        const Block& inverse);

}  // namespace rubato::local
