// The host as a back end.
#pragma once

#include "local/cpu/crew.hpp"
#include "local/device.hpp"

namespace rubato::local::cpu {

constexpr Index lone_block(Method /*method*/, Index extent) {
  return BlockRule{48, 192, 4}.for_extent(extent);
}

inline constexpr Tuning tuning{.block = {48, 192, 12},
                               .lone_block = lone_block,
                               .decent_block = 96,
                               .chunk_columns = 2048,
                               .message_bytes = 2 << 20,
                               .transfer_bytes = 2 << 20};

std::unique_ptr<Device> make_device(Crew& crew);

}  // namespace rubato::local::cpu
