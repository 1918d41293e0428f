#include "api/factor_handles.hpp"
#include "api/factoring.hpp"
#include "dist/inverse.hpp"
#include "dist/solve.hpp"
#include "rubato/cholesky.hpp"
#include "rubato/lu.hpp"
#include "rubato/qr.hpp"

namespace rubato {

using api::check_least_squares;
using api::checksum;
using api::keep;
using api::shape_of;
using api::view_of;

namespace {

dist::Factors run(const Context& context, Method method, const dist::View& a,
                  const FactorOptions& options, Uplo uplo = Uplo::lower) {
  return api::factor(context.runtime(), method, a, uplo, options);
}

template <Scalar T>
void require_square(const char* name, const Matrix<T>& a) {
  require(a.rows() == a.cols(), name, " needs a square matrix, not ", shape_of(a));
}

template <Scalar T>
void solve_in_place(const Matrix<T>& a, dist::Factors& factors, const Matrix<T>& b, Op op) {
  const dist::Call call = api::enter(a.context(), "solve", a, factors.method, b, op);
  require_square("solve", a);
  require(b.rows() == a.rows(), "solve: A is ", shape_of(a), " and B is ", shape_of(b));
  api::require_apart("solve", b, a);
  api::solve(a.context().runtime(), factors, op, view_of(b));
}

template <Scalar T>
void invert_in_place(const Matrix<T>& a, dist::Factors& factors) {
  const dist::Call call = api::enter(a.context(), "invert", a, factors.method);
  require_square("invert", a);
  api::fall_back(a.context().runtime(), factors);
  factors.require_ok();
  dist::invert(a.context().runtime(), factors, view_of(a));
}

}  // namespace

template <Scalar T>
Index Factorization<T>::info() const {
  return state_->info;
}

template <Scalar T>
const Plan& Factorization<T>::plan() const {
  return state_->plan;
}

template <Scalar T>
std::optional<Index> Factorization<T>::resumed_from_column() const {
  return state_->resumed_from;
}

template <Scalar T>
Index Factorization<T>::bytes_moved() const {
  return state_->bytes_moved;
}

template <Scalar T>
const std::optional<PowerReport>& Factorization<T>::power() const {
  return state_->power;
}

template <Scalar T>
const std::optional<Refinement>& Factorization<T>::refinement() const {
  return state_->refinement;
}

template <Scalar T>
double Factorization<T>::rcond(std::optional<double> norm_of_a) const {
  const dist::Call call = api::enter(matrix_.context(), "rcond", matrix_, norm_of_a);
  if (!state_->has_rcond_of_r()) require_square("rcond", matrix_);
  state_->require_present();
  return api::reciprocal_condition(matrix_.context().runtime(), *state_, norm_of_a);
}

template <Scalar T>
bool Factorization<T>::can_estimate_rcond() const {
  return state_->has_rcond_of_r() || state_->norm_of_a || state_->put_off;
}

template <Scalar T>
double Factorization<T>::log_abs_det() const {
  const dist::Call call = api::enter(matrix_.context(), "log_abs_det", matrix_);
  require_square("log_abs_det", matrix_);
  api::fall_back(matrix_.context().runtime(), *state_);
  return dist::log_abs_det(matrix_.context().runtime(), *state_);
}

template <Scalar T>
Cholesky<T> Cholesky<T>::factor(const Matrix<T>& a, Uplo uplo, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "cholesky", a, uplo, options);
  require_square("Cholesky", a);
  return {a, keep(a.context(), run(a.context(), Method::cholesky, view_of(a), options, uplo))};
}

template <Scalar T>
Cholesky<T> Cholesky<T>::from_factors(const Matrix<T>& factor, Uplo uplo,
                                      const Adoption& adoption) {
  const dist::Call call =
      api::enter(factor.context(), "Cholesky::from_factors", factor, uplo, adoption);
  require_square("Cholesky", factor);
  auto factors =
      dist::adopt(factor.context().runtime(), Method::cholesky, view_of(factor), adoption, uplo);
  return {factor, keep(factor.context(), std::move(factors))};
}

template <Scalar T>
void Cholesky<T>::solve(const Matrix<T>& b, Op op) const {
  solve_in_place(this->factors(), this->state(), b, op);
}

template <Scalar T>
void Cholesky<T>::invert() const {
  invert_in_place(this->factors(), this->state());
}

template <Scalar T>
LU<T> LU<T>::factor(const Matrix<T>& a, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "lu", a, options);
  return {a, keep(a.context(), run(a.context(), Method::lu, view_of(a), options))};
}

