/* A library that looks like a ScaLAPACK with its own MPI, and whose routines only record their
 * arguments. The test defines INTEGER as its integer type, and ROUTINES as a list of
 * ROUTINE(name, count of arguments with the hidden lengths). */
#include <stdarg.h>
#include <stdint.h>

INTEGER column_of_this_rank;
const char* last_routine;
uintptr_t last_arguments[39];

int PMPI_Comm_rank(int comm, int* rank) {
  *rank = (int)column_of_this_rank;
  return comm;
}

/* Only context 7 has a grid. */
void blacs_gridinfo_(const INTEGER* context, INTEGER* rows, INTEGER* cols, INTEGER* row,
                     INTEGER* col) {
  const int is_valid = *context == 7;
  *rows = is_valid ? 1 : -1;
  *cols = is_valid ? 4 : -1;
  *row = is_valid ? 0 : -1;
  *col = is_valid ? column_of_this_rank : -1;
}

void blacs_get_(const INTEGER* context, const INTEGER* what, INTEGER* value) {
  *value = *context + *what;
}

#define ROUTINE(name, count)                                                       \
  void name(uintptr_t first, ...) {                                                \
    va_list rest;                                                                  \
    va_start(rest, first);                                                         \
    last_routine = #name;                                                          \
    last_arguments[0] = first;                                                     \
    for (int i = 1; i < (count); ++i) last_arguments[i] = va_arg(rest, uintptr_t); \
    va_end(rest);                                                                  \
  }

ROUTINES
