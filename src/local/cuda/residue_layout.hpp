// How the GPU kernels of an emulated product lay out residues, and the launchers of those kernels.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "local/ops/residue_operations.hpp"

namespace rubato::local::cuda {

/// The kernel that multiplies the residues. It determines the layout of the operands.
enum class Int8Kernel {
  /// A plane is a row-major array of boxes, and the residues are unsigned. Unsigned sums never
  /// change sign, so they draw less power, and the product is 4% faster.
  wgmma,
  cublas  ///< A plane is a row-major array of signed residues.
};

/// A box has this many rows and columns. It is contiguous, and already has the 128-byte swizzle
/// that `wgmma` expects in shared memory, so TMA copies it without a tensor map.
inline constexpr int box_side = 128;
inline constexpr int box_bytes = box_side * box_side;

/// The operands' rows, and the product's rows and columns, are padded to a multiple of this.
inline constexpr int residue_tile = 2 * box_side;

template <Int8Kernel kernel>
constexpr Index offset_in_plane(Index i, Index k, Index depth) {
  if (kernel == Int8Kernel::cublas) return i * depth + k;
  const Index box = i / box_side * (depth / box_side) + k / box_side;
  return box * box_bytes + i % box_side * box_side + ((k % box_side) ^ (i % 8 * 16));
}

/// A plane of the product is a column-major array of words. A word has the residues of eight
/// entries of one row, which are those that one thread of `wgmma` holds.
using Word = std::uint64_t;
inline constexpr int word_entries = sizeof(Word);

/// Returns the column of C that a byte of a word stands for.
constexpr int column_in(int word_column, int byte) {
  return word_column / 4 * 32 + byte / 2 * 8 + word_column % 4 * 2 + byte % 2;
}

/// The two uses of the INT8 kernels.
enum class Int8Product { magnitudes, residues };

/// A product's planes and their moduli, as a kernel's argument.
struct ProductPlanes {
  static constexpr int most = plane_count(Type::z);

  /// Reduces any x below 2^31 modulo p, without a division.
  struct Modulus {
    unsigned p, reciprocal;  ///< The reciprocal is 2^(32 + shift) / p, rounded up.
    unsigned shift;

    constexpr unsigned reduce(unsigned x) const {
      return x - (static_cast<unsigned>(std::uint64_t{x} * reciprocal >> 32U) >> shift) * p;
    }
  };

  explicit ProductPlanes(const ResidueGemm& op)
      : words(op.products.as<Word>()),
        rows(static_cast<int>(ceil_div(op.c.rows, residue_tile) * residue_tile)),
        cols(static_cast<int>(ceil_div(op.c.cols, residue_tile) * residue_tile)),
        count(plane_count(op.c.type)),
        m(static_cast<int>(op.c.rows)),
        n(static_cast<int>(op.c.cols)),
        least_magnitudes(least_magnitude_product(op.a.cols)),
        verdict(op.verdict.as<Verdict>()) {
    for (int plane = 0; plane < count; ++plane) {
      const unsigned p = modulus_of(op.c.type, plane);
      const unsigned shift = p > 128 ? 7 : 6;
      moduli.at(plane) = {p, static_cast<unsigned>(ceil_div(Index{1} << (32 + shift), p)), shift};
    }
  }

  constexpr Word& word(int plane, int i, int word_column) const {
    return words[(Index{plane} * (cols / word_entries) + word_column) * rows + i];
  }

#ifdef __CUDACC__
  template <Int8Product product>
  __device__ bool is_needed() const {
    return product == Int8Product::residues ? verdict->is_native == 0
                                            : verdict->needs_magnitudes != 0;
  }

  /// Takes the sums of one word, which `sum(byte)` gives. It reduces and stores those of residues,
  /// and lets those of magnitudes decide the guard.
  template <Int8Product product, class Sum>
  __device__ void take(int plane, int i, int word_column, Sum sum) const {
    unsigned halves[2] = {};
    bool is_small = false;
#pragma unroll
    for (int e = 0; e < word_entries; ++e) {
      halves[e / 4] += moduli[plane].reduce(sum(e)) << e % 4 * 8;
      is_small |= sum(e) < least_magnitudes && column_in(word_column, e) < n;
    }
    if (product == Int8Product::residues)
      __stcs(reinterpret_cast<uint2*>(&word(plane, i, word_column)), uint2{halves[0], halves[1]});
    else if (is_small && i < m)
      verdict->is_native = 1;
  }
#endif

  Word* words;
  int rows, cols, count;
  int m, n;  ///< These are the sizes without padding.
  unsigned least_magnitudes;
  Verdict* verdict;
  std::array<Modulus, most> moduli{};
};

inline Residues operand_of(Int8Product product, const Residues& operand) {
  return product == Int8Product::residues ? operand : operand.magnitudes();
}

void launch(cudaStream_t stream, const BalanceColumns& op);
void launch(cudaStream_t stream, const SplitResidues& op, Int8Kernel kernel);

// These are the steps of a ResidueGemm.

void launch_guard(cudaStream_t stream, const ResidueGemm& op);
/// Computes and takes all the sums of a product. It needs compute capability 9.0.
void launch_wgmma_product(cudaStream_t stream, const ResidueGemm& op, Int8Product product,
                          int multiprocessors);
/// Takes the column-major 32-bit sums of some columns of one plane.
void launch_take_sums(cudaStream_t stream, const ProductPlanes& planes, Int8Product product,
                      int plane, Range columns, const int* sums);
/// Rebuilds the product from its planes, and updates C.
void launch_rebuild(cudaStream_t stream, const ResidueGemm& op);

}  // namespace rubato::local::cuda
