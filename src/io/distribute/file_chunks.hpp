// Moves a matrix between its block-cyclic layout and the column-major order of a file.
//
// In every round, each rank reads or writes one chunk, and the chunks are redistributed to or from
// their owners. The file system therefore sees few, large requests, and a failed request affects
// only one rank.
#pragma once

#include <functional>
#include <span>

#include "dist/context/runtime.hpp"
#include "io/file_chunk.hpp"

namespace rubato::io {

/// Takes this rank's chunk, and a buffer for its entries. The chunks of a round lie in the file in
/// the order of the ranks. Ranks that are left over get an empty one.
using ChunkVisitor = std::function<void(const FileChunk& chunk, std::span<std::byte> entries)>;

// All are collective, take a matrix in any memory, and call the visitor on all ranks at once.

/// Sets A to the entries that `read` puts in the buffer.
void store_chunks(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& read);
/// Does the same, but rank 0 gets all the chunks, in the order of the file.
void store_chunks_from_root(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& read);
/// Gives `write` all the entries of A.
void load_chunks(dist::Runtime& runtime, const dist::View& a, const ChunkVisitor& write);

}  // namespace rubato::io
