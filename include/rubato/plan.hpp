// How a factorization will run, and the memory that it needs. Planning is collective and factors
// nothing. If no plan fits, it throws OutOfMemory, whose message gives the least memory
// that would do.
#pragma once

#include <optional>
#include <vector>

#include "rubato/matrix.hpp"

namespace rubato {

/// Returns LAPACK's count of real floating-point operations for factoring a matrix.
RUBATO_API double operation_count(Method method, Index rows, Index cols, bool complex);
/// Returns the count for factoring the first `factored` columns and updating the rest with them.
RUBATO_API double operation_count(Method method, Index rows, Index cols, bool complex,
                                  Index factored);

/// The most memory that any one rank needs, including what the context already holds.
struct Footprint {
  Index host_bytes = 0;
  Index device_bytes = 0;
  Index scratch_bytes = 0;
};

/// How a factorization is laid out and run, which may differ from the caller's layout.
struct Plan {
  GridShape grid;  ///< The grid of the working ranks.
  Index block = 0;
  Backend backend = Backend::cpu;
  TransportKind transport = TransportKind::mpi;
  PanelPlacement panel = PanelPlacement::host;
  std::optional<Pivoting> pivoting{};  ///< This is set if Rubato computed an LU or a pivoted QR.
  Precision precision = Precision::full;
  /// Partial pivoting leaves some panels where they lie, and the ranks agree on each column's
  /// pivot.
  bool column_by_column = false;
  bool copied = false;           ///< The work is done on an uploaded or re-blocked copy.
  Memory memory = Memory::host;  ///< The memory of the matrix that is worked on.
  bool out_of_core = false;      ///< The back end loads that matrix one slab at a time.
  Index slabs = 1;
  Footprint needs{};  ///< The memory needed to factor and to solve.
  /// This is `emulated` if the large updates try emulation, and otherwise `native`.
  Arithmetic arithmetic = Arithmetic::native;
};

/// Returns the plan that factoring A would follow now. For upper Cholesky, pass A's transpose.
template <Scalar T>
RUBATO_API Plan plan(Method method, const Matrix<T>& a, const FactorOptions& options = {});

/// Describes a matrix that has not been created yet.
struct Problem {
  ScalarType type = ScalarType::float64;
  Index rows = 0;
  Index cols = 0;
  /// The plan is for the first method, and has enough memory for any. This must not be empty.
  std::vector<Method> methods{};
  bool transposed = false;     ///< If this is true, the transpose will be factored.
  Index other_host_bytes = 0;  ///< This rank's part of other matrices still to be created.
};

/// The layout and memory in which to create a Problem's matrix, and the resulting plan.
struct Forecast {
  Layout layout;
  Memory memory = Memory::host;
  Plan plan;
};

RUBATO_API Forecast forecast(const Context& context, const Problem& problem,
                             const FactorOptions& options = {});

}  // namespace rubato
