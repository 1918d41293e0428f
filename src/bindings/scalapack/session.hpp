// What is kept for a BLACS grid from call to call, until the program leaves the grid.
#pragma once

#include <optional>

#include "rubato/context.hpp"

namespace rubato::scalapack {

/// To standard error, from this rank.
void say(const std::string& line);

/// A call's arithmetic, and the narrowest side of its products.
struct Demand {
  double operations;
  Index thinnest;
};

class Session {
 public:
  /// Collective. BLACS reuses the numbers of its contexts, so this hangs on the communicator.
  static Session& of(MPI_Comm comm, GridShape grid);

  /// Collective. Small calls get the CPUs, without so much as a look for a GPU.
  const Context& context_for(const Demand& demand);

 private:
  Session(MPI_Comm comm, GridShape grid);

  MPI_Comm comm_;
  Context cpus_;
  std::optional<Context> gpus_;
  Backend backend_ = Backend::automatic;
  Index gpu_order_ = 3000;
};

}  // namespace rubato::scalapack
