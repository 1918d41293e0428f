#include "bindings/scalapack/drivers.hpp"

#include <numeric>

#include "bindings/scalapack/eigenproblems.hpp"
#include "bindings/scalapack/least_squares.hpp"
#include "internal/settings.hpp"
#include "rubato/lu.hpp"
#include "rubato/pivoted_qr.hpp"

namespace rubato::scalapack {

namespace {

/// Returns how to adopt factors for a solve with `columns` right-hand sides. The diagonal is not
/// checked, because ScaLAPACK divides by whatever it holds. The factors are used in place if there
/// are too few right-hand sides to repay a copy.
template <Scalar T>
Adoption adoption_for_solve(const Matrix<T>& a, Index columns) {
  const Axis& rows = a.row_axis();
  const Axis& cols = a.col_axis();
  const bool works_in_place = a.context().backend() == Backend::cpu && a.context().size() > 1 &&
                              columns < a.rows() / 4 && rows.block == cols.block &&
                              rows.offset == cols.offset;
  return {works_in_place ? std::optional(rows.block) : std::nullopt, false};
}

/// RUBATO_PRECISION applies only to a call that solves, since any other must return its factors.
template <Scalar T>
FactorOptions options_for(const Request& request) {
  const bool may_refine = request.nrhs > 0 && sizeof(Real<T>) == sizeof(double);
  return may_refine ? FactorOptions{} : FactorOptions{.precision = Precision::full};
}

/// Solves unless the factorization failed. In mixed precision, only the solve may reveal a failure.
template <class Factored, Scalar T>
Computed solve_if_ok(const Factored& factors, const Request& request, const Operands<T>& operands) {
  try {
    if (factors.ok() && request.nrhs > 0) factors.solve(operands.b());
  } catch (const NumericalError&) {
    if (factors.ok()) throw;
  }
  // A is still unfactored. Poison it, so that a later p?getrs or p?potrs cannot look correct.
  if (factors.plan().precision == Precision::mixed) operands.fill_diagonal(T(NAN));
  return {.info = factors.info(), .refinement = factors.refinement()};
}

/// Returns the position from 1 of the first zero, or 0.
template <Scalar T>
Index first_zero(const std::vector<T>& entries) {
  const auto zero = std::ranges::find(entries, T{});
  return zero == entries.end() ? 0 : zero - entries.begin() + 1;
}

template <Scalar T>
Computed posv(const Request& request, const Operands<T>& operands) {
  const Cholesky<T> factors =
      cholesky(operands.a(), uplo_of(request.uplo), options_for<T>(request));
  return solve_if_ok(factors, request, operands);
}

template <Scalar T>
Computed potrs(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const auto factors =
      Cholesky<T>::from_factors(a, uplo_of(request.uplo), adoption_for_solve(a, request.nrhs));
  return solve_if_ok(factors, request, operands);
}

template <Scalar T>
Computed potri(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  if (const Index zero = first_zero(diagonal(a)); zero != 0) return {zero};
  Cholesky<T>::from_factors(a, uplo_of(request.uplo), {.checks_diagonal = false}).invert();
  return {};
}

template <Scalar T>
Computed gesv(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const LU<T> factors = lu(a, options_for<T>(request));
  const Computed computed = solve_if_ok(factors, request, operands);
  std::vector<Index> no_swaps(a.rows());
  std::iota(no_swaps.begin(), no_swaps.end(), 1);
  operands.write_pivots(factors.plan().precision == Precision::mixed ? no_swaps : factors.pivots());
  return computed;
}

template <Scalar T>
Computed getrs(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  LU<T>::from_factors(a, operands.read_pivots(), adoption_for_solve(a, request.nrhs))
      .solve(operands.b(), op_of(request.trans));
  return {};
}

template <Scalar T>
Computed getri(const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const auto factors = LU<T>::from_factors(a, operands.read_pivots());
  if (factors.ok()) factors.invert();
  return {factors.info()};
}

template <Scalar T>
Computed geqrf(const Operands<T>& operands) {
  operands.write_tau(qr(operands.a(), {.precision = Precision::full}).tau());
  return {};
}

template <Scalar T>
Computed geqpf(const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  // Callers rely on a non-increasing |R_jj|, so pivoting is exact unless the user asks otherwise.
  const bool may_sketch = with_environment({}).pivoting == Pivoting::randomized;
  const PivotedQR<T> factors =
      qrcp(a, {.complete = true},
           {.pivoting = may_sketch ? Pivoting::randomized : Pivoting::exact,
            .precision = Precision::full});
  operands.write_permutation(factors.permutation(), 0);
  operands.write_tau(factors.qr().tau());
  return {};
}

template <Scalar T>
Computed ormqr(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const bool left = request.side == 'L';
  QR<T>::from_factors(a, operands.read_tau(), adoption_for_solve(a, left ? request.n : request.m))
      .apply_q(operands.b(), op_of(request.trans), side_of(request.side));
  return {};
}

template <Scalar T>
Computed orgqr(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const Matrix<T> reflectors = a.submatrix(0, 0, request.m, request.k);
  QR<T>::from_factors(reflectors, operands.read_tau(), {.checks_diagonal = false}).form_q(a);
  return {};
}

template <Scalar T>
Computed trtrs(const Request& request, const Operands<T>& operands) {
  if (request.nrhs == 0) return {};
  const Matrix<T> a = operands.a();
  const Index zero = request.diag == 'U' ? 0 : first_zero(diagonal(a));
  if (zero != 0) return {zero};
  trsm(Side::left, uplo_of(request.uplo), op_of(request.trans), diag_of(request.diag), a,
       operands.b());
  return {};
}

/// Makes one of PBLAS's products. Unlike PBLAS, Rubato refuses an output that overlaps an input,
/// and coefficients that differ between the ranks.
template <Scalar T>
void multiply(const Request& request, const Operands<T>& operands) try {
  // A coefficient is real in p?herk, and so is the beta of p?her2k.
  const auto scalar = [](const void* value) { return *static_cast<const T*>(value); };
  const auto real = [](const void* value) { return *static_cast<const Real<T>*>(value); };
  const void* const alpha = request.alpha;
  const void* const beta = request.beta;
  const Side side = side_of(request.side);
  const Uplo uplo = uplo_of(request.uplo);
  const Op op = op_of(request.trans);
  const Matrix<T> a = operands.a();
  const Matrix<T> b = operands.b();
  const Matrix<T> c = operands.c();
  switch (request.routine) {
    case Routine::gemm:
      return gemm(op, op_of(request.trans_b), scalar(alpha), a, b, scalar(beta), c);
    case Routine::symm:
      return symm(side, uplo, scalar(alpha), a, b, scalar(beta), c);
    case Routine::hemm:
      return hemm(side, uplo, scalar(alpha), a, b, scalar(beta), c);
    case Routine::syrk:
      return syrk(uplo, op, scalar(alpha), a, scalar(beta), c);
    case Routine::herk:
      return herk(uplo, op, real(alpha), a, real(beta), c);
    case Routine::syr2k:
      return syr2k(uplo, op, scalar(alpha), a, b, scalar(beta), c);
    case Routine::her2k:
      return her2k(uplo, op, scalar(alpha), a, b, real(beta), c);
    case Routine::trmm:
      return trmm(side, uplo, op, diag_of(request.diag), scalar(alpha), a, b);
    case Routine::trsm:
      return trsm(side, uplo, op, diag_of(request.diag), scalar(alpha), a, b);
    default:
      throw std::logic_error("a routine has no driver");
  }
} catch (const InvalidArgument& error) {
  throw Unservable(error.what());
}

template <Scalar T>
Computed drive(const Request& request, const Operands<T>& operands) {
  switch (request.routine) {
    // p?potrf and p?getrf are p?posv and p?gesv with no right-hand sides.
    case Routine::potrf:
    case Routine::posv:
      return posv(request, operands);
    case Routine::potrs:
      return potrs(request, operands);
    case Routine::potri:
      return potri(request, operands);
    case Routine::getrf:
    case Routine::gesv:
      return gesv(request, operands);
    case Routine::getrs:
      return getrs(request, operands);
    case Routine::getri:
      return getri(operands);
    case Routine::geqrf:
      return geqrf(operands);
    case Routine::geqpf:
      return geqpf(operands);
    case Routine::ormqr:
      return ormqr(request, operands);
    case Routine::orgqr:
      return orgqr(request, operands);
    case Routine::gels:
      return {solve_least_squares(operands.a(), request.trans != 'N', operands.b())};
    case Routine::trtri:
      return {trtri(uplo_of(request.uplo), diag_of(request.diag), operands.a())};
    case Routine::trtrs:
      return trtrs(request, operands);
    case Routine::sygst:
    case Routine::syngst:
      hegst(pencil_of(request.pencil), uplo_of(request.uplo), operands.a(), operands.b());
      return {};
    case Routine::syevd:
    case Routine::syev:
    case Routine::syevx:
    case Routine::syevr:
    case Routine::sygvx:
      return solve_eigenproblem(request, operands);
    case Routine::gesvd:
      return gesvd(request, operands);
    default:
      multiply(request, operands);
      return {};
  }
}

}  // namespace

Computed compute(const Request& request, const BlacsGrid& grid, const Context& context) {
  return with_type(request,
                   [&]<class T>(T) { return drive(request, Operands<T>(request, grid, context)); });
}

}  // namespace rubato::scalapack
