#include "local/cuda/queue.hpp"

#include "local/narrow.hpp"

namespace rubato::local::cuda {

namespace {

/// A scalar as cuBLAS declares it.
template <class T>
using Cu =
    std::conditional_t<is_complex<T>,
                       std::conditional_t<sizeof(T) == 8, cuFloatComplex, cuDoubleComplex>, T>;

template <class T>
Cu<T> coefficient(Number value) {
  const T typed = number_as<T>(value);
  if constexpr (is_complex<T>) {
    return {typed.real(), typed.imag()};
  } else {
    return typed;
  }
}

}  // namespace

CudaMarker::CudaMarker(CUcontext context) : context_(context) {
  const ContextScope scope(context_);
  event_ = create<decltype(event_)>([](cudaEvent_t* event) { return cudaEventCreate(event); });
}

bool CudaMarker::reached() {
  const ContextScope scope(context_);
  const cudaError_t status = cudaEventQuery(event());
  if (status == cudaErrorNotReady) return false;
  check(status);
  return true;
}

double CudaMarker::seconds_since(const Marker& earlier) const {
  const ContextScope scope(context_);
  float milliseconds = 0;
  check(cudaEventElapsedTime(&milliseconds, static_cast<const CudaMarker&>(earlier).event(),
                             event()));
  return milliseconds / 1e3;
}

CudaQueue::CudaQueue(CUcontext context, Priority priority, const ClockEmulator& emulator)
    : context_(context), priority_(priority), emulator_(&emulator) {
  const ContextScope scope(context_);
  int device = 0;
  check(cudaGetDevice(&device));
  check(cudaDeviceGetAttribute(&multiprocessors_, cudaDevAttrMultiProcessorCount, device));
  int lowest = 0;
  int highest = 0;
  check(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
  // Lower numbers go first.
  const int level = priority == Priority::low      ? lowest
                    : priority == Priority::middle ? (lowest + highest) / 2
                    : priority == Priority::raised ? std::min(highest + 1, lowest)
                                                   : highest;
  stream_ = create<decltype(stream_)>([&](cudaStream_t* stream) {
    return cudaStreamCreateWithPriority(stream, cudaStreamNonBlocking, level);
  });
  if (priority == Priority::transfer) return;
  blas_ = create<decltype(blas_)>(cublasCreate);
  check(cublasSetStream(blas_.get(), stream()));
  large_gemm_.emplace(multiprocessors_);
  substitution_scratch_ = create<decltype(substitution_scratch_)>(
      [](void** data) { return cudaMalloc(data, substitution_scratch_bytes()); });
  // Only the most urgent queue factors panels, and it should not start cuSOLVER in mid-sweep.
  if (priority == Priority::high) solver();
}

CudaQueue::~CudaQueue() {
  const ContextScope scope(context_);
  stretched_.reset();
  solver_.reset();
  large_gemm_.reset();
  substitution_scratch_.reset();
  blas_.reset();
  stream_.reset();
}

void CudaQueue::submit(const Operation& operation) {
  const ContextScope scope(context_);
  // A copy engine has a clock of its own.
  const auto* copy = std::get_if<Copy>(&operation);
  const bool crosses_link = copy != nullptr && copy->from.on_device() != copy->to.on_device();
  if (crosses_link || !emulator_->is_on()) {
    stretched_.reset();
  } else if (!stretched_) {
    stretched_.emplace(*emulator_, stream(), priority_);
  }
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { run(op); }) {
          run(op);
        } else {
          launch(stream(), op);
        }
      },
      operation);
}

void CudaQueue::place(Marker& marker) {
  const ContextScope scope(context_);
  stretched_.reset();
  check(cudaEventRecord(static_cast<CudaMarker&>(marker).event(), stream()));
}

void CudaQueue::wait_for(Marker& marker) {
  const ContextScope scope(context_);
  stretched_.reset();
  check(cudaStreamWaitEvent(stream(), static_cast<CudaMarker&>(marker).event()));
}

void CudaQueue::quiesce() noexcept {
  const ContextScope scope(context_);
  stretched_.reset();
  cudaStreamSynchronize(stream());
}

void CudaQueue::run(const Copy& op) {
  if (op.from.on_device() && op.to.on_device()) return launch(stream(), op);
  const Index size = size_of(op.to.type);
  if (op.to.cols == 1 || (op.from.ld == op.to.rows && op.to.ld == op.to.rows)) {
    return check(
        cudaMemcpyAsync(op.to.data, op.from.data, op.to.bytes(), cudaMemcpyDefault, stream()));
  }
  check(cudaMemcpy2DAsync(op.to.data, op.to.ld * size, op.from.data, op.from.ld * size,
                          op.to.rows * size, op.to.cols, cudaMemcpyDefault, stream()));
}

void CudaQueue::run(const Gemm& op) {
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
    const int n = narrow(op.c.rows);
    if (op.c.cols == 1) {
      return check(pick<T>(cublasSsymv, cublasDsymv, cublasChemv, cublasZhemv)(
          blas_.get(), fill_of(op.uplo), n, &one, op.a.as<Cu<T>>(), ld(op.a), op.b.as<Cu<T>>(), 1,
          &one, op.c.as<Cu<T>>(), 1));
    }
    check(pick<T>(cublasSsymm, cublasDsymm, cublasChemm, cublasZhemm)(
        blas_.get(), CUBLAS_SIDE_LEFT, fill_of(op.uplo), n, narrow(op.c.cols), &one,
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

/// cuBLAS's own solve runs at a sixth of its GEMM's rate. Halving the triangle puts nearly all of
/// the work into GEMM, and unlike inverting it, is as stable as substitution.
void CudaQueue::run(const Trsm& op) {
  // For a few vectors, launching the recursion takes longer than cuBLAS does.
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

  struct Half {
    Index begin, size;
  };
  Half first{0, half_of(n, leaf)};
  Half second{first.size, n - first.size};
  if (left != (op.uplo == Uplo::lower)) std::swap(first, second);
  const auto a = [&](Half i, Half j) { return op.a.sub(i.begin, j.begin, i.size, j.size); };
  const auto b = [&](Half half) {
    const Index end = half.begin + half.size;
    return left ? op.b.row_range(half.begin, end) : op.b.col_range(half.begin, end);
  };
  run(Trsm{op.side, op.uplo, op.diag, a(first, first), b(first)});
  run(left ? Gemm{-1, a(second, first), b(first), 1, b(second)}
           : Gemm{-1, b(first), a(first, second), 1, b(second)});
  run(Trsm{op.side, op.uplo, op.diag, a(second, second), b(second)});
}

}  // namespace rubato::local::cuda
