#include "local/ops/kernel_call.hpp"

namespace rubato::local {

std::string_view name_of(Kernel kernel) {
  constexpr std::array names{"copy",         "upload",       "download",        "fill",
                             "move_rows",    "swap",         "interchange",     "gemm",
                             "inner_gemm",   "herk",         "left_trsm",       "right_trsm",
                             "potrf",        "getrf",        "unpivoted_getrf", "geqrf",
                             "reconstruct",  "magnitudes",   "balance_columns", "split_residues",
                             "residue_gemm", "chase_bulges", "apply_diamonds",  "secular"};
  static_assert(names.size() == static_cast<std::size_t>(Kernel::other));
  return names.at(static_cast<std::size_t>(kernel));
}

double KernelCall::volume() const {
  const auto [rows, cols, depth] = size;
  const double entries = static_cast<double>(rows) * static_cast<double>(cols);
  switch (kernel) {
    case Kernel::left_trsm:
    case Kernel::right_trsm:
      return entries * static_cast<double>(rows) / 2;
    case Kernel::herk:
      return entries * static_cast<double>(depth) / 2;
    case Kernel::potrf:
    case Kernel::getrf:
    case Kernel::unpivoted_getrf:
    case Kernel::geqrf:
    case Kernel::reconstruct:
      return entries * static_cast<double>(cols) / 2;
    default:
      return entries * static_cast<double>(depth);
  }
}

}  // namespace rubato::local
