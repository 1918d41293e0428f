// Describes each library routine that can be timed, and runs it with a check of its answer.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "bench/harness/implementation.hpp"
#include "bench/harness/request.hpp"
#include "bench/harness/result.hpp"
#include "bench/routines/operands.hpp"

namespace rubato::bench {

/// A is m x n, and B has `nrhs` columns.
struct Dimensions {
  Index m = 0;
  Index n = 0;
  Index nrhs = 0;
};

template <Scalar T>
struct Routine {
  std::string_view name;
  bool allows_rectangular = false;
  /// Returns the columns of B, given n, when the request names none. It is null if there is no B.
  Index (*default_nrhs)(Index n) = nullptr;
  bool counts_vectors = false;  ///< True if `nrhs`, when it is given, is a number of eigenvectors.
  bool is_blocked = false;      ///< True if the routine has a block size and steps.
  bool refines = false;  ///< True if it factors and solves, which Rubato does in mixed precision.
  /// True if it times a use of Rubato's LU factors. No other library runs it.
  bool follows_lu = false;
  /// True if its cost is one pass over the matrix, so its bandwidth is reported.
  bool reads_once = false;

  /// The factorization that each run makes before its timing starts.
  std::optional<Method> untimed{};
  bool in_survey = true;
  bool in_drop_in = false;  ///< True if librubato_scalapack has the routine.
  bool in_command = false;  ///< True if `rubato solve` does the same job.
  /// The time of one operation relative to LU's, roughly. The survey's bound on a case uses it.
  double operation_cost = 1;

  std::string (*matrix)(Index m, Index n);
  double (*operations)(Dimensions);

  /// Calls the implementation on the work matrix, and returns the residual of its answer.
  double (*call)(Implementation<T>&, const Operands<T>&, const Request&, Stopwatch&);

  Problem problem(Index m, Index n, std::optional<Index> nrhs = {}) const;

  /// Restores the work matrix, times one call and checks it.
  Sample run(Implementation<T>& implementation, Operands<T>& operands,
             const Request& request) const;

  static std::span<const Routine> all();

  /// Looks a routine up. Throws InvalidArgument if there is none of that name.
  static const Routine& named(std::string_view name);
};

}  // namespace rubato::bench
