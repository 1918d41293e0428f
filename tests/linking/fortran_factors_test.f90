! Tests the Fortran module's checkpoints, factor files, wrapped factors, plans, observers, LDL and SVD.
module fortran_factors_test
  use, intrinsic :: iso_c_binding
  use rubato
  use fortran_checks
  implicit none
  private
  public :: test_factors

  type(rubato_context) :: context
  type(rubato_matrix) :: original, a, x
  type(rubato_factors) :: factors
  type(rubato_summary) :: summary
  character(:), allocatable :: folder, text
  real(c_double) :: number

contains

  subroutine test_factors(comm, given, name)
    integer, intent(in) :: comm
    type(rubato_context), intent(in) :: given
    character(*), intent(in) :: name
    context = given
    folder = name
    call succeeds(rubato_read_matrix(context, "gen:spd:11", RUBATO_DOUBLE, RUBATO_HOST, original))
    call succeeds(rubato_clone(original, RUBATO_HOST, a))
    call succeeds(rubato_clone(original, RUBATO_HOST, x))
    ! The checkpoint creates the folder.
    call test_checkpoint()
    call test_files()
    call test_wrapping()
    call test_plans(comm)
    call test_spectrum()
    call test_ldl()
    call test_svd()
    call test_observers()
    call test_callbacks(comm)
    call rubato_destroy(factors)
    call rubato_destroy(original)
    call rubato_destroy(a)
    call rubato_destroy(x)
  end subroutine

  subroutine test_checkpoint()
    type(rubato_factor_options) :: options
    type(rubato_factors_info) :: info
    call refuses(rubato_checkpoint_create(context, folder, -1d0, options%checkpoint), "-1 seconds")
    call succeeds(rubato_checkpoint_create(context, folder, 3600d0, options%checkpoint))
    call succeeds(rubato_checkpoint_discard(options%checkpoint))
    call succeeds(rubato_options_set(options%settings, "block", "1"))
    call rubato_checkpoint_request_stop(options%checkpoint)
    call expect(rubato_cholesky(a, RUBATO_LOWER, factors, options) == RUBATO_STOPPED, "it stops")
    call succeeds(rubato_checkpoint_contents(options%checkpoint, info))
    call expect(info%method == RUBATO_BY_CHOLESKY .and. info%cols == n, "the checkpoint's contents")
    call restore()
    call succeeds(rubato_cholesky(a, RUBATO_LOWER, factors, options))
    call succeeds(rubato_checkpoint_stop_if_asked(options%checkpoint, factors))
    call succeeds(rubato_report(factors, "resumed_from_column", number))
    call expect(number > 0, "it resumes")
    call expect_solves()
    call rubato_destroy(options%checkpoint)
    call rubato_destroy(options%settings)
  end subroutine

  subroutine test_files()
    type(rubato_factors_info) :: info
    type(rubato_file_info) :: file
    type(rubato_solution) :: solution
    type(rubato_matrix) :: column
    call succeeds(rubato_save_factors(factors, folder//"/a.rubato", of_transpose=.true.))
    call succeeds(rubato_describe_factors(context, folder//"/a.rubato", info))
    call expect(info%type == RUBATO_DOUBLE .and. info%of_transpose == 1, "the file's header")
    call restore()
    call refuses(rubato_load_factors(folder//"/missing.rubato", a, factors), "missing.rubato")
    call succeeds(rubato_load_factors(folder//"/a.rubato", a, factors))
    call expect_solves()

    call succeeds(rubato_factor_to_file(original, folder//"/a.rubato", &
                                        options=rubato_solver_options(method=RUBATO_BY_LU)))
    call succeeds(rubato_solve_from_file(folder//"/a.rubato", original, x, solution))
    call expect_identity()
    call succeeds(rubato_report(solution, "method", text))
    call succeeds(rubato_report(solution, "rcond", number))
    call expect(text == "lu" .and. number > 0, "the report of a solve from a file")
    call rubato_destroy(solution)

    call succeeds(rubato_submatrix(x, 1, 1, n, 1, column))
    call succeeds(rubato_write_vector(column, folder//"/x.npy"))
    call succeeds(rubato_describe_file(context, folder//"/x.npy", file))
    call expect(file%rows == n .and. file%is_vector == 1, "a vector's file")
    call rubato_destroy(column)
  end subroutine

  subroutine test_ldl()
    real(c_double) :: entries(n, n), subdiagonal(n)
    integer :: counts(3), pivots(n), i
    type(rubato_matrix) :: exchange
    type(rubato_solution) :: solution
    entries = 0
    do i = 1, n
      entries(i, n + 1 - i) = 1
    end do
    call succeeds(rubato_scatter(x, 0, entries))
    call succeeds(rubato_clone(x, RUBATO_HOST, exchange))
    call succeeds(rubato_copy(exchange, a, RUBATO_NO_TRANSPOSE))
    call rubato_destroy(factors)
    call succeeds(rubato_ldl(a, RUBATO_LOWER, RUBATO_HERMITIAN, factors))
    call succeeds(rubato_solve(factors, RUBATO_NO_TRANSPOSE, x))
    call expect_identity()
    call succeeds(rubato_inertia(factors, counts))
    call expect(all(counts == [6, 5, 0]), "the inertia")
    call succeeds(rubato_subdiagonal(factors, subdiagonal))
    call expect(count(subdiagonal > 0.5) == 5, "D has five blocks of order 2")
    call succeeds(rubato_pivots(factors, pivots))
    call expect(all(pivots >= 1 .and. pivots <= n), "the pivots count from 1")
    call succeeds(rubato_solve_system(exchange, exchange, x, solution, method=RUBATO_BY_LDL))
    call succeeds(rubato_report(solution, "inertia.negative", number))
    call expect(nint(number) == 5, "the inertia of a solution")
    call rubato_destroy(solution)
    call rubato_destroy(exchange)
  end subroutine

  ! A positive definite matrix has its eigenvalues as singular values, U = V and W = I.
  subroutine test_svd()
    real(c_double) :: expected(n), values(n)
    complex(c_double) :: dot
    call succeeds(rubato_eig(original, expected))
    expected = expected(n:1:-1)
    call succeeds(rubato_singular_values(original, values))
    call expect(all(abs(values - expected) < 1d-13), "the singular values")
    call refuses(rubato_svd(original, values(2:)), "room for 10")
    call succeeds(rubato_svd(original, values, u=a))
    call succeeds(rubato_svd(original, values, v=x))
    call succeeds(rubato_dot(a, x, dot))
    call expect(abs(dot - n) < 1d-12, "the vectors")
    call succeeds(rubato_polar(original, x, a))
    call expect_identity()
    values = 0
    call succeeds(rubato_polar(original, x, a, values))
    call expect(all(abs(values - expected) < 1d-13), "the values of a polar decomposition")
  end subroutine

  subroutine test_wrapping()
    integer :: indices(n)
    real(c_double), target :: tau(n), minus_one
    complex(c_double) :: sign
    call rubato_destroy(factors)
    call succeeds(rubato_cholesky_from_factors(a, RUBATO_LOWER, factors, rubato_adoption(block=2)))
    call expect_solves()
    call succeeds(rubato_rcond_with_norm(factors, 6d0, number))
    call expect(number > 0 .and. number < 1, "the condition of wrapped factors")

    call restore()
    minus_one = -1
    call succeeds(rubato_scale(c_loc(minus_one), a))
    call succeeds(rubato_lu(a, factors))
    call succeeds(rubato_pivots(factors, indices))
    call rubato_destroy(factors)
    call refuses(rubato_lu_from_factors(a, indices(2:), factors), "pivots")
    call succeeds(rubato_lu_from_factors(a, indices, factors))
    call succeeds(rubato_det_sign(factors, sign))
    call expect(abs(sign + 1) < 1d-12, "a negative definite matrix of odd order")

    call restore()
    call succeeds(rubato_qr(a, factors))
    call succeeds(rubato_tau(factors, tau))
    call rubato_destroy(factors)
    call succeeds(rubato_qr_from_factors(a, RUBATO_DOUBLE, c_loc(tau), n, factors))
    call succeeds(rubato_copy(original, x, RUBATO_NO_TRANSPOSE))
    call succeeds(rubato_apply_q(factors, RUBATO_LEFT, RUBATO_TRANSPOSE, x))
    call succeeds(rubato_solve_r(factors, RUBATO_NO_TRANSPOSE, x))
    call expect_identity()

    call restore()
    call succeeds(rubato_qrcp(a, factors))
    call succeeds(rubato_tau(factors, tau))
    call succeeds(rubato_permutation(factors, indices))
    call rubato_destroy(factors)
    call succeeds(rubato_qrcp_from_factors(a, indices, RUBATO_DOUBLE, c_loc(tau), n, n, factors))
    call succeeds(rubato_qr_solve(factors, RUBATO_NO_TRANSPOSE, original, x))
    call expect_identity()
  end subroutine

  subroutine test_plans(comm)
    integer, intent(in) :: comm
    type(rubato_problem), parameter :: tall = rubato_problem(RUBATO_FLOAT, 3000, 10, [RUBATO_BY_QR, 0, 0, 0])
    type(rubato_context) :: suited
    type(rubato_grid) :: grid
    type(rubato_layout) :: layout
    integer :: memory, rows, cols
    call succeeds(rubato_context_create(comm, suited, problem=tall))
    call succeeds(rubato_context_grid(suited, grid))
    call succeeds(rubato_suggest_grid(6, 3000, 10, rows, cols))
    call expect(grid%cols == 1 .and. rows == 6 .and. cols == 1, "a tall matrix gets one column of ranks")
    call succeeds(rubato_forecast(suited, tall, layout, memory, summary))
    call expect(layout%rows == 3000 .and. memory >= RUBATO_HOST, "the forecast")
    call expect_positive("memory_needed.host_bytes")
    call succeeds(rubato_context_describe(suited, 0, summary))
    call expect_positive("threads")
    call rubato_destroy(suited)
    call succeeds(rubato_plan(RUBATO_BY_LU, a, summary))
    call expect_positive("operations")
    call refuses(rubato_plan(RUBATO_LOWER, a, summary), "a method")
    call succeeds(rubato_build_info(summary))
    call succeeds(rubato_report(summary, "version", text))
    call expect(text == rubato_version(), "the build's version")
    call rubato_destroy(summary)
  end subroutine

  subroutine test_spectrum()
    real(c_double) :: values(n), some(n)
    call succeeds(rubato_plan_eig(original, .true., summary, count=2))
    call expect_positive("memory_needed.host_bytes")
    call succeeds(rubato_eig(original, values, band=4, resolve_small=.false., summary=summary))
    call expect_positive("band")
    call refuses(rubato_eig(original, values, band=-1), "band")
    call succeeds(rubato_eig(original, some, between=(values([2, 5]) + values([3, 6]))/2, summary=summary))
    call succeeds(rubato_report(summary, "count", number))
    call expect(nint(number) == 3 .and. abs(some(1) - values(3)) < 1d-12, "the values in an interval")
    call rubato_destroy(summary)
  end subroutine

  subroutine test_observers()
    type(rubato_factor_options) :: options
    type(rubato_meter) :: meter
    real(c_double), target :: share
    real(c_double) :: values(n)
    type(rubato_grid) :: grid
    logical :: exists
    call restore()
    share = 0
    options%observers = rubato_observers(on_event=c_funloc(note_progress), user=c_loc(share))
    call succeeds(rubato_meter_create(context, meter))
    call succeeds(rubato_meter_restart(meter))
    call succeeds(rubato_trace_create(context, options%observers%trace))
    call succeeds(rubato_least_squares(a, original, x, factors, options))
    call expect_identity()
    call expect(abs(share - 1) < 1d-12, "the progress ends at 1")
    share = 0
    call succeeds(rubato_eig(original, values, observers=options%observers))
    ! So small a problem runs on the first rank alone.
    call succeeds(rubato_context_grid(context, grid))
    if (grid%row + grid%col == 0) call expect(share > 0, "the eigensolver reports its progress")
    call succeeds(rubato_trace_write(options%observers%trace, folder//"/trace.json"))
    inquire (file=folder//"/trace.json", exist=exists)
    call expect(exists, "the trace is written")
    call succeeds(rubato_meter_read(meter, summary))
    call succeeds(rubato_report(summary, "joules", number))
    call rubato_destroy(summary)
    call rubato_destroy(meter)
    call rubato_destroy(options%observers%trace)
    call refuses(rubato_meter_restart(meter), "is empty")
  end subroutine

  integer(c_int) function note_progress(event, user) result(status) bind(c)
    type(rubato_summary), value :: event
    type(c_ptr), value :: user
    real(c_double), pointer :: share
    call c_f_pointer(user, share)
    status = rubato_report(event, "event", text)
    if (text == "progress") status = rubato_report(event, "share", share)
  end function

  subroutine test_callbacks(comm)
    integer, intent(in) :: comm
    type(rubato_options) :: settings
    type(rubato_context) :: crowded
    type(rubato_grid) :: grid
    type(rubato_solver_options) :: options
    integer(c_int), target :: noted
    noted = 0
    call succeeds(rubato_options_set(settings, "threads", "999"))
    call succeeds(rubato_options_set_log(settings, c_funloc(note_warning), c_loc(noted)))
    call succeeds(rubato_context_create(comm, crowded, settings))
    call succeeds(rubato_context_grid(crowded, grid))
    call expect((noted == 1) .eqv. (grid%row + grid%col == 0), "only rank 0 logs")
    call rubato_destroy(crowded)
    call rubato_destroy(settings)

    options = rubato_solver_options(before_factoring=c_funloc(note_method), user=c_loc(noted))
    call succeeds(rubato_solve_system(original, original, x, options=options))
    call expect(noted == RUBATO_BY_CHOLESKY, "the solver names its method")
  end subroutine

  subroutine note_warning(warning, noted) bind(c)
    type(c_ptr), value :: warning
    integer(c_int), intent(out) :: noted
    noted = merge(1, 0, c_associated(warning))
  end subroutine

  subroutine note_method(method, noted) bind(c)
    integer(c_int), value :: method
    integer(c_int), intent(out) :: noted
    noted = method
  end subroutine

  subroutine restore()
    call rubato_destroy(factors)
    call succeeds(rubato_read_into("gen:spd:11", a))
  end subroutine

  subroutine expect_solves()
    call succeeds(rubato_copy(original, x, RUBATO_NO_TRANSPOSE))
    call succeeds(rubato_solve(factors, RUBATO_NO_TRANSPOSE, x))
    call expect_identity()
  end subroutine

  subroutine expect_identity()
    call succeeds(rubato_shift_diagonal(x, [-1d0]))
    call succeeds(rubato_norm(x, RUBATO_MAX_NORM, number))
    call expect(number < 1d-12, "A solved for itself is the identity")
  end subroutine

  !> Checks a number of the summary, and then destroys it.
  subroutine expect_positive(name)
    character(*), intent(in) :: name
    call succeeds(rubato_report(summary, name, number))
    call expect(number > 0, name)
    call rubato_destroy(summary)
  end subroutine

end module
