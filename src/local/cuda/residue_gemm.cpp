// The steps of an emulated product on the GPU.
#include "local/cuda/queue.hpp"
#include "local/cuda/residue_layout.hpp"
#include "local/tuning.hpp"

namespace rubato::local::cuda {

static_assert(gpu_tuning.emulation.tile == residue_tile);
static_assert(gpu_tuning.emulation.piece_depth * 255 * 255 < Index{1} << 31, "sums must fit");

void CudaQueue::run(const ResidueGemm& op) {
  const Verdict* verdict = op.verdict.as<Verdict>();
  const auto multiply_if = [&](const double* flag, double value, Int8Product product) {
    // The kernel for `wgmma` reads the flag itself.
    if (int8_kernel_ == Int8Kernel::wgmma)
      return launch_wgmma_product(stream(), op, product, multiprocessors_);
    run_cublas_if(flag, value, [&] { multiply_planes_by_cublas(op, product); });
  };
  launch_guard(stream(), op);
  if (op.left.has_magnitudes) multiply_if(&verdict->needs_magnitudes, 1, Int8Product::magnitudes);
  multiply_if(&verdict->is_native, 0, Int8Product::residues);
  launch_rebuild(stream(), op);
  run_cublas_if(&verdict->is_native, 1,
                [&] { with_native(op, [this](const auto& native) { run(native); }); });
}

/// In a graph, cuBLAS would allocate a workspace unless it is given one. Large products need none.
void CudaQueue::run_cublas_if(const double* flag, double value,
                              const std::function<void()>& calls) {
  // Setting the stream restores the default workspace.
  const auto reset = [this](cublasHandle_t blas) { cublasSetStream(blas, stream()); };
  const std::unique_ptr<cublasContext, decltype(reset)> restore(blas_.get(), reset);
  check(cublasSetWorkspace(blas_.get(), substitution_scratch_.get(), 0));
  conditional_.launch_if(stream(), flag, value, calls);
}

/// The spare plane holds the 32-bit sums of a quarter of the columns at a time.
void CudaQueue::multiply_planes_by_cublas(const ResidueGemm& op, Int8Product product) {
  const ProductPlanes planes(op);
  int* sums = op.products.col_range(planes.count, planes.count + 1).as<int>();
  const int depth = narrow(op.left.depth);
  const int one = 1;
  const int zero = 0;
  for (int plane = 0; plane < (product == Int8Product::residues ? planes.count : 1); ++plane) {
    const auto rows_of = [&](const Residues& operand, Index first) {
      return operand.planes.sub(first * depth, operand.plane_for(plane), 1, 1).data;
    };
    for (const Range columns : pieces_of({0, planes.cols}, planes.cols / Index{sizeof(int)})) {
      check(cublasGemmEx(blas_.get(), CUBLAS_OP_T, CUBLAS_OP_N, planes.rows, narrow(columns.size()),
                         depth, &one, rows_of(operand_of(product, op.left), 0), CUDA_R_8I, depth,
                         rows_of(operand_of(product, op.right), columns.begin), CUDA_R_8I, depth,
                         &zero, sums, CUDA_R_32I, planes.rows, CUBLAS_COMPUTE_32I,
                         CUBLAS_GEMM_DEFAULT));
      launch_take_sums(stream(), planes, product, plane, columns, sums);
    }
  }
}

}  // namespace rubato::local::cuda
