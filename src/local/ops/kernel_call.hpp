// How an operation describes itself: the blocks that it reads and writes, its name, and the sizes
// that determine its cost. Every operation returns these from `operands()` and `call()`.
#pragma once

#include <array>
#include <string_view>
#include <vector>

#include "local/memory/block.hpp"

namespace rubato::local {

struct Operand {
  Block* block;
  bool written;
};

/// The operation's principal operand comes first. Its type and memory are the operation's.
using Operands = std::vector<Operand>;

inline Operand input(Block& block) { return {&block, false}; }
inline Operand output(Block& block) { return {&block, true}; }

/// The kernels that Cholesky, LU, QR and the eigensolver use. A machine file has a table of times
/// for each, under the enumerator's name. One operation maps to several kernels where their rates
/// differ.
enum class Kernel {
  copy,
  upload,
  download,
  fill,
  move_rows,
  swap,
  interchange,
  gemm,
  inner_gemm,  ///< A GEMM whose first operand is transposed, as in V^H C.
  herk,
  left_trsm,
  right_trsm,
  potrf,
  getrf,  ///< Across ranks, k is the width of a leaf. Otherwise it is 1.
  unpivoted_getrf,
  geqrf,
  reconstruct,
  magnitudes,  ///< The operation ReduceColumns.
  // A machine without INT8 tensor cores has no tables for these three.
  balance_columns,
  split_residues,
  residue_gemm,
  // A machine file has rates in place of tables for these three, which only the eigensolver uses.
  chase_bulges,
  apply_diamonds,
  secular,
  other  ///< Any kernel that is not calibrated. It is simulated as a copy.
};

inline constexpr std::size_t native_kernel_count =
    static_cast<std::size_t>(Kernel::balance_columns);
inline constexpr std::size_t calibrated_kernel_count =
    static_cast<std::size_t>(Kernel::chase_bulges);

/// Returns the key of a calibrated kernel in machine files, which is also its name in traces.
std::string_view name_of(Kernel kernel);

/// An operation without its data.
struct KernelCall {
  Kernel kernel;
  /// The sizes m, n and k, as for GEMM. For a triangular solve, m is the order of the triangle.
  std::array<Index, 3> size;
  std::string_view other_name{};  ///< The name, if the kernel is `Kernel::other`.

  std::string_view name() const { return kernel == Kernel::other ? other_name : name_of(kernel); }
  /// Returns the number of multiplications to within a small factor, or of entries moved.
  double volume() const;
  /// A copy between the host and the device runs on a copy engine, and so takes no compute time.
  bool crosses_link() const { return kernel == Kernel::upload || kernel == Kernel::download; }
};

/// Describes a call whose m and n are the shape of `a`.
inline KernelCall call_on(Kernel kernel, const Block& a, Index depth = 1) {
  return {kernel, {a.rows, a.cols, depth}};
}

inline KernelCall call_on(std::string_view name, const Block& a, Index depth = 1) {
  return {Kernel::other, {a.rows, a.cols, depth}, name};
}

}  // namespace rubato::local
