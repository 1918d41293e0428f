// Converts Rubato's flags to the enumerations of cuBLAS and cuSOLVER.
#pragma once

#include <cublas_v2.h>

#include "local/ops/operation.hpp"

namespace rubato::local::cuda {

inline cublasOperation_t op_of(const Block& block) {
  const Op op = blas_op(block);
  return op == Op::none ? CUBLAS_OP_N : op == Op::transpose ? CUBLAS_OP_T : CUBLAS_OP_C;
}

inline cublasFillMode_t fill_of(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

}  // namespace rubato::local::cuda
