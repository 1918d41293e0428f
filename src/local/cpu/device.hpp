// The host as a back end.
#pragma once

#include "local/cpu/crew.hpp"
#include "local/device.hpp"

namespace rubato::local::cpu {

inline constexpr Tuning tuning{.block = {48, 192, 12},
                               .lone_blocks = {{{48, 192, 4}, {48, 192, 4}, {48, 192, 4}}},
                               .decent_block = 96,
                               .chunk_columns = 2048,
                               .message_bytes = 2 << 20,
                               .transfer_bytes = 2 << 20};

std::unique_ptr<Device> make_device(Crew& crew);

}  // namespace rubato::local::cpu