template <Scalar T>
LU<T> LU<T>::from_factors(const Matrix<T>& factors, const std::vector<Index>& pivots,
                          const Adoption& adoption) {
  const dist::Call call =
      api::enter(factors.context(), "LU::from_factors", factors, checksum(pivots), adoption);
  require(std::ssize(pivots) == std::min(factors.rows(), factors.cols()), "the factors are ",
          shape_of(factors), ", but there are ", pivots.size(), " pivots");
  for (const Index pivot : pivots) {
    require(pivot >= 1 && pivot <= factors.rows(), "pivot ", pivot, " is not a row from 1 to ",
            factors.rows());
  }
  auto state = dist::adopt(factors.context().runtime(), Method::lu, view_of(factors), adoption);
  state.pivots = pivots;
  return {factors, keep(factors.context(), std::move(state))};
}

template <Scalar T>
const std::vector<Index>& LU<T>::pivots() const {
  require(!this->state().put_off, "there are no pivots: mixed precision has left A unfactored");
  return this->state().pivots;
}

template <Scalar T>
void LU<T>::solve(const Matrix<T>& b, Op op) const {
  solve_in_place(this->factors(), this->state(), b, op);
}

template <Scalar T>
void LU<T>::invert() const {
  invert_in_place(this->factors(), this->state());
}

template <Scalar T>
QR<T> QR<T>::factor(const Matrix<T>& a, const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "qr", a, options);
  return {a, keep(a.context(), run(a.context(), Method::qr, view_of(a), options))};
}

template <Scalar T>
QR<T> QR<T>::from_factors(const Matrix<T>& factors, const std::vector<T>& tau,
                          const Adoption& adoption) {
  const dist::Call call =
      api::enter(factors.context(), "QR::from_factors", factors, checksum(tau), adoption);
  require(std::ssize(tau) == std::min(factors.rows(), factors.cols()), "the factors are ",
          shape_of(factors), ", but tau has ", tau.size(), " entries");
  auto state = dist::adopt(factors.context().runtime(), Method::qr, view_of(factors), adoption);
  state.tau.assign(tau.begin(), tau.end());
  return {factors, keep(factors.context(), std::move(state))};
}

template <Scalar T>
std::vector<T> QR<T>::tau() const {
  const std::vector<local::Number>& stored = this->state().tau;
  std::vector<T> tau(stored.size());
  std::transform(stored.begin(), stored.end(), tau.begin(), local::number_as<T>);
  return tau;
}

template <Scalar T>
void QR<T>::apply_q(const Matrix<T>& c, Op op, Side side) const {
  const Matrix<T>& a = this->factors();
  const dist::Call call = api::enter(a.context(), "apply_q", a, c, op, side);
  require((side == Side::left ? c.rows() : c.cols()) == a.rows(), "apply_q: Q has order ", a.rows(),
          " and C is ", shape_of(c));
  api::require_apart("apply_q", c, a);
  this->state().require_present();
  dist::apply_q(a.context().runtime(), this->state(), side, op, view_of(c));
}

template <Scalar T>
void QR<T>::form_q(const Matrix<T>& q) const {
  const Matrix<T>& a = this->factors();
  const dist::Call call = api::enter(a.context(), "form_q", a, q);
  require(q.rows() == a.rows() && q.cols() <= a.rows(), "form_q: Q has order ", a.rows(),
          ", so its first columns cannot be ", shape_of(q));
  this->state().require_present();
  dist::Runtime& runtime = a.context().runtime();
  if (runtime.comm().all(!overlap(view_of(q).local, view_of(a).local)))
    return dist::form_q(runtime, this->state(), view_of(q));
  dist::form_q_in_place(runtime, this->state(), view_of(q));
}

template <Scalar T>
void QR<T>::solve_r(const Matrix<T>& b, Op op) const {
  const Matrix<T>& a = this->factors();
  solve_in_place(a.submatrix(0, 0, std::min(a.rows(), a.cols()), a.cols()), this->state(), b, op);
}

template <Scalar T>
void QR<T>::solve(const Matrix<T>& b, const Matrix<T>& x, Op op) const {
  const Matrix<T>& a = this->factors();
  const dist::Call call = api::enter(a.context(), "QR::solve", a, b, x, op);
  require(a.rows() >= a.cols(), "QR::solve: A is ", shape_of(a),
          "; use least_squares for a wide one");
  check_least_squares(op == Op::none ? a : a.transposed(), b, x);
  this->state().require_ok();
  dist::solve_by_qr(a.context().runtime(), this->state(), op, view_of(b), view_of(x));
}

template <Scalar T>
QR<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x,
                    const FactorOptions& options) {
  const dist::Call call = api::enter(a.context(), "least_squares", a, b, x, options);
  check_least_squares(a, b, x);
  const bool wide = a.rows() < a.cols();
  QR<T> factored = qr(wide ? a.transposed() : a, options);
  if (factored.ok()) factored.solve(b, x, wide ? Op::transpose : Op::none);
  return factored;
}

#define RUBATO_INSTANTIATE(T)                                                        \
  template class Factorization<T>;                                                   \
  template class Cholesky<T>;                                                        \
  template class LU<T>;                                                              \
  template class QR<T>;                                                              \
  template QR<T> least_squares(const Matrix<T>&, const Matrix<T>&, const Matrix<T>&, \
                               const FactorOptions&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
