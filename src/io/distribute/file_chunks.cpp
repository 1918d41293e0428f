#include "io/distribute/file_chunks.hpp"

#include <algorithm>
#include <numeric>

#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::io {

namespace {

/// Returns the most entries in a chunk. Each of up to 16 threads gets 2^18.
Index chunk_capacity(dist::Runtime& runtime) {
  // Besides the buffer, an entry needs room for its bytes or text in the file.
  constexpr Index bytes_per_entry = 128;
  const Index threads = runtime.comm().min(Index{runtime.pool().workers_for(16, 1)});
  return std::clamp<Index>(dist::spare_host_bytes(runtime) / bytes_per_entry, 1, threads << 18);
}

/// Calls `move(part of A, the same part in the ranks' buffers, this rank's chunk)` for each round.
/// Only the first `ranks` ranks get chunks.
template <class Move>
void for_each_round(dist::Runtime& runtime, const dist::View& a, Index first_col, int ranks,
                    Move move) {
  const dist::Communicator& comm = runtime.comm();
  const Index capacity = chunk_capacity(runtime);
  const bool has_whole_columns = a.rows.size <= capacity;
  const Index height = std::clamp<Index>(a.rows.size, 1, capacity);
  const Index width = std::clamp<Index>(local::ceil_div(a.cols.size, ranks), 1, capacity / height);
  // The ranks form one row if each takes whole columns, and otherwise one column.
  dist::Grid line = has_whole_columns ? dist::Grid{{1, comm.size()}, {}, 0, comm.rank()}
                                      : dist::Grid{{comm.size(), 1}, {}, comm.rank(), 0};
  const GridShape busy = has_whole_columns ? GridShape{1, ranks} : GridShape{ranks, 1};
  local::Workspace workspace = runtime.solo(a.local.on_device()).workspace();
  const local::Block buffer = dist::agree_on(comm, [&] {
    line.ranks.resize(comm.size());
    std::iota(line.ranks.begin(), line.ranks.end(), 0);
    return workspace.on_host(a.type(), height, comm.rank() < ranks ? width : 0);
  });

  for (const local::Range cols : local::pieces_of(a.all_cols(), width * busy.cols)) {
    for (const local::Range rows : local::pieces_of(a.rows_from(0), height * busy.rows)) {
      const Axis down{rows.size(), height, 0, 0, line.shape.rows, line.row};
      const Axis across{cols.size(), width, 0, 0, line.shape.cols, line.col};
      const local::Block mine = buffer.shaped(down.local_size(), across.local_size());
      move(a.sub(rows, cols), dist::View{mine, down, across, &line},
           FileChunk{rows.begin + line.row * height, first_col + cols.begin + line.col * width,
                     mine.rows, mine.cols});
    }
  }
}

void transfer_chunks(dist::Runtime& runtime, const dist::View& a, Use use, int ranks,
                     const ChunkVisitor& visit) {
  dist::for_each_resident_strip(
      runtime, a, use, [&](const dist::View& strip, local::Range columns) {
        for_each_round(
            runtime, strip.columns(columns), columns.begin, ranks,
            [&](const dist::View& part, const dist::View& buffers, const FileChunk& chunk) {
              if (use == Use::read) redistribute(runtime, part, buffers);
              visit(chunk, std::span(buffers.local.as<std::byte>(), buffers.local.bytes()));
              if (use == Use::overwrite) redistribute(runtime, buffers, part);
            });
      });
}

}  // namespace

void store_chunks(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& read) {
  transfer_chunks(runtime, a, Use::overwrite, runtime.comm().size(), read);
}

void store_chunks_from_root(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& read) {
  transfer_chunks(runtime, a, Use::overwrite, 1, read);
}

void load_chunks(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& write) {
  transfer_chunks(runtime, a, Use::read, runtime.comm().size(), write);
}

}  // namespace rubato::io
