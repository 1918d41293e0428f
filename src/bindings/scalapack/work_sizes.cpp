#include "bindings/scalapack/work_sizes.hpp"

#include <numeric>

namespace rubato::scalapack {

namespace {

Index ceil_div(Index a, Index b) { return (a + b - 1) / b; }

/// ScaLAPACK's NUMROC: how many of `count` indices this rank holds, if they start at a block edge.
Index numroc(const Axis& axis, Index count) {
  return Axis{count, axis.block, 0, axis.source, axis.ranks, axis.me}.local_size();
}

/// Returns the most indices that any rank holds, of `count` that start at a block edge.
Index largest_part(Index count, Index block, int ranks) {
  return Axis{count, block, 0, 0, ranks, 0}.local_size();
}

Index largest_part(const Axis& axis, Index count) {
  return largest_part(count, axis.block, axis.ranks);
}

/// Returns the local size, including the part of the first block that precedes the sub-matrix.
Index padded_numroc(const Axis& axis) { return numroc(axis, axis.size + axis.offset); }

/// Returns the most indices that a rank receives when one rank's part of the axis is transposed.
Index transposed_count(const Axis& axis, Index block, int other_ranks) {
  return largest_part(largest_part(axis.size + axis.offset, block, axis.ranks), block,
                      std::lcm(axis.ranks, other_ranks) / axis.ranks);
}

Index factor_work(const Placement& a, Index block) {
  return block * (padded_numroc(a.rows) + padded_numroc(a.cols) + block);
}

Index reflector_work(Index block, Index lengths) {
  return std::max(block * (block - 1) / 2, lengths * block) + block * block;
}

Index apply_q_work(char side, const Placement& a, const Placement& c) {
  const Index block = a.cols.block;
  if (side == 'L') return reflector_work(block, padded_numroc(c.rows) + padded_numroc(c.cols));
  const Index reflectors = padded_numroc(a.rows) + transposed_count(c.cols, block, c.rows.ranks);
  return reflector_work(block, padded_numroc(c.cols) + std::max(reflectors, padded_numroc(c.rows)));
}

/// Returns the workspace of p?sytrd on a rank that has `rows` rows.
Index tridiagonal_work(Index block, Index rows) { return block * std::max<Index>(rows + 1, 3); }

/// Returns the most eigenvalues that a call may find.
Index wanted_count(const Request& request) {
  const Subset& subset = request.subset;
  return subset.range == 'I' ? Index{subset.last} - subset.first + 1 : request.n;
}

Index least_squares_work(const Request& request, Placement a, Placement b) {
  // ScaLAPACK finds the owner of each first column from the row index. Callers size their workspace
  // by its result, so do the same.
  a.cols.source = a.all_cols.owner(request.a.row - 1);
  b.cols.source = b.all_cols.owner(request.b.row - 1);
  const Index order = std::min(request.m, request.n);
  if (request.m >= request.n) {
    return a.all_cols.local(request.a.col - 1 + order) +
           std::max(factor_work(a, a.cols.block), apply_q_work('L', a, b));
  }
  const Index block = a.rows.block;
  const Index reflectors = padded_numroc(a.cols) + transposed_count(b.rows, block, b.cols.ranks);
  return a.all_rows.local(request.a.row - 1 + order) +
         std::max(factor_work(a, block),
                  reflector_work(
                      block, padded_numroc(b.rows) + std::max(reflectors, padded_numroc(b.cols))));
}

}  // namespace

WorkSizes getri_work(const Request&, const Placement& a, const Placement&) {
  const Index work = padded_numroc(a.rows) * a.cols.block;
  const Axis& rows = a.all_rows;
  const Axis& cols = a.all_cols;
  if (rows.ranks == cols.ranks) return {work, cols.local_size() + cols.block};
  const Index pivots = rows.size + rows.block * rows.ranks;
  const Index blocks = ceil_div(ceil_div(numroc(rows, pivots), rows.block),
                                std::lcm(rows.ranks, cols.ranks) / rows.ranks);
  return {work, numroc(cols, pivots + a.rows.offset) + std::max(rows.block * blocks, cols.block)};
}

WorkSizes geqrf_work(const Request&, const Placement& a, const Placement&) {
  return {factor_work(a, a.cols.block)};
}

WorkSizes geqpf_work(const Request& request, const Placement& a, const Placement&) {
  const Index work = std::max<Index>(3, padded_numroc(a.rows) + padded_numroc(a.cols));
  const Index norms =
      numroc(a.all_cols, Index{request.a.col} + request.n - 1) + padded_numroc(a.cols);
  // The complex routines keep the column norms in RWORK.
  if (request.is_complex()) return {.work = work, .real_work = norms};
  return {work + norms};
}

WorkSizes ormqr_work(const Request& request, const Placement& a, const Placement& b) {
  return {apply_q_work(request.side, a, b)};
}

WorkSizes gels_work(const Request& request, const Placement& a, const Placement& b) {
  return {least_squares_work(request, a, b)};
}

WorkSizes syngst_work(const Request& request, const Placement& a, const Placement&) {
  return {tridiagonal_work(a.rows.block, largest_part(a.rows, request.n))};
}

WorkSizes syevd_work(const Request& request, const Placement& a, const Placement&) {
  const Index n = request.n;
  const Index block = a.cols.block;
  const Index rows = numroc(a.rows, n);
  const Index cols = numroc(a.cols, n);
  const Index integer_work = 7 * n + 8 * Index{a.cols.ranks} + 2;
  if (request.is_complex()) {
    return {
        .work = n + (rows + largest_part(a.cols, std::max({n, block, Index{2}})) + block) * block,
        .integer_work = integer_work,
        .real_work = 1 + 9 * n + 3 * rows * cols};
  }
  return {
      .work = 2 * n + std::max(1 + 6 * n + 2 * rows * cols, 3 * n + tridiagonal_work(block, rows)),
      .integer_work = integer_work};
}

WorkSizes syev_work(const Request& request, const Placement& a, const Placement& z) {
  const Index n = request.n;
  const Index block = a.cols.block;
  const bool has_vectors = request.job == 'V';
  // The QR iteration keeps Z on one column of all the ranks.
  const Axis column{
      n, block, 0, 0, a.rows.ranks * a.cols.ranks, a.rows.me * a.cols.ranks + a.cols.me};
  const Index vectors = has_vectors ? n * std::max<Index>(column.local_size(), 1) : 0;
  if (request.is_complex()) {
    Placement reflected = z;
    if (has_vectors) reflected.rows = z.rows.slice(request.uplo == 'L' ? 1 : 0, n - 1);
    return {.work = 3 * n + std::max({tridiagonal_work(block, numroc(a.rows, n)), vectors,
                                      has_vectors ? apply_q_work('L', a, reflected) : 0}),
            .real_work = 2 * n + (has_vectors ? std::max<Index>(2 * n - 2, 1) : 0)};
  }
  // p?syev counts from the descriptor's source, wherever the sub-matrix starts.
  const Index rows = numroc(a.all_rows, n);
  const Index cols = numroc(a.all_cols, n + a.cols.offset);
  if (!has_vectors) return {5 * n + tridiagonal_work(block, rows) + 1};
  return {5 * n + vectors + std::max(reflector_work(block, rows + cols), 2 * n - 2) + 1};
}

WorkSizes syevx_work(const Request& request, const Placement& a, const Placement&) {
  const bool is_pair = request.routine == Routine::sygvx;
  const Index n = request.n;
  const Index block = a.cols.block;
  const Index ranks = Index{a.rows.ranks} * a.cols.ranks;
  const Index padded = std::max({n, block, Index{2}});
  const Index rows = largest_part(a.rows, is_pair ? padded : n);
  const Index integer_work = 6 * std::max({n, ranks + 1, Index{4}});
  // The number of vectors in an interval is unknown, so only a query counts their space.
  if (request.job != 'V' || (request.subset.range == 'V' && !request.is_query())) {
    const Index panel = block * (rows + 1);
    if (!request.is_complex()) return {5 * n + std::max(5 * padded, panel), integer_work};
    return {n + std::max<Index>(panel, 3), integer_work, 4 * n + 5 * padded};
  }
  const Index count = wanted_count(request);
  const Index cols = largest_part(a.cols, std::max({count, block, Index{2}}));
  const Index vectors = ceil_div(count, ranks) * padded;
  if (!request.is_complex())
    return {5 * n + std::max(5 * padded, rows * cols + 2 * block * block) + vectors, integer_work};
  return {n + (rows + (is_pair ? cols : largest_part(a.cols, padded)) + block) * block,
          integer_work, 4 * n + std::max(5 * padded, rows * cols) + vectors};
}

WorkSizes syevr_work(const Request& request, const Placement& a, const Placement&) {
  const Index n = request.n;
  const Index block = a.cols.block;
  const Index ranks = Index{a.rows.ranks} * a.cols.ranks;
  const bool has_vectors = request.job == 'V';
  const Index count = wanted_count(request);
  const Index rows = largest_part(a.rows, n);
  const Index cols = largest_part(a.cols, count);
  const Index for_vectors =
      std::max(18 * n, rows * cols + 2 * block * block) + (ceil_div(count, ranks) + 2) * n;
  const Index reals = std::max<Index>(5 * n + 2 + (has_vectors ? for_vectors : 12 * n), 3);
  const Index integer_work = (has_vectors ? 12 : 10) * std::max({n, ranks + 1, Index{4}}) + 2 * n;
  if (!request.is_complex()) return {reals, integer_work};
  return {n + tridiagonal_work(block, has_vectors ? rows + cols + block - 1 : rows), integer_work,
          reals};
}

WorkSizes gesvd_work(const Request& request, const Placement& a, const Placement& u) {
  const auto [k, longer] = std::minmax<Index>({request.m, request.n});
  const Index rows = numroc(a.all_rows, request.m);
  const Index cols = numroc(a.all_cols, request.n);
  const Index reduction =
      std::max({a.cols.block * (rows + cols + 1) + cols, numroc(a.all_rows.seen_from(0), request.m),
                numroc(a.all_cols.seen_from(0), request.n)});

  // The QR iteration deals the rows of U and the columns of VT to all the ranks, one at a time.
  const Axis line{0, 1, 0, 0, a.rows.ranks * a.cols.ranks, a.rows.me * a.cols.ranks + a.cols.me};
  Index vectors = 0;
  Index rest = std::max<Index>(4 * k, 1);
  if (request.job == 'V') {
    vectors += k * numroc(line, request.m);
    rest = std::max(rest, reflector_work(a.cols.block, rows + numroc(u.all_cols, k)));
  }
  if (request.job_vt == 'V') {
    const Descriptor& vt = request.c.descriptor;
    const Axis vt_rows{k, vt.row_block, 0, vt.row_source, a.rows.ranks, a.rows.me};
    vectors += k * numroc(line, request.n);
    rest = std::max(rest, reflector_work(a.rows.block, cols + vt_rows.local_size()));
  }
  // The complex routines keep the bidiagonal matrix in RWORK.
  const Index work = 1 + 2 * longer + std::max(reduction, vectors + rest);
  if (request.is_complex()) return {.work = work, .real_work = 1 + 4 * longer};
  return {work + 4 * longer};
}

}  // namespace rubato::scalapack
