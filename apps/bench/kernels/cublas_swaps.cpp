#include "bench/kernels/cublas_swaps.hpp"

#include "bench/kernels/row_pairs.hpp"
#include "bench/peers/cuda_libraries.hpp"

namespace rubato::bench {

namespace {

template <class Element>
void swap_rows(cublasStatus_t (*swap)(cublasHandle_t, int, Element*, int, Element*, int),
               cublasHandle_t handle, const local::Interchange& op) {
  for_each_row_pair(op, [&](const local::Block& x, const local::Block& y) {
    check(swap(handle, narrow(x.cols), x.as<Element>(), narrow(x.col_stride()), y.as<Element>(),
               narrow(y.col_stride())),
          "cublas?swap");
  });
}

CublasSwaps make_swaps(const Context& context) {
  use_device_of(context);
  return [blas = make_handle(cublasCreate, cublasDestroy)](const local::Interchange& op) {
    local::with_scalar(op.a.type, [&]<class T>(T) {
      swap_rows(local::pick<T>(cublasSswap, cublasDswap, cublasCswap, cublasZswap), blas.get(), op);
    });
    wait_for_device();
  };
}

}  // namespace

extern "C" const CublasSwapsFactory rubato_bench_cublas_swaps = make_swaps;

}  // namespace rubato::bench
