#include "local/cuda/large_gemm.hpp"

#include <array>
#include <bit>
#include <cstdint>

#include "local/cuda/flags.hpp"

namespace rubato::local::cuda {

namespace {

constexpr Index tile_side = 128;
constexpr Index least_depth = 256;

/// The tile shapes, in order of preference.
constexpr std::array large_tiles{CUBLASLT_MATMUL_TILE_128x128, CUBLASLT_MATMUL_TILE_128x64,
                                 CUBLASLT_MATMUL_TILE_64x128};

cublasLtMatrixLayoutOpaque_t layout_of(const Block& view) {
  const Block a = view.stored();
  cublasLtMatrixLayoutOpaque_t layout{};
  check(cublasLtMatrixLayoutInit(&layout, CUDA_R_64F, a.rows, a.cols, a.ld));
  return layout;
}

cublasLtMatmulDescOpaque_t description_of(const Gemm& op) {
  cublasLtMatmulDescOpaque_t description{};
  check(cublasLtMatmulDescInit(&description, CUBLAS_COMPUTE_64F, CUDA_R_64F));
  for (const auto& [attribute, factor] : {std::pair{CUBLASLT_MATMUL_DESC_TRANSA, op_of(op.a)},
                                          std::pair{CUBLASLT_MATMUL_DESC_TRANSB, op_of(op.b)}}) {
    check(cublasLtMatmulDescSetAttribute(&description, attribute, &factor, sizeof factor));
  }
  return description;
}

/// Gives the heuristic the operands' real alignment. By default it assumes 256 bytes.
cublasLtMatmulPreferenceOpaque_t preference_for(const Gemm& op) {
  cublasLtMatmulPreferenceOpaque_t preference{};
  check(cublasLtMatmulPreferenceInit(&preference));
  for (const auto& [attribute, a] : {std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, op.a},
                                     std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, op.b},
                                     std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, op.c},
                                     std::pair{CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, op.c}}) {
    const std::uintptr_t bits =
        reinterpret_cast<std::uintptr_t>(a.data) | a.ld * sizeof(double) | 256U;
    const std::uint32_t alignment = 1U << std::countr_zero(bits);
    check(
        cublasLtMatmulPreferenceSetAttribute(&preference, attribute, &alignment, sizeof alignment));
  }
  return preference;
}

std::uint32_t setting_of(const cublasLtMatmulAlgo_t& kernel,
                         cublasLtMatmulAlgoConfigAttributes_t attribute) {
  std::uint32_t value = 0;
  std::size_t written = 0;
  check(cublasLtMatmulAlgoConfigGetAttribute(&kernel, attribute, &value, sizeof value, &written));
  return value;
}

/// Returns the algorithm with the largest tile, or null. Only the family of cuBLAS's first choice
/// is considered, because the older families are far slower with any tile.
const cublasLtMatmulAlgo_t* with_largest_tile(
    std::span<const cublasLtMatmulHeuristicResult_t> found) {
  for (const std::uint32_t tile : large_tiles) {
    for (const cublasLtMatmulHeuristicResult_t& each : found) {
      if (each.state == CUBLAS_STATUS_SUCCESS &&
          setting_of(each.algo, CUBLASLT_ALGO_CONFIG_TILE_ID) == tile &&
          setting_of(each.algo, CUBLASLT_ALGO_CONFIG_ID) ==
              setting_of(found.front().algo, CUBLASLT_ALGO_CONFIG_ID)) {
        return &each.algo;
      }
    }
  }
  return nullptr;
}

}  // namespace

LargeGemm::LargeGemm(int multiprocessors)
    : multiprocessors_(multiprocessors), handle_(create<decltype(handle_)>(cublasLtCreate)) {}

bool LargeGemm::try_to_run(cudaStream_t stream, const Gemm& op) const {
  const Index tiles = ceil_div(op.c.rows, tile_side) * ceil_div(op.c.cols, tile_side);
  const Index waves = ceil_div(tiles, multiprocessors_);
  // Large tiles gain a few percent, which a half-empty last wave or ragged edges would lose.
  const Index covered = waves * multiprocessors_ * tile_side * tile_side;
  const bool fills_waves = waves > 2 && op.c.size() > covered - covered / 12;
  if (op.c.type != Type::d || op.a.cols < least_depth || !fills_waves) return false;

  auto description = description_of(op);
  auto preference = preference_for(op);
  auto [a, b, c] = std::array{layout_of(op.a), layout_of(op.b), layout_of(op.c)};
  std::array<cublasLtMatmulHeuristicResult_t, 8> found{};
  int count = 0;
  const cublasStatus_t status = cublasLtMatmulAlgoGetHeuristic(
      handle_.get(), &description, &a, &b, &c, &c, &preference, found.size(), found.data(), &count);
  const cublasLtMatmulAlgo_t* kernel =
      status == CUBLAS_STATUS_SUCCESS ? with_largest_tile(std::span(found).first(count)) : nullptr;
  if (kernel == nullptr) return false;

  const double alpha = op.alpha.real();
  const double beta = op.beta == 0.0 ? 0 : op.beta.real();  // cuBLAS may read C for -0.
  check(cublasLtMatmul(handle_.get(), &description, &alpha, op.a.data, &a, op.b.data, &b, &beta,
                       op.c.data, &c, op.c.data, &c, kernel, nullptr, 0, stream));
  return true;
}

}  // namespace rubato::local::cuda
