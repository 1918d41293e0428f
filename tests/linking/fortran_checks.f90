! The assertions of the Fortran tests.
module fortran_checks
  use rubato
  implicit none

  integer, parameter :: n = 11

contains

  subroutine succeeds(status)
    integer, intent(in) :: status
    call expect(status == RUBATO_SUCCESS, rubato_last_error())
  end subroutine

  subroutine refuses(status, cause)
    integer, intent(in) :: status
    character(*), intent(in) :: cause
    call expect(status == RUBATO_INVALID_ARGUMENT, "a call was not refused for "//cause)
    call expect(index(rubato_last_error(), cause) > 0, rubato_last_error())
  end subroutine

  subroutine expect(holds, what)
    logical, intent(in) :: holds
    character(*), intent(in) :: what
    if (.not. holds) error stop what
  end subroutine

end module
