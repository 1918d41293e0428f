// Matrices that are dealt alike are copied where they lie. Others pass through the hosts, a tile at
// a time, since a rank that holds part of one may have no GPU to pack the other on.
#include "dist/redistribute.hpp"

#include "dist/agreement.hpp"
#include "local/cpu/kernels.hpp"
#include "local/stager.hpp"

namespace rubato::dist {

namespace {

/// For each rank along another axis, the runs of my local indices that it holds there.
using Runs = std::vector<std::vector<Range>>;

Runs runs_by_owner(const Axis& mine, const Axis& other) {
  Runs runs(other.ranks);
  for (Index begin = 0, size = mine.local_size(); begin < size;) {
    const Index global = mine.global(begin);
    const Index end = begin + std::min(mine.block_end(global), other.block_end(global)) - global;
    std::vector<Range>& owners = runs[other.owner(global)];
    if (!owners.empty() && owners.back().end == begin) {
      owners.back().end = end;
    } else {
      owners.push_back({begin, end});
    }
    begin = end;
  }
  return runs;
}

/// One end of an all-to-all: my entries of a view, grouped by who holds them in the other view.
class Parcels {
 public:
  Parcels(const View& mine, const View& other, const Block& buffer, int ranks)
      : bytes(ranks), offsets(ranks) {
    const Runs rows = runs_by_owner(mine.rows, other.rows);
    const Runs cols = runs_by_owner(mine.cols, other.cols);
    const Block room = buffer.retyped(mine.type());
    Index used = 0;
    for (int p = 0; p < other.rows.ranks; ++p) {
      for (int q = 0; q < other.cols.ranks; ++q) {
        const Block packed = room.shaped(total(rows[p]), total(cols[q]), used);
        bytes[other.rank_at(p, q)] = narrow(packed.bytes());
        offsets[other.rank_at(p, q)] = narrow(used * size_of(mine.type()));
        used += packed.size();
        if (!packed.empty()) parcels_.push_back({rows[p], cols[q], packed});
      }
    }
  }

  /// Calls `visit(part of local, its place in the buffer)` for every part.
  template <class Visit>
  void for_each_part(const Block& local, Visit visit) const {
    for (const Parcel& parcel : parcels_) {
      Index j = 0;
      for (const Range cols : parcel.cols) {
        Index i = 0;
        for (const Range rows : parcel.rows) {
          visit(local.sub(rows.begin, cols.begin, rows.size(), cols.size()),
                parcel.packed.sub(i, j, rows.size(), cols.size()));
          i += rows.size();
        }
        j += cols.size();
      }
    }
  }

  std::vector<int> bytes;
  std::vector<int> offsets;

 private:
  struct Parcel {
    std::vector<Range> rows, cols;
    Block packed;
  };

  static Index total(const std::vector<Range>& runs) {
    Index sum = 0;
    for (const Range run : runs) sum += run.size();
    return sum;
  }

  std::vector<Parcel> parcels_;
};

/// The shape of a tile of which no rank holds more than `capacity` entries, in either view.
std::pair<Index, Index> tile_shape(const View& a, const View& b, Index capacity) {
  Index m = a.rows.size;
  Index n = a.cols.size;
  for (;;) {
    const Index height = std::max(most_held(a.rows, m), most_held(b.rows, m));
    const Index width = std::max(most_held(a.cols, n), most_held(b.cols, n));
    if (height <= capacity / width) return {m, n};
    // Tall tiles have long runs.
    Index& side = width == 1 || height / 64 > width ? m : n;
    side = local::ceil_div(side, 2);
  }
}

/// A stand-in on the host for a block that is not there, laid out and conjugated as it is.
Block stand_in(const Block& block, const Block& buffer) {
  const Block staged = buffer.retyped(block.type).shaped_like(block);
  return block.conjugated ? staged.conj() : staged;
}

void through_hosts(Runtime& runtime, Team& solo, const View& from, const View& to) {
  const Communicator& comm = runtime.comm();
  const std::span<const local::Buffer> buffers = runtime.bounce_buffers();
  const Block outbox = buffers[0].block();
  const Block inbox = buffers[1].block();
  const Block staging = buffers[2].block();
  const auto copy_now = [&](const Block& source, const Block& target) {
    solo.panel_lane().copy(source, target);
    solo.scheduler().wait(solo.panel_lane().record(), "the tile has been copied");
    solo.scheduler().on_host<std::byte>(staging);
  };

  const auto [m, n] = tile_shape(from, to, outbox.bytes() / size_of(from.type()));
  for (const Range cols : pieces_of(from.all_cols(), n)) {
    for (const Range rows : pieces_of(from.rows_from(0), m)) {
      const View source = from.sub(rows, cols);
      const View target = to.sub(rows, cols);
      const Parcels out(source, target, outbox, comm.size());
      const Parcels in(target, source, inbox, comm.size());

      const Block leaving = from.local.on_host() ? source.local : stand_in(source.local, staging);
      if (!from.local.on_host()) copy_now(source.local, leaving);
      out.for_each_part(leaving, [](const Block& part, const Block& packed) {
        local::cpu::run(local::Copy{part, packed});
      });
      check_mpi(MPI_Alltoallv(outbox.data, out.bytes.data(), out.offsets.data(), MPI_BYTE,
                              inbox.data, in.bytes.data(), in.offsets.data(), MPI_BYTE,
                              comm.get()));
      runtime.bytes_sent() += leaving.bytes() - out.bytes[comm.rank()];

      // A rank that has failed may have sent anything, which must not reach a caller's matrix.
      if (!comm.all(solo.scheduler().is_computing())) return;
      const Block arriving = to.local.on_host() ? target.local : stand_in(target.local, staging);
      in.for_each_part(arriving, [](const Block& part, const Block& packed) {
        local::cpu::run(local::Copy{packed, part});
      });
      if (!to.local.on_host()) copy_now(arriving, target.local);
    }
  }
}

}  // namespace

void redistribute(Runtime& runtime, const View& from, const View& to) {
  if (from.rows.size == 0 || from.cols.size == 0) return;
  Team& solo = runtime.solo(from.local.on_device() || to.local.on_device());
  const bool same_form =
      from.local.transposed == to.local.transposed && from.local.conjugated == to.local.conjugated;
  const bool same_side = from.local.on_device() == to.local.on_device();
  Workspace workspace = solo.workspace();
  const bool both_filed = from.local.on_disk() && to.local.on_disk();
  if (!from.is_dealt_like(to) || !(same_form || same_side) || both_filed) {
    through_hosts(runtime, solo, from, to);
  } else if (same_side) {
    solo.panel_lane().copy(from.local, to.local);
  } else {
    const Block& outside = from.local.on_device() ? to.local : from.local;
    const Index piece_bytes = std::clamp<Index>(runtime.ledger().host.room() / 4, size_of(Type::z),
                                                solo.tuning().transfer_bytes);
    agree_on(runtime.comm(), [&] {
      return local::Stager(workspace, outside, piece_bytes);
    }).copy(solo.scheduler(), from.local, to.local);
  }
  solo.settle();
}

}  // namespace rubato::dist
