// The state of a factorization, from its plan to its finished factors.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "dist/blas/equilibrate.hpp"
#include "dist/matrix/triangle.hpp"
#include "dist/redistribute/working.hpp"
#include "dist/sweep/rank_search.hpp"
#include "dist/sweep/sweep_sizes.hpp"
#include "dist/sweep/sweep_state.hpp"
#include "local/algorithms/block_diagonal.hpp"
#include "local/method.hpp"
#include "rubato/factorization.hpp"

namespace rubato::dist {

struct LowFactors;

/// The triangular factor T of each block reflector I - V T V^H. Forming T costs far more than
/// applying it to a few vectors, so it is kept from the first time that Q is applied.
struct KeptTriangles {
  std::shared_ptr<local::Buffer> buffer;  ///< Each T lies in the columns of its panel.
  bool are_formed = false;
};

/// The part of Q that the matrix does not hold. The vectors V lie below its diagonal.
struct HouseholderPart {
  std::vector<Number> tau{};
  std::shared_ptr<KeptTriangles> triangles{};  ///< Null unless `keep_triangles` was called.
};

/// In mixed precision only a copy in single precision is factored, and `Factors::working` is A
/// itself. A is factored in full precision later, if a call needs that.
struct MixedPrecisionPart {
  std::shared_ptr<LowFactors> low{};
  std::optional<FactorOptions> deferred{};  ///< The options for that later factorization.
  std::optional<Refinement> refinement{};   ///< The outcome of the last solve.
};

/// Facts about the run that computed the factors, for reports and checkpoints.
struct RunRecord {
  std::optional<Index> resumed_from{};  ///< The first column that the checkpoint had not factored.
  std::optional<std::uint64_t> checksum_of_a{};  ///< This ties a checkpoint to its matrix.
  Index bytes_moved = 0;                         ///< The SlabStreamers' total over all ranks.
  double emulated_share = 0;
  std::optional<PowerReport> power{};
  /// The condition estimate suggests a singular matrix, but a checked solve has shown otherwise.
  bool is_known_nonsingular = false;
};

/// Factors in LAPACK's storage, on a working layout. An upper Cholesky factor is held as the lower
/// factor of the transpose. Everything but the matrix is replicated on all ranks.
struct Factors {
  Method method = Method::lu;
  Working working{};  ///< The whole matrix. Out of core it lies in host memory or on disk.
  Slabs slabs{};
  SweepState state{};
  Plan plan{};
  SweepSizes sizes{};
  Index info = 0;  ///< This has the meaning of LAPACK's `info`.
  bool is_upper = false;
  bool is_overwritten = false;  ///< The inverse, Q or a failed fallback has destroyed the factors.
  std::optional<double> norm_of_a{};  ///< The 1-norm, if it was taken before A was overwritten.
  Scaling scaling{};                  ///< `solve` equilibrated A like this before factoring it.
  RunRecord run{};

  // A method uses the parts that its traits name, and leaves the others empty.
  std::vector<Index> pivots{};  ///< The row or column interchanges, counted from 1 as in LAPACK.
  HouseholderPart householder{};
  RankSearch search{};
  MixedPrecisionPart mixed{};
  local::BlockDiagonal d{};

  const View& view() const { return working.view; }
  /// Returns the L of A = L L^H, whichever triangle Cholesky was given.
  Triangle cholesky_l() const { return {is_upper ? view().conj() : view()}; }
  const MethodTraits& traits() const { return traits_of(method); }

  /// Gives the pivots and tau their full length, if the method has them.
  void resize_vectors();
  /// Throws InvalidArgument if the factors have been overwritten.
  void require_present() const;
  /// Does the same, and throws NumericalError unless `info` is 0.
  void require_ok() const;

  /// `rcond` estimates the condition of A, which takes ||A||_1, or that of the triangle R.
  bool has_rcond_of_a() const { return traits().inverts && view().rows.size == view().cols.size; }
  bool has_rcond_of_r() const {
    return traits().has_tau && (traits().pivots_columns() || view().rows.size >= view().cols.size);
  }
};

/// Returns the pivoting that is really used. On one process row, a tournament is partial pivoting.
inline Pivoting pivoting_on(Pivoting asked, const View& a) {
  return asked == Pivoting::tournament && a.rows.ranks == 1 ? Pivoting::partial : asked;
}

/// Returns the first columns of a pivoted QR, as the plain QR of the same columns of A P.
Factors first_columns(const Factors& qrcp, Index count);

}  // namespace rubato::dist
