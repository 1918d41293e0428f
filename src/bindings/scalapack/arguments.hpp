// Checks a call's arguments as ScaLAPACK does, with the same error codes and workspace sizes.
//
// Rubato does not need these limits. It enforces them because a program that exceeds them would
// fail wherever the library is not preloaded, and because callers size other arrays by the results
// of workspace queries.
#pragma once

#include <array>

#include "bindings/scalapack/constraints.hpp"

namespace rubato::scalapack {

/// One rank's check of a call. The constructor does not communicate.
class ArgumentCheck {
 public:
  static constexpr int max_global_values = 49;
  /// An MPI_MIN reduction of this array finds the smallest error code of all ranks. It also finds
  /// each global value's minimum and, through its complement, its maximum.
  using Minima = std::array<int, 2 * max_global_values + 1>;

  ArgumentCheck(const Request& request, const BlacsGrid& grid);

  bool has_local_error() const { return error_.code != no_error; }
  /// The sizes are 0 if a descriptor is invalid.
  const WorkSizes& minimum() const { return minimum_; }

  Minima local_minima() const;
  /// Returns INFO, given the reduction over the grid.
  int info(const Minima& minima) const;

 private:
  /// Records a value that all ranks must pass alike, and the error code to report if they do not.
  void expect_same(int value, int code);
  void expect_same_options();
  void expect_same_operand(const Operand& operand, int position, const OperandShape& shape);
  /// These check a descriptor and the sub-matrix in it, and return the code of an error.
  int operand_error(const Operand& operand, int position, const OperandShape& shape) const;
  int pblas_operand_error(const Operand& operand, int position, const OperandShape& shape) const;
  int option_error() const;
  void check_workspace();

  const Request& request_;
  const BlacsGrid& grid_;
  const RoutineInfo& routine_;
  const Positions& at_;
  FirstError error_;
  WorkSizes minimum_{};
  std::array<int, max_global_values> global_values_{}, global_codes_{};
  int global_count_ = 0;
};

}  // namespace rubato::scalapack
