// The panel factorizations of a CudaQueue: by cuSOLVER, except for the LU of a tall panel.
#include "local/cuda/kernels.hpp"
#include "local/cuda/queue.hpp"

namespace rubato::local::cuda {

namespace {

/// The scratch begins with cuSOLVER's `info` and a flag of ours, padded to keep the rest aligned.
constexpr Index info_bytes = 256;

cudaDataType type_of(const Block& a) {
  return with_scalar(
      a.type, []<class T>(T) { return pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F); });
}

}  // namespace

cusolverDnHandle_t CudaQueue::solver() {
  if (!solver_) {
    solver_ = create<decltype(solver_)>(cusolverDnCreate);
    check(cusolverDnSetStream(solver_.get(), stream()));
  }
  return solver_.get();
}

Index CudaQueue::scratch_bytes(const Operation& operation) {
  const ContextScope scope(context_);
  return std::visit(
      [&](const auto& op) -> Index {
        if constexpr (requires { op.scratch; }) {
          if (!op.a.empty()) return info_bytes + static_cast<Index>(scratch_for(op).device);
        }
        return 0;
      },
      operation);
}

CudaQueue::Scratch CudaQueue::scratch_for(const Potrf& op) {
  Scratch bytes;
  check(cusolverDnXpotrf_bufferSize(solver(), nullptr, fill_of(op.uplo), op.a.rows, type_of(op.a),
                                    op.a.data, op.a.ld, type_of(op.a), &bytes.device, &bytes.host));
  return bytes;
}

CudaQueue::Scratch CudaQueue::scratch_for(const Getrf& op) {
  if (suits_own_lu(op.a)) return {static_cast<std::size_t>(lu_leaf_scratch_bytes())};
  Scratch bytes;
  check(cusolverDnXgetrf_bufferSize(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a),
                                    op.a.data, op.a.ld, type_of(op.a), &bytes.device, &bytes.host));
  return bytes;
}

CudaQueue::Scratch CudaQueue::scratch_for(const Geqrf& op) {
  Scratch bytes;
  check(cusolverDnXgeqrf_bufferSize(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a),
                                    op.a.data, op.a.ld, type_of(op.a), op.tau.data, type_of(op.a),
                                    &bytes.device, &bytes.host));
  return bytes;
}

/// Calls `call` with the five arguments that each of cuSOLVER's factorizations ends in.
template <class Panel, class Call>
void CudaQueue::with_scratch(const Panel& op, Call call) {
  const Block& scratch = op.scratch;
  host_scratch_.resize(std::max(host_scratch_.size(), scratch_for(op).host));
  check(call(scratch.rows_from(info_bytes).data, scratch.bytes() - info_bytes, host_scratch_.data(),
             host_scratch_.size(), scratch.as<int>()));
}

void CudaQueue::run(const Potrf& op) {
  with_scratch(op, [&](auto... scratch) {
    return cusolverDnXpotrf(solver(), nullptr, fill_of(op.uplo), op.a.rows, type_of(op.a),
                            op.a.data, op.a.ld, type_of(op.a), scratch...);
  });
  launch_pivot_check(stream(), op, op.scratch.as<int>());
}

/// cuSOLVER's panel takes the whole GPU, and so stops the update. That is the quicker way only when
/// there is little update left.
bool CudaQueue::suits_own_lu(const Block& panel) const {
  constexpr Index fewest_rows = 8192;
  const Index blocks = lu_leaf_blocks(panel);
  return panel.rows > fewest_rows && blocks > 0 && blocks <= multiprocessors_ / 2;
}

void CudaQueue::own_lu(const Getrf& op, Index first, Index count) {
  if (count <= lu_leaf_width) return launch_lu_leaf(stream(), op, first, count);
  const Index left = ceil_div(count / 2, lu_leaf_width) * lu_leaf_width;
  const Index middle = first + left;
  const Block l = op.a.sub(first, first, op.a.rows - first, left);
  const Block right = op.a.sub(first, middle, l.rows, count - left);
  own_lu(op, first, left);
  run(Trsm{Side::left, Uplo::lower, Diag::unit, l.row_range(0, left), right.row_range(0, left)});
  run(Gemm{-1, l.rows_from(left), right.row_range(0, left), 1, right.rows_from(left)});
  own_lu(op, middle, count - left);
}

void CudaQueue::run(const Getrf& op) {
  if (suits_own_lu(op.a)) return own_lu(op, 0, op.a.cols);
  // cuSOLVER can turn a panel that holds a NaN into factors that hold none.
  int* has_nan = op.scratch.as<int>() + 1;
  check(cudaMemsetAsync(has_nan, 0, sizeof(int), stream()));
  launch_nan_search(stream(), op.a, has_nan);
  with_scratch(op, [&](auto... scratch) {
    return cusolverDnXgetrf(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a), op.a.data,
                            op.a.ld, op.pivots.as<Index>(), type_of(op.a), scratch...);
  });
  launch_nan_restore(stream(), op.a, has_nan);
}

void CudaQueue::run(const Geqrf& op) {
  with_scratch(op, [&](auto... scratch) {
    return cusolverDnXgeqrf(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a), op.a.data,
                            op.a.ld, type_of(op.a), op.tau.data, type_of(op.a), scratch...);
  });
}

}  // namespace rubato::local::cuda
