// The product of a 16 x 8 and an 8 x 8 matrix on the FP64 tensor cores. A whole warp calls it.
#pragma once

#include "local/cuda/warp.cuh"

namespace rubato::local::cuda {

/// Lane 4 g + t holds rows 2 g and 2 g + 1 of a 16 x 8 tile, in columns 2 t and 2 t + 1. The tensor
/// cores number the rows and the terms otherwise, which changes no product.
struct Tile {
  double2 even, odd;
};

/// (c0, c1) += the product of an 8 x 4 and a 4 x 8 matrix, as PTX's mma.m8n8k4 distributes them.
__device__ inline void multiply_8x8x4(double a, double b, double& c0, double& c1) {
#if __CUDA_ARCH__ >= 800
  asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0, %1}, {%2}, {%3}, {%0, %1};"
      : "+d"(c0), "+d"(c1)
      : "d"(a), "d"(b));
#else
  const int lane = threadIdx.x % warp;
  for (int k = 0; k < 4; ++k) {
    const double left = shuffled(a, lane / 4 * 4 + k);
    c0 += left * shuffled(b, lane % 4 * 8 + k);
    c1 += left * shuffled(b, lane % 4 * 8 + 4 + k);
  }
#endif
}

/// C = C + A B, where lane 4 g + t holds rows 2 t and 2 t + 1 of B in column g.
__device__ inline void multiply_add(const Tile& a, double2 b, Tile& c) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64 "
      "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
      : "+d"(c.even.x), "+d"(c.odd.x), "+d"(c.even.y), "+d"(c.odd.y)
      : "d"(a.even.x), "d"(a.even.y), "d"(a.odd.x), "d"(a.odd.y), "d"(b.x), "d"(b.y));
#else
  multiply_8x8x4(a.even.x, b.x, c.even.x, c.odd.x);
  multiply_8x8x4(a.even.y, b.x, c.even.y, c.odd.y);
  multiply_8x8x4(a.odd.x, b.y, c.even.x, c.odd.x);
  multiply_8x8x4(a.odd.y, b.y, c.even.y, c.odd.y);
#endif
}

}  // namespace rubato::local::cuda
