// The eigensolvers p?syevd, p?syev, p?syevx, p?syevr and p?sygvx, and the SVD p?gesvd.
#pragma once

#include "bindings/scalapack/drivers.hpp"
#include "bindings/scalapack/operands.hpp"
#include "bindings/scalapack/session.hpp"
#include "rubato/blas.hpp"
#include "rubato/eigen.hpp"
#include "rubato/operations.hpp"
#include "rubato/svd.hpp"

namespace rubato::scalapack {

inline EigenOptions eigen_options(const Request& request) {
  const Subset& subset = request.subset;
  EigenOptions options{.uplo = uplo_of(request.uplo), .resolve_small = false};
  if (subset.range == 'V') options.between = {subset.low, subset.high};
  if (subset.range == 'I') {
    options.first = subset.first - 1;
    options.count = subset.last - options.first;
  }
  return options;
}

/// Collective. Throws Unservable if the problem does not fit in memory. ScaLAPACK needs none beyond
/// the caller's workspace.
template <Scalar T>
void require_room(const Request& request, const Matrix<T>& a) {
  try {
    plan_eig(a, request.job == 'V', eigen_options(request));
  } catch (const OutOfMemory& error) {
    throw Unservable(error.what());
  }
}

/// Writes the values that `find` returns to W or S. A matrix that is not finite gives the INFO that
/// says that the values have not converged.
template <Scalar T, class Find>
Computed write_values(const Request& request, const Context& context, const char* solver,
                      Find find) {
  const auto failure = [&](const Error& error) {
    if (context.rank() == 0) print_message(std::string(solver) + " failed: " + error.what());
    return Computed{request.subset.failures != nullptr ? 8 : 1};
  };
  try {
    const std::vector<double> values = find();
    std::ranges::transform(values, static_cast<Real<T>*>(request.values),
                           [](double value) { return static_cast<Real<T>>(value); });
    return {.value_count = std::ssize(values)};
  } catch (const InvalidArgument& error) {
    return failure(error);
  } catch (const NumericalError& error) {
    return failure(error);
  }
}

/// Writes W, and the first columns of Z.
template <Scalar T>
Computed solve_standard(const Request& request, const Matrix<T>& a, const Matrix<T>& z) {
  const EigenOptions options = eigen_options(request);
  const Index columns = options.count.value_or(request.n);
  return write_values<T>(request, a.context(), "the eigensolver", [&] {
    if (request.job != 'V') return eigenvalues(a, options).values;
    return eig(a, z.submatrix(0, 0, request.n, columns), options).values;
  });
}

/// As in ScaLAPACK, B is overwritten with its Cholesky factor.
template <Scalar T>
Computed solve_pair(const Request& request, const Operands<T>& operands) {
  constexpr Index not_definite = 16;
  const Matrix<T> a = operands.a();
  const Matrix<T> b = operands.b();
  const Uplo uplo = uplo_of(request.uplo);
  const Pencil pencil = pencil_of(request.pencil);
  // B = L L^H
  if (const Index minor = cholesky(b, uplo, {.precision = Precision::full}).info(); minor != 0)
    return {.info = not_definite, .bad_minor = minor};
  hegst(pencil, uplo, a, b);
  const Computed computed = solve_standard(request, a, request.job == 'V' ? operands.c() : a);
  if (request.job != 'V' || computed.value_count == 0) return computed;

  // Z = L Y for B A z = lambda z, and otherwise Z = inv(L^H) Y. The upper triangle holds L^H.
  const Matrix<T> z = operands.c().submatrix(0, 0, request.n, computed.value_count);
  const bool is_lower = uplo == Uplo::lower;
  if (pencil == Pencil::b_times_a) {
    trmm(Side::left, uplo, is_lower ? Op::none : Op::adjoint, Diag::non_unit, 1, b, z);
  } else {
    trsm(Side::left, uplo, is_lower ? Op::adjoint : Op::none, Diag::non_unit, 1, b, z);
  }
  return computed;
}

template <Scalar T>
Computed solve_eigenproblem(const Request& request, const Operands<T>& operands) {
  if (request.n == 0) return {};
  if (request.routine != Routine::syevd) require_room(request, operands.a());
  if (request.routine == Routine::sygvx) return solve_pair(request, operands);
  return solve_standard(request, operands.a(), operands.b());
}

/// A is unchanged, so a call that runs out of memory at any point can still be forwarded.
template <Scalar T>
Computed gesvd(const Request& request, const Operands<T>& operands) try {
  const Index k = std::min(request.m, request.n);
  if (k == 0) return {};
  const Matrix<T> a = operands.a();
  const Matrix<T> u = operands.b();
  const bool wants_v = request.job_vt == 'V';
  const Matrix<T> v(a.context(), request.n, wants_v ? k : 0);
  return write_values<T>(request, a.context(), "the SVD", [&] {
    std::vector<double> values =
        svd<T>(a, request.job == 'V' ? &u : nullptr, wants_v ? &v : nullptr);
    if (wants_v) copy(v, operands.c(), Op::adjoint);
    return values;
  });
} catch (const OutOfMemory& error) {
  throw Unservable(error.what());
}

}  // namespace rubato::scalapack
