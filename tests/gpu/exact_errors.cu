#include <bit>
#include <cfloat>
#include <cmath>

#include "gpu/exact_errors.hpp"

namespace rubato::test {
namespace {

constexpr int tile = 16;

/// Positive doubles have the order of their bits.
__device__ unsigned long long worst_bits;

template <bool is_lu>
__global__ void compare(const double* a, const double* factors, long n) {
  const auto l = [&](long i, long k) {
    return k > i ? 0 : is_lu && k == i ? 1 : factors[i + k * n];
  };
  const auto u = [&](long k, long j) { return !is_lu ? l(j, k) : k > j ? 0 : factors[k + j * n]; };
  __shared__ double left[tile][tile];
  __shared__ double right[tile][tile];
  const long i = blockIdx.x * tile + threadIdx.x;
  const long j = blockIdx.y * tile + threadIdx.y;
  if (!is_lu && blockIdx.x < blockIdx.y) return;
  double high = -a[i + j * n];
  double low = 0;
  double magnitudes = 0;
  for (long first = 0; first <= min(blockIdx.x, blockIdx.y) * tile; first += tile) {
    left[threadIdx.y][threadIdx.x] = l(i, first + threadIdx.y);
    right[threadIdx.y][threadIdx.x] = u(first + threadIdx.x, j);
    __syncthreads();
    for (int k = 0; k < tile; ++k) {
      // `low` collects the rounding errors of the product and of the sum.
      const double x = left[k][threadIdx.x];
      const double y = right[threadIdx.y][k];
      const double product = __dmul_rn(x, y);
      const double sum = __dadd_rn(high, product);
      const double added = sum - high;
      low += fma(x, y, -product) + ((high - (sum - added)) + (product - added));
      high = sum;
      magnitudes += fabs(product);
    }
    __syncthreads();
  }
  // Entries that underflow have no relative accuracy.
  const double bound = is_lu ? magnitudes : sqrt(a[i + i * n]) * sqrt(a[j + j * n]);
  const double error = fabs(high + low) / (bound + DBL_MIN / DBL_EPSILON);
  if (is_lu || i >= j)
    atomicMax(&worst_bits, __double_as_longlong(isnan(error) ? HUGE_VAL : error));
}

template <bool is_lu>
double worst_error(const double* a, const double* factors, int n) {
  unsigned long long bits = 0;
  cudaMemcpyToSymbol(worst_bits, &bits, sizeof bits);
  compare<is_lu><<<dim3(n / tile, n / tile), dim3(tile, tile)>>>(a, factors, n);
  cudaMemcpyFromSymbol(&bits, worst_bits, sizeof bits);
  return cudaGetLastError() == cudaSuccess && n % tile == 0 ? std::bit_cast<double>(bits)
                                                            : HUGE_VAL;
}

}  // namespace

double worst_lu_error(const double* pa, const double* factors, int n) {
  return worst_error<true>(pa, factors, n);
}

double worst_cholesky_error(const double* a, const double* l, int n) {
  return worst_error<false>(a, l, n);
}

}  // namespace rubato::test
