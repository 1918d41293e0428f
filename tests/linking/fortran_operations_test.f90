! Tests the Fortran module's BLAS, operations on entries and views, against array expressions.
module fortran_operations_test
  use, intrinsic :: iso_c_binding
  use mpi
  use rubato
  use fortran_checks
  implicit none
  private
  public :: test_operations

  type(rubato_context) :: context
  type(rubato_layout), parameter :: layout = rubato_layout(n, n, 2, 3)
  type(rubato_matrix) :: a, b, c, x
  integer :: rank, rank_of_last
  ! A is lower triangular, B has no symmetry, and C starts Hermitian. wah and wbh are adjoints.
  complex(c_double) :: wa(n, n), wb(n, n), wc(n, n), wah(n, n), wbh(n, n), identity(n, n)
  complex(c_double), target :: alpha = (0.5d0, -2d0), beta = (-1.5d0, 0.25d0)
  logical :: lower(n, n)

contains

  subroutine test_operations(comm, given)
    integer, intent(in) :: comm
    type(rubato_context), intent(in) :: given
    integer :: i, j, error
    context = given
    call MPI_Comm_rank(comm, rank, error)
    call MPI_Comm_size(comm, rank_of_last, error)
    rank_of_last = rank_of_last - 1
    do j = 1, n
      do i = 1, n
        lower(i, j) = i >= j
        identity(i, j) = merge(1, 0, i == j)
        wb(i, j) = cmplx(cos(1d0*i*j + i), sin(i - 5d0*j), c_double)
      end do
    end do
    wbh = conjg(transpose(wb))
    wc = wb + wbh
    wa = merge(wc/8, 0*wc, lower) + 2*identity
    wah = conjg(transpose(wa))
    call succeeds(rubato_matrix_create(context, RUBATO_COMPLEX_DOUBLE, layout, RUBATO_HOST, a))
    call succeeds(rubato_clone(a, RUBATO_HOST, b))
    call succeeds(rubato_clone(a, RUBATO_HOST, c))
    call succeeds(rubato_scatter(a, 0, wa))
    call succeeds(rubato_scatter(b, 0, wb))
    call succeeds(rubato_scatter(c, 0, wc))

    call test_products()
    call test_triangles()
    call test_entries()
    call test_views()
    call test_arrays_s()
    call test_arrays_d()
    call test_arrays_c()
    call rubato_destroy(a)
    call rubato_destroy(b)
    call rubato_destroy(c)
  end subroutine

  subroutine test_products()
    complex(c_double) :: w(n, n)
    w = merge(wa, wah, lower)
    call check(rubato_hemm(RUBATO_LEFT, RUBATO_LOWER, c_loc(alpha), a, b, c_loc(beta), c), &
               alpha*matmul(w, wb) + beta*wc, "hemm")
    w = merge(wa, transpose(wa), lower)
    call check(rubato_symm(RUBATO_RIGHT, RUBATO_LOWER, c_loc(alpha), a, b, c_loc(beta), c), &
               alpha*matmul(wb, w) + beta*wc, "symm")
    call check(rubato_herk(RUBATO_LOWER, RUBATO_ADJOINT, 2d0, b, -3d0, c), &
               merge(2*matmul(wbh, wb) - 3*wc, wc, lower), "herk")
    call check(rubato_syrk(RUBATO_LOWER, RUBATO_NO_TRANSPOSE, c_loc(alpha), b, c_loc(beta), c), &
               merge(alpha*matmul(wb, transpose(wb)) + beta*wc, wc, lower), "syrk")
    w = alpha*matmul(wa, wbh)
    call check(rubato_her2k(RUBATO_LOWER, RUBATO_NO_TRANSPOSE, c_loc(alpha), a, b, -3d0, c), &
               merge(w + conjg(transpose(w)) - 3*wc, wc, lower), "her2k")
    w = alpha*matmul(transpose(wa), wb)
    call check(rubato_syr2k(RUBATO_LOWER, RUBATO_TRANSPOSE, c_loc(alpha), a, b, c_loc(beta), c), &
               merge(w + transpose(w) + beta*wc, wc, lower), "syr2k")
    call refuses(rubato_herk(RUBATO_LEFT, RUBATO_ADJOINT, 2d0, b, -3d0, c), "a triangle")
  end subroutine

  subroutine test_triangles()
    complex(c_double) :: w(n, n)
    integer :: info
    call check(rubato_trmm(RUBATO_RIGHT, RUBATO_LOWER, RUBATO_ADJOINT, RUBATO_NON_UNIT, &
                           c_loc(alpha), a, c), alpha*matmul(wc, wah), "trmm")
    call succeeds(rubato_scatter(c, 0, matmul(wa, wb)))
    call check(rubato_trsm(RUBATO_LEFT, RUBATO_LOWER, RUBATO_NO_TRANSPOSE, RUBATO_NON_UNIT, &
                           c_loc(alpha), a, c), alpha*wb, "trsm")
    w = matmul(wc, wa)
    call check(rubato_hegst(RUBATO_A_TIMES_B, RUBATO_LOWER, c, a), &
               merge(matmul(wah, w), wc, lower), "hegst")
    call succeeds(rubato_scatter(c, 0, alpha*identity))
    call check(rubato_trtri(RUBATO_UPPER, RUBATO_NON_UNIT, c), identity/alpha, "trtri")
    call succeeds(rubato_scatter(c, 0, 0*identity))
    call expect(rubato_trtri(RUBATO_UPPER, RUBATO_NON_UNIT, c, info) == RUBATO_NUMERICAL_ERROR, "singular")
    call expect(info == 1, "trtri's info")
    call check(rubato_trtri(RUBATO_UPPER, RUBATO_UNIT, c, info), 0*identity, "a unit diagonal")
  end subroutine

  subroutine test_entries()
    complex(c_double) :: number, diagonal(n)
    real(c_double) :: norms(n)
    call check(rubato_add(RUBATO_ADJOINT, c_loc(alpha), b, c_loc(beta), c), &
               alpha*wbh + beta*wc, "add")
    call check(rubato_scale(c_loc(alpha), c), alpha*wc, "scale")
    call check(rubato_keep_triangle(RUBATO_LOWER, c), merge(wc, 0*wc, lower), "keep_triangle")
    call check(rubato_mirror(RUBATO_LOWER, c, RUBATO_SYMMETRIC), merge(wc, conjg(wc), lower), "mirror")
    call check(rubato_shift_diagonal(c, [alpha]), wc + alpha*identity, "one shift")
    call succeeds(rubato_diagonal(b, diagonal))
    call check(rubato_shift_diagonal(c, diagonal), wc + wb*identity, "all shifts")
    call succeeds(rubato_matrix_trace(b, number))
    call expect(abs(number - sum(wb*identity)) < 1d-12, "trace")
    call succeeds(rubato_dot(a, b, number))
    call expect(abs(number - sum(conjg(wa)*wb)) < 1d-12, "dot")
    call succeeds(rubato_column_norms(b, norms))
    call expect(all(abs(norms - norm2(abs(wb), 1)) < 1d-12), "column_norms")
    call refuses(rubato_column_norms(b, norms(2:)), "room for 10")
    call refuses(rubato_diagonal(b, norms), "another scalar type")
    call refuses(rubato_shift_diagonal(c, diagonal(:2)), "2 shifts")
    call refuses(rubato_scatter(c, 0, wb(:, 2:)), "10 columns")
  end subroutine

  subroutine test_views()
    integer(c_int64_t), target :: columns
    call succeeds(rubato_transposed(b, x))
    call expect(rubato_is_transposed(x), "the view is transposed")
    call check(rubato_copy(x, c, RUBATO_NO_TRANSPOSE), transpose(wb), "a transposed view")
    call rubato_destroy(x)
    columns = 0
    call succeeds(rubato_for_each_strip(b, RUBATO_READ, c_funloc(count_columns), c_loc(columns)))
    call expect(columns == n, "the strips cover the matrix")
  end subroutine

  integer(c_int) function count_columns(strip, offset, user) result(status) bind(c)
    type(rubato_matrix), value :: strip
    integer(c_int64_t), value :: offset
    type(c_ptr), value :: user
    integer(c_int64_t), pointer :: columns
    type(rubato_matrix_info) :: info
    call c_f_pointer(user, columns)
    status = rubato_matrix_describe(strip, info)
    columns = offset + info%cols
  end function

  subroutine test_arrays_s()
    real(c_float) :: whole(n, n), diagonal(n)
    whole = 1
    call succeeds(rubato_matrix_create(context, RUBATO_FLOAT, layout, RUBATO_HOST, x))
    call succeeds(rubato_scatter(x, 0, whole))
    call succeeds(rubato_diagonal(x, diagonal))
    call succeeds(rubato_shift_diagonal(x, diagonal))
    call succeeds(rubato_gather(x, rank_of_last, whole))
    if (rank == rank_of_last) call expect(nint(abs(sum(whole))) == n*n + n, "float arrays")
    call refuses(rubato_gather(a, 0, whole), "another scalar type")
    call rubato_destroy(x)
  end subroutine

  subroutine test_arrays_d()
    real(c_double) :: whole(n, n), diagonal(n)
    whole = 1
    call succeeds(rubato_matrix_create(context, RUBATO_DOUBLE, layout, RUBATO_HOST, x))
    call succeeds(rubato_scatter(x, 0, whole))
    call succeeds(rubato_diagonal(x, diagonal))
    call succeeds(rubato_shift_diagonal(x, diagonal))
    call succeeds(rubato_gather(x, rank_of_last, whole))
    if (rank == rank_of_last) call expect(nint(abs(sum(whole))) == n*n + n, "double arrays")
    call refuses(rubato_gather(a, 0, whole), "another scalar type")
    call rubato_destroy(x)
  end subroutine

  subroutine test_arrays_c()
    complex(c_float) :: whole(n, n), diagonal(n)
    whole = 1
    call succeeds(rubato_matrix_create(context, RUBATO_COMPLEX_FLOAT, layout, RUBATO_HOST, x))
    call succeeds(rubato_scatter(x, 0, whole))
    call succeeds(rubato_diagonal(x, diagonal))
    call succeeds(rubato_shift_diagonal(x, diagonal))
    call succeeds(rubato_gather(x, rank_of_last, whole))
    if (rank == rank_of_last) call expect(nint(abs(sum(whole))) == n*n + n, "complex float arrays")
    call refuses(rubato_gather(a, 0, whole), "another scalar type")
    call rubato_destroy(x)
  end subroutine

  !> Compares C with the expected entries, and then restores it.
  subroutine check(status, expected, what)
    integer, intent(in) :: status
    complex(c_double), intent(in) :: expected(n, n)
    character(*), intent(in) :: what
    complex(c_double), allocatable :: found(:, :)
    call succeeds(status)
    allocate (found(merge(n, 0, rank == 0), n))
    call succeeds(rubato_gather(c, 0, found))
    if (rank == 0) call expect(all(abs(found - expected) < 1d-12), what)
    call succeeds(rubato_scatter(c, 0, wc))
  end subroutine

end module
