// The table of the ScaLAPACK routines that Rubato replaces. The argument checks, the workspace
// query, the choice of where a call runs and the one-rank path all read a routine's row.
//
// To add a routine, give it an enumerator in request.hpp, a symbol in entry_points.cpp, a driver in
// drivers.cpp and a row in routines.cpp.
#pragma once

#include <limits>
#include <string_view>

#include "bindings/scalapack/placement.hpp"
#include "bindings/scalapack/work_sizes.hpp"

namespace rubato::scalapack {

/// The positions of a routine's arguments, counted from 1. An argument that the routine lacks has
/// position 0. The position of a matrix is that of its descriptor.
struct Positions {
  int pencil = 0, job = 0, job_vt = 0, range = 0;
  int side = 0, uplo = 0, trans = 0, trans_b = 0, diag = 0;
  int m = 0, n = 0, k = 0, nrhs = 0;
  int a = 0, b = 0, c = 0;
  int low = 0;  ///< The position of VL, which VU, IL and IU follow.
  int work_size = 0, real_work_size = 0;
  int integer_work_size = 0;  ///< In a complex routine, RWORK may move LIWORK two places on.
};

/// One dimension of an operand, and the position of the argument that gives it.
struct Dimension {
  int size = 0;
  int position = 0;
};

struct OperandShape {
  Dimension rows, cols;

  bool is_used() const { return rows.position != 0; }
};

/// The shapes of a call's operands. One that the call does not use keeps its default.
struct Shapes {
  OperandShape a{}, b{}, c{};
};

enum class Access { none, read, write, update };

constexpr bool is_read(Access access) { return access == Access::read || access == Access::update; }

constexpr bool is_written(Access access) {
  return access == Access::write || access == Access::update;
}

/// What a routine does with each of its arrays. The only matrices that are written without being
/// read are those of eigenvectors and singular vectors.
struct Accesses {
  Access a = Access::none;
  Access b = Access::none;
  Access c = Access::none;
  Access row_pivots = Access::none;     ///< IPIV of an LU factorization.
  Access column_pivots = Access::none;  ///< IPIV of a pivoted QR factorization.
  Access tau = Access::none;
  Access values = Access::none;  ///< The eigenvalues or singular values.
};

/// The size of a call, which decides where it runs.
struct Cost {
  double flops;
  Index min_dimension;  ///< The smallest dimension of the call's matrix products.
  Index max_dimension;
  bool may_gain_on_cpus = true;
};

/// Returns the leading terms of the flop count of a real LU factorization.
double lu_flops(Index m, Index n);

inline constexpr Index never = std::numeric_limits<Index>::max();

/// For each back end, the smallest `min_dimension` at which Rubato keeps a call that has enough
/// flops.
struct Thresholds {
  Index cpu;
  Index gpu;
};

/// The letters that a routine's options may be.
struct Letters {
  std::string_view job = "NV";
  std::string_view real_trans = "NT";
  std::string_view complex_trans = "NC";
};

/// Checks a routine's own constraints, once its descriptors are known to be valid. Returns the code
/// of the first error, or `no_error`.
using Constraints = int(const Request&, const Positions&, const Placement& a, const Placement& b);

/// One row of the table.
struct RoutineInfo {
  Routine routine;
  Positions positions;
  Letters letters{};
  Accesses accesses;
  Shapes (*shapes)(const Request&, const Positions&);
  Constraints* check = nullptr;
  WorkSizes (*work_sizes)(const Request&, const Placement& a, const Placement& b) = nullptr;
  Cost (*cost)(const Request&);
  Thresholds kept_from;
  /// Returns true if ScaLAPACK may write beyond the workspace that it asks for. Such a call is
  /// kept.
  bool (*may_overrun)(const Request&) = nullptr;

  /// If this is true, RUBATO_PRECISION applies to the routine.
  bool refines = false;
  /// If this is true, ScaLAPACK misnumbers bad arguments, so a call that has one is not forwarded.
  bool keeps_bad_calls = false;
  /// If this is true, a call with N = 0 succeeds before any argument is checked.
  bool returns_if_empty = false;
  /// If this is true, no call is forwarded by choice.
  bool is_always_kept = false;
};

const RoutineInfo& info_of(Routine routine);

inline Shapes shapes_of(const Request& request) {
  const RoutineInfo& routine = info_of(request.routine);
  return routine.shapes(request, routine.positions);
}

inline Placement place(const Operand& operand, const OperandShape& shape, const BlacsGrid& grid) {
  // An operand that is not used has no descriptor.
  if (!shape.is_used()) return {Operand{.descriptor = {1, 0, 0, 0, 1, 1, 0, 0, 1}}, 0, 0, grid};
  return {operand, shape.rows.size, shape.cols.size, grid};
}

}  // namespace rubato::scalapack
