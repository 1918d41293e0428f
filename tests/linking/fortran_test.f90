! Tests the Fortran module with `use mpi`, on one rank and on all the others. The example covers
! `use mpi_f08`. The argument names a folder for files.
program fortran_test
  use, intrinsic :: iso_c_binding
  use mpi
  use rubato
  use fortran_checks
  use fortran_factors_test
  use fortran_operations_test
  implicit none

  type(rubato_options) :: options
  type(rubato_context) :: context
  type(rubato_factors) :: factors
  type(rubato_layout) :: layout
  type(rubato_share) :: share
  type(rubato_matrix) :: a, minij
  integer :: reversed, rank, error
  character(1000) :: folder

  call expect(rubato_context_create(MPI_COMM_WORLD, context) == RUBATO_INVALID_ARGUMENT, "too early")
  call MPI_Init(error)
  call MPI_Comm_rank(MPI_COMM_WORLD, rank, error)
  call MPI_Comm_split(MPI_COMM_WORLD, merge(0, 1, rank == 0), -rank, reversed, error)
  call succeeds(rubato_options_set(options, "block   ", "3 "))
  call succeeds(rubato_context_create(reversed, context, options))
  call succeeds(rubato_context_layout(context, n, n, layout))
  call expect(layout%row_block == 3, "the layout has the option's block")
  call succeeds(rubato_context_share(context, layout, share))

  call test_float()
  call test_double()
  call test_complex()
  call test_rank()
  call test_eig()
  call get_command_argument(1, folder)
  call test_operations(reversed, context)
  call test_factors(reversed, context, trim(folder)//merge("/alone", "/group", rank == 0))
  call test_mixed()
  call test_solve()
  call expect(len(rubato_version()) >= 5, "there is a version")
  call rubato_destroy(options)
  call MPI_Finalize(error)
  call expect(rubato_matrix_create(context, RUBATO_FLOAT, layout, RUBATO_HOST, a) &
              == RUBATO_INVALID_ARGUMENT, "too late")
  call rubato_destroy(context)

contains

  subroutine test_float()
    real(c_float), target :: array(share%rows + 2, share%cols)
    real(c_float) :: tau(n)
    real(c_double) :: wrong(n)
    array = 7
    call succeeds(rubato_matrix_view(context, layout, array, a))
    call fill(RUBATO_FLOAT)
    call succeeds(rubato_qr(a, factors))
    call succeeds(rubato_tau(factors, tau))
    call expect(abs(tau(1) - 1 - 1/sqrt(real(n))) < 1e-5, "tau is LAPACK's")
    call expect(rubato_tau(factors, wrong) == RUBATO_INVALID_ARGUMENT, "tau has a type")
    call expect(all(abs(array(share%rows + 1:, :) - 7) < tiny(1.0)), "the padding is untouched")
    call clean_up()
  end subroutine

  subroutine test_double()
    real(c_double), target :: array(share%rows, share%cols)
    type(rubato_matrix) :: corner
    character(:), allocatable :: text
    real(c_double) :: number
    integer :: pivots(n), i, j
    call succeeds(rubato_matrix_view(context, layout, array, a))
    call fill(RUBATO_DOUBLE)
    do j = 1, size(array, 2)
      do i = 1, size(array, 1)
        call expect(nint(array(i, j)) == min(rubato_global_row(a, i), rubato_global_col(a, j)), "indices")
      end do
    end do
    call succeeds(rubato_submatrix(a, n, n, 1, 1, corner))
    call succeeds(rubato_norm(corner, RUBATO_MAX_NORM, number))
    call expect(nint(number) == n, "a sub-matrix counts from 1")
    call rubato_destroy(corner)

    call succeeds(rubato_lu(a, factors))
    call succeeds(rubato_pivots(factors, pivots))
    call expect(pivots(n) == n .and. all(pivots >= 1), "pivots count from 1")
    call succeeds(rubato_report(factors, "method", text))
    call succeeds(rubato_report(factors, "n", number))
    call expect(text == "lu" .and. nint(number) == n, "the report")
    call expect(rubato_report(factors, "mood", text) == RUBATO_INVALID_ARGUMENT, "no such entry")
    call expect(index(rubato_last_error(), '"mood"') > 0, "the message names it")
    call clean_up()
  end subroutine

  subroutine test_complex()
    complex(c_double), target :: array(share%rows, share%cols)
    type(rubato_matrix_info) :: info
    real(c_double) :: norm
    call succeeds(rubato_matrix_view(context, layout, array, a))
    call succeeds(rubato_matrix_describe(a, info))
    call rubato_destroy(a)
    call succeeds(rubato_matrix_view(context, info%type, layout, info%data, int(info%ld), &
                                     size(array, 2), info%memory, a))
    call fill(RUBATO_COMPLEX_DOUBLE)
    call succeeds(rubato_cholesky(a, RUBATO_UPPER, factors))
    call succeeds(rubato_solve(factors, RUBATO_ADJOINT, minij))
    call succeeds(rubato_norm(minij, RUBATO_FROBENIUS_NORM, norm))
    call expect(abs(norm**2 - n) < 1e-10, "A solved for itself is the identity")
    call clean_up()
  end subroutine

  subroutine test_rank()
    integer :: columns(n)
    real(c_double) :: number
    call succeeds(rubato_read_matrix(context, "gen:minij:11", RUBATO_DOUBLE, RUBATO_HOST, a))
    call succeeds(rubato_qrcp(a, factors, tolerance=1d-9, max_rank=4, leading=[2]))
    call succeeds(rubato_permutation(factors, columns))
    call expect(all(columns(:2) == [2, n]), "the leading column, and then the largest")
    call succeeds(rubato_report(factors, "rank", number))
    call expect(nint(number) == 4, "the rank is the most that was allowed")
    call clean_up()
  end subroutine

  subroutine test_eig()
    real(c_double) :: values(n), norm
    call succeeds(rubato_read_matrix(context, "gen:minij:11", RUBATO_DOUBLE, RUBATO_HOST, minij))
    call succeeds(rubato_matrix_create(context, RUBATO_DOUBLE, layout, RUBATO_HOST, a))
    call succeeds(rubato_eig(minij, values, a, uplo=RUBATO_UPPER))
    call succeeds(rubato_norm(a, RUBATO_FROBENIUS_NORM, norm))
    call expect(abs(sum(values) - 66) < 1e-12 .and. abs(norm**2 - n) < 1e-12, "the trace, and unit vectors")
    call succeeds(rubato_eig(minij, values(:1), first=n))
    call expect(abs(values(1) - values(n)) < 1e-12, "values count from 1")
    call clean_up()
  end subroutine

  subroutine test_mixed()
    real(c_double) :: number
    call succeeds(rubato_options_set(options, "precision", "mixed"))
    call rubato_destroy(context)
    call succeeds(rubato_context_create(reversed, context, options))
    call succeeds(rubato_read_matrix(context, "gen:random:11", RUBATO_DOUBLE, RUBATO_HOST, a))
    call succeeds(rubato_read_matrix(context, "gen:minij:11", RUBATO_DOUBLE, RUBATO_HOST, minij))
    call succeeds(rubato_lu(a, factors))
    call succeeds(rubato_solve(factors, RUBATO_NO_TRANSPOSE, minij))
    call succeeds(rubato_report(factors, "iterations", number))
    call expect(number >= 1, "the solve was refined")
    call clean_up()
  end subroutine

  subroutine test_solve()
    type(rubato_matrix) :: x
    type(rubato_solution) :: solution
    character(:), allocatable :: method
    real(c_double) :: number, values(n), errors(n)
    call succeeds(rubato_context_set_stream(context, c_null_ptr))
    call succeeds(rubato_matrix_create(context, RUBATO_DOUBLE, layout, RUBATO_HOST, a))
    call succeeds(rubato_matrix_create(context, RUBATO_DOUBLE, layout, RUBATO_HOST, x))
    call fill(RUBATO_DOUBLE)
    call succeeds(rubato_solve_system(a, minij, x))
    call succeeds(rubato_norm(x, RUBATO_FROBENIUS_NORM, number))
    call expect(abs(number**2 - n) < 1d-12, "X is the identity")
    call succeeds(rubato_solve_system(a, minij, x, solution, method=RUBATO_BY_QR))
    call succeeds(rubato_report(solution, "method", method))
    call succeeds(rubato_report(solution, "backward_error", number))
    call expect(method == "qr" .and. number < 1d-14, "the solution has a report")
    call succeeds(rubato_eig(a, values, errors=errors))
    call expect(all(errors > 0 .and. errors < 1d-11), "the eigenvalues have bounds")
    call rubato_destroy(solution)
    call rubato_destroy(x)
    call clean_up()
  end subroutine

  subroutine fill(type)
    integer, intent(in) :: type
    call succeeds(rubato_read_matrix(context, "gen:minij:11", type, RUBATO_HOST, minij))
    call succeeds(rubato_copy(minij, a, RUBATO_NO_TRANSPOSE))
  end subroutine

  subroutine clean_up()
    call rubato_destroy(factors)
    call rubato_destroy(minij)
    call rubato_destroy(a)
  end subroutine

end program
