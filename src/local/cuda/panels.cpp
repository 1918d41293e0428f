// The panel factorizations of a CudaQueue. LU is recursive with Rubato's own leaf kernels, and
// QR calls cuSOLVER.
#include "local/cuda/context_scope.hpp"
#include "local/cuda/queue.hpp"

namespace rubato::local::cuda {

namespace {

/// The scratch begins with cuSOLVER's `info`, padded to keep the rest aligned.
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

CudaQueue::Scratch CudaQueue::scratch_for(const Getrf& op) {
  return {op.pivots.empty() ? 0 : static_cast<std::size_t>(lu_leaf_scratch_bytes())};
}

CudaQueue::Scratch CudaQueue::scratch_for(const Geqrf& op) {
  Scratch bytes;
  check(cusolverDnXgeqrf_bufferSize(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a),
                                    op.a.data, op.a.ld, type_of(op.a), op.tau.data, type_of(op.a),
                                    &bytes.device, &bytes.host));
  return bytes;
}

/// Factors the left half, computes U12 = inv(L11) A12 and A22 = A22 - L21 U12, and factors A22.
/// Each leaf applies its row swaps to the whole panel. The leaves of A22 are planned anew if it has
/// few enough rows for one thread block.
void CudaQueue::pivoted_lu(const Getrf& op, const LuLeaves& leaves, Range columns) {
  if (columns.size() <= leaves.width) {
    if (op.exchange == nullptr) return launch_lu_leaf(stream(), op, leaves, columns, nullptr);
    launch_lu_leaf(stream(), op, leaves, columns, relay_.value().mailbox());
    return relay_->serve(stream(), op, columns);
  }
  const Range left{columns.begin, columns.begin + half_of(columns.size(), leaves.width)};
  const Range right{left.end, columns.end};
  const Block l = op.a.col_range(left);
  const Block r = op.a.col_range(right);
  pivoted_lu(op, leaves, left);
  if (op.exchange != nullptr && !op.exchange->poll()) return;
  run(Trsm{Side::left, Uplo::lower, Diag::unit, l.row_range(left), r.row_range(left)});
  run(Gemm{-1, l.rows_from(left.end), r.row_range(left), 1, r.rows_from(left.end)});
  const LuLeaves rest =
      plan_lu_leaves(r.rows_from(left.end), op.exchange != nullptr, multiprocessors_);
  pivoted_lu(op, rest.is_in_first_block ? rest : leaves, right);
}

/// Recursive LU: A11 = L11 U11, L21 = A21 inv(U11), U12 = inv(L11) A12, A22 - L21 U12 = L22 U22.
void CudaQueue::unpivoted_lu(const Block& a, const Block& signs) {
  if (a.rows <= unpivoted_leaf_order) return launch_unpivoted_lu_leaf(stream(), a, signs);
  const Range first{0, half_of(a.rows, unpivoted_leaf_order)};
  const Range second{first.end, a.rows};
  const auto part = [&](Range i, Range j) { return a.row_range(i).col_range(j); };
  const auto signs_of = [&](Range i) { return signs.empty() ? signs : signs.row_range(i); };
  unpivoted_lu(part(first, first), signs_of(first));
  run(Trsm{Side::right, Uplo::upper, Diag::non_unit, part(first, first), part(second, first)});
  run(Trsm{Side::left, Uplo::lower, Diag::unit, part(first, first), part(first, second)});
  run(Gemm{-1, part(second, first), part(first, second), 1, part(second, second)});
  unpivoted_lu(part(second, second), signs_of(second));
}

void CudaQueue::run(const Reconstruct& op) {
  unpivoted_lu(op.q, op.tau);
  launch_finish_reconstruct(stream(), op);
}

void CudaQueue::run(const Getrf& op) {
  if (op.pivots.empty()) return unpivoted_lu(op.a, {});
  const int ranks_on_device = op.exchange != nullptr ? op.exchange->ranks_on_device() : 1;
  LuLeaves leaves =
      plan_lu_leaves(op.a, op.exchange != nullptr, multiprocessors_ / ranks_on_device);
  if (op.exchange != nullptr) {
    leaves.width = op.exchange->leaf_width();
    relay_.value().reset();
  }
  pivoted_lu(op, leaves, {0, op.a.cols});
}

void CudaQueue::run(const Geqrf& op) {
  host_scratch_.resize(std::max(host_scratch_.size(), scratch_for(op).host));
  const Block work = op.scratch.rows_from(info_bytes);
  check(cusolverDnXgeqrf(solver(), nullptr, op.a.rows, op.a.cols, type_of(op.a), op.a.data, op.a.ld,
                         type_of(op.a), op.tau.data, type_of(op.a), work.data, work.bytes(),
                         host_scratch_.data(), host_scratch_.size(), op.scratch.as<int>()));
}

}  // namespace rubato::local::cuda
