#include "dist/solve/refiner.hpp"

#include <cmath>
#include <limits>

namespace rubato::dist {

namespace {

constexpr double goal = std::numeric_limits<double>::epsilon();
/// GMRES knows only the residual's length, so it aims for a little more.
constexpr double aim = goal / 2;
/// GMRES takes a product more, and pays when a plain step gains less than this.
constexpr double plain_gain = 64;

/// The largest of |x| times a weight, or NaN.
template <class Vector, class Weight>
double largest(const Vector& x, Weight weight) {
  double most = 0;
  bool has_nan = false;
  for (std::size_t i = 0; i < x.size(); ++i) {
    const double size = std::abs(x[i]) * weight(i);
    most = std::max(most, size);
    has_nan |= std::isnan(size);
  }
  return has_nan ? NAN : most;
}

constexpr auto evenly = [](std::size_t) { return 1.0; };

/// Makes X of length 1 unless it is zero, and returns the length that it had.
template <class T>
double normalize(std::span<T> x) {
  const double size = largest(x, evenly);
  if (size == 0) return 0;
  double squares = 0;
  for (T& entry : x) squares += std::norm(entry /= size);
  const double root = std::sqrt(squares);
  for (T& entry : x) entry *= 1 / root;
  return size * root;
}

/// Products of norms can leave the range of double when the norms do not.
double ratio(double residual, long double norm, double x, double b) {
  const long double scale = norm * x + b;
  if (!std::isfinite(scale)) return NAN;
  return residual == 0 ? 0 : static_cast<double>(residual / scale);
}

}  // namespace

template <Scalar T>
Refiner<T>::Refiner(const Equilibration& system, std::span<T> b, local::Workspace& workspace)
    : system_(&system),
      b_(b),
      b_size_(largest(b, evenly)),
      scaled_b_size_(largest(b, [&](std::size_t i) { return system.rows[i]; })),
      x_(workspace.list<T>(std::ssize(b))),
      residual_(workspace.list<T>(std::ssize(b))) {
  for (std::size_t i = 0; i < b.size(); ++i) residual_[i] = b[i] * system.rows[i];
  size_ = normalize(std::span(residual_));
  if (b_size_ == 0) phase_ = Phase::converged;
}

template <Scalar T>
void Refiner<T>::reserve(local::Workspace& workspace) {
  if (phase_ != Phase::searching || steps_ < std::ssize(basis_)) return;
  basis_.push_back({workspace.list<T>(std::ssize(b_)), workspace.list<Low>(std::ssize(b_))});
}

template <Scalar T>
void Refiner<T>::pose(std::span<Low> side) const {
  if (!needs_solve()) return static_cast<void>(std::ranges::fill(side, Low{}));
  std::ranges::transform(residual_, side.begin(), [](T entry) { return Low(entry); });
}

template <Scalar T>
void Refiner<T>::propose(std::span<const Low> solved, std::span<T> trial) {
  const std::span<const double> cols = system_->cols;
  if (needs_solve()) ++solves_;
  if (phase_ == Phase::plain) {
    for (std::size_t i = 0; i < x_.size(); ++i) trial[i] = x_[i] + T(solved[i]) * size_ * cols[i];
  } else if (phase_ == Phase::searching) {
    std::ranges::copy(solved, basis_[steps_].z.begin());
    for (std::size_t i = 0; i < x_.size(); ++i) trial[i] = T(solved[i]) * cols[i];
  } else if (phase_ == Phase::checking) {
    add_correction(trial);
  } else {
    std::ranges::fill(trial, T{});
  }
}

template <Scalar T>
void Refiner<T>::judge(std::span<const T> trial, std::span<T> product) {
  if (phase_ == Phase::searching) return extend_basis(product);
  if (has_converged() || has_stalled()) return;
  for (std::size_t i = 0; i < b_.size(); ++i) product[i] = b_[i] - product[i];
  weigh(trial, product);
}

template <Scalar T>
double Refiner<T>::backward_error(std::span<const T> x, std::span<const T> residual) const {
  const Equilibration& system = *system_;
  const double plain = ratio(largest(residual, evenly), system.norm, largest(x, evenly), b_size_);
  const double scaled =
      ratio(largest(residual, [&](std::size_t i) { return system.rows[i]; }), system.scaled_norm,
            largest(x, [&](std::size_t i) { return 1 / system.cols[i]; }), scaled_b_size_);
  return std::isnan(plain) || plain > scaled ? plain : scaled;
}

/// Keeps the better of two solutions, and decides how to go on. NaN stalls.
template <Scalar T>
void Refiner<T>::weigh(std::span<const T> x, std::span<T> residual) {
  const double error = backward_error(x, residual);
  const double gain = error_ / error;
  for (std::size_t i = 0; i < residual.size(); ++i) residual[i] *= system_->rows[i];
  const double size = normalize(residual);
  // What a sound cycle was sure to remove is still there, so it is the product's own rounding.
  const bool is_noise =
      phase_ == Phase::checking && was_slight_ && size > 4 * size_ * std::abs(rest_);
  if (gain > 1) {
    std::ranges::copy(x, x_.begin());
    std::ranges::copy(residual, residual_.begin());
    size_ = size;
    error_ = error;
  }

  const bool is_plain = phase_ == Phase::plain;
  const bool is_slow = !(gain >= (is_plain ? plain_gain : 2));
  const double floor = is_noise ? std::max(std::sqrt(static_cast<double>(x.size())), 2.0) : 2;
  if (error_ <= (is_slow ? floor * goal : goal)) return finish();
  if (std::isnan(error) || (is_slow && !is_plain) || iterations() >= most_iterations) {
    phase_ = Phase::stalled;
  } else if (is_slow || !is_plain) {
    begin_cycle();
  }
}

template <Scalar T>
void Refiner<T>::begin_cycle() {
  phase_ = Phase::searching;
  steps_ = 0;
  rest_ = 1;
}

/// Arnoldi's step, by modified Gram-Schmidt.
template <Scalar T>
void Refiner<T>::extend_basis(std::span<T> product) {
  Direction& step = basis_[steps_];
  std::swap(step.v, residual_);
  std::vector<T>& w = residual_;
  for (std::size_t i = 0; i < w.size(); ++i) w[i] = product[i] * system_->rows[i];
  step.column.clear();
  for (const Direction& earlier : std::span(basis_).first(steps_ + 1)) {
    T along{};
    for (std::size_t i = 0; i < w.size(); ++i) along += local::conjugated(earlier.v[i]) * w[i];
    for (std::size_t i = 0; i < w.size(); ++i) w[i] -= along * earlier.v[i];
    step.column.push_back(along);
  }
  rotate(step, normalize(std::span(w)));
  ++steps_;

  // Even near the goal it must gain enough to tell its progress from rounding.
  if (step.left * error_ <= aim && step.left <= 1.0 / 16) {
    phase_ = Phase::checking;
  } else if (is_hopeless()) {
    phase_ = Phase::stalled;
  }
}

/// Applies the earlier rotations to the newest column, and one more that removes `beyond`.
template <Scalar T>
void Refiner<T>::rotate(Direction& step, double beyond) {
  std::vector<T>& column = step.column;
  for (Index k = 0; k < steps_; ++k) {
    const Direction& turn = basis_[k];
    const T upper = local::conjugated(turn.cosine) * column[k] + turn.sine * column[k + 1];
    column[k + 1] = turn.cosine * column[k + 1] - turn.sine * column[k];
    column[k] = upper;
  }
  const double length = std::hypot(std::abs(column.back()), beyond);
  step.cosine = column.back() / length;
  step.sine = beyond / length;
  column.back() = length;
  step.side = local::conjugated(step.cosine) * rest_;
  rest_ *= -step.sine;
  step.left = std::abs(rest_);
}

/// Whether the latest pace would miss the goal. A few outlying eigenvalues each cost a step without
/// progress, so the first steps do not count.
template <Scalar T>
bool Refiner<T>::is_hopeless() const {
  constexpr Index grace = 8;
  constexpr Index window = 4;
  const double left = basis_[steps_ - 1].left;
  if (std::isnan(left) || iterations() >= most_iterations) return true;
  if (steps_ < grace) return false;
  const double windows_left = static_cast<double>(most_iterations - iterations()) / window;
  return std::pow(left / basis_[steps_ - 1 - window].left, windows_left) * left * error_ > aim;
}

template <Scalar T>
void Refiner<T>::add_correction(std::span<T> trial) {
  std::ranges::fill(trial, T{});
  double reach = 0;
  for (Index k = steps_ - 1; k >= 0; --k) {
    const Direction& step = basis_[k];
    const T weight = step.side / step.column.back();
    for (Index earlier = 0; earlier < k; ++earlier)
      basis_[earlier].side -= step.column[earlier] * weight;
    for (std::size_t i = 0; i < trial.size(); ++i) trial[i] += weight * T(step.z[i]);
    reach += std::abs(weight) * largest(step.z, evenly) * size_;
  }
  const std::span<const double> cols = system_->cols;
  was_slight_ = 16 * reach <= largest(x_, [&](std::size_t i) { return 1 / cols[i]; });
  for (std::size_t i = 0; i < trial.size(); ++i) trial[i] = x_[i] + trial[i] * size_ * cols[i];
}

template <Scalar T>
void Refiner<T>::finish() {
  phase_ = Phase::converged;
  std::ranges::copy(x_, b_.begin());
}

template class Refiner<double>;
template class Refiner<std::complex<double>>;

}  // namespace rubato::dist
