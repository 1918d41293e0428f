// The three factorizations and what can be done with them. All of it is collective over the
// context.
#pragma once

#include <optional>
#include <vector>

#include "dist/attendant.hpp"
#include "dist/keeper.hpp"
#include "dist/rank_search.hpp"
#include "dist/sweep_state.hpp"
#include "dist/working.hpp"
#include "rubato/factorization.hpp"

namespace rubato::dist {

struct LowFactors;

/// LAPACK's storage in a working layout. Upper Cholesky is held as the lower one of A's transpose.
struct Factors {
  Method method = Method::lu;
  Working working{};  ///< The whole matrix: out of core, not in the back end's memory.
  Slabs slabs{};
  SweepState state{};
  Plan plan{};
  Index info = 0;
  std::optional<double> norm_of_a{};
  bool is_upper = false;
  bool is_overwritten = false;  ///< By the inverse, by Q, or by a fall-back that failed.
  std::vector<Index> pivots{};  ///< Interchanges, from 1: of LU's rows, or pivoted QR's columns.
  std::vector<Number> tau{};
  RankSearch search{};
  std::optional<Index> resumed_from{};
  std::optional<std::uint64_t> checksum_of_a{};  ///< By which a checkpoint knows its matrix.
  Index bytes_moved = 0;
  std::optional<PowerReport> power{};

  // Mixed precision. While the factorization is put off, `working` is A itself.
  std::shared_ptr<LowFactors> low{};
  std::optional<FactorOptions> put_off{};
  std::optional<Refinement> refinement{};

  const View& view() const { return working.view; }
  void require_present() const;
  /// Also throws NumericalError unless `info` is 0.
  void require_ok() const;
  /// Whether `rcond` will need the norm of A.
  bool has_rcond_of_a() const {
    return (method == Method::cholesky || method == Method::lu) &&
           view().rows.size == view().cols.size;
  }
  bool has_rcond_of_r() const {
    return method == Method::qrcp || (method == Method::qr && view().rows.size >= view().cols.size);
  }
};

/// A tournament on one rank is partial pivoting.
inline Pivoting pivoting_on(Pivoting asked, const View& a) {
  return asked == Pivoting::tournament && a.rows.ranks == 1 ? Pivoting::partial : asked;
}

/// Whether A moves into its working copy and back beside the sweep, and not before and after it.
bool is_ferried(Runtime& runtime, const View& a, const Factors& factors);

/// Factors A in place. Only Cholesky may take the upper triangle.
Factors factor(Runtime& runtime, Method method, const View& given, Uplo uplo,
               const FactorOptions& options, Keeper* keeper, Attendant* attendant = nullptr);

/// The second half of that, for factors that are planned and allocated, and A's lower view.
Factors carry_out(Runtime& runtime, Factors factors, const View& a, const FactorOptions& options,
                  Keeper* keeper, Attendant* attendant);

/// A P = Q R in place, and in core.
Factors factor_with_pivoting(Runtime& runtime, const View& a, const RankOptions& rank,
                             FactorOptions options);

/// The first columns of a pivoted QR, which are the plain QR of those of A P.
Factors first_columns(const Factors& qrcp, Index count);

/// Takes up a matrix that is factored already. The caller adds the pivots or tau.
Factors adopt(Runtime& runtime, Method method, const View& given, const Adoption& adoption,
              Uplo uplo = Uplo::lower);

double reciprocal_condition(Runtime& runtime, const Factors& factors,
                            std::optional<double> norm_of_a);
double log_abs_det(Runtime& runtime, const Factors& factors);

/// C = Q C, or Q^H C if `adjoint`. C must have the rows of the factors, in the back end's memory.
void reflect(Runtime& runtime, const Factors& qr, bool adjoint, const View& c);

/// The same for a C that holds the identity's columns from `first_column` on, skipping what is
/// known to stay zero.
void reflect_identity(Runtime& runtime, const Factors& qr, const View& c, Index first_column);

}  // namespace rubato::dist
