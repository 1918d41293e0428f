#include "bindings/scalapack/routines.hpp"

#include "bindings/scalapack/least_squares.hpp"
#include "bindings/scalapack/operands.hpp"
#include "rubato/cholesky.hpp"
#include "rubato/error.hpp"
#include "rubato/lu.hpp"

namespace rubato::scalapack {

namespace {

Op op_of(char trans) {
  return trans == 'N' ? Op::none : trans == 'T' ? Op::transpose : Op::adjoint;
}

/// ScaLAPACK's solves divide by whatever is on the diagonal, and a few do not repay a copy.
template <Scalar T>
Adoption for_solving(const Matrix<T>& a, Index columns) {
  const Axis& rows = a.row_axis();
  const Axis& cols = a.col_axis();
  const bool stays = a.context().backend() == Backend::cpu && a.context().size() > 1 &&
                     columns < a.rows() / 4 && rows.block == cols.block &&
                     rows.offset == cols.offset;
  return {stays ? std::optional(rows.block) : std::nullopt, false};
}

template <Scalar T>
Matrix<T> copy_of(const Matrix<T>& a) {
  try {
    return a.clone();
  } catch (const OutOfMemory&) {
    return a.clone(Memory::scratch);
  }
}

template <Scalar T>
Index by_cholesky(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  const Uplo uplo = request.uplo == 'U' ? Uplo::upper : Uplo::lower;
  if (request.routine == Routine::potri) {
    const std::vector<T> diagonal = operands.read_diagonal(a);
    if (const auto zero = std::ranges::find(diagonal, T{}); zero != diagonal.end())
      return zero - diagonal.begin() + 1;
    Cholesky<T>::from_factors(a, uplo, {.checks_diagonal = false}).invert();
    return 0;
  }
  const Cholesky<T> factors = request.routine == Routine::potrs
                                  ? Cholesky<T>::from_factors(a, uplo, for_solving(a, request.nrhs))
                                  : cholesky(a, uplo);
  if (factors.ok() && request.nrhs > 0) factors.solve(operands.b());
  return factors.info();
}

template <Scalar T>
Index by_lu(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  if (request.routine == Routine::getri) {
    const auto factors = LU<T>::from_factors(a, operands.read_pivots());
    if (factors.ok()) factors.invert();
    return factors.info();
  }
  if (request.routine == Routine::getrs) {
    LU<T>::from_factors(a, operands.read_pivots(), for_solving(a, request.nrhs))
        .solve(operands.b(), op_of(request.trans));
    return 0;
  }
  const LU<T> factors = lu(a);
  operands.write_pivots(factors.pivots());
  if (factors.ok() && request.nrhs > 0) factors.solve(operands.b());
  return factors.info();
}

template <Scalar T>
Index by_qr(const Request& request, const Operands<T>& operands) {
  const Matrix<T> a = operands.a();
  if (request.routine == Routine::geqrf) {
    operands.write_tau(qr(a).tau());
  } else if (request.routine == Routine::ormqr) {
    const bool left = request.side == 'L';
    QR<T>::from_factors(a, operands.read_tau(), for_solving(a, left ? request.n : request.m))
        .apply_q(operands.b(), op_of(request.trans), left ? Side::left : Side::right);
  } else {
    const Matrix<T> reflectors = copy_of(a.submatrix(0, 0, request.m, request.k));
    QR<T>::from_factors(reflectors, operands.read_tau(), {.checks_diagonal = false}).form_q(a);
  }
  return 0;
}

template <Scalar T>
Index compute_in(const Request& request, const BlacsGrid& grid, const Context& context) {
  const Operands<T> operands(request, grid, context);
  switch (request.routine) {
    case Routine::potrf:
    case Routine::potrs:
    case Routine::posv:
    case Routine::potri:
      return by_cholesky(request, operands);
    case Routine::getrf:
    case Routine::getrs:
    case Routine::gesv:
    case Routine::getri:
      return by_lu(request, operands);
    case Routine::gels:
      return solve_least_squares(operands.a(), request.trans != 'N', operands.b());
    default:
      return by_qr(request, operands);
  }
}

}  // namespace

Demand demand_of(const Request& request) {
  const auto [m, n, b_rows, b_cols] = extents_of(request);
  const auto factoring = [&, m = m, n = n](Method method) {
    return operation_count(method, m, n, request.is_complex());
  };
  const double product = (request.is_complex() ? 8.0 : 2.0) * b_rows * b_cols * std::min(m, n);
  switch (request.routine) {
    case Routine::potrf:
    case Routine::posv:
      return {factoring(Method::cholesky) + product, n};
    case Routine::potri:
      return {2 * factoring(Method::cholesky), n};
    case Routine::getrf:
    case Routine::gesv:
      return {factoring(Method::lu) + product, std::min(m, n)};
    case Routine::getri:
      return {2 * factoring(Method::lu), n};
    case Routine::potrs:
    case Routine::getrs:
      return {product, std::min(n, b_cols)};
    case Routine::ormqr:
      return {2 * product, std::min({n, b_rows, b_cols})};
    default:
      return {factoring(Method::qr) + 2 * product, std::min(m, n)};
  }
}

Index compute(const Request& request, const BlacsGrid& grid, const Context& context) {
  switch (request.type) {
    case 's':
      return compute_in<float>(request, grid, context);
    case 'd':
      return compute_in<double>(request, grid, context);
    case 'c':
      return compute_in<std::complex<float>>(request, grid, context);
    default:
      return compute_in<std::complex<double>>(request, grid, context);
  }
}

}  // namespace rubato::scalapack
