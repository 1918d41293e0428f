// The table of factorizations. Code that serves all methods reads this table and names no method.
#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "local/block_rule.hpp"

namespace rubato {

/// Multiplications and additions are counted apart, because they cost 6 and 2 real operations in
/// complex arithmetic.
struct OperationCounts {
  double products, sums;
};

// These are the counts of LAPACK Working Note 41, for an m x n matrix.

constexpr OperationCounts potrf_counts(double /*m*/, double n) {
  return {n * n * n / 6 + n * n / 2 + n / 3, n * n * n / 6 - n / 6};
}

constexpr OperationCounts getrf_counts(double m, double n) {
  if (m < n) return getrf_counts(n, m);
  const double cubic = m * n * n / 2 - n * n * n / 6;
  return {cubic + m * n / 2 - n * n / 2 + 2 * n / 3, cubic - m * n / 2 + n / 6};
}

constexpr OperationCounts geqrf_counts(double m, double n) {
  if (m < n) {
    const double cubic = n * m * m - m * m * m / 3;
    return {cubic + (2 * n * m - m * m / 2) + 23 * m / 6, cubic + (n * m - m * m / 2) + 5 * m / 6};
  }
  const double cubic = m * n * n - n * n * n / 3;
  return {cubic + (m * n + n * n / 2) + 23 * n / 6, cubic + n * n / 2 + 5 * n / 6};
}

/// What a method interchanges, as LAPACK's `ipiv` records it.
enum class Interchanges { none, rows, columns, both };

struct MethodTraits {
  Method method;
  std::string_view name;  ///< Flags and reports use this name.
  /// A is Hermitian or symmetric. Only its lower triangle is read, and L overwrites that.
  bool is_hermitian = false;
  /// Row interchanges reach the columns left of a panel only at the end (see LateSwaps). Column
  /// interchanges may move any column until the last step, so they need the whole matrix in core.
  Interchanges interchanges = Interchanges::none;
  bool has_tau = false;  ///< The factors include Householder reflectors.
  /// A solve applies inv(A), and so the method offers rcond(A).
  bool inverts = false;
  bool can_be_saved = false;  ///< Factor files and checkpoints can hold the factors.
  OperationCounts (*counts)(double m, double n);
  Index (*one_gpu_block)(Index order);  ///< Chooses the block size for a run on one GPU.
  /// If this is set, it chooses a wider one for a large run with emulated updates.
  Index (*emulated_block)(Index order) = nullptr;
  double panel_seconds;  ///< A GPU takes about this long for a column of a short panel.
  /// The error message for a nonzero `info` is these two strings with `info` between them.
  std::array<std::string_view, 2> breakdown;

  constexpr bool has_pivots() const { return interchanges != Interchanges::none; }
  constexpr bool pivots_rows() const { return interchanges == Interchanges::rows; }
  constexpr bool pivots_columns() const { return interchanges == Interchanges::columns; }
  constexpr bool needs_all_columns() const { return has_pivots() && !pivots_rows(); }
};

/// The rows are in the order of the enumeration Method.
inline constexpr std::array method_table{
    MethodTraits{
        .method = Method::cholesky,
        .name = "cholesky",
        .is_hermitian = true,
        .inverts = true,
        .can_be_saved = true,
        .counts = potrf_counts,
        // A small Cholesky is bound by the latency of its steps, so it takes as few as possible.
        .one_gpu_block = [](Index order) -> Index {
          return order <= 6144 ? 6144 : order < 16384 ? 4096 : 2048;
        },
        .emulated_block = [](Index /*order*/) -> Index { return 4096; },
        .panel_seconds = 1e-6,
        .breakdown = {"the matrix is not positive definite: its leading minor of order ",
                      " is not"}},
    MethodTraits{
        .method = Method::lu,
        .name = "lu",
        .interchanges = Interchanges::rows,
        .inverts = true,
        .can_be_saved = true,
        .counts = getrf_counts,
        .one_gpu_block = local::block_by<local::BlockRule{.least = 512, .most = 2048, .count = 16}>,
        .emulated_block =
            local::block_by<local::BlockRule{.least = 2048, .most = 4096, .count = 8}>,
        .panel_seconds = 3e-6,
        .breakdown = {"the matrix is singular: pivot ", " is exactly zero"}},
    MethodTraits{
        .method = Method::qr,
        .name = "qr",
        .has_tau = true,
        .can_be_saved = true,
        .counts = geqrf_counts,
        .one_gpu_block = local::block_by<local::BlockRule{.least = 256, .most = 1024, .count = 64}>,
        .panel_seconds = 4e-6,
        .breakdown = {"the matrix is singular: pivot ", " is exactly zero"}},
    MethodTraits{
        .method = Method::qrcp,
        .name = "qrcp",
        .interchanges = Interchanges::columns,
        .has_tau = true,
        .counts = geqrf_counts,
        .one_gpu_block = local::block_by<local::BlockRule{.least = 256, .most = 1024, .count = 64}>,
        .panel_seconds = 4e-6,
        .breakdown = {"leading column ", " depends on those before it"}},
    MethodTraits{
        .method = Method::ldl,
        .name = "ldl",
        .is_hermitian = true,
        .interchanges = Interchanges::both,
        .inverts = true,
        .counts = potrf_counts,
        .one_gpu_block = local::block_by<local::BlockRule{.least = 512, .most = 1024, .count = 8}>,
        .emulated_block = [](Index /*order*/) -> Index { return 2048; },
        .panel_seconds = 4e-6,
        .breakdown = {"the matrix is singular or not finite, as pivot ", " shows"}}};

constexpr const MethodTraits& traits_of(Method method) {
  return method_table.at(static_cast<std::size_t>(method));
}

static_assert(std::ranges::all_of(method_table, [](const MethodTraits& row) {
  return &traits_of(row.method) == &row;
}));

}  // namespace rubato
