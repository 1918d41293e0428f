// The launchers of Rubato's own CUDA kernels. Each enqueues on a stream, and takes device blocks.
#pragma once

#include <cuda_runtime_api.h>

#include "local/ops/operation.hpp"

namespace rubato::local::cuda {

void launch(cudaStream_t stream, const Copy& op);
void launch(cudaStream_t stream, const Fill& op);
void launch(cudaStream_t stream, const Add& op);
void launch(cudaStream_t stream, const DotColumns& op);
void launch(cudaStream_t stream, const MoveRows& op);
void launch(cudaStream_t stream, const Swap& op);
void launch(cudaStream_t stream, const Interchange& op);
void launch(cudaStream_t stream, const ReduceColumns& op);
void launch(cudaStream_t stream, const Scale& op);
void launch(cudaStream_t stream, const Squares& op);
void launch(cudaStream_t stream, const FindPivotColumn& op);
void launch(cudaStream_t stream, const TakeColumn& op);
void launch(cudaStream_t stream, const ReflectColumn& op);
void launch(cudaStream_t stream, const Randomize& op);
void launch(cudaStream_t stream, const Generate& op);
void launch(cudaStream_t stream, const Demote& op);
void launch(cudaStream_t stream, const Split& op);
void launch(cudaStream_t stream, const CopySegments& op);
void launch(cudaStream_t stream, const CombineRows& op);
void launch(cudaStream_t stream, const Secular& op);
void launch(cudaStream_t stream, const Rotate& op);
void launch(cudaStream_t stream, const SecularVectors& op);
void launch(cudaStream_t stream, const ChaseBulges& op, int multiprocessors);

/// The scratch must hold four columns of A, and shared memory three.
void launch(cudaStream_t stream, const Hetrd& op, int multiprocessors);

void launch(cudaStream_t stream, const ApplyDiamonds& op, int multiprocessors);
Index scratch_bytes_for(const ApplyDiamonds& op);

void launch(cudaStream_t stream, const Potrf& op);
Index scratch_bytes_for(const Potrf& op);

/// The operation's scratch must hold two doubles for each column.
void launch(cudaStream_t stream, const OrderColumns& op, int multiprocessors);

/// Keeps `blocks` multiprocessors to itself for some time.
void launch_spin(cudaStream_t stream, int blocks, double seconds);

/// Adds `count` arrays to C. They have C's shape, and are packed one after another in `terms`.
void launch_add_terms(cudaStream_t stream, const void* terms, Index count, const Block& c);

/// Returns the largest order that `launch_leaf` accepts, which is limited by shared memory.
constexpr Index trsm_leaf_order(Index scalar_bytes) { return scalar_bytes > 8 ? 64 : 128; }

void launch_leaf(cudaStream_t stream, const Trsm& op);

/// Solves for one vector, with a triangle of any order. Each stream needs its own scratch.
void launch_substitution(cudaStream_t stream, const Trsm& op, void* scratch);
Index substitution_scratch_bytes();

inline constexpr Index unpivoted_leaf_order = 32;

/// A - S = L U, where `signs` receives the diagonal of S. If `signs` is empty, S is zero.
void launch_unpivoted_lu_leaf(cudaStream_t stream, const Block& a, const Block& signs);

/// Completes a Reconstruct, once `q` holds the LU factors and `tau` holds the signs.
void launch_finish_reconstruct(cudaStream_t stream, const Reconstruct& op);

/// The launch shape for the leaves of a recursive LU panel. A leaf must fit in registers, so a
/// taller panel has narrower leaves.
struct LuLeaves {
  int rows_per_thread;
  Index width;
  bool is_in_first_block;  ///< The first thread block has all the rows, and the others only swap.
  int blocks;  ///< Each occupies a multiprocessor. At least half of those stay free for the update.
};

struct Mailbox;

/// `is_shared` says that other ranks have more rows of the panel.
LuLeaves plan_lu_leaves(const Block& panel, bool is_shared, int multiprocessors);
Index lu_leaf_scratch_bytes();

/// Factors `columns`, which must be up to date, and applies their row swaps to the whole panel.
/// With a mailbox, the kernel waits there for the host to choose each pivot.
void launch_lu_leaf(cudaStream_t stream, const Getrf& op, const LuLeaves& leaves, Range columns,
                    Mailbox* mailbox);

}  // namespace rubato::local::cuda
