// What can be timed, and one checked run of it.
#pragma once

#include <string>
#include <string_view>

#include "bench/contender.hpp"
#include "bench/operands.hpp"
#include "bench/request.hpp"

namespace rubato::bench {

struct Sample {
  double seconds = 0;
  double residual = 0;
};

template <Scalar T>
struct Routine {
  std::string_view name;
  bool takes_tall = false;
  bool sweeps = false;  ///< Whether it has a block size and steps.
  std::string (*matrix)(Index m, Index n);
  double (*operations)(Index m, Index n);

  /// Calls the contender on the work matrix, and returns the residual of what it left there.
  double (*call)(Contender<T>&, const Operands<T>&, const Request&, Stopwatch&);

  /// Restores the work matrix, times one call and checks it.
  Sample run(Contender<T>& contender, Operands<T>& operands, const Request& request) const;

  /// Throws InvalidArgument.
  static const Routine& named(std::string_view name);
};

}  // namespace rubato::bench
