// Triangular matrices, and the cutting of a triangle into tiles that local kernels can take.
#pragma once

#include "dist/matrix/view.hpp"
#include "local/ops/operation.hpp"

namespace rubato::dist {

using local::Part;

/// One triangle of a square matrix. The other entries are never read.
struct Triangle {
  View a;
  Uplo uplo = Uplo::lower;
  Diag diag = Diag::non_unit;

  Index order() const { return a.rows.size; }
  Part part() const { return local::triangle_part(uplo, diag); }
  Triangle sub(Range range) const { return {a.sub(range, range), uplo, diag}; }
  Triangle t() const { return {a.t(), local::opposite(uplo), diag}; }
  Triangle conj() const { return {a.conj(), uplo, diag}; }
  Triangle adjoint() const { return t().conj(); }
  Triangle with(Op op) const {
    return op == Op::none ? *this : op == Op::transpose ? t() : adjoint();
  }

  /// Returns the rows that the triangle has in some columns, beyond their square on the diagonal.
  Range rows_beyond(Range columns) const {
    return uplo == Uplo::lower ? a.rows_from(columns.end) : Range{0, columns.begin};
  }
};

constexpr bool is_lower(Part part) { return part == Part::lower || part == Part::strictly_lower; }

/// Returns the rows that a part of A has in some columns.
inline Range rows_in(const View& a, Part part, Range columns) {
  const Range all = a.rows_from(0);
  if (part == Part::all) return all;
  return common(all, is_lower(part) ? a.rows_from(columns.begin) : Range{0, columns.end});
}

/// Returns where to halve a square on the diagonal of A, or its end if it lies on one rank and has
/// at most the order `largest`. The cut is at the edge of a block, or a multiple of `largest` away.
inline Index middle_of(const View& a, Range square, Index largest) {
  for (const Axis& axis : {a.cols, a.rows}) {
    const Index edge = middle_edge_of(axis, square);
    if (axis.ranks > 1 && edge < square.end) return edge;
  }
  const Index count = local::ceil_div(square.size(), largest);
  return count < 2 ? square.end : square.begin + count / 2 * largest;
}

/// Calls `visit(rows, cols, part)` for tiles that cover this rank's entries in one triangle of a
/// square on the diagonal of A. A tile is a whole rectangle, or else a square on the diagonal that
/// lies on one rank and has at most the order `largest`. Recursive halving puts most entries into
/// large rectangles.
template <class Visit>
void for_each_tile_of_square(const View& a, Part part, Range square, Index largest,
                             const Visit& visit) {
  if (a.part(square, square).empty()) return;
  const Range first{square.begin, middle_of(a, square, largest)};
  const Range second{first.end, square.end};
  if (second.size() == 0) return visit(square, square, part);
  for_each_tile_of_square(a, part, first, largest, visit);
  const auto [rows, cols] = is_lower(part) ? std::pair{second, first} : std::pair{first, second};
  if (!a.part(rows, cols).empty()) visit(rows, cols, Part::all);
  for_each_tile_of_square(a, part, second, largest, visit);
}

/// Does the same for a part of some columns of A, which may have any shape.
template <class Visit>
void for_each_tile(const View& a, Part part, Range columns, Index largest, const Visit& visit) {
  const auto visit_whole = [&](Range rows, Range cols) {
    if (cols.size() > 0 && !a.part(rows, cols).empty()) visit(rows, cols, Part::all);
  };
  if (part == Part::all) return visit_whole(a.rows_from(0), columns);
  const Range square = common(columns, a.rows_from(0));
  if (square.size() > 0) {
    visit_whole(is_lower(part) ? a.rows_from(square.end) : Range{0, square.begin}, square);
    for_each_tile_of_square(a, part, square, largest, visit);
  }
  if (!is_lower(part)) visit_whole(a.rows_from(0), {square.end, columns.end});
}

}  // namespace rubato::dist
