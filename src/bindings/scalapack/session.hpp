// The state that is kept for a BLACS grid between calls, until the program exits the grid.
#pragma once

#include <optional>

#include "bindings/scalapack/settings.hpp"
#include "rubato/context.hpp"

namespace rubato::scalapack {

/// Prints a line to this rank's standard error.
void print_message(const std::string& line);

class Session {
 public:
  /// Collective. The session is an attribute of the communicator, because BLACS reuses the numbers
  /// of its contexts.
  static Session& of(MPI_Comm comm, GridShape grid);

  /// Returns true if one thread of one rank would finish the call soonest.
  bool is_tiny(const Cost& cost, const Route& route) const;
  /// Returns a context with only this rank and one thread.
  const Context& serial_context();
  /// Collective. A small call gets the CPU context, and does not even probe for a GPU.
  const Context& context_for(const Route& route);

 private:
  /// These settings are the same on all ranks.
  struct Settings {
    Backend backend;
    Index one_rank_order;
    Index gpu_order;
    Forwarding forwarding;

    bool operator==(const Settings&) const = default;
  };

  Session(MPI_Comm comm, GridShape grid);

  bool is_for_gpus(const Route& route) const;
  const Context& cpu_context();
  const Context& gpu_context();

  MPI_Comm comm_;
  GridShape grid_;
  Settings settings_{};
  std::optional<Context> serial_, cpus_, gpus_;
};

}  // namespace rubato::scalapack
