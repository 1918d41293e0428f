// A cluster as the simulator knows it. docs/simulator.md says what each figure means.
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
  double bytes_per_second;  ///< For each rank, each way.
  double hop_seconds;
};

/// What a chain of small kernels and a large one do to each other on one GPU.
struct Crowding {
  double stretch = 1;  ///< How many times longer the chain takes.
  double load = 0;     ///< The share of the GPU that it takes from the large one.
};

/// The share of the back end that a message takes.
struct MessageLoad {
  double waiting = 0;
  double moving = 0;
};

struct PowerState {
  double speed, watts;
};

struct Power {
  double idle_watts;
  std::vector<PowerState> states;  ///< The first is the one that the kernels were measured in.
  double clock_step;               ///< Between the levels of a clock, as a share of full speed.
  double switch_seconds;

  /// While busy at a share of full speed. From state to state, what is over `idle_watts` follows a
  /// power of the speed.
  double watts(double share) const;
  /// The same, with that power everywhere.
  Power by_law(double exponent) const;
};

struct Machine {
  std::string name;
  std::string device;
  std::string origin;  ///< Free text: where and how it was measured.
  Backend backend = Backend::cpu;
  ScalarType type = ScalarType::float64;
  Sourced<int> ranks_per_node;
  Sourced<double> memory_bytes;  ///< That a rank's back end has.
  Sourced<std::vector<double>> speeds;
  Sourced<double> launch_seconds;
  Sourced<Crowding> crowding;
  Sourced<MessageLoad> message_load;
  Sourced<Link> within_node;
  Sourced<Link> between_nodes;
  std::optional<Sourced<Power>> power;
  std::optional<Sourced<double>> host_panel_flops;
  Sourced<std::vector<KernelTable>> kernels;  ///< In the order of Kernel, and with the copies.

  bool is_gpu() const { return backend == Backend::cuda; }
  int node_of(int rank) const { return rank / ranks_per_node.value; }
  double speed_of(int rank) const { return speeds.value[rank % speeds.value.size()]; }

  Cost cost_of(const KernelCall& call) const;
  /// Of a panel that the cores beside a GPU factor.
  double host_seconds_of(const KernelCall& call) const;
  /// For the hosts of so many ranks to hear from each other.
  double agreement_seconds(int ranks) const;
};

/// Of a tree over so many ranks.
int tree_depth(int ranks);

}  // namespace rubato::sim
