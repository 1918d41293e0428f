#include "bindings/scalapack/routines.hpp"

#include <array>

#include "bindings/scalapack/constraints.hpp"

namespace rubato::scalapack {

double lu_flops(Index m, Index n) {
  const auto order = static_cast<double>(std::min(m, n));
  return order * order * (static_cast<double>(std::max(m, n)) - order / 3);
}

namespace {

/// A is M x N, and any B is max(M, N) x NRHS.
Shapes system_shapes(const Request& request, const Positions& at) {
  const Dimension m{request.m, at.m};
  const Dimension n{request.n, at.n};
  if (at.b == 0) return {.a = {m, n}};
  return {.a = {m, n}, .b = {m.size >= n.size ? m : n, {request.nrhs, at.nrhs}}};
}

/// C is M x N, and A holds K reflectors that are as long as the side of C that Q multiplies.
Shapes ormqr_shapes(const Request& request, const Positions& at) {
  const Dimension m{request.m, at.m};
  const Dimension n{request.n, at.n};
  return {.a = {request.side == 'L' ? m : n, {request.k, at.k}}, .b = {m, n}};
}

/// Every matrix is N x N.
Shapes square_shapes(const Request& request, const Positions& at) {
  const OperandShape square{{request.n, at.n}, {request.n, at.n}};
  return {square, square, at.c != 0 ? square : OperandShape{}};
}

/// Z is used only if JOBZ asks for eigenvectors.
Shapes eigen_shapes(const Request& request, const Positions& at) {
  const Shapes shapes = square_shapes(request, at);
  return request.job == 'V' ? shapes : Shapes{.a = shapes.a};
}

/// A is M x N. U and VT are thin, and each is used only if its job asks for it.
Shapes svd_shapes(const Request& request, const Positions& at) {
  const Dimension m{request.m, at.m};
  const Dimension n{request.n, at.n};
  const Dimension k = m.size < n.size ? m : n;
  return {{m, n},
          request.job == 'V' ? OperandShape{m, k} : OperandShape{},
          request.job_vt == 'V' ? OperandShape{k, n} : OperandShape{}};
}

/// Returns the shape of X, given that of op(X).
OperandShape stored_shape(char trans, Dimension rows, Dimension cols) {
  return trans == 'N' ? OperandShape{rows, cols} : OperandShape{cols, rows};
}

Shapes gemm_shapes(const Request& request, const Positions& at) {
  const Dimension m{request.m, at.m};
  const Dimension n{request.n, at.n};
  const Dimension k{request.k, at.k};
  return {stored_shape(request.trans, m, k), stored_shape(request.trans_b, k, n), {m, n}};
}

/// B and any C are M x N, and the square A multiplies from one side.
Shapes sided_shapes(const Request& request, const Positions& at) {
  const OperandShape b{{request.m, at.m}, {request.n, at.n}};
  const Dimension order = request.side == 'L' ? b.rows : b.cols;
  return {{order, order}, b, at.c != 0 ? b : OperandShape{}};
}

/// C is N x N, and op(A) and any op(B) are N x K.
Shapes update_shapes(const Request& request, const Positions& at) {
  const Dimension n{request.n, at.n};
  const OperandShape a = stored_shape(request.trans, n, {request.k, at.k});
  return {a, at.b != 0 ? a : OperandShape{}, {n, n}};
}

double flops_in(const Request& request, double real_flops) {
  return request.is_complex() ? 4 * real_flops : real_flops;
}

/// Returns the cost of applying the factors in A to B.
Cost applying_cost(const Request& request) {
  const Shapes shapes = shapes_of(request);
  const auto [m, n] = shapes.a;
  const auto [rows, cols] = shapes.b;
  return {.flops = flops_in(request, 2.0 * rows.size * cols.size * std::min(m.size, n.size)),
          .min_dimension = std::min({n.size, rows.size, cols.size}),
          .max_dimension = std::max({m.size, n.size, rows.size, cols.size})};
}

/// Returns the cost of work on A that equals `halves` / 2 LU factorizations, and of applying the
/// result to B.
template <int halves>
Cost factoring_cost(const Request& request) {
  const auto [rows, cols] = shapes_of(request).a;
  Cost cost = applying_cost(request);
  cost.flops += flops_in(request, halves * lu_flops(rows.size, cols.size) / 2);
  cost.min_dimension = std::min(rows.size, cols.size);
  return cost;
}

/// Rubato computes V even for the values alone, which on CPUs takes longer than ScaLAPACK's
/// reduction to bidiagonal form.
Cost svd_cost(const Request& request) {
  Cost cost = factoring_cost<8>(request);
  cost.may_gain_on_cpus = request.job == 'V' || request.job_vt == 'V';
  return cost;
}

/// Returns the cost of `times` M N K flops. Without an argument K, that is the order of A.
template <int times>
Cost product_cost(const Request& request) {
  const bool has_k = info_of(request.routine).positions.k != 0;
  const int k = has_k ? request.k : shapes_of(request).a.rows.size;
  const auto [smallest, largest] = std::minmax({request.m, request.n, k});
  return {flops_in(request, double{times} * request.m * request.n * k), smallest, largest};
}

bool has_unequal_blocks(const Request& request) {
  return request.a.descriptor.row_block != request.a.descriptor.col_block;
}

/// Returns false if the matrices start at (1, 1), and A has square blocks from the first rank on.
bool has_unusual_layout(const Request& request) {
  const Operand& a = request.a;
  return std::max({a.row, a.col, request.b.row, request.b.col, request.c.row, request.c.col}) > 1 ||
         a.descriptor.row_source != 0 || a.descriptor.col_source != 0 ||
         has_unequal_blocks(request);
}

constexpr Letters any_trans{.real_trans = "NTC", .complex_trans = "NTC"};
constexpr Letters symmetric_trans{.real_trans = "NTC", .complex_trans = "NT"};

// A thin product takes longer to copy to a GPU than to compute on the CPUs. On CPUs, both libraries
// spend their time in the same BLAS.
constexpr Thresholds for_products{.cpu = never, .gpu = 512};
constexpr Thresholds only_on_gpus{.cpu = never, .gpu = 64};
constexpr Thresholds for_factoring{.cpu = 2000, .gpu = 64};
constexpr Thresholds for_eigenvalues{.cpu = 3000, .gpu = 64};

using enum Access;

constexpr auto routine_table = std::to_array<RoutineInfo>({
    {.routine = Routine::potrf,
     .positions = {.uplo = 1, .m = 2, .n = 2, .a = 6},
     .accesses = {.a = update},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = factoring_cost<1>,
     .kept_from = for_factoring},
    {.routine = Routine::potrs,
     .positions = {.uplo = 1, .m = 2, .n = 2, .nrhs = 3, .a = 7, .b = 11},
     .accesses = {.a = read, .b = update},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = applying_cost,
     .kept_from = only_on_gpus},
    {.routine = Routine::posv,
     .positions = {.uplo = 1, .m = 2, .n = 2, .nrhs = 3, .a = 7, .b = 11},
     .accesses = {.a = update, .b = update},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = factoring_cost<1>,
     .kept_from = for_factoring,
     .refines = true,
     .keeps_bad_calls = true},
    {.routine = Routine::potri,
     .positions = {.uplo = 1, .m = 2, .n = 2, .a = 6},
     .accesses = {.a = update},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = factoring_cost<2>,
     .kept_from = only_on_gpus,
     .keeps_bad_calls = true},
    {.routine = Routine::getrf,
     .positions = {.m = 1, .n = 2, .a = 6},
     .accesses = {.a = update, .row_pivots = write},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = factoring_cost<2>,
     .kept_from = for_factoring},
    {.routine = Routine::getrs,
     .positions = {.trans = 1, .m = 2, .n = 2, .nrhs = 3, .a = 7, .b = 12},
     .letters = any_trans,
     .accesses = {.a = read, .b = update, .row_pivots = read},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = applying_cost,
     .kept_from = only_on_gpus},
    {.routine = Routine::gesv,
     .positions = {.m = 1, .n = 1, .nrhs = 2, .a = 6, .b = 11},
     .accesses = {.a = update, .b = update, .row_pivots = write},
     .shapes = system_shapes,
     .check = check_square_blocks,
     .cost = factoring_cost<2>,
     .kept_from = for_factoring,
     .refines = true},
    {.routine = Routine::getri,
     .positions = {.m = 1, .n = 1, .a = 5, .work_size = 8, .integer_work_size = 10},
     .accesses = {.a = update, .row_pivots = read},
     .shapes = system_shapes,
     .check = check_inverse,
     .work_sizes = getri_work,
     .cost = factoring_cost<4>,
     .kept_from = only_on_gpus,
     .may_overrun = has_unusual_layout},
    {.routine = Routine::geqrf,
     .positions = {.m = 1, .n = 2, .a = 6, .work_size = 9},
     .accesses = {.a = update, .tau = write},
     .shapes = system_shapes,
     .work_sizes = geqrf_work,
     .cost = factoring_cost<4>,
     .kept_from = only_on_gpus},
    {.routine = Routine::geqpf,
     .positions = {.m = 1, .n = 2, .a = 6, .work_size = 10, .real_work_size = 12},
     .accesses = {.a = update, .column_pivots = write, .tau = write},
     .shapes = system_shapes,
     .work_sizes = geqpf_work,
     .cost = factoring_cost<4>,
     .kept_from = for_factoring,
     .may_overrun = has_unusual_layout},
    {.routine = Routine::ormqr,
     .positions = {.side = 1, .trans = 2, .m = 3, .n = 4, .k = 5, .a = 9, .b = 14, .work_size = 16},
     .accesses = {.a = read, .b = update, .tau = read},
     .shapes = ormqr_shapes,
     .check = check_ormqr,
     .work_sizes = ormqr_work,
     .cost = applying_cost,
     .kept_from = only_on_gpus,
     .may_overrun = has_unequal_blocks},
    {.routine = Routine::orgqr,
     .positions = {.m = 1, .n = 2, .k = 3, .a = 7, .work_size = 10},
     .accesses = {.a = update, .tau = read},
     .shapes = system_shapes,
     .check = check_orgqr,
     .work_sizes = geqrf_work,
     .cost = factoring_cost<4>,
     .kept_from = only_on_gpus},
    {.routine = Routine::gels,
     .positions = {.trans = 1, .m = 2, .n = 3, .nrhs = 4, .a = 8, .b = 12, .work_size = 14},
     .accesses = {.a = update, .b = update},
     .shapes = system_shapes,
     .check = check_gels,
     .work_sizes = gels_work,
     .cost = factoring_cost<4>,
     .kept_from = only_on_gpus,
     .may_overrun = has_unusual_layout,
     .keeps_bad_calls = true},
    {.routine = Routine::trtri,
     .positions = {.uplo = 1, .diag = 2, .m = 3, .n = 3, .a = 7},
     .accesses = {.a = update},
     .shapes = system_shapes,
     .check = check_inverse,
     .cost = factoring_cost<1>,
     .kept_from = only_on_gpus},
    {.routine = Routine::trtrs,
     .positions = {.uplo = 1, .trans = 2, .diag = 3, .m = 4, .n = 4, .nrhs = 5, .a = 9, .b = 13},
     .letters = any_trans,
     .accesses = {.a = read, .b = update},
     .shapes = system_shapes,
     .check = check_trtrs,
     .cost = applying_cost,
     .kept_from = for_products},
    {.routine = Routine::sygst,
     .positions = {.pencil = 1, .uplo = 2, .n = 3, .a = 7, .b = 11},
     .accesses = {.a = update, .b = read},
     .shapes = square_shapes,
     .check = check_sygst,
     .cost = product_cost<1>,
     .kept_from = only_on_gpus},
    {.routine = Routine::syngst,
     .positions = {.pencil = 1, .uplo = 2, .n = 3, .a = 7, .b = 11, .work_size = 13},
     .accesses = {.a = update, .b = read},
     .shapes = square_shapes,
     .check = check_sygst,
     .work_sizes = syngst_work,
     .cost = product_cost<1>,
     .kept_from = only_on_gpus},
    // The reduction to tridiagonal form has the flop count of QR. Z counts as N right-hand sides.
    // Unlike ScaLAPACK's, Rubato's p?syevd leaves A unchanged and finds entries that are not
    // finite.
    {.routine = Routine::syevd,
     .positions = {.job = 1,
                   .uplo = 2,
                   .n = 3,
                   .a = 7,
                   .b = 12,
                   .work_size = 14,
                   .real_work_size = 16,
                   .integer_work_size = 16},
     .letters = {.job = "V"},
     .accesses = {.a = read, .b = write, .values = write},
     .shapes = square_shapes,
     .check = check_syevd,
     .work_sizes = syevd_work,
     .cost = factoring_cost<4>,
     .kept_from = for_eigenvalues,
     .returns_if_empty = true,
     .is_always_kept = true},
    {.routine = Routine::syev,
     .positions =
         {.job = 1, .uplo = 2, .n = 3, .a = 7, .b = 12, .work_size = 14, .real_work_size = 16},
     .accesses = {.a = read, .b = write, .values = write},
     .shapes = eigen_shapes,
     .check = check_syevx,
     .work_sizes = syev_work,
     .cost = factoring_cost<4>,
     .kept_from = for_factoring,
     .returns_if_empty = true},
    {.routine = Routine::syevx,
     .positions = {.job = 1,
                   .range = 2,
                   .uplo = 3,
                   .n = 4,
                   .a = 8,
                   .b = 21,
                   .low = 9,
                   .work_size = 23,
                   .real_work_size = 25,
                   .integer_work_size = 25},
     .accesses = {.a = read, .b = write, .values = write},
     .shapes = eigen_shapes,
     .check = check_syevx,
     .work_sizes = syevx_work,
     .cost = factoring_cost<4>,
     .kept_from = for_eigenvalues},
    {.routine = Routine::syevr,
     .positions = {.job = 1,
                   .range = 2,
                   .uplo = 3,
                   .n = 4,
                   .a = 8,
                   .b = 19,
                   .low = 9,
                   .work_size = 21,
                   .real_work_size = 23,
                   .integer_work_size = 23},
     .accesses = {.a = read, .b = write, .values = write},
     .shapes = eigen_shapes,
     .check = check_syevx,
     .work_sizes = syevr_work,
     .cost = factoring_cost<4>,
     .kept_from = for_eigenvalues},
    {.routine = Routine::sygvx,
     .positions = {.pencil = 1,
                   .job = 2,
                   .range = 3,
                   .uplo = 4,
                   .n = 5,
                   .a = 9,
                   .b = 13,
                   .c = 26,
                   .low = 14,
                   .work_size = 28,
                   .real_work_size = 30,
                   .integer_work_size = 30},
     .accesses = {.a = update, .b = update, .c = write, .values = write},
     .shapes = square_shapes,
     .check = check_sygvx,
     .work_sizes = syevx_work,
     .cost = factoring_cost<8>,
     .kept_from = for_eigenvalues},
    {.routine = Routine::gesvd,
     .positions =
         {.job = 1, .job_vt = 2, .m = 3, .n = 4, .a = 8, .b = 13, .c = 17, .work_size = 19},
     .accesses = {.a = read, .b = write, .c = write, .values = write},
     .shapes = svd_shapes,
     .check = check_gesvd,
     .work_sizes = gesvd_work,
     .cost = svd_cost,
     .kept_from = {.cpu = 300, .gpu = 64},
     .may_overrun = has_unusual_layout},
    {.routine = Routine::gemm,
     .positions = {.trans = 1, .trans_b = 2, .m = 3, .n = 4, .k = 5, .a = 10, .b = 14, .c = 19},
     .letters = any_trans,
     .accesses = {.a = read, .b = read, .c = update},
     .shapes = gemm_shapes,
     .cost = product_cost<2>,
     .kept_from = for_products},
    {.routine = Routine::symm,
     .positions = {.side = 1, .uplo = 2, .m = 3, .n = 4, .a = 9, .b = 13, .c = 18},
     .accesses = {.a = read, .b = read, .c = update},
     .shapes = sided_shapes,
     .cost = product_cost<2>,
     .kept_from = for_products},
    {.routine = Routine::hemm,
     .positions = {.side = 1, .uplo = 2, .m = 3, .n = 4, .a = 9, .b = 13, .c = 18},
     .accesses = {.a = read, .b = read, .c = update},
     .shapes = sided_shapes,
     .cost = product_cost<2>,
     .kept_from = for_products},
    {.routine = Routine::syrk,
     .positions = {.uplo = 1, .trans = 2, .n = 3, .k = 4, .a = 9, .c = 14},
     .letters = symmetric_trans,
     .accesses = {.a = read, .c = update},
     .shapes = update_shapes,
     .cost = product_cost<1>,
     .kept_from = for_products},
    {.routine = Routine::herk,
     .positions = {.uplo = 1, .trans = 2, .n = 3, .k = 4, .a = 9, .c = 14},
     .accesses = {.a = read, .c = update},
     .shapes = update_shapes,
     .cost = product_cost<1>,
     .kept_from = for_products},
    {.routine = Routine::syr2k,
     .positions = {.uplo = 1, .trans = 2, .n = 3, .k = 4, .a = 9, .b = 13, .c = 18},
     .letters = symmetric_trans,
     .accesses = {.a = read, .b = read, .c = update},
     .shapes = update_shapes,
     .cost = product_cost<2>,
     .kept_from = for_products},
    {.routine = Routine::her2k,
     .positions = {.uplo = 1, .trans = 2, .n = 3, .k = 4, .a = 9, .b = 13, .c = 18},
     .accesses = {.a = read, .b = read, .c = update},
     .shapes = update_shapes,
     .cost = product_cost<2>,
     .kept_from = for_products},
    {.routine = Routine::trmm,
     .positions = {.side = 1, .uplo = 2, .trans = 3, .diag = 4, .m = 5, .n = 6, .a = 11, .b = 15},
     .letters = any_trans,
     .accesses = {.a = read, .b = update},
     .shapes = sided_shapes,
     .cost = product_cost<1>,
     .kept_from = for_products},
    {.routine = Routine::trsm,
     .positions = {.side = 1, .uplo = 2, .trans = 3, .diag = 4, .m = 5, .n = 6, .a = 11, .b = 15},
     .letters = any_trans,
     .accesses = {.a = read, .b = update},
     .shapes = sided_shapes,
     .cost = product_cost<1>,
     .kept_from = for_products},
});

constexpr bool has_every_routine_in_order() {
  int index = 0;
  for (const RoutineInfo& row : routine_table) {
    if (row.routine != static_cast<Routine>(index++)) return false;
  }
  return index == static_cast<int>(Routine::count);
}
static_assert(has_every_routine_in_order());

}  // namespace

const RoutineInfo& info_of(Routine routine) {
  return routine_table[static_cast<std::size_t>(routine)];
}

}  // namespace rubato::scalapack
