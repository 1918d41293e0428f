// What is kept for a BLACS grid from call to call, until the program leaves the grid.
#pragma once

#include <optional>

#include "rubato/context.hpp"

namespace rubato::scalapack {

/// To standard error, from this rank.
void say(const std::string& line);

struct Demand {
  double operations;
  Index thinnest;  ///< Of the sides of its products.
  Index longest;
};

class Session {
 public:
  /// Collective. BLACS reuses the numbers of its contexts, so this hangs on the communicator.
  static Session& of(MPI_Comm comm, GridShape grid);

  /// Whether one thread of one rank is quickest.
  bool is_tiny(const Demand& demand) const;
  /// Of this rank's one thread.
  const Context& lone_context();
  /// Collective. Small calls get the CPUs, without so much as a look for a GPU.
  const Context& context_for(const Demand& demand);

 private:
  /// The same on all ranks.
  struct Choices {
    Backend backend;
    Index one_rank_order;
    Index gpu_order;

    bool operator==(const Choices&) const = default;
  };

  Session(MPI_Comm comm, GridShape grid);

  bool is_for_gpus(const Demand& demand) const;
  const Context& cpu_context();
  const Context& gpu_context();

  MPI_Comm comm_;
  GridShape grid_;
  Choices choices_{};
  std::optional<Context> lone_, cpus_, gpus_;
};

}  // namespace rubato::scalapack
