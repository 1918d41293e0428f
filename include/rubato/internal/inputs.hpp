// What the programs know of a matrix file, beyond what `describe_matrix` tells.
#pragma once

#include "rubato/io.hpp"

namespace rubato {
inline namespace internal {

/// In delimited text.
struct CommaUse {
  bool suggests_decimals = false;  ///< It has decimal commas, or the semicolons that go with them.
  /// Lines such as "1,5" count as two columns, but can be read into one, as decimals.
  bool may_be_one_column = false;
};

struct InputInfo {
  MatrixInfo matrix;
  CommaUse commas;
};

/// Collective.
InputInfo describe_input(MPI_Comm comm, const std::string& name);

}  // namespace internal
}  // namespace rubato
