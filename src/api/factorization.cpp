#include "rubato/factorization.hpp"

#include "api/factor_handles.hpp"
#include "dist/solve/condition.hpp"

namespace rubato {

namespace {

template <Scalar T>
dist::Determinant determinant_of(const char* name, const Matrix<T>& a, dist::Factors& factors) {
  const dist::Call call = api::enter(a.context(), name, a);
  api::require_square(name, a);
  api::fall_back(runtime_of(a.context()), factors);
  return dist::determinant(runtime_of(a.context()), factors);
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
  return state_->run.resumed_from;
}

template <Scalar T>
Index Factorization<T>::bytes_moved() const {
  return state_->run.bytes_moved;
}

template <Scalar T>
double Factorization<T>::emulated_share() const {
  return state_->run.emulated_share;
}

template <Scalar T>
const std::optional<PowerReport>& Factorization<T>::power() const {
  return state_->run.power;
}

template <Scalar T>
const std::optional<Refinement>& Factorization<T>::refinement() const {
  return state_->mixed.refinement;
}

template <Scalar T>
double Factorization<T>::rcond(std::optional<double> norm_of_a) const {
  const dist::Call call = api::enter(matrix_.context(), "rcond", matrix_, norm_of_a);
  if (!state_->has_rcond_of_r()) api::require_square("rcond", matrix_);
  state_->require_present();
  return api::reciprocal_condition(runtime_of(matrix_.context()), *state_, norm_of_a);
}

template <Scalar T>
bool Factorization<T>::can_estimate_rcond() const {
  return state_->has_rcond_of_r() || state_->norm_of_a || state_->mixed.deferred;
}

template <Scalar T>
double Factorization<T>::log_abs_det() const {
  return determinant_of("log_abs_det", matrix_, *state_).log_abs;
}

template <Scalar T>
T Factorization<T>::det_sign() const {
  return local::number_as<T>(determinant_of("det_sign", matrix_, *state_).sign);
}

#define RUBATO_INSTANTIATE(T) template class Factorization<T>;
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
