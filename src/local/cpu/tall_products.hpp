// The product A^T B of tall real matrices with few columns. The BLAS would spend most of its time
// on packing them, and on the edges of its kernel.
#pragma once

#include "local/ops/operation.hpp"

namespace rubato::local::cpu {

/// Returns true if a product in storage order has that form.
bool is_tall_product(const Gemm& op);
void run_tall_product(const Gemm& op);

}  // namespace rubato::local::cpu
