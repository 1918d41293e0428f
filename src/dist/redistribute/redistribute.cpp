// Matrices with the same distribution need only a local copy. Others pass through host memory one
// tile at a time, because a rank that holds a part of one matrix may have no GPU on which to pack
// the other.
#include "dist/redistribute/redistribute.hpp"

#include "dist/comm/agreement.hpp"
#include "dist/redistribute/shared_memory.hpp"
#include "dist/redistribute/tiles.hpp"
#include "local/algorithms/stager.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

/// Element r lists the runs of this rank's local indices that rank r holds on another axis.
using Runs = std::vector<std::vector<Range>>;

Runs runs_by_owner(const Axis& mine, const Axis& other) {
  Runs runs(other.ranks);
  for (const SharedRun& run : shared_runs(mine, other)) {
    std::vector<Range>& owners = runs[run.owner];
    if (owners.empty() || owners.back().end != run.mine.begin) owners.push_back(run.mine);
    owners.back().end = run.mine.end;
  }
  return runs;
}

/// Lays out the send or the receive buffer of an all-to-all. This rank's entries of one view are
/// grouped by the rank that holds them in the other view.
class PackedLayout {
 public:
  PackedLayout(const View& mine, const View& other, const Block& buffer, int ranks)
      : bytes(ranks), offsets(ranks) {
    const Runs rows = runs_by_owner(mine.rows, other.rows);
    const Runs cols = runs_by_owner(mine.cols, other.cols);
    const Block typed = buffer.retyped(mine.type());
    Index used = 0;
    for (int p = 0; p < other.rows.ranks; ++p) {
      for (int q = 0; q < other.cols.ranks; ++q) {
        const Block packed = typed.shaped(total(rows[p]), total(cols[q]), used);
        bytes[other.rank_at(p, q)] = narrow(packed.bytes());
        offsets[other.rank_at(p, q)] = narrow(used * size_of(mine.type()));
        used += packed.size();
        if (!packed.empty()) peers_.push_back({rows[p], cols[q], packed});
      }
    }
  }

  /// Calls `visit(part of local, its block in the buffer)` for every part.
  template <class Visit>
  void for_each_part(const Block& local, Visit visit) const {
    for (const PeerBlock& peer : peers_) {
      Index j = 0;
      for (const Range cols : peer.cols) {
        Index i = 0;
        for (const Range rows : peer.rows) {
          visit(local.sub(rows.begin, cols.begin, rows.size(), cols.size()),
                peer.packed.sub(i, j, rows.size(), cols.size()));
          i += rows.size();
        }
        j += cols.size();
      }
    }
  }

  std::vector<int> bytes;
  std::vector<int> offsets;

 private:
  struct PeerBlock {
    std::vector<Range> rows, cols;
    Block packed;
  };

  static Index total(const std::vector<Range>& runs) {
    Index sum = 0;
    for (const Range run : runs) sum += run.size();
    return sum;
  }

  std::vector<PeerBlock> peers_;
};

void through_hosts(Runtime& runtime, GridExecutor& solo, const View& from, const View& to) {
  const Communicator& comm = runtime.comm();
  const std::span<const local::Buffer> buffers = runtime.bounce_buffers();
  const Block send_buffer = buffers[0].block();
  const Block receive_buffer = buffers[1].block();
  const Block staging = buffers[2].block();
  const auto on_host = [&](const Block& block) {
    return block.on_host() ? block : staging_block(block, staging, block.rows, block.cols);
  };

  const auto [m, n] = tile_shape(from, to, send_buffer.bytes() / size_of(from.type()));
  for (const Range cols : pieces_of(from.all_cols(), n)) {
    for (const Range rows : pieces_of(from.rows_from(0), m)) {
      const View source = from.sub(rows, cols);
      const View target = to.sub(rows, cols);
      const PackedLayout out(source, target, send_buffer, comm.size());
      const PackedLayout in(target, source, receive_buffer, comm.size());

      const Block host_source = on_host(source.local);
      if (!from.local.on_host()) copy_tile(solo, source.local, host_source, staging);
      out.for_each_part(host_source, [](const Block& part, const Block& packed) {
        local::cpu::run(local::Copy{part, packed});
      });
      check_mpi(MPI_Alltoallv(send_buffer.data, out.bytes.data(), out.offsets.data(), MPI_BYTE,
                              receive_buffer.data, in.bytes.data(), in.offsets.data(), MPI_BYTE,
                              comm.get()));
      runtime.bytes_sent() += host_source.bytes() - out.bytes[comm.rank()];

      // A rank that has failed may have sent garbage, which must not reach the caller's matrix.
      if (!comm.all(solo.scheduler().is_computing())) return;
      const Block host_target = on_host(target.local);
      in.for_each_part(host_target, [](const Block& part, const Block& packed) {
        local::cpu::run(local::Copy{packed, part});
      });
      if (!to.local.on_host()) copy_tile(solo, host_target, target.local, staging);
    }
  }
}

}  // namespace

void redistribute(Runtime& runtime, const View& from, const View& to) {
  if (from.rows.size == 0 || from.cols.size == 0) return;
  GridExecutor& solo = runtime.solo(from.local.on_device() || to.local.on_device());
  const bool transposes = from.local.transposed != to.local.transposed;
  const bool has_disk = from.local.on_disk() || to.local.on_disk();
  // The Stager's threads can transpose on the way, but only from or to host memory.
  const bool can_stage = from.local.conjugated == to.local.conjugated && !(transposes && has_disk);
  const bool same_side = from.local.on_device() == to.local.on_device();
  Workspace workspace = solo.workspace();
  const bool both_on_disk = from.local.on_disk() && to.local.on_disk();
  if (!from.is_distributed_like(to) || !(can_stage || same_side) || both_on_disk) {
    if (!redistribute_in_shared_memory(runtime, solo, from, to))
      through_hosts(runtime, solo, from, to);
  } else if (same_side) {
    solo.panel_lane().copy(from.local, to.local);
  } else {
    const Block& outside = from.local.on_device() ? to.local : from.local;
    const Index piece_bytes = std::clamp<Index>(runtime.tracker().host.headroom() / 4,
                                                size_of(Type::z), solo.tuning().transfer_bytes);
    agree_on(runtime.comm(), [&] {
      return local::Stager(workspace, outside, piece_bytes, 0, transposes);
    }).copy(solo.scheduler(), from.local, to.local);
  }
  solo.synchronize();
}

}  // namespace rubato::dist
