// The simulator's description of a cluster. docs/simulator.md says what each figure means.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "machine/kernel_table.hpp"
#include "rubato/io.hpp"
#include "rubato/options.hpp"

namespace rubato::sim {

enum class Source { measured, assumed };

template <class Value>
struct Sourced {
  Source source = Source::assumed;
  Value value{};
};

template <class Value>
Sourced(Source, Value) -> Sourced<Value>;

struct Link {
  double bytes_per_second;  ///< The bandwidth of each rank, in each direction.
  double hop_seconds;
};

/// How a chain of small kernels and a large kernel slow each other on one GPU.
struct Crowding {
  double stretch = 1;  ///< The chain takes this many times as long.
  double load = 0;     ///< The chain takes this fraction of the GPU from the large kernel.
};

/// The fraction of the back end that a message takes, while it waits for its peers and
/// while it moves.
struct MessageLoad {
  double waiting = 0;
  double moving = 0;
  double start_seconds = 0;  ///< Beside a large kernel, it waits this long for multiprocessors.
};

/// The one-way time of a small MPI message between two hosts.
struct HostHops {
  double within_node = 1e-6;
  double between_nodes = 3e-6;
};

/// The first state is the one that the kernels were measured in.
struct Power : PowerCurve {
  double clock_step;  ///< The gap between a clock's levels, as a fraction of full speed.
};

/// The rates of the eigensolver's own kernels.
struct EigenRates {
  /// Bulge chasing takes the longer of a time for each sweep, and a time for each step of a sweep.
  double sweep_seconds, step_seconds;
  double diamond_flops;    ///< The useful real operations a second in applying its reflectors.
  double secular_seconds;  ///< The time for each pair of a root and a pole in one step of a merge.
};

struct Machine {
  std::string name;
  std::string device;
  std::string origin;  ///< Free text that says where and how it was measured.
  Backend backend = Backend::cpu;
  ScalarType type = ScalarType::float64;
  /// The type in the machine's file, if the kernels' times have been scaled to another.
  std::optional<ScalarType> scaled_from{};
  Sourced<int> ranks_per_node;
  Sourced<double> memory_bytes;  ///< The memory of one rank's back end.
  Sourced<std::vector<double>> speeds;
  Sourced<double> launch_seconds;
  Sourced<Crowding> crowding;
  Sourced<MessageLoad> message_load;
  Sourced<Link> within_node;
  Sourced<Link> between_nodes;
  Sourced<HostHops> host_hop_seconds;
  /// The time that a column of LU's panel takes for its trip through the host, apart from MPI.
  Sourced<double> pivot_seconds;
  std::optional<Sourced<Power>> power;
  std::optional<Sourced<double>> host_panel_flops;
  std::optional<Sourced<EigenRates>> eigen_rates;
  /// They are in the order of Kernel, and include the copies.
  Sourced<std::vector<KernelTable>> kernels;

  bool is_gpu() const { return backend == Backend::cuda; }
  int node_of(int rank) const { return rank / ranks_per_node.value; }
  double speed_of(int rank) const { return speeds.value[rank % speeds.value.size()]; }

  Cost cost_of(const KernelCall& call) const;
  /// Returns the time that the cores beside a GPU take to factor a panel.
  double host_seconds_of(const KernelCall& call) const;
  /// Returns the time that a GETRF across ranks spends on its exchanges. The process column has
  /// `nodes` nodes, with `ranks` ranks in all.
  double exchange_seconds_of(const KernelCall& call, int ranks, int nodes) const;

  /// Returns the time of a small collective among some of the hosts of a job of `ranks` ranks.
  double host_collective_seconds(int contributors, int ranks) const;
};

/// Returns ceil(log2(ranks)).
int tree_depth(int ranks);

}  // namespace rubato::sim
