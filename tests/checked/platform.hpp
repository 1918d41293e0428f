// The checked back end: a GPU's rules, enforced on the CPU.
//
// Its memory starts as NaN and faults when the host touches it. Its queues run only when polled, in
// a random order that respects their events and nothing else. Its stand-in for NCCL runs one
// transfer at a time, and fails if two ranks issue theirs in different orders.
#pragma once

#include <mpi.h>

#include <limits>
#include <memory>

#include "checked/race_detector.hpp"
#include "dist/comm/communicator.hpp"

namespace rubato::test {

inline constexpr Index never = std::numeric_limits<Index>::max();

enum class NcclFault { none, init_fails, init_hangs, transfer_fails, transfer_hangs };

class CheckedPlatform : public local::Platform {
 public:
  /// Collective. By default each rank has a GPU of its own, and a race fails the running test.
  explicit CheckedPlatform(MPI_Comm comm);
  ~CheckedPlatform() override;  ///< Collective.

  std::vector<local::GpuInfo> gpus() override { return visible; }
  std::unique_ptr<local::Device> open(int index) override;
  bool has_nccl() override { return true; }
  local::Tuning tuning() const override { return sizes; }

  std::vector<local::GpuInfo> visible;
  /// These sizes are tiny, so that small matrices take every path that cuts work into pieces.
  local::Tuning sizes{.block = {4, 16, 12},
                      .depth = {4, 16, 1},
                      .method_block =
                          [](const local::Purpose&, Index extent, bool is_one_rank) {
                            return local::BlockRule{4, 16, is_one_rank ? 4 : 12}.for_extent(extent);
                          },
                      .least_good_block = 4,
                      .gathered_rows = 20,
                      .chunk_columns = 24,
                      .message_bytes = 2048,
                      .transfer_bytes = 4096,
                      .eigen = {4, {4, 12, 1}, {4, 8, 2}, 2, 4, 9, 6},
                      .least_ldl_order = 24,
                      .ldl_candidates = 4,
                      .diagonal_square = 8,
                      .inverse_leaf = 16,
                      .emulation = {.tile = 2,
                                    .piece_rows = 16,
                                    .piece_columns = 24,
                                    .piece_depth = 32,
                                    .least_size = 5,
                                    .least_volume = 2000,
                                    .deepest_update = 32}};
  bool host_may_touch = false;  ///< Lets the host access device memory, as CUDA-aware MPI does.
  bool delays = false;          ///< Makes the queues sleep now and then.
  unsigned seed = 0;
  double brief_volume = 0;

  Index memory_limit = never;
  // Each countdown makes the call that finds it at 0 fail.
  Index allocations_until_failure = never;
  Index operations_until_failure = never;
  Index handles_until_failure = never;  ///< It counts the device, its queues and its events.
  bool failure_is_fatal = false;  ///< Makes events and transfers fail too, as after a real fault.
  bool has_failed = false;
  bool nccl_fails_to_start = false;
  NcclFault nccl_fault = NcclFault::none;
  bool nccl_orders_launches = true;  ///< If it does not, transfers that could overlap fail.
  Index nccl_comm_bytes = 0;         ///< A communicator takes this memory at its first transfer.
  int nccl_comms_made = 0;

  RaceDetector detector;
  int pins = 0;
  std::vector<std::optional<void*>> waits_for_caller;  ///< The stream that each wait named.
  std::string opened;                                  ///< The UUID of the GPU in use, if any.
  dist::Communicator network;
};

}  // namespace rubato::test
