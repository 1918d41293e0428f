// Details of a matrix file that the programs need, beyond those of `describe_matrix`.
#pragma once

#include "rubato/io.hpp"

namespace rubato {
inline namespace internal {

/// How a file of delimited text uses commas.
struct CommaUse {
  bool suggests_decimals = false;  ///< It has decimal commas, or the semicolons that go with them.
  /// Lines such as "1,5" count as two columns, but could also be one column with decimal commas.
  bool may_be_one_column = false;
};

/// Other readings of the first row of delimited text, in case it is a header and not data.
struct FirstRow {
  Index line = 0;  ///< The row's line number, from 1. It is 0 in other formats.
  /// If the row could give the size of what follows, this is the number of rows that it gives.
  Index given_rows = -1;
  /// If the row could be the size line of a Matrix Market entry list, this is its number of rows.
  Index entry_list_rows = -1;
};

struct InputInfo {
  MatrixInfo matrix;
  CommaUse commas{};
  /// Each line could also be one number with thousands separators, as in "1,234.5".
  bool may_have_thousands = false;
  FirstRow first_row{};
  bool is_parallel = false;  ///< All ranks read or generate it. Otherwise rank 0 lists its entries.
  bool may_be_a_vector = false;  ///< It is one row, which can also be read into one column.
};

/// Collective.
RUBATO_API InputInfo describe_input(MPI_Comm comm, const std::string& name);

/// Removes the array's name from "file.h5:name". It looks at this rank's file system.
RUBATO_API std::string file_of_input(const std::string& name);

/// Works as `read_matrix` does, but also rejects an entry of a file that loses digits to underflow
/// in T. `advice` is appended to the message for an entry that overflows or underflows.
template <Scalar T>
RUBATO_API void read_matrix_in_range(const std::string& name, const Matrix<T>& into,
                                     const std::string& advice);

}  // namespace internal
}  // namespace rubato
