!> rubato.h, declared for Fortran. Programs use the module `rubato`.
module rubato_c
  use, intrinsic :: iso_c_binding
  implicit none

  enum, bind(c)
    enumerator :: RUBATO_SUCCESS = 0, RUBATO_INVALID_ARGUMENT, RUBATO_NUMERICAL_ERROR
    enumerator :: RUBATO_OUT_OF_MEMORY, RUBATO_DEVICE_ERROR, RUBATO_IO_ERROR
    enumerator :: RUBATO_COMMUNICATION_ERROR, RUBATO_OTHER_ERROR, RUBATO_STOPPED
    enumerator :: RUBATO_FLOAT = 10, RUBATO_DOUBLE, RUBATO_COMPLEX_FLOAT, RUBATO_COMPLEX_DOUBLE
    enumerator :: RUBATO_HOST = 20, RUBATO_PINNED, RUBATO_DEVICE, RUBATO_SCRATCH
    enumerator :: RUBATO_NO_TRANSPOSE = 30, RUBATO_TRANSPOSE, RUBATO_ADJOINT
    enumerator :: RUBATO_LOWER = 40, RUBATO_UPPER
    enumerator :: RUBATO_LEFT = 50, RUBATO_RIGHT
    enumerator :: RUBATO_ONE_NORM = 60, RUBATO_INFINITY_NORM, RUBATO_FROBENIUS_NORM, RUBATO_MAX_NORM
    enumerator :: RUBATO_BY_CHOLESKY = 70, RUBATO_BY_LU, RUBATO_BY_QR, RUBATO_BY_QRCP, RUBATO_BY_LDL
    enumerator :: RUBATO_NON_UNIT = 80, RUBATO_UNIT
    enumerator :: RUBATO_HERMITIAN = 90, RUBATO_SYMMETRIC
    enumerator :: RUBATO_A_AND_B = 100, RUBATO_A_TIMES_B, RUBATO_B_TIMES_A
    enumerator :: RUBATO_READ = 110, RUBATO_OVERWRITE, RUBATO_UPDATE
  end enum

  type, bind(c) :: rubato_options
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_context
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_matrix
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_factors
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_solution
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_summary
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_checkpoint
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_trace
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_meter
    type(c_ptr), private :: state = c_null_ptr
  end type

  type, bind(c) :: rubato_grid
    integer(c_int) :: rows, cols, row, col
  end type

  type, bind(c) :: rubato_layout
    integer(c_int64_t) :: rows, cols, row_block, col_block
    integer(c_int) :: row_source = 0, col_source = 0
  end type

  type, bind(c) :: rubato_eig_options
    integer(c_int) :: uplo = 0
    integer(c_int64_t) :: first = 0, count = 0, band = 0
  end type

  type, bind(c) :: rubato_share
    integer(c_int64_t) :: rows, cols
  end type

  type, bind(c) :: rubato_matrix_info
    integer(c_int) :: type, memory
    integer(c_int64_t) :: rows, cols
    type(rubato_share) :: share
    type(c_ptr) :: data
    integer(c_int64_t) :: ld
  end type

  type, bind(c) :: rubato_rank_options
    real(c_double) :: tolerance = 0
    integer(c_int64_t) :: max_rank = 0
    type(c_ptr) :: leading = c_null_ptr
    integer(c_int64_t) :: leading_count = 0
    integer(c_int) :: complete = 0
    integer(c_int64_t) :: seed = 0
  end type

  type, bind(c) :: rubato_observers
    type(rubato_trace) :: trace = rubato_trace()
    type(c_funptr) :: on_event = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
    integer(c_int) :: wants_activities = 0, account_time = 0
  end type

  type, bind(c) :: rubato_factor_options
    type(rubato_options) :: settings = rubato_options()
    type(rubato_checkpoint) :: checkpoint = rubato_checkpoint()
    type(rubato_observers) :: observers = rubato_observers()
    integer(c_int) :: skip_look_ahead = 0
  end type

  type, bind(c) :: rubato_solver_options
    integer(c_int) :: method = 0, skip_check = 0, meter_energy = 0
    type(rubato_rank_options) :: rank = rubato_rank_options()
    type(rubato_factor_options) :: factor = rubato_factor_options()
    type(c_funptr) :: restore = c_null_funptr, before_factoring = c_null_funptr
    type(c_ptr) :: user = c_null_ptr
  end type

  type, bind(c) :: rubato_eigensolver_options
    type(rubato_eig_options) :: basic = rubato_eig_options()
    integer(c_int) :: skip_resolve_small = 0, between = 0
    real(c_double) :: low = 0, high = 0
    type(rubato_observers) :: observers = rubato_observers()
  end type

  type, bind(c) :: rubato_adoption
    integer(c_int64_t) :: block = 0
    integer(c_int) :: skip_diagonal_check = 0
  end type

  type, bind(c) :: rubato_problem
    integer(c_int) :: type
    integer(c_int64_t) :: rows, cols
    integer(c_int) :: methods(4)
    integer(c_int) :: transposed = 0
    integer(c_int64_t) :: other_host_bytes = 0
  end type

  type, bind(c) :: rubato_file_info
    integer(c_int) :: type
    integer(c_int64_t) :: rows, cols
    integer(c_int) :: is_vector
  end type

  type, bind(c) :: rubato_factors_info
    integer(c_int) :: method, type
    integer(c_int64_t) :: rows, cols
    integer(c_int) :: of_transpose, is_scaled
  end type

  interface rubato_destroy
    subroutine rubato_options_destroy(options) bind(c)
      import
      type(rubato_options), intent(inout) :: options
    end subroutine
    subroutine rubato_context_destroy(context) bind(c)
      import
      type(rubato_context), intent(inout) :: context
    end subroutine
    subroutine rubato_matrix_destroy(matrix) bind(c)
      import
      type(rubato_matrix), intent(inout) :: matrix
    end subroutine
    subroutine rubato_factors_destroy(factors) bind(c)
      import
      type(rubato_factors), intent(inout) :: factors
    end subroutine
    subroutine rubato_solution_destroy(solution) bind(c)
      import
      type(rubato_solution), intent(inout) :: solution
    end subroutine
    subroutine rubato_summary_destroy(summary) bind(c)
      import
      type(rubato_summary), intent(inout) :: summary
    end subroutine
    subroutine rubato_checkpoint_destroy(checkpoint) bind(c)
      import
      type(rubato_checkpoint), intent(inout) :: checkpoint
    end subroutine
    subroutine rubato_trace_destroy(trace) bind(c)
      import
      type(rubato_trace), intent(inout) :: trace
    end subroutine
    subroutine rubato_meter_destroy(meter) bind(c)
      import
      type(rubato_meter), intent(inout) :: meter
    end subroutine
  end interface

  ! The module `rubato` exports these functions unchanged.
  interface
    integer(c_int) function rubato_context_grid(context, grid) bind(c)
      import
      type(rubato_context), value :: context
      type(rubato_grid), intent(out) :: grid
    end function
    integer(c_int) function rubato_context_share(context, layout, share) bind(c)
      import
      type(rubato_context), value :: context
      type(rubato_layout), value :: layout
      type(rubato_share), intent(out) :: share
    end function
    integer(c_int) function rubato_context_set_stream(context, stream) bind(c)
      import
      type(rubato_context), value :: context
      type(c_ptr), value :: stream
    end function
    integer(c_int) function rubato_context_unset_stream(context) bind(c)
      import
      type(rubato_context), value :: context
    end function
    integer(c_int) function rubato_matrix_create(context, type, layout, memory, matrix) bind(c)
      import
      type(rubato_context), value :: context
      integer(c_int), value :: type, memory
      type(rubato_layout), value :: layout
      type(rubato_matrix), intent(out) :: matrix
    end function
    integer(c_int) function rubato_matrix_describe(matrix, info) bind(c)
      import
      type(rubato_matrix), value :: matrix
      type(rubato_matrix_info), intent(out) :: info
    end function
    integer(c_int) function rubato_copy(from, to, op) bind(c)
      import
      type(rubato_matrix), value :: from, to
      integer(c_int), value :: op
    end function
    integer(c_int) function rubato_norm(matrix, kind, norm) bind(c)
      import
      type(rubato_matrix), value :: matrix
      integer(c_int), value :: kind
      real(c_double), intent(out) :: norm
    end function
    integer(c_int) function rubato_gemm(op_a, op_b, alpha, a, b, beta, c) bind(c)
      import
      integer(c_int), value :: op_a, op_b
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, b, c
    end function
    integer(c_int) function rubato_solve(factors, op, b) bind(c)
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: op
      type(rubato_matrix), value :: b
    end function
    integer(c_int) function rubato_invert(factors) bind(c)
      import
      type(rubato_factors), value :: factors
    end function
    integer(c_int) function rubato_qr_solve(factors, op, b, x) bind(c)
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: op
      type(rubato_matrix), value :: b, x
    end function
    integer(c_int) function rubato_apply_q(factors, side, op, c) bind(c)
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: side, op
      type(rubato_matrix), value :: c
    end function
    integer(c_int) function rubato_form_q(factors, q) bind(c)
      import
      type(rubato_factors), value :: factors
      type(rubato_matrix), value :: q
    end function
    integer(c_int) function rubato_rcond(factors, rcond) bind(c)
      import
      type(rubato_factors), value :: factors
      real(c_double), intent(out) :: rcond
    end function
    integer(c_int) function rubato_log_abs_det(factors, log_abs_det) bind(c)
      import
      type(rubato_factors), value :: factors
      real(c_double), intent(out) :: log_abs_det
    end function
    integer(c_int) function rubato_hemm(side, uplo, alpha, a, b, beta, c) bind(c)
      import
      integer(c_int), value :: side, uplo
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, b, c
    end function
    integer(c_int) function rubato_symm(side, uplo, alpha, a, b, beta, c) bind(c)
      import
      integer(c_int), value :: side, uplo
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, b, c
    end function
    integer(c_int) function rubato_herk(uplo, op, alpha, a, beta, c) bind(c)
      import
      integer(c_int), value :: uplo, op
      real(c_double), value :: alpha, beta
      type(rubato_matrix), value :: a, c
    end function
    integer(c_int) function rubato_syrk(uplo, op, alpha, a, beta, c) bind(c)
      import
      integer(c_int), value :: uplo, op
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, c
    end function
    integer(c_int) function rubato_her2k(uplo, op, alpha, a, b, beta, c) bind(c)
      import
      integer(c_int), value :: uplo, op
      type(c_ptr), value :: alpha
      type(rubato_matrix), value :: a, b, c
      real(c_double), value :: beta
    end function
    integer(c_int) function rubato_syr2k(uplo, op, alpha, a, b, beta, c) bind(c)
      import
      integer(c_int), value :: uplo, op
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, b, c
    end function
    integer(c_int) function rubato_trmm(side, uplo, op, diag, alpha, a, b) bind(c)
      import
      integer(c_int), value :: side, uplo, op, diag
      type(c_ptr), value :: alpha
      type(rubato_matrix), value :: a, b
    end function
    integer(c_int) function rubato_trsm(side, uplo, op, diag, alpha, a, b) bind(c)
      import
      integer(c_int), value :: side, uplo, op, diag
      type(c_ptr), value :: alpha
      type(rubato_matrix), value :: a, b
    end function
    integer(c_int) function rubato_hegst(pencil, uplo, a, factor) bind(c)
      import
      integer(c_int), value :: pencil, uplo
      type(rubato_matrix), value :: a, factor
    end function
    integer(c_int) function rubato_add(op, alpha, a, beta, b) bind(c)
      import
      integer(c_int), value :: op
      type(c_ptr), value :: alpha, beta
      type(rubato_matrix), value :: a, b
    end function
    integer(c_int) function rubato_scale(alpha, a) bind(c)
      import
      type(c_ptr), value :: alpha
      type(rubato_matrix), value :: a
    end function
    integer(c_int) function rubato_keep_triangle(uplo, a) bind(c)
      import
      integer(c_int), value :: uplo
      type(rubato_matrix), value :: a
    end function
    integer(c_int) function rubato_mirror(uplo, a, symmetry) bind(c)
      import
      integer(c_int), value :: uplo, symmetry
      type(rubato_matrix), value :: a
    end function
    integer(c_int) function rubato_options_set_log(options, log, user) bind(c)
      import
      type(rubato_options), intent(inout) :: options
      type(c_funptr), value :: log
      type(c_ptr), value :: user
    end function
    integer(c_int) function rubato_build_info(summary) bind(c)
      import
      type(rubato_summary), intent(out) :: summary
    end function
    integer(c_int) function rubato_context_describe(context, rank, summary) bind(c)
      import
      type(rubato_context), value :: context
      integer(c_int), value :: rank
      type(rubato_summary), intent(out) :: summary
    end function
    integer(c_int) function rubato_transposed(matrix, view) bind(c)
      import
      type(rubato_matrix), value :: matrix
      type(rubato_matrix), intent(out) :: view
    end function
    integer(c_int) function rubato_clone(matrix, memory, clone) bind(c)
      import
      type(rubato_matrix), value :: matrix
      integer(c_int), value :: memory
      type(rubato_matrix), intent(out) :: clone
    end function
    integer(c_int) function rubato_for_each_strip(matrix, use, visit, user) bind(c)
      import
      type(rubato_matrix), value :: matrix
      integer(c_int), value :: use
      type(c_funptr), value :: visit
      type(c_ptr), value :: user
    end function
    integer(c_int) function rubato_matrix_trace(a, trace) bind(c)
      import
      type(rubato_matrix), value :: a
      complex(c_double), intent(out) :: trace
    end function
    integer(c_int) function rubato_dot(a, b, dot) bind(c)
      import
      type(rubato_matrix), value :: a, b
      complex(c_double), intent(out) :: dot
    end function
    integer(c_int) function rubato_solve_r(factors, op, b) bind(c)
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: op
      type(rubato_matrix), value :: b
    end function
    integer(c_int) function rubato_det_sign(factors, sign) bind(c)
      import
      type(rubato_factors), value :: factors
      complex(c_double), intent(out) :: sign
    end function
    integer(c_int) function rubato_rcond_with_norm(factors, norm_of_a, rcond) bind(c)
      import
      type(rubato_factors), value :: factors
      real(c_double), value :: norm_of_a
      real(c_double), intent(out) :: rcond
    end function
    integer(c_int) function rubato_checkpoint_contents(checkpoint, info) bind(c)
      import
      type(rubato_checkpoint), value :: checkpoint
      type(rubato_factors_info), intent(out) :: info
    end function
    integer(c_int) function rubato_checkpoint_stop_if_asked(checkpoint, factors) bind(c)
      import
      type(rubato_checkpoint), value :: checkpoint
      type(rubato_factors), value :: factors
    end function
    integer(c_int) function rubato_checkpoint_discard(checkpoint) bind(c)
      import
      type(rubato_checkpoint), value :: checkpoint
    end function
    integer(c_int) function rubato_trace_create(context, trace) bind(c)
      import
      type(rubato_context), value :: context
      type(rubato_trace), intent(out) :: trace
    end function
    integer(c_int) function rubato_meter_create(context, meter) bind(c)
      import
      type(rubato_context), value :: context
      type(rubato_meter), intent(out) :: meter
    end function
    integer(c_int) function rubato_meter_restart(meter) bind(c)
      import
      type(rubato_meter), value :: meter
    end function
    integer(c_int) function rubato_meter_read(meter, energy) bind(c)
      import
      type(rubato_meter), value :: meter
      type(rubato_summary), intent(out) :: energy
    end function
    subroutine rubato_checkpoint_request_stop(checkpoint) bind(c)
      import
      type(rubato_checkpoint), value :: checkpoint
    end subroutine
  end interface

  ! The module `rubato` wraps these functions.
  interface
    type(c_ptr) function c_last_error() bind(c, name="rubato_last_error")
      import
    end function
    type(c_ptr) function c_version() bind(c, name="rubato_version")
      import
    end function
    integer(c_int) function c_options_set(options, name, value) bind(c, name="rubato_options_set")
      import
      type(rubato_options), intent(inout) :: options
      character(kind=c_char), intent(in) :: name(*), value(*)
    end function
    integer(c_int) function c_context_layout(context, rows, cols, layout) &
        bind(c, name="rubato_context_layout")
      import
      type(rubato_context), value :: context
      integer(c_int64_t), value :: rows, cols
      type(rubato_layout), intent(out) :: layout
    end function
    integer(c_int) function c_matrix_view(context, type, layout, data, ld, cols, memory, matrix) &
        bind(c, name="rubato_matrix_view")
      import
      type(rubato_context), value :: context
      integer(c_int), value :: type, memory
      type(rubato_layout), value :: layout
      type(c_ptr), value :: data
      integer(c_int64_t), value :: ld, cols
      type(rubato_matrix), intent(out) :: matrix
    end function
    integer(c_int) function c_submatrix(matrix, i, j, m, n, part) bind(c, name="rubato_submatrix")
      import
      type(rubato_matrix), value :: matrix
      integer(c_int64_t), value :: i, j, m, n
      type(rubato_matrix), intent(out) :: part
    end function
    integer(c_int64_t) function c_global_row(matrix, row) bind(c, name="rubato_global_row")
      import
      type(rubato_matrix), value :: matrix
      integer(c_int64_t), value :: row
    end function
    integer(c_int64_t) function c_global_col(matrix, col) bind(c, name="rubato_global_col")
      import
      type(rubato_matrix), value :: matrix
      integer(c_int64_t), value :: col
    end function
    integer(c_int) function c_read_matrix(context, name, type, memory, matrix) &
        bind(c, name="rubato_read_matrix")
      import
      type(rubato_context), value :: context
      character(kind=c_char), intent(in) :: name(*)
      integer(c_int), value :: type, memory
      type(rubato_matrix), intent(out) :: matrix
    end function
    integer(c_int) function c_read_into(name, matrix) bind(c, name="rubato_read_into")
      import
      character(kind=c_char), intent(in) :: name(*)
      type(rubato_matrix), value :: matrix
    end function
    integer(c_int) function c_write_matrix(matrix, path) bind(c, name="rubato_write_matrix")
      import
      type(rubato_matrix), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_permutation(factors, columns, capacity) &
        bind(c, name="rubato_permutation")
      import
      type(rubato_factors), value :: factors
      integer(c_int64_t), intent(inout) :: columns(*)
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_pivots(factors, pivots, capacity) bind(c, name="rubato_pivots")
      import
      type(rubato_factors), value :: factors
      integer(c_int64_t), intent(inout) :: pivots(*)
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_tau(factors, type, tau, capacity) bind(c, name="rubato_tau")
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: type
      type(c_ptr), value :: tau
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_subdiagonal(factors, type, subdiagonal, capacity) &
        bind(c, name="rubato_subdiagonal")
      import
      type(rubato_factors), value :: factors
      integer(c_int), value :: type
      type(c_ptr), value :: subdiagonal
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_inertia(factors, counts) bind(c, name="rubato_inertia")
      import
      type(rubato_factors), value :: factors
      integer(c_int64_t), intent(inout) :: counts(3)
    end function
    integer(c_int) function c_report_number(factors, name, number) &
        bind(c, name="rubato_report_number")
      import
      type(rubato_factors), value :: factors
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(out) :: number
    end function
    integer(c_int) function c_report_text(factors, name, text) bind(c, name="rubato_report_text")
      import
      type(rubato_factors), value :: factors
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_solution_number(solution, name, number) &
        bind(c, name="rubato_solution_number")
      import
      type(rubato_solution), value :: solution
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(out) :: number
    end function
    integer(c_int) function c_solution_text(solution, name, text) &
        bind(c, name="rubato_solution_text")
      import
      type(rubato_solution), value :: solution
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: text
    end function
    integer(c_int) function c_context_create(comm, options, problem, context) &
        bind(c, name="rubato_context_create_for_f")
      import
      integer(c_int), value :: comm
      type(rubato_options), value :: options
      type(c_ptr), value :: problem
      type(rubato_context), intent(out) :: context
    end function
    integer(c_int) function c_suggest_grid(ranks, m, n, rows, cols) &
        bind(c, name="rubato_suggest_grid")
      import
      integer(c_int), value :: ranks
      integer(c_int64_t), value :: m, n
      integer(c_int), intent(out) :: rows, cols
    end function
    integer(c_int) function c_is_transposed(matrix) bind(c, name="rubato_is_transposed")
      import
      type(rubato_matrix), value :: matrix
    end function
    integer(c_int) function c_write_vector(matrix, path) bind(c, name="rubato_write_vector")
      import
      type(rubato_matrix), value :: matrix
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_describe_file(context, name, info) &
        bind(c, name="rubato_describe_file")
      import
      type(rubato_context), value :: context
      character(kind=c_char), intent(in) :: name(*)
      type(rubato_file_info), intent(out) :: info
    end function
    integer(c_int) function c_gather(a, root, type, array, ld, cols, memory) &
        bind(c, name="rubato_gather")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: root, type, memory
      type(c_ptr), value :: array
      integer(c_int64_t), value :: ld, cols
    end function
    integer(c_int) function c_scatter(a, root, type, array, ld, cols, memory) &
        bind(c, name="rubato_scatter")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: root, type, memory
      type(c_ptr), value :: array
      integer(c_int64_t), value :: ld, cols
    end function
    integer(c_int) function c_diagonal(a, type, diagonal, capacity) bind(c, name="rubato_diagonal")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: type
      type(c_ptr), value :: diagonal
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_shift_diagonal(a, type, shifts, count) &
        bind(c, name="rubato_shift_diagonal")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: type
      type(c_ptr), value :: shifts
      integer(c_int64_t), value :: count
    end function
    integer(c_int) function c_column_norms(a, norms, capacity) bind(c, name="rubato_column_norms")
      import
      type(rubato_matrix), value :: a
      real(c_double), intent(inout) :: norms(*)
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_trtri(uplo, diag, a, info) bind(c, name="rubato_trtri")
      import
      integer(c_int), value :: uplo, diag
      type(rubato_matrix), value :: a
      integer(c_int64_t), intent(inout) :: info
    end function
    integer(c_int) function c_cholesky(a, uplo, options, factors) &
        bind(c, name="rubato_cholesky_with")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: uplo
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_ldl(a, uplo, symmetry, options, factors) &
        bind(c, name="rubato_ldl_with")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: uplo, symmetry
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_lu(a, options, factors) bind(c, name="rubato_lu_with")
      import
      type(rubato_matrix), value :: a
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_qr(a, options, factors) bind(c, name="rubato_qr_with")
      import
      type(rubato_matrix), value :: a
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_least_squares(a, b, x, options, factors) &
        bind(c, name="rubato_least_squares_with")
      import
      type(rubato_matrix), value :: a, b, x
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_qrcp(a, rank, options, factors) bind(c, name="rubato_qrcp_with")
      import
      type(rubato_matrix), value :: a
      type(rubato_rank_options), intent(in) :: rank
      type(rubato_factor_options) :: options
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_cholesky_from_factors(a, uplo, adoption, factors) &
        bind(c, name="rubato_cholesky_from_factors")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: uplo
      type(rubato_adoption), intent(in) :: adoption
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_lu_from_factors(a, pivots, count, adoption, factors) &
        bind(c, name="rubato_lu_from_factors")
      import
      type(rubato_matrix), value :: a
      integer(c_int64_t), intent(in) :: pivots(*)
      integer(c_int64_t), value :: count
      type(rubato_adoption), intent(in) :: adoption
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_qr_from_factors(a, type, tau, count, adoption, factors) &
        bind(c, name="rubato_qr_from_factors")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: type
      type(c_ptr), value :: tau
      integer(c_int64_t), value :: count
      type(rubato_adoption), intent(in) :: adoption
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_qrcp_from_factors(a, columns, n, type, tau, count, rank, factors) &
        bind(c, name="rubato_qrcp_from_factors")
      import
      type(rubato_matrix), value :: a
      integer(c_int64_t), intent(in) :: columns(*)
      integer(c_int64_t), value :: n, count, rank
      integer(c_int), value :: type
      type(c_ptr), value :: tau
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_save_factors(factors, path, of_transpose) &
        bind(c, name="rubato_save_factors")
      import
      type(rubato_factors), value :: factors
      character(kind=c_char), intent(in) :: path(*)
      integer(c_int), value :: of_transpose
    end function
    integer(c_int) function c_describe_factors(context, path, info) &
        bind(c, name="rubato_describe_factors")
      import
      type(rubato_context), value :: context
      character(kind=c_char), intent(in) :: path(*)
      type(rubato_factors_info), intent(out) :: info
    end function
    integer(c_int) function c_load_factors(path, into, factors) bind(c, name="rubato_load_factors")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(rubato_matrix), value :: into
      type(rubato_factors), intent(out) :: factors
    end function
    integer(c_int) function c_checkpoint_create(context, folder, seconds, checkpoint) &
        bind(c, name="rubato_checkpoint_create")
      import
      type(rubato_context), value :: context
      character(kind=c_char), intent(in) :: folder(*)
      real(c_double), value :: seconds
      type(rubato_checkpoint), intent(out) :: checkpoint
    end function
    integer(c_int) function c_trace_write(trace, path) bind(c, name="rubato_trace_write")
      import
      type(rubato_trace), value :: trace
      character(kind=c_char), intent(in) :: path(*)
    end function
    integer(c_int) function c_plan(method, a, options, plan) bind(c, name="rubato_plan")
      import
      integer(c_int), value :: method
      type(rubato_matrix), value :: a
      type(rubato_factor_options) :: options
      type(rubato_summary), intent(out) :: plan
    end function
    integer(c_int) function c_forecast(context, problem, options, layout, memory, plan) &
        bind(c, name="rubato_forecast")
      import
      type(rubato_context), value :: context
      type(rubato_problem), intent(in) :: problem
      type(rubato_factor_options) :: options
      type(rubato_layout), intent(out) :: layout
      integer(c_int), intent(out) :: memory
      type(rubato_summary), intent(out) :: plan
    end function
    integer(c_int) function c_eig(a, b, options, values, errors, capacity, z, summary) &
        bind(c, name="rubato_eig_with")
      import
      type(rubato_matrix), value :: a, z
      type(rubato_factors), value :: b
      type(rubato_eigensolver_options) :: options
      real(c_double), intent(inout) :: values(*)
      type(c_ptr), value :: errors
      integer(c_int64_t), value :: capacity
      type(rubato_summary), intent(out) :: summary
    end function
    integer(c_int) function c_plan_eig(a, with_vectors, options, plan) &
        bind(c, name="rubato_plan_eig")
      import
      type(rubato_matrix), value :: a
      integer(c_int), value :: with_vectors
      type(rubato_eigensolver_options) :: options
      type(rubato_summary), intent(out) :: plan
    end function
    integer(c_int) function c_solve_system(a, b, x, options, solution) &
        bind(c, name="rubato_solve_system_with")
      import
      type(rubato_matrix), value :: a, b, x
      type(rubato_solver_options) :: options
      type(rubato_solution), intent(out) :: solution
    end function
    integer(c_int) function c_factor_to_file(a, path, options, solution) &
        bind(c, name="rubato_factor_to_file")
      import
      type(rubato_matrix), value :: a
      character(kind=c_char), intent(in) :: path(*)
      type(rubato_solver_options) :: options
      type(rubato_solution), intent(out) :: solution
    end function
    integer(c_int) function c_solve_from_file(path, b, x, check, solution) &
        bind(c, name="rubato_solve_from_file")
      import
      character(kind=c_char), intent(in) :: path(*)
      type(rubato_matrix), value :: b, x
      integer(c_int), value :: check
      type(rubato_solution), intent(out) :: solution
    end function
    integer(c_int) function c_svd(a, values, capacity, u, v) bind(c, name="rubato_svd")
      import
      type(rubato_matrix), value :: a, u, v
      real(c_double), intent(inout) :: values(*)
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_polar(a, w, h, values, capacity) bind(c, name="rubato_polar")
      import
      type(rubato_matrix), value :: a, w, h
      type(c_ptr), value :: values
      integer(c_int64_t), value :: capacity
    end function
    integer(c_int) function c_summary_number(summary, name, number) &
        bind(c, name="rubato_summary_number")
      import
      type(rubato_summary), value :: summary
      character(kind=c_char), intent(in) :: name(*)
      real(c_double), intent(out) :: number
    end function
    integer(c_int) function c_summary_text(summary, name, text) bind(c, name="rubato_summary_text")
      import
      type(rubato_summary), value :: summary
      character(kind=c_char), intent(in) :: name(*)
      type(c_ptr), intent(out) :: text
    end function
    integer(c_size_t) function c_strlen(text) bind(c, name="strlen")
      import
      type(c_ptr), value :: text
    end function
  end interface

end module
