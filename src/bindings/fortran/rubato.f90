!> Rubato in Fortran 2008. It has the names and statuses of rubato.h, which describes each call.
!> Here indices count from 1, strings need no NUL, and arrays carry their own type and shape.
!>
!> No argument through whose C pointer the library or a callback may write has intent(in), because
!> gfortran would then assume that the target does not change.
module rubato
  use, intrinsic :: iso_c_binding
  use mpi_f08, only: MPI_Comm
  use rubato_c
  implicit none
  private

  public :: RUBATO_SUCCESS, RUBATO_INVALID_ARGUMENT, RUBATO_NUMERICAL_ERROR, RUBATO_OUT_OF_MEMORY
  public :: RUBATO_DEVICE_ERROR, RUBATO_IO_ERROR, RUBATO_COMMUNICATION_ERROR, RUBATO_OTHER_ERROR
  public :: RUBATO_STOPPED
  public :: RUBATO_FLOAT, RUBATO_DOUBLE, RUBATO_COMPLEX_FLOAT, RUBATO_COMPLEX_DOUBLE
  public :: RUBATO_HOST, RUBATO_PINNED, RUBATO_DEVICE, RUBATO_SCRATCH
  public :: RUBATO_NO_TRANSPOSE, RUBATO_TRANSPOSE, RUBATO_ADJOINT
  public :: RUBATO_LOWER, RUBATO_UPPER, RUBATO_LEFT, RUBATO_RIGHT
  public :: RUBATO_ONE_NORM, RUBATO_INFINITY_NORM, RUBATO_FROBENIUS_NORM, RUBATO_MAX_NORM
  public :: RUBATO_BY_CHOLESKY, RUBATO_BY_LU, RUBATO_BY_QR, RUBATO_BY_QRCP, RUBATO_BY_LDL
  public :: RUBATO_NON_UNIT, RUBATO_UNIT, RUBATO_HERMITIAN, RUBATO_SYMMETRIC, RUBATO_A_AND_B
  public :: RUBATO_A_TIMES_B, RUBATO_B_TIMES_A, RUBATO_READ, RUBATO_OVERWRITE, RUBATO_UPDATE
  public :: rubato_options, rubato_context, rubato_matrix, rubato_factors, rubato_solution
  public :: rubato_grid, rubato_layout, rubato_share, rubato_matrix_info, rubato_observers
  public :: rubato_summary, rubato_checkpoint, rubato_trace, rubato_meter, rubato_rank_options
  public :: rubato_factor_options, rubato_solver_options, rubato_adoption, rubato_problem
  public :: rubato_file_info, rubato_factors_info

  public :: rubato_last_error, rubato_version, rubato_destroy, rubato_options_set
  public :: rubato_context_create, rubato_context_grid, rubato_context_layout, rubato_context_share
  public :: rubato_context_set_stream, rubato_context_unset_stream
  public :: rubato_matrix_create, rubato_matrix_view, rubato_submatrix, rubato_matrix_describe
  public :: rubato_global_row, rubato_global_col, rubato_read_matrix, rubato_read_into, rubato_write_matrix
  public :: rubato_copy, rubato_norm, rubato_gemm, rubato_solve_system
  public :: rubato_cholesky, rubato_lu, rubato_qr, rubato_least_squares, rubato_solve, rubato_invert
  public :: rubato_qr_solve, rubato_apply_q, rubato_form_q, rubato_rcond, rubato_log_abs_det
  public :: rubato_qrcp, rubato_permutation, rubato_pivots, rubato_tau, rubato_report, rubato_eig
  public :: rubato_hemm, rubato_symm, rubato_herk, rubato_syrk, rubato_her2k, rubato_syr2k
  public :: rubato_trmm, rubato_trsm, rubato_hegst, rubato_add, rubato_scale, rubato_keep_triangle
  public :: rubato_mirror, rubato_options_set_log, rubato_build_info, rubato_context_describe
  public :: rubato_transposed, rubato_clone, rubato_for_each_strip, rubato_matrix_trace, rubato_dot
  public :: rubato_solve_r, rubato_det_sign, rubato_rcond_with_norm, rubato_checkpoint_contents
  public :: rubato_checkpoint_stop_if_asked, rubato_checkpoint_discard, rubato_trace_create
  public :: rubato_meter_create, rubato_meter_restart, rubato_meter_read
  public :: rubato_checkpoint_request_stop, rubato_suggest_grid, rubato_is_transposed
  public :: rubato_write_vector, rubato_describe_file, rubato_gather, rubato_scatter
  public :: rubato_diagonal, rubato_shift_diagonal, rubato_column_norms, rubato_trtri
  public :: rubato_cholesky_from_factors, rubato_lu_from_factors, rubato_qr_from_factors
  public :: rubato_qrcp_from_factors, rubato_save_factors, rubato_describe_factors
  public :: rubato_load_factors, rubato_checkpoint_create, rubato_trace_write, rubato_plan
  public :: rubato_forecast, rubato_plan_eig, rubato_factor_to_file, rubato_solve_from_file
  public :: rubato_ldl, rubato_inertia, rubato_subdiagonal
  public :: rubato_singular_values, rubato_svd, rubato_polar

  !> Takes the integer of `use mpi`, or the type of `use mpi_f08`.
  interface rubato_context_create
    module procedure create_context, create_context_f08
  end interface

  !> An array must be a contiguous target. With a C pointer, such as one to device memory, also pass
  !> the type and shape.
  interface rubato_matrix_view
    module procedure view_s, view_d, view_c, view_z, view_pointer
  end interface

  interface rubato_tau
    module procedure tau_s, tau_d, tau_c, tau_z
  end interface

  interface rubato_subdiagonal
    module procedure subdiagonal_s, subdiagonal_d, subdiagonal_c, subdiagonal_z
  end interface

  !> Only the root's array is used. With a C pointer, also pass the type, shape and memory.
  interface rubato_gather
    module procedure gather_s, gather_d, gather_c, gather_z, gather_pointer
  end interface

  interface rubato_scatter
    module procedure scatter_s, scatter_d, scatter_c, scatter_z, scatter_pointer
  end interface

  interface rubato_diagonal
    module procedure diagonal_s, diagonal_d, diagonal_c, diagonal_z
  end interface

  !> An array of one shift applies to the whole diagonal.
  interface rubato_shift_diagonal
    module procedure shift_s, shift_d, shift_c, shift_z
  end interface

  interface rubato_report
    module procedure report_number, report_text, solution_number, solution_text
    module procedure summary_number, summary_text
  end interface

