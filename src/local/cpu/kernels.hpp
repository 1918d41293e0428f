// The host kernel for every operation.
#pragma once

#include "local/cpu/thread_pool.hpp"
#include "local/ops/operation.hpp"

namespace rubato::local::cpu {

/// Runs an operation, on the thread pool or on the BLAS's own threads where that is faster.
void execute(const Operation& operation, ThreadPool& pool);
Index scratch_bytes(const Operation& operation, const ThreadPool& pool);

// Gemm, Herk, Trsm and Copy accept any views. The others accept the views that their operations
// document. Only the kernels that take the thread pool use its threads.

// blas.cpp

/// The BLAS adds the terms of a product in sequence, so its error can grow in proportion to the
/// inner dimension. A Gemm that is deeper than this is summed pairwise.
inline constexpr Index deepest_product = 1 << 16;

void run(const Gemm& op);
void run(const Herk& op);
void run(const Hemm& op);
void run(const Trsm& op);
void run(const Trmm& op);

// elementwise.cpp
void run(const Copy& op);
void run(const Fill& op);
void run(const MoveRows& op);
void run(const ReduceColumns& op);
void run(const Scale& op);

// add.cpp
void run(const Add& op);
void run(const DotColumns& op);

// swaps.cpp
void run(const Swap& op);
void run(const Interchange& op);

// column_pivoting.cpp
void run(const Squares& op);
void run(const FindPivotColumn& op);
void run(const TakeColumn& op);
void run(const ReflectColumn& op);

// generate.cpp
void run(const Generate& op, ThreadPool& pool);

// sketch.cpp
void run(const Randomize& op);
void run(const OrderColumns& op);
Index scratch_for(const OrderColumns& op, const ThreadPool& pool);

// precision.cpp
void run(const Demote& op);
void run(const Split& op);
void run(const SplitGemm& op);

// residues.cpp
void run(const BalanceColumns& op);
void run(const SplitResidues& op);
void run(const ResidueGemm& op);

// eigen_kernels.cpp, bulge_chasing.cpp and diamonds.cpp
void run(const Hetrd& op);
void run(const Rotate& op);
void run(const Secular& op, ThreadPool& pool);
void run(const SecularVectors& op);
void run(const ChaseBulges& op, ThreadPool& pool);
void run(const ApplyDiamonds& op, ThreadPool& pool);
Index scratch_for(const Hetrd& op, const ThreadPool& pool);
inline Index scratch_for(const ApplyDiamonds& /*op*/, const ThreadPool& /*pool*/) { return 0; }

/// Runs one step of a sweep, and stores its reflector in a column of the operation's store.
/// `vectors` has `sweep_vectors` columns as long as the band is wide. The first carries the
/// reflector from one step to the next, and the others are workspace.
void run_step(const ChaseBulges& op, Index sweep, Index position, Index store_column,
              const Block& vectors);
inline constexpr Index sweep_vectors = 6;

// ldl_kernels.cpp
void run(const CopySegments& op);
void run(const CombineRows& op);

// lu_panel.cpp, qr_panel.cpp and cholesky_panel.cpp
void run(const Potrf& op, ThreadPool& pool);
void run(const Getrf& op, ThreadPool& pool);
void run(const Geqrf& op, ThreadPool& pool);
void run(const Reconstruct& op);
inline Index scratch_for(const Potrf& /*op*/, const ThreadPool& /*pool*/) { return 0; }
Index scratch_for(const Getrf& op, const ThreadPool& pool);
Index scratch_for(const Geqrf& op, const ThreadPool& pool);

}  // namespace rubato::local::cpu
