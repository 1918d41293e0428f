// Matrix products and triangular solves on the GPU, which mostly call cuBLAS.
#include "local/cuda/queue.hpp"
#include "support/narrow.hpp"

namespace rubato::local::cuda {

namespace {

/// A scalar as cuBLAS declares it.
template <class T>
using Cu =
    std::conditional_t<is_complex<T>,
                       std::conditional_t<sizeof(T) == 8, cuFloatComplex, cuDoubleComplex>, T>;

/// Some of cuBLAS's kernels read C unless beta is +0 in both parts, and conj(0) has a part of -0.
template <class T>
Cu<T> coefficient(Number value) {
  const T typed = value == 0.0 ? T(0) : number_as<T>(value);
  if constexpr (is_complex<T>) {
    return {typed.real(), typed.imag()};
  } else {
    return typed;
  }
}

}  // namespace

/// cuBLAS adds up long runs of terms in sequence, and loses 1e-3 in a float product of depth 1e7.
/// So C = beta C + alpha (A1 B1 + A2 B2 + ...) for short pieces of the inner dimension. One batched
/// call forms many of the terms, and a kernel adds them in double.
void CudaQueue::deep_gemm(const Gemm& op) {
  constexpr Index piece = 1024;
  constexpr Index tile = 512;
  constexpr Index buffer_bytes = 16 << 20;
  const Index pieces = op.a.cols / piece;
  const Range rest{(pieces - 1) * piece, op.a.cols};
  run(Gemm{op.alpha, op.a.col_range(rest), op.b.row_range(rest), op.beta, op.c});

  void* terms = nullptr;
  check(cudaMallocAsync(&terms, buffer_bytes, stream()));
  const auto release = [this](void* data) { cudaFreeAsync(data, stream()); };
  const std::unique_ptr<void, decltype(release)> owner(terms, release);
  with_scalar(op.c.type, [&]<class T>(T) {
    const Cu<T> alpha = coefficient<T>(op.alpha);
    const Cu<T> zero = coefficient<T>(0);
    const auto multiply = pick<T>(cublasSgemmStridedBatched, cublasDgemmStridedBatched,
                                  cublasCgemmStridedBatched, cublasZgemmStridedBatched);
    for (const Range cols : pieces_of({0, op.c.cols}, tile)) {
      for (const Range rows : pieces_of({0, op.c.rows}, tile)) {
        const Block c = op.c.row_range(rows).col_range(cols);
        for (const Range batch : pieces_of({0, pieces - 1}, buffer_bytes / c.bytes())) {
          const Block a = op.a.sub(rows.begin, batch.begin * piece, c.rows, piece);
          const Block b = op.b.sub(batch.begin * piece, cols.begin, piece, c.cols);
          check(multiply(blas_.get(), op_of(a), op_of(b), narrow(c.rows), narrow(c.cols), piece,
                         &alpha, a.as<Cu<T>>(), ld(a), piece * a.col_stride(), b.as<Cu<T>>(), ld(b),
                         piece * b.row_stride(), &zero, static_cast<Cu<T>*>(terms), narrow(c.rows),
                         c.size(), narrow(batch.size())));
          launch_add_terms(stream(), terms, batch.size(), c);
        }
      }
    }
  });
}

void CudaQueue::run(const Gemm& op) {
  // The error of cuBLAS's sums grows with the depth, to 1e4 eps for a million equal terms.
  if (op.a.cols > (real_type(op.c.type) == Type::s ? 1 << 17 : 1 << 21)) return deep_gemm(op);
  if (large_gemm_ && large_gemm_->try_to_run(stream(), op)) return;
  with_scalar(op.c.type, [&]<class T>(T) {
    const Cu<T> alpha = coefficient<T>(op.alpha);
    const Cu<T> beta = coefficient<T>(op.beta);
    if (op.c.cols == 1 && op.a.cols > 0 && !op.b.conjugated) {
      const Block a = op.a.stored();
      return check(pick<T>(cublasSgemv, cublasDgemv, cublasCgemv, cublasZgemv)(
          blas_.get(), op_of(op.a), narrow(a.rows), narrow(a.cols), &alpha, a.as<Cu<T>>(), ld(a),
          op.b.as<Cu<T>>(), narrow(op.b.row_stride()), &beta, op.c.as<Cu<T>>(), 1));
    }
    check(pick<T>(cublasSgemm, cublasDgemm, cublasCgemm, cublasZgemm)(
        blas_.get(), op_of(op.a), op_of(op.b), narrow(op.c.rows), narrow(op.c.cols),
        narrow(op.a.cols), &alpha, op.a.as<Cu<T>>(), ld(op.a), op.b.as<Cu<T>>(), ld(op.b), &beta,
        op.c.as<Cu<T>>(), ld(op.c)));
  });
}

void CudaQueue::run(const SplitGemm& op) {
  const Block c = as_real(op.c);
  const float one = 1;
  check(cublasGemmEx(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, narrow(c.rows), narrow(c.cols),
                     narrow(op.right.rows), &op.alpha, op.left.data, CUDA_R_16F, ld(op.left),
                     op.right.data, CUDA_R_16F, ld(op.right), &one, c.data, CUDA_R_32F, ld(c),
                     CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void CudaQueue::run(const Hemm& op) {
  with_scalar(op.c.type, [&]<class T>(T) {
    const Cu<T> one = coefficient<T>(1);
    const Cu<T> alpha = coefficient<T>(op.alpha);
    const int n = narrow(op.c.rows);
    if (op.c.cols == 1) {
      return check(pick<T>(cublasSsymv, cublasDsymv, cublasChemv, cublasZhemv)(
          blas_.get(), fill_of(op.uplo), n, &alpha, op.a.as<Cu<T>>(), ld(op.a), op.b.as<Cu<T>>(), 1,
          &one, op.c.as<Cu<T>>(), 1));
    }
    check(pick<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)(
        blas_.get(), CUBLAS_SIDE_LEFT, fill_of(op.uplo), n, narrow(op.c.cols), &alpha,
        op.a.as<Cu<T>>(), ld(op.a), op.b.as<Cu<T>>(), ld(op.b), &one, op.c.as<Cu<T>>(), ld(op.c)));
  });
}

void CudaQueue::run(const Herk& op) {
  with_scalar(op.c.type, [&]<class T>(T) {
    const auto alpha = static_cast<Real<T>>(op.alpha);
    const auto beta = static_cast<Real<T>>(op.beta);
    check(pick<T>(cublasSsyrk, cublasDsyrk, cublasCherk, cublasZherk)(
        blas_.get(), fill_of(op.uplo), op_of(op.a), narrow(op.c.rows), narrow(op.a.cols), &alpha,
        op.a.as<Cu<T>>(), ld(op.a), &beta, op.c.as<Cu<T>>(), ld(op.c)));
  });
}

/// cuBLAS's TRSM runs at a sixth of its GEMM's rate. Recursive halving puts nearly all of the work
/// into GEMM and, unlike inverting the triangle, is as stable as substitution.
void CudaQueue::run(const Trsm& op) {
  // For a few vectors, the recursion's kernel launches take longer than cuBLAS's TRSM.
  constexpr Index fewest_for_recursion = 32;
  const Index n = op.a.rows;
  const bool left = op.side == Side::left;
  const Index leaf = trsm_leaf_order(size_of(op.b.type));
  if (n <= leaf) return launch_leaf(stream(), op);
  const Index vectors = left ? op.b.cols : op.b.rows;
  if (vectors == 1) return launch_substitution(stream(), op, substitution_scratch_.get());
  if (vectors < fewest_for_recursion) {
    return with_scalar(op.b.type, [&]<class T>(T) {
      const Cu<T> one = coefficient<T>(1);
      check(pick<T>(cublasStrsm, cublasDtrsm, cublasCtrsm, cublasZtrsm)(
          blas_.get(), left ? CUBLAS_SIDE_LEFT : CUBLAS_SIDE_RIGHT,
          fill_of(op.a.transposed ? opposite(op.uplo) : op.uplo), op_of(op.a),
          op.diag == Diag::unit ? CUBLAS_DIAG_UNIT : CUBLAS_DIAG_NON_UNIT, narrow(op.b.rows),
          narrow(op.b.cols), &one, op.a.as<Cu<T>>(), ld(op.a), op.b.as<Cu<T>>(), ld(op.b)));
    });
  }

  const auto [first, between, second] = halves_of(op, half_of(n, leaf));
  run(first);
  run(between);
  run(second);
}

}  // namespace rubato::local::cuda
