// A GPU's meter and clock, through NVML. It is loaded at run time, since a node may not have it.
#pragma once

#include "power/hardware/clock_domain.hpp"
#include "power/hardware/meter.hpp"
#include "rubato/options.hpp"

namespace rubato::power {

// `library` is a name or a path for dlopen. A card is found by its UUID, because NVML and CUDA
// number the cards differently. The `open` functions return null if there is no such library or
// card.

/// Also returns null if the card has no energy counter.
std::unique_ptr<Meter> open_gpu_meter(const std::string& library, const std::string& uuid);

/// Returns the card's current clock in MHz, if it is known. Reading it needs no privilege.
std::optional<Index> read_gpu_clock(const std::string& library, const std::string& uuid);

/// NVML cannot tell whether a card's clocks are locked, so `lock` says what to restore.
std::unique_ptr<ClockDomain> open_gpu_domain(const std::string& library, const std::string& uuid,
                                             std::optional<ClockLock> lock);

}  // namespace rubato::power
