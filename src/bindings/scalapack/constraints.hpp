// ScaLAPACK's error codes, and the constraints that each routine puts on its sizes and on the
// alignment of its operands. The checks run in ScaLAPACK's order, because the first error counts.
#pragma once

#include "bindings/scalapack/routines.hpp"

namespace rubato::scalapack {

// An error code is 100 times the position of the argument, plus the number of the field if the
// argument is a descriptor.
enum Field {
  kind_field = 1,
  context_field,
  rows_field,
  cols_field,
  row_block_field,
  col_block_field,
  row_source_field,
  col_source_field,
  ld_field
};

/// PBLAS numbers the fields as in its longer descriptor, in which the sizes of the first block come
/// before the block sizes.
inline constexpr int pblas_shift = 2;

/// This exceeds every error code, so a minimum over the ranks finds an error if there is one.
inline constexpr int no_error = 10000;

constexpr int argument(int position) { return 100 * position; }
/// Returns the code for IA, given the position of DESCA.
constexpr int row_index(int descriptor) { return argument(descriptor - 2); }
/// Returns the code for JA, given the position of DESCA.
constexpr int col_index(int descriptor) { return argument(descriptor - 1); }

/// Keeps the code of the first condition that fails.
struct FirstError {
  void unless(bool holds, int error) {
    if (!holds && code == no_error) code = error;
  }

  int code = no_error;
};

/// Checks that A starts at the corner of a square block, and that the rows of any B align with A's.
Constraints check_square_blocks;
Constraints check_inverse;
Constraints check_ormqr;
Constraints check_orgqr;
Constraints check_gels;
Constraints check_trtrs;
Constraints check_sygst;
Constraints check_syevd;
/// This also serves p?syev and p?syevr.
Constraints check_syevx;
Constraints check_sygvx;
Constraints check_gesvd;

}  // namespace rubato::scalapack
