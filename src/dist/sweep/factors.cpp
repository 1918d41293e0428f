#include "dist/sweep/factors.hpp"

namespace rubato::dist {

void Factors::resize_vectors() {
  const Index order = std::min(view().rows.size, view().cols.size);
  pivots.resize(traits().has_pivots() ? order : 0);
  householder.tau.resize(traits().has_tau ? order : 0);
}

void Factors::require_present() const {
  require(!is_overwritten,
          "the factors are gone: the inverse, Q or a failed call has overwritten them");
  if (search.reflectors) search.reflectors->require_present();
}

void Factors::require_ok() const {
  require_present();
  if (info == 0) return;
  if (plan.pivoting == Pivoting::none) {
    throw NumericalError(
        concat("pivot ", info, " is exactly zero: the matrix is singular, or needs pivoting"));
  }
  throw NumericalError(concat(traits().breakdown[0], info, traits().breakdown[1]));
}

Factors first_columns(const Factors& qrcp, Index count) {
  Factors qr{
      .method = Method::qr,
      .working = {qrcp.view().columns({0, count}), qrcp.working.copy},
      .state = {count, {{{0, count}, count, count}}},
      .plan = qrcp.plan,
      .info = qrcp.search.first_zero <= count ? qrcp.search.first_zero : 0,
      .householder = {.tau = {qrcp.householder.tau.begin(), qrcp.householder.tau.begin() + count}}};
  qr.sizes = qrcp.sizes;
  qr.plan.pivoting.reset();
  return qr;
}

}  // namespace rubato::dist
