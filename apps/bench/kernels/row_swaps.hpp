// A panel's worth of row swaps, by each kernel and in each storage order.
#pragma once

#include "bench/kernels/rig.hpp"

namespace rubato::bench {

/// Scrambles a square matrix of distinct entries in the working memory. Returns the results of each
/// case: Rubato's, then cuBLAS's if there is a GPU, LAPACK's, and a plain copy's.
std::vector<std::vector<Result>> compare_row_swaps(const Rig& rig, const Block& square);

}  // namespace rubato::bench
