#include "power/governor.hpp"

#include <pthread.h>

#include <csignal>
#include <utility>

namespace rubato::power {

namespace {

using Seconds = std::chrono::duration<double>;

}  // namespace

Governor::Governor(std::unique_ptr<Dial> dial, Clock::time_point origin)
    : dial_(std::move(dial)), origin_(origin), thread_([this] { serve(); }) {}

double Governor::switch_seconds() {
  const std::scoped_lock lock(mutex_);
  return switch_seconds_;
}

void Governor::go(const Gait& gait) { give({gait}); }

void Governor::dip(double seconds) {
  give({{.low = dial_->levels().back(), .low_seconds = seconds}, false});
}

void Governor::give(const Order& order) {
  const std::scoped_lock lock(mutex_);
  order_ = order;
  ordered_.notify_one();
}

void Governor::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopping_ = true;
    ordered_.notify_one();
  }
  std::call_once(joined_, [this] { thread_.join(); });
}

void Governor::report_to(ClockLog& log) {
  const std::scoped_lock lock(mutex_);
  for (const auto [time, share] : std::exchange(changes_, {})) log.note(time, share);
}

std::string Governor::failure() {
  const std::scoped_lock lock(mutex_);
  return failure_;
}

void Governor::serve() {
  // A handler that waits for this thread must not run on it.
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);

  std::unique_lock lock(mutex_);
  const auto is_interrupted = [this] { return order_ || is_stopping_ || !failure_.empty(); };
  const auto stay_at = [&](double share, double seconds) {
    const auto until = Clock::now() + Seconds(seconds);
    turn_to(share, lock);
    return !ordered_.wait_until(lock, until, is_interrupted);
  };
  for (;;) {
    ordered_.wait(lock, is_interrupted);
    if (is_stopping_ || !failure_.empty()) break;
    const auto [gait, repeats] = std::exchange(order_, std::nullopt).value_or(Order{});
    if (!gait.alternates()) turn_to(gait.high, lock);
    while (gait.alternates() && stay_at(gait.low, gait.low_seconds) &&
           stay_at(gait.high, gait.high_seconds) && repeats) {
    }
  }
  // After a failure some of the knobs may be limited, whatever the share is.
  if (!failure_.empty()) share_ = 0;
  turn_to(1, lock);
}

void Governor::turn_to(double share, std::unique_lock<std::mutex>& lock) {
  if (share == share_) return;
  const Clock::time_point began = Clock::now();
  std::string failure;
  lock.unlock();
  try {
    dial_->set(share);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  lock.lock();
  if (!failure.empty()) {
    if (failure_.empty()) failure_ = failure;
    return;
  }
  const Clock::time_point ended = Clock::now();
  const double seconds = Seconds(ended - began).count();
  switch_seconds_ = switch_seconds_ == 0 ? seconds : (switch_seconds_ + seconds) / 2;
  changes_.push_back({Seconds((share < share_ ? began : ended) - origin_).count(), share});
  share_ = share;
}

}  // namespace rubato::power
