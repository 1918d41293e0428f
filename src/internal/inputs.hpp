// Details of a matrix file that the programs need, beyond those of `describe_matrix`.
#pragma once

#include <memory>
#include <optional>

#include "rubato/io.hpp"

namespace rubato {

namespace io {
struct TableLayout;
}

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

struct Input : InputInfo {
  std::string name;
  /// Rank 0 keeps the layout of delimited text, so that reading need not scan the file again.
  std::shared_ptr<const io::TableLayout> table{};
};

/// Collective.
RUBATO_API Input describe_input(MPI_Comm comm, const std::string& name);

/// Removes the array's name from "file.h5:name". It looks at this rank's file system.
RUBATO_API std::string file_of_input(const std::string& name);

/// Works as `read_matrix` does. With `advice`, it also rejects an entry of a file that loses digits
/// to underflow in T, and appends the advice to the message for one that overflows or underflows.
template <Scalar T>
RUBATO_API void read_input(const Input& input, const Matrix<T>& into,
                           const std::optional<std::string>& advice = {});

}  // namespace internal
}  // namespace rubato