contains

  function rubato_last_error() result(text)
    character(:), allocatable :: text
    text = from_c(c_last_error())
  end function

  function rubato_version() result(text)
    character(:), allocatable :: text
    text = from_c(c_version())
  end function

  integer function rubato_options_set(options, name, value) result(status)
    type(rubato_options), intent(inout) :: options
    character(*), intent(in) :: name, value
    status = c_options_set(options, to_c(name), to_c(value))
  end function

  integer function create_context(comm, context, options, problem) result(status)
    integer, intent(in) :: comm
    type(rubato_context), intent(out) :: context
    type(rubato_options), intent(in), optional :: options
    type(rubato_problem), target, intent(in), optional :: problem
    type(rubato_options) :: chosen
    type(c_ptr) :: address
    if (present(options)) chosen = options
    address = c_null_ptr
    if (present(problem)) address = c_loc(problem)
    status = c_context_create(int(comm, c_int), chosen, address, context)
  end function

  integer function create_context_f08(comm, context, options, problem) result(status)
    type(MPI_Comm), intent(in) :: comm
    type(rubato_context), intent(out) :: context
    type(rubato_options), intent(in), optional :: options
    type(rubato_problem), intent(in), optional :: problem
    status = create_context(comm%MPI_VAL, context, options, problem)
  end function

  integer function rubato_suggest_grid(ranks, m, n, rows, cols) result(status)
    integer, intent(in) :: ranks, m, n
    integer, intent(out) :: rows, cols
    status = c_suggest_grid(ranks, wide(m), wide(n), rows, cols)
  end function

  integer function rubato_context_layout(context, rows, cols, layout) result(status)
    type(rubato_context), intent(in) :: context
    integer, intent(in) :: rows, cols
    type(rubato_layout), intent(out) :: layout
    status = c_context_layout(context, wide(rows), wide(cols), layout)
  end function

  integer function view_pointer(context, type, layout, data, ld, cols, memory, matrix) result(status)
    type(rubato_context), intent(in) :: context
    integer, intent(in) :: type, ld, cols, memory
    type(rubato_layout), intent(in) :: layout
    type(c_ptr), value :: data
    type(rubato_matrix), intent(out) :: matrix
    status = c_matrix_view(context, type, layout, data, wide(ld), wide(cols), memory, matrix)
  end function

  ! The arrays are pointer arguments, because any other kind could receive a temporary copy.

  integer function view_s(context, layout, array, matrix) result(status)
    type(rubato_context), intent(in) :: context
    type(rubato_layout), intent(in) :: layout
    real(c_float), pointer, contiguous, intent(in) :: array(:, :)
    type(rubato_matrix), intent(out) :: matrix
    status = view_array(context, RUBATO_FLOAT, layout, c_loc(array), shape(array), matrix)
  end function

  integer function view_d(context, layout, array, matrix) result(status)
    type(rubato_context), intent(in) :: context
    type(rubato_layout), intent(in) :: layout
    real(c_double), pointer, contiguous, intent(in) :: array(:, :)
    type(rubato_matrix), intent(out) :: matrix
    status = view_array(context, RUBATO_DOUBLE, layout, c_loc(array), shape(array), matrix)
  end function

  integer function view_c(context, layout, array, matrix) result(status)
    type(rubato_context), intent(in) :: context
    type(rubato_layout), intent(in) :: layout
    complex(c_float), pointer, contiguous, intent(in) :: array(:, :)
    type(rubato_matrix), intent(out) :: matrix
    status = view_array(context, RUBATO_COMPLEX_FLOAT, layout, c_loc(array), shape(array), matrix)
  end function

  integer function view_z(context, layout, array, matrix) result(status)
    type(rubato_context), intent(in) :: context
    type(rubato_layout), intent(in) :: layout
    complex(c_double), pointer, contiguous, intent(in) :: array(:, :)
    type(rubato_matrix), intent(out) :: matrix
    status = view_array(context, RUBATO_COMPLEX_DOUBLE, layout, c_loc(array), shape(array), matrix)
  end function

  integer function view_array(context, type, layout, data, extents, matrix) result(status)
    type(rubato_context), intent(in) :: context
    integer, intent(in) :: type, extents(2)
    type(rubato_layout), intent(in) :: layout
    type(c_ptr), value :: data
    type(rubato_matrix), intent(out) :: matrix
    status = view_pointer(context, type, layout, data, extents(1), extents(2), RUBATO_HOST, matrix)
  end function

  integer function rubato_submatrix(matrix, i, j, m, n, part) result(status)
    type(rubato_matrix), intent(in) :: matrix
    integer, intent(in) :: i, j, m, n
    type(rubato_matrix), intent(out) :: part
    status = c_submatrix(matrix, wide(i - 1), wide(j - 1), wide(m), wide(n), part)
  end function

  !> Returns 0 if this rank has no such row.
  integer function rubato_global_row(matrix, local_row) result(row)
    type(rubato_matrix), intent(in) :: matrix
    integer, intent(in) :: local_row
    row = int(c_global_row(matrix, wide(local_row - 1))) + 1
  end function

  integer function rubato_global_col(matrix, local_col) result(col)
    type(rubato_matrix), intent(in) :: matrix
    integer, intent(in) :: local_col
    col = int(c_global_col(matrix, wide(local_col - 1))) + 1
  end function

  integer function rubato_read_matrix(context, name, type, memory, matrix) result(status)
    type(rubato_context), intent(in) :: context
    character(*), intent(in) :: name
    integer, intent(in) :: type, memory
    type(rubato_matrix), intent(out) :: matrix
    status = c_read_matrix(context, to_c(name), type, memory, matrix)
  end function

  integer function rubato_read_into(name, matrix) result(status)
    character(*), intent(in) :: name
    type(rubato_matrix), intent(in) :: matrix
    status = c_read_into(to_c(name), matrix)
  end function

  integer function rubato_write_matrix(matrix, path) result(status)
    type(rubato_matrix), intent(in) :: matrix
    character(*), intent(in) :: path
    status = c_write_matrix(matrix, to_c(path))
  end function

  logical function rubato_is_transposed(matrix)
    type(rubato_matrix), intent(in) :: matrix
    rubato_is_transposed = c_is_transposed(matrix) /= 0
  end function

  integer function rubato_write_vector(matrix, path) result(status)
    type(rubato_matrix), intent(in) :: matrix
    character(*), intent(in) :: path
    status = c_write_vector(matrix, to_c(path))
  end function

  integer function rubato_describe_file(context, name, info) result(status)
    type(rubato_context), intent(in) :: context
    character(*), intent(in) :: name
    type(rubato_file_info), intent(out) :: info
    status = c_describe_file(context, to_c(name), info)
  end function

  integer function gather_pointer(a, root, type, array, ld, cols, memory) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root, type, ld, cols, memory
    type(c_ptr), value :: array
    status = c_gather(a, root, type, array, wide(ld), wide(cols), memory)
  end function

  integer function gather_s(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    real(c_float), contiguous, target, intent(inout) :: array(:, :)
    status = gather_pointer(a, root, RUBATO_FLOAT, c_loc(array), &
                            size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function gather_d(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    real(c_double), contiguous, target, intent(inout) :: array(:, :)
    status = gather_pointer(a, root, RUBATO_DOUBLE, c_loc(array), &
                            size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function gather_c(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    complex(c_float), contiguous, target, intent(inout) :: array(:, :)
    status = gather_pointer(a, root, RUBATO_COMPLEX_FLOAT, c_loc(array), &
                            size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function gather_z(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    complex(c_double), contiguous, target, intent(inout) :: array(:, :)
    status = gather_pointer(a, root, RUBATO_COMPLEX_DOUBLE, c_loc(array), &
                            size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function scatter_pointer(a, root, type, array, ld, cols, memory) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root, type, ld, cols, memory
    type(c_ptr), value :: array
    status = c_scatter(a, root, type, array, wide(ld), wide(cols), memory)
  end function

  integer function scatter_s(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    real(c_float), contiguous, target, intent(in) :: array(:, :)
    status = scatter_pointer(a, root, RUBATO_FLOAT, c_loc(array), &
                             size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function scatter_d(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    real(c_double), contiguous, target, intent(in) :: array(:, :)
    status = scatter_pointer(a, root, RUBATO_DOUBLE, c_loc(array), &
                             size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function scatter_c(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    complex(c_float), contiguous, target, intent(in) :: array(:, :)
    status = scatter_pointer(a, root, RUBATO_COMPLEX_FLOAT, c_loc(array), &
                             size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function scatter_z(a, root, array) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: root
    complex(c_double), contiguous, target, intent(in) :: array(:, :)
    status = scatter_pointer(a, root, RUBATO_COMPLEX_DOUBLE, c_loc(array), &
                             size(array, 1), size(array, 2), RUBATO_HOST)
  end function

  integer function diagonal_s(a, diagonal) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_float), contiguous, target, intent(inout) :: diagonal(:)
    status = c_diagonal(a, RUBATO_FLOAT, c_loc(diagonal), wide(size(diagonal)))
  end function

  integer function diagonal_d(a, diagonal) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, target, intent(inout) :: diagonal(:)
    status = c_diagonal(a, RUBATO_DOUBLE, c_loc(diagonal), wide(size(diagonal)))
  end function

  integer function diagonal_c(a, diagonal) result(status)
    type(rubato_matrix), intent(in) :: a
    complex(c_float), contiguous, target, intent(inout) :: diagonal(:)
    status = c_diagonal(a, RUBATO_COMPLEX_FLOAT, c_loc(diagonal), wide(size(diagonal)))
  end function

  integer function diagonal_z(a, diagonal) result(status)
    type(rubato_matrix), intent(in) :: a
    complex(c_double), contiguous, target, intent(inout) :: diagonal(:)
    status = c_diagonal(a, RUBATO_COMPLEX_DOUBLE, c_loc(diagonal), wide(size(diagonal)))
  end function

  integer function shift_s(a, shifts) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_float), contiguous, target, intent(in) :: shifts(:)
    status = c_shift_diagonal(a, RUBATO_FLOAT, c_loc(shifts), wide(size(shifts)))
  end function

  integer function shift_d(a, shifts) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, target, intent(in) :: shifts(:)
    status = c_shift_diagonal(a, RUBATO_DOUBLE, c_loc(shifts), wide(size(shifts)))
  end function

  integer function shift_c(a, shifts) result(status)
    type(rubato_matrix), intent(in) :: a
    complex(c_float), contiguous, target, intent(in) :: shifts(:)
    status = c_shift_diagonal(a, RUBATO_COMPLEX_FLOAT, c_loc(shifts), wide(size(shifts)))
  end function

  integer function shift_z(a, shifts) result(status)
    type(rubato_matrix), intent(in) :: a
    complex(c_double), contiguous, target, intent(in) :: shifts(:)
    status = c_shift_diagonal(a, RUBATO_COMPLEX_DOUBLE, c_loc(shifts), wide(size(shifts)))
  end function

  integer function rubato_column_norms(a, norms) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, intent(inout) :: norms(:)
    status = c_column_norms(a, norms, wide(size(norms)))
  end function

  integer function rubato_trtri(uplo, diag, a, info) result(status)
    integer, intent(in) :: uplo, diag
    type(rubato_matrix), intent(in) :: a
    integer, intent(out), optional :: info
    integer(c_int64_t) :: zero
    zero = 0
    status = c_trtri(uplo, diag, a, zero)
    if (present(info)) info = int(zero)
  end function

  integer function rubato_cholesky(a, uplo, factors, options) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: uplo
    type(rubato_factors), intent(out) :: factors
    type(rubato_factor_options), optional :: options
    status = c_cholesky(a, uplo, factor_options(options), factors)
  end function

  integer function rubato_lu(a, factors, options) result(status)
    type(rubato_matrix), intent(in) :: a
    type(rubato_factors), intent(out) :: factors
    type(rubato_factor_options), optional :: options
    status = c_lu(a, factor_options(options), factors)
  end function

  integer function rubato_qr(a, factors, options) result(status)
    type(rubato_matrix), intent(in) :: a
    type(rubato_factors), intent(out) :: factors
    type(rubato_factor_options), optional :: options
    status = c_qr(a, factor_options(options), factors)
  end function

  integer function rubato_ldl(a, uplo, symmetry, factors, options) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: uplo, symmetry
    type(rubato_factors), intent(out) :: factors
    type(rubato_factor_options), optional :: options
    status = c_ldl(a, uplo, symmetry, factor_options(options), factors)
  end function

  integer function rubato_least_squares(a, b, x, factors, options) result(status)
    type(rubato_matrix), intent(in) :: a, b, x
    type(rubato_factors), intent(out) :: factors
    type(rubato_factor_options), optional :: options
    status = c_least_squares(a, b, x, factor_options(options), factors)
  end function

  integer function rubato_qrcp(a, factors, tolerance, max_rank, leading, complete, seed, options) &
      result(status)
    type(rubato_matrix), intent(in) :: a
    type(rubato_factors), intent(out) :: factors
    real(c_double), intent(in), optional :: tolerance
    integer, intent(in), optional :: max_rank, leading(:), seed
    logical, intent(in), optional :: complete
    type(rubato_factor_options), optional :: options
    type(rubato_rank_options) :: rank
    integer(c_int64_t), allocatable, target :: columns(:)
    if (present(tolerance)) rank%tolerance = tolerance
    if (present(max_rank)) rank%max_rank = max_rank
    if (present(seed)) rank%seed = seed
    rank%complete = flag(complete, .false.)
    if (present(leading)) then
      allocate (columns, source=wide(leading) - 1)
      rank%leading_count = size(columns)
      if (size(columns) > 0) rank%leading = c_loc(columns)
    end if
    status = c_qrcp(a, rank, factor_options(options), factors)
  end function

  integer function rubato_cholesky_from_factors(a, uplo, factors, adoption) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: uplo
    type(rubato_factors), intent(out) :: factors
    type(rubato_adoption), intent(in), optional :: adoption
    status = c_cholesky_from_factors(a, uplo, adoption_options(adoption), factors)
  end function

  integer function rubato_lu_from_factors(a, pivots, factors, adoption) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: pivots(:)
    type(rubato_factors), intent(out) :: factors
    type(rubato_adoption), intent(in), optional :: adoption
    status = c_lu_from_factors(a, wide(pivots), wide(size(pivots)), adoption_options(adoption), &
                               factors)
  end function

  integer function rubato_qr_from_factors(a, type, tau, count, factors, adoption) result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: type, count
    type(c_ptr), intent(in) :: tau
    type(rubato_factors), intent(out) :: factors
    type(rubato_adoption), intent(in), optional :: adoption
    status = c_qr_from_factors(a, type, tau, wide(count), adoption_options(adoption), factors)
  end function

  integer function rubato_qrcp_from_factors(a, columns, type, tau, count, rank, factors) &
      result(status)
    type(rubato_matrix), intent(in) :: a
    integer, intent(in) :: columns(:), type, count, rank
    type(c_ptr), intent(in) :: tau
    type(rubato_factors), intent(out) :: factors
    status = c_qrcp_from_factors(a, wide(columns) - 1, wide(size(columns)), type, tau, &
                                 wide(count), wide(rank), factors)
  end function

  integer function rubato_save_factors(factors, path, of_transpose) result(status)
    type(rubato_factors), intent(in) :: factors
    character(*), intent(in) :: path
    logical, intent(in), optional :: of_transpose
    status = c_save_factors(factors, to_c(path), flag(of_transpose, .false.))
  end function

  integer function rubato_describe_factors(context, path, info) result(status)
    type(rubato_context), intent(in) :: context
    character(*), intent(in) :: path
    type(rubato_factors_info), intent(out) :: info
    status = c_describe_factors(context, to_c(path), info)
  end function

  integer function rubato_load_factors(path, into, factors) result(status)
    character(*), intent(in) :: path
    type(rubato_matrix), intent(in) :: into
    type(rubato_factors), intent(out) :: factors
    status = c_load_factors(to_c(path), into, factors)
  end function

  integer function rubato_checkpoint_create(context, folder, seconds, checkpoint) result(status)
    type(rubato_context), intent(in) :: context
    character(*), intent(in) :: folder
    real(c_double), intent(in) :: seconds
    type(rubato_checkpoint), intent(out) :: checkpoint
    status = c_checkpoint_create(context, to_c(folder), seconds, checkpoint)
  end function

  integer function rubato_trace_write(trace, path) result(status)
    type(rubato_trace), intent(in) :: trace
    character(*), intent(in) :: path
    status = c_trace_write(trace, to_c(path))
  end function

  integer function rubato_plan(method, a, plan, options) result(status)
    integer, intent(in) :: method
    type(rubato_matrix), intent(in) :: a
    type(rubato_summary), intent(out) :: plan
    type(rubato_factor_options), optional :: options
    status = c_plan(method, a, factor_options(options), plan)
  end function

  integer function rubato_forecast(context, problem, layout, memory, plan, options) result(status)
    type(rubato_context), intent(in) :: context
    type(rubato_problem), intent(in) :: problem
    type(rubato_layout), intent(out) :: layout
    integer, intent(out) :: memory
    type(rubato_summary), intent(out) :: plan
    type(rubato_factor_options), optional :: options
    status = c_forecast(context, problem, factor_options(options), layout, memory, plan)
  end function

  integer function rubato_eig(a, values, z, b, uplo, first, count, errors, band, resolve_small, &
                              between, observers, summary) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, intent(inout) :: values(:)
    type(rubato_matrix), intent(in), optional :: z
    type(rubato_factors), intent(in), optional :: b
    integer, intent(in), optional :: uplo, first, count, band
    real(c_double), contiguous, target, intent(inout), optional :: errors(:)
    logical, intent(in), optional :: resolve_small
    real(c_double), intent(in), optional :: between(2)
    type(rubato_observers), optional :: observers
    type(rubato_summary), intent(out), optional :: summary
    type(rubato_eigensolver_options) :: options
    type(c_ptr) :: bounds
    integer :: capacity
    type(rubato_matrix) :: vectors
    type(rubato_factors) :: factor
    type(rubato_summary) :: found
    if (present(z)) vectors = z
    if (present(b)) factor = b
    options%basic = eig_options(uplo, first, count, band)
    options%skip_resolve_small = 1 - flag(resolve_small, .true.)
    if (present(observers)) options%observers = observers
    if (present(between)) then
      options%between = 1
      options%low = between(1)
      options%high = between(2)
    end if
    bounds = c_null_ptr
    capacity = size(values)
    if (present(errors)) then
      capacity = min(capacity, size(errors))
      if (capacity > 0) bounds = c_loc(errors)
    end if
    status = c_eig(a, factor, options, values, bounds, wide(capacity), vectors, found)
    if (present(summary)) then
      summary = found
    else
      call rubato_destroy(found)
    end if
  end function

  integer function rubato_plan_eig(a, with_vectors, plan, first, count, band) result(status)
    type(rubato_matrix), intent(in) :: a
    logical, intent(in) :: with_vectors
    type(rubato_summary), intent(out) :: plan
    integer, intent(in), optional :: first, count, band
    type(rubato_eigensolver_options) :: options
    options%basic = eig_options(first=first, count=count, band=band)
    status = c_plan_eig(a, merge(1, 0, with_vectors), options, plan)
  end function

  integer function rubato_singular_values(a, values) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, intent(inout) :: values(:)
    status = rubato_svd(a, values)
  end function

  integer function rubato_svd(a, values, u, v) result(status)
    type(rubato_matrix), intent(in) :: a
    real(c_double), contiguous, intent(inout) :: values(:)
    type(rubato_matrix), intent(in), optional :: u, v
    type(rubato_matrix) :: left, right
    if (present(u)) left = u
    if (present(v)) right = v
    status = c_svd(a, values, wide(size(values)), left, right)
  end function

  integer function rubato_polar(a, w, h, values) result(status)
    type(rubato_matrix), intent(in) :: a, w, h
    real(c_double), contiguous, target, intent(inout), optional :: values(:)
    if (present(values)) then
      status = c_polar(a, w, h, c_loc(values), wide(size(values)))
    else
      status = c_polar(a, w, h, c_null_ptr, wide(0))
    end if
  end function

  integer function rubato_solve_system(a, b, x, solution, method, check, max_rank, options) &
      result(status)
    type(rubato_matrix), intent(in) :: a, b, x
    type(rubato_solution), intent(out), optional :: solution
    integer, intent(in), optional :: method, max_rank
    logical, intent(in), optional :: check
    type(rubato_solver_options), optional :: options
    type(rubato_solver_options) :: chosen
    type(rubato_solution) :: found
    if (present(options)) chosen = options
    if (present(method)) chosen%method = method
    if (present(check)) chosen%skip_check = merge(0, 1, check)
    if (present(max_rank)) chosen%rank%max_rank = max_rank
    status = c_solve_system(a, b, x, chosen, found)
    call hand_over(found, solution)
  end function

  integer function rubato_factor_to_file(a, path, solution, options) result(status)
    type(rubato_matrix), intent(in) :: a
    character(*), intent(in) :: path
    type(rubato_solution), intent(out), optional :: solution
    type(rubato_solver_options), optional :: options
    type(rubato_solver_options) :: chosen
    type(rubato_solution) :: found
    if (present(options)) chosen = options
    status = c_factor_to_file(a, to_c(path), chosen, found)
    call hand_over(found, solution)
  end function

  integer function rubato_solve_from_file(path, b, x, solution, check) result(status)
    character(*), intent(in) :: path
    type(rubato_matrix), intent(in) :: b, x
    type(rubato_solution), intent(out), optional :: solution
    logical, intent(in), optional :: check
    type(rubato_solution) :: found
    status = c_solve_from_file(to_c(path), b, x, flag(check, .true.), found)
    call hand_over(found, solution)
  end function

  integer function rubato_permutation(factors, columns) result(status)
    type(rubato_factors), intent(in) :: factors
    integer, intent(out) :: columns(:)
    integer(c_int64_t), allocatable :: long(:)
    allocate (long(size(columns)), source=-1_c_int64_t)
    status = c_permutation(factors, long, size(long, kind=c_int64_t))
    columns = int(long) + 1
  end function

  integer function rubato_pivots(factors, pivots) result(status)
    type(rubato_factors), intent(in) :: factors
    integer, intent(out) :: pivots(:)
    integer(c_int64_t), allocatable :: long(:)
    allocate (long(size(pivots)), source=0_c_int64_t)
    status = c_pivots(factors, long, size(long, kind=c_int64_t))
    pivots = int(long)
  end function

  integer function tau_s(factors, tau) result(status)
    type(rubato_factors), intent(in) :: factors
    real(c_float), contiguous, target, intent(inout) :: tau(:)
    status = c_tau(factors, RUBATO_FLOAT, c_loc(tau), wide(size(tau)))
  end function

  integer function tau_d(factors, tau) result(status)
    type(rubato_factors), intent(in) :: factors
    real(c_double), contiguous, target, intent(inout) :: tau(:)
    status = c_tau(factors, RUBATO_DOUBLE, c_loc(tau), wide(size(tau)))
  end function

  integer function tau_c(factors, tau) result(status)
    type(rubato_factors), intent(in) :: factors
    complex(c_float), contiguous, target, intent(inout) :: tau(:)
    status = c_tau(factors, RUBATO_COMPLEX_FLOAT, c_loc(tau), wide(size(tau)))
  end function

  integer function tau_z(factors, tau) result(status)
    type(rubato_factors), intent(in) :: factors
    complex(c_double), contiguous, target, intent(inout) :: tau(:)
    status = c_tau(factors, RUBATO_COMPLEX_DOUBLE, c_loc(tau), wide(size(tau)))
  end function

  integer function subdiagonal_s(factors, subdiagonal) result(status)
    type(rubato_factors), intent(in) :: factors
    real(c_float), contiguous, target, intent(inout) :: subdiagonal(:)
    status = c_subdiagonal(factors, RUBATO_FLOAT, c_loc(subdiagonal), wide(size(subdiagonal)))
  end function

  integer function subdiagonal_d(factors, subdiagonal) result(status)
    type(rubato_factors), intent(in) :: factors
    real(c_double), contiguous, target, intent(inout) :: subdiagonal(:)
    status = c_subdiagonal(factors, RUBATO_DOUBLE, c_loc(subdiagonal), wide(size(subdiagonal)))
  end function

  integer function subdiagonal_c(factors, subdiagonal) result(status)
    type(rubato_factors), intent(in) :: factors
    complex(c_float), contiguous, target, intent(inout) :: subdiagonal(:)
    status = c_subdiagonal(factors, RUBATO_COMPLEX_FLOAT, c_loc(subdiagonal), wide(size(subdiagonal)))
  end function

  integer function subdiagonal_z(factors, subdiagonal) result(status)
    type(rubato_factors), intent(in) :: factors
    complex(c_double), contiguous, target, intent(inout) :: subdiagonal(:)
    status = c_subdiagonal(factors, RUBATO_COMPLEX_DOUBLE, c_loc(subdiagonal), wide(size(subdiagonal)))
  end function

  integer function rubato_inertia(factors, counts) result(status)
    type(rubato_factors), intent(in) :: factors
    integer, intent(out) :: counts(3)
    integer(c_int64_t) :: long(3)
    long = 0
    status = c_inertia(factors, long)
    counts = int(long)
  end function

  integer function report_number(factors, name, number) result(status)
    type(rubato_factors), intent(in) :: factors
    character(*), intent(in) :: name
    real(c_double), intent(out) :: number
    status = c_report_number(factors, to_c(name), number)
  end function

  integer function report_text(factors, name, text) result(status)
    type(rubato_factors), intent(in) :: factors
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: text
    type(c_ptr) :: found
    status = c_report_text(factors, to_c(name), found)
    text = ""
    if (status == RUBATO_SUCCESS) text = from_c(found)
  end function

  integer function solution_number(solution, name, number) result(status)
    type(rubato_solution), intent(in) :: solution
    character(*), intent(in) :: name
    real(c_double), intent(out) :: number
    status = c_solution_number(solution, to_c(name), number)
  end function

  integer function solution_text(solution, name, text) result(status)
    type(rubato_solution), intent(in) :: solution
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: text
    type(c_ptr) :: found
    status = c_solution_text(solution, to_c(name), found)
    text = ""
    if (status == RUBATO_SUCCESS) text = from_c(found)
  end function

  integer function summary_number(summary, name, number) result(status)
    type(rubato_summary), intent(in) :: summary
    character(*), intent(in) :: name
    real(c_double), intent(out) :: number
    status = c_summary_number(summary, to_c(name), number)
  end function

  integer function summary_text(summary, name, text) result(status)
    type(rubato_summary), intent(in) :: summary
    character(*), intent(in) :: name
    character(:), allocatable, intent(out) :: text
    type(c_ptr) :: found
    status = c_summary_text(summary, to_c(name), found)
    text = ""
    if (status == RUBATO_SUCCESS) text = from_c(found)
  end function

  !> Gives a solution to the caller, or destroys it if the caller wants none.
  subroutine hand_over(found, solution)
    type(rubato_solution), intent(inout) :: found
    type(rubato_solution), intent(out), optional :: solution
    if (present(solution)) then
      solution = found
    else
      call rubato_destroy(found)
    end if
  end subroutine

  ! These four functions supply the defaults of absent arguments.

  type(rubato_factor_options) function factor_options(options) result(chosen)
    type(rubato_factor_options), optional :: options
    chosen = rubato_factor_options()
    if (present(options)) chosen = options
  end function

  type(rubato_adoption) function adoption_options(adoption) result(chosen)
    type(rubato_adoption), intent(in), optional :: adoption
    chosen = rubato_adoption()
    if (present(adoption)) chosen = adoption
  end function

  type(rubato_eig_options) function eig_options(uplo, first, count, band) result(chosen)
    integer, intent(in), optional :: uplo, first, count, band
    chosen = rubato_eig_options()
    if (present(uplo)) chosen%uplo = uplo
    if (present(first)) chosen%first = first - 1
    if (present(count)) chosen%count = count
    if (present(band)) chosen%band = band
  end function

  pure integer(c_int) function flag(given, default)
    logical, intent(in), optional :: given
    logical, intent(in) :: default
    flag = merge(1, 0, default)
    if (present(given)) flag = merge(1, 0, given)
  end function

  elemental integer(c_int64_t) function wide(number)
    integer, intent(in) :: number
    wide = int(number, c_int64_t)
  end function

  pure function to_c(text)
    character(*), intent(in) :: text
    character(len_trim(text) + 1, c_char) :: to_c
    to_c = trim(text)//c_null_char
  end function

  function from_c(address) result(text)
    type(c_ptr), intent(in) :: address
    character(:), allocatable :: text
    character(kind=c_char), pointer :: letters(:)
    call c_f_pointer(address, letters, [c_strlen(address)])
    allocate (character(size(letters)) :: text)
    text = transfer(letters, text)
  end function

end module
