// Our own kernels. Each enqueues on a stream, and takes blocks in device memory.
#pragma once

#include <cuda_runtime_api.h>

#include "local/operation.hpp"

namespace rubato::local::cuda {

void launch(cudaStream_t stream, const Copy& op);
void launch(cudaStream_t stream, const Fill& op);
void launch(cudaStream_t stream, const MoveRows& op);
void launch(cudaStream_t stream, const Magnitudes& op);

/// The order of the largest triangle that the two leaf kernels take.
inline constexpr Index leaf_order = 32;

/// By substitution, with a thread for each right-hand side.
void launch_leaf(cudaStream_t stream, const Trsm& op);

/// A - S = L U, where `signs` gets the diagonal of S.
void launch_signed_lu_leaf(cudaStream_t stream, const Block& a, const Block& signs);

/// The rest of a Reconstruct, once `q` has the LU factors and `tau` the signs.
void launch_after_signed_lu(cudaStream_t stream, const Reconstruct& op);

inline constexpr Index lu_leaf_width = 16;

/// The multiprocessors that an LU leaf of this panel takes, or 0 if the panel is too tall for it.
Index lu_leaf_blocks(const Block& panel);
Index lu_leaf_scratch_bytes();

/// Factors some columns of the panel, which are up to date, and swaps the rows of all the others.
void launch_lu_leaf(cudaStream_t stream, const Getrf& op, Index first_column, Index columns);

/// Makes `op.info` from cuSOLVER's, which may have let a NaN pass.
void launch_pivot_check(cudaStream_t stream, const Potrf& op, const int* solver_info);

/// Sets `*found`, which must start as 0, if A holds a NaN.
void launch_nan_search(cudaStream_t stream, const Block& a, int* found);

/// Makes A's diagonal NaN if `*found` is set.
void launch_nan_restore(cudaStream_t stream, const Block& a, const int* found);

}  // namespace rubato::local::cuda
