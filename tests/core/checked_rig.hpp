// Contexts on the checked back end.
#pragma once

#include "api/access.hpp"
#include "checked/platform.hpp"
#include "core/rig.hpp"

namespace rubato::test {

using Gpu = std::shared_ptr<CheckedPlatform>;

inline Gpu checked_gpu() { return std::make_shared<CheckedPlatform>(MPI_COMM_WORLD); }

inline Context checked_context(const Gpu& gpu, const Options& options = {}) {
  const dist::Hardware environment{[gpu] { return gpu; }, gpu->host_may_touch};
  return PrivateAccess::make<Context>(std::make_shared<dist::Runtime>(
      dist::Communicator::duplicate(MPI_COMM_WORLD), options, environment));
}

inline Context cpu_context(MPI_Comm comm = MPI_COMM_WORLD, std::optional<GridShape> grid = {},
                           std::optional<Index> block = {}) {
  return Context(comm, {.backend = Backend::cpu, .grid = grid, .block = block});
}

/// Factors A by one of the three methods, and returns `info`.
inline Index factor_by(Method method, const Matrix<double>& a, const FactorOptions& options = {}) {
  if (method == Method::cholesky) return cholesky(a, Uplo::lower, options).info();
  return method == Method::lu ? lu(a, options).info() : qr(a, options).info();
}

/// A matrix for that method, on which LU has to pivot.
inline Dense matrix_for(Method method, Index n) {
  Random random(1);
  return method == Method::cholesky ? random.positive_definite<double>(n)
                                    : random.matrix<double>(n, n);
}

inline constexpr std::array methods{Method::cholesky, Method::lu, Method::qr};

}  // namespace rubato::test
