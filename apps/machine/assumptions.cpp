#include "machine/assumptions.hpp"

#include <fmt/format.h>

#include "common/scalar_type.hpp"

namespace rubato::sim {

namespace {

std::string in_words(const Link& link, const char* where) {
  return fmt::format("{}, each rank moves {:g} GB/s each way, and a hop takes {:g} µs.", where,
                     link.bytes_per_second / 1e9, link.hop_seconds * 1e6);
}

std::string in_words(const Power& power) {
  std::vector<std::string> states;
  for (const PowerState& state : power.states) {
    states.push_back(fmt::format("{:g} W at {:.0f}%", state.watts,
                                 100 * state.speed / power.states.front().speed));
  }
  return fmt::format("A busy rank draws {} of full speed.", fmt::join(states, ", "));
}

}  // namespace

std::vector<std::string> assumptions_of(const Machine& machine) {
  std::vector<std::string> sentences;
  const auto add = [&](const auto& figure, const std::string& sentence) {
    if (figure.source == Source::assumed) sentences.push_back(sentence);
  };
  add(machine.ranks_per_node, fmt::format("Ranks per node: {}.", machine.ranks_per_node.value));
  add(machine.memory_bytes,
      fmt::format("A rank has {:.4g} GB of memory.", machine.memory_bytes.value / 1e9));
  add(machine.speeds,
      machine.speeds.value.size() == 1
          ? fmt::format("All ranks have the relative speed {:g}.", machine.speed_of(0))
          : fmt::format("The ranks' relative speeds repeat as {:g}.",
                        fmt::join(machine.speeds.value, ", ")));
  add(machine.kernels, machine.scaled_from
                           ? fmt::format("The kernels' times are scaled from those of type {}.",
                                         app::type_letter(*machine.scaled_from))
                           : "The kernels take the times in the machine file.");
  add(machine.launch_seconds,
      fmt::format("A launch takes {:g} µs.", machine.launch_seconds.value * 1e6));
  add(machine.crowding,
      fmt::format("Beside a large kernel, small ones take {:g} times as long and {:g}% of the GPU.",
                  machine.crowding.value.stretch, 100 * machine.crowding.value.load));
  add(machine.message_load,
      fmt::format("A message takes {:g}% of a back end while it waits, and {:g}% while it moves.",
                  100 * machine.message_load.value.waiting,
                  100 * machine.message_load.value.moving));
  add(machine.within_node, in_words(machine.within_node.value, "Within a node"));
  add(machine.between_nodes, in_words(machine.between_nodes.value, "Between nodes"));
  const HostHops& hop = machine.host_hop_seconds.value;
  add(machine.host_hop_seconds,
      fmt::format("A small message of a host takes {:g} µs within a node, and {:g} µs beyond it.",
                  hop.within_node * 1e6, hop.between_nodes * 1e6));
  add(machine.pivot_seconds, fmt::format("A pivot that passes through the host adds {:g} µs.",
                                         machine.pivot_seconds.value * 1e6));
  if (const auto& power = machine.power) {
    add(*power, in_words(power->value));
    // A sweep of the clocks measures only the busy states.
    sentences.push_back(fmt::format("An idle rank draws {:g} W, and a clock switches in {:g} ms.",
                                    power->value.idle_watts, power->value.switch_seconds * 1e3));
  }
  if (const auto& flops = machine.host_panel_flops)
    add(*flops, fmt::format("A host factors panels at {:g} GFLOP/s.", flops->value / 1e9));
  if (const auto& rates = machine.eigen_rates)
    add(*rates, "The eigensolver's own kernels have the rates in the machine file.");
  return sentences;
}

}  // namespace rubato::sim
