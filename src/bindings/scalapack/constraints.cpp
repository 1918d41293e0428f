#include "bindings/scalapack/constraints.hpp"

namespace rubato::scalapack {

namespace {

void check_rows_align(FirstError& error, const Positions& at, const Placement& a,
                      const Placement& b, Field blamed_block) {
  error.unless(a.rows.offset == b.rows.offset && a.rows.source == b.rows.source, row_index(at.b));
  error.unless(a.rows.block == b.rows.block, argument(at.b) + blamed_block);
}

void check_same_context(FirstError& error, const Request& request, const Positions& at) {
  error.unless(request.b.descriptor.context == request.a.descriptor.context,
               argument(at.b) + context_field);
}

void check_subset(FirstError& error, const Request& request, const Positions& at) {
  const Subset& subset = request.subset;
  const int n = request.n;
  if (subset.range == 'V') error.unless(n == 0 || subset.low < subset.high, argument(at.low + 1));
  if (subset.range != 'I') return;
  error.unless(subset.first >= 1 && subset.first <= std::max(n, 1), argument(at.low + 2));
  error.unless(subset.last >= std::min(n, subset.first) && subset.last <= n, argument(at.low + 3));
}

/// Checks that the descriptor at `position` equals A's, apart from its leading dimension.
void check_like_a(FirstError& error, const Request& request, const Descriptor& other,
                  int position) {
  const Descriptor& a = request.a.descriptor;
  const int field = argument(position);
  error.unless(a.rows == other.rows, field + rows_field);
  error.unless(a.cols == other.cols, field + cols_field);
  error.unless(a.row_block == other.row_block, field + row_block_field);
  error.unless(a.col_block == other.col_block, field + col_block_field);
  error.unless(a.row_source == other.row_source, field + row_source_field);
  error.unless(a.col_source == other.col_source || request.routine == Routine::syev,
               field + col_source_field);
  error.unless(a.context == other.context, field + context_field);
}

}  // namespace

int check_square_blocks(const Request& request, const Positions& at, const Placement& a,
                        const Placement& b) {
  FirstError error;
  error.unless(a.rows.offset == 0, row_index(at.a));
  error.unless(a.cols.offset == 0, col_index(at.a));
  error.unless(a.rows.block == a.cols.block, argument(at.a) + col_block_field);
  if (at.b == 0) return error.code;
  check_rows_align(error, at, a, b, col_block_field);
  check_same_context(error, request, at);
  return error.code;
}

int check_inverse(const Request& request, const Positions& at, const Placement& a,
                  const Placement& b) {
  // p?getri and p?trtri blame JA even if it is IA that lies inside a block.
  return a.rows.offset != 0 ? col_index(at.a) : check_square_blocks(request, at, a, b);
}

int check_ormqr(const Request& request, const Positions& at, const Placement& a,
                const Placement& b) {
  FirstError error;
  error.unless(request.k <= a.rows.size, argument(at.k));
  if (request.side == 'R') {
    error.unless(a.rows.block == b.cols.block, argument(at.a) + col_block_field);
    error.unless(a.rows.offset == b.cols.offset, col_index(at.b));
  } else {
    check_rows_align(error, at, a, b, row_block_field);
  }
  check_same_context(error, request, at);
  return error.code;
}

int check_orgqr(const Request& request, const Positions& at, const Placement&, const Placement&) {
  FirstError error;
  error.unless(request.n <= request.m, argument(at.n));
  error.unless(request.k >= 0 && request.k <= request.n, argument(at.k));
  return error.code;
}

int check_gels(const Request& request, const Positions& at, const Placement& a,
               const Placement& b) {
  FirstError error;
  if (request.m < request.n) {
    error.unless(a.cols.offset == b.rows.offset, row_index(at.b));
    error.unless(a.cols.block == b.rows.block, argument(at.b) + row_block_field);
  } else {
    check_rows_align(error, at, a, b, row_block_field);
  }
  check_same_context(error, request, at);
  return error.code;
}

int check_trtrs(const Request&, const Positions& at, const Placement& a, const Placement& b) {
  FirstError error;
  error.unless(a.rows.offset == 0 && a.cols.offset == 0, col_index(at.a));
  error.unless(b.rows.offset == 0 && a.rows.source == b.rows.source, row_index(at.b));
  // p?trtrs blames the number of columns for a bad block size.
  error.unless(a.rows.block == a.cols.block, argument(at.a) + cols_field);
  error.unless(b.rows.block == a.cols.block, argument(at.b) + cols_field);
  return error.code;
}

int check_sygst(const Request& request, const Positions& at, const Placement& a,
                const Placement& b) {
  FirstError error;
  error.unless(a.rows.offset == 0, row_index(at.a));
  error.unless(a.cols.offset == 0, col_index(at.a));
  error.unless(a.rows.block == a.cols.block, argument(at.a) + col_block_field);
  error.unless(b.rows.offset == 0 && a.rows.source == b.rows.source, row_index(at.b));
  error.unless(b.cols.offset == 0 && a.cols.source == b.cols.source, col_index(at.b));
  error.unless(a.rows.block == b.rows.block, argument(at.b) + row_block_field);
  error.unless(a.cols.block == b.cols.block, argument(at.b) + col_block_field);
  check_same_context(error, request, at);
  return error.code;
}

/// p?syevd and p?heevd have different constraints, and the real routine is mostly the stricter.
int check_syevd(const Request& request, const Positions& at, const Placement& a,
                const Placement& b) {
  const bool is_complex = request.is_complex();
  const Descriptor& desca = request.a.descriptor;
  const Descriptor& descz = request.b.descriptor;
  const int z_field = argument(at.b);
  FirstError error;
  error.unless(a.rows.offset == 0 && (is_complex || a.cols.offset == 0),
               is_complex ? argument(4) : col_index(at.a));
  error.unless(
      b.rows.offset == 0 && (is_complex ? a.rows.source == b.rows.source : b.cols.offset == 0),
      row_index(at.b));
  error.unless(desca.rows == descz.rows, z_field + rows_field);
  error.unless(!is_complex || desca.cols == descz.cols, z_field + cols_field);
  error.unless(desca.row_block == desca.col_block, argument(at.a) + col_block_field);
  error.unless(descz.row_block == descz.col_block, z_field + col_block_field);
  error.unless(desca.row_block == descz.row_block, z_field + row_block_field);
  check_same_context(error, request, at);
  error.unless(desca.row_source == descz.row_source, z_field + row_source_field);
  error.unless(is_complex || desca.col_source == descz.col_source, z_field + col_source_field);
  return error.code;
}

int check_syevx(const Request& request, const Positions& at, const Placement& a,
                const Placement& z) {
  FirstError error;
  check_subset(error, request, at);
  error.unless(a.rows.offset == 0, row_index(at.a));
  error.unless(a.rows.block == a.cols.block, argument(at.a) + col_block_field);
  if (request.job != 'V') return error.code;
  error.unless(z.rows.offset == 0, row_index(at.b));
  check_like_a(error, request, request.b.descriptor, at.b);
  return error.code;
}

int check_sygvx(const Request& request, const Positions& at, const Placement& a,
                const Placement& b) {
  FirstError error{check_sygst(request, at, a, b)};
  check_like_a(error, request, request.b.descriptor, at.b);
  check_like_a(error, request, request.c.descriptor, at.c);
  error.unless(request.job != 'V' || (request.c.row - 1) % a.rows.block == 0, row_index(at.c));
  check_subset(error, request, at);
  return error.code;
}

/// p?gesvd does not check the alignment of its operands, and Rubato needs none.
int check_gesvd(const Request& request, const Positions& at, const Placement&, const Placement&) {
  FirstError error;
  if (request.job == 'V') check_same_context(error, request, at);
  error.unless(
      request.job_vt != 'V' || request.c.descriptor.context == request.a.descriptor.context,
      argument(at.c) + context_field);
  return error.code;
}

}  // namespace rubato::scalapack
