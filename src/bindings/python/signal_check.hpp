// Runs Python's signal handlers during a long call, so that Ctrl-C can stop it.
#pragma once

#include <chrono>
#include <exception>

#include "bindings/python/handle.hpp"

namespace rubato::python {

/// If a handler raises an exception, the call throws Stopped on every rank.
class SignalCheck : public Observer {
 public:
  void on_progress(double /*share*/, double /*seconds*/) override {
    if (raised_ || Clock::now() < next_) return;
    const nb::gil_scoped_acquire gil;
    next_ = Clock::now() + interval;
    if (PyErr_CheckSignals() == 0) return;
    raised_ = std::make_exception_ptr(nb::python_error());
    throw Stopped("a signal stopped the call");
  }

  /// Does as `call_with_type` does, and throws a handler's own exception in place of Stopped.
  template <class Work>
  auto run(ScalarType type, Work work) {
    try {
      return call_with_type(type, work);
    } catch (const Stopped&) {
      if (raised_) std::rethrow_exception(raised_);
      throw;
    }
  }

 private:
  using Clock = std::chrono::steady_clock;
  /// Taking the GIL from a busy thread costs 5 ms, so it is not done at every step.
  static constexpr std::chrono::milliseconds interval{100};

  Clock::time_point next_ = Clock::now() + interval;
  std::exception_ptr raised_;
};

}  // namespace rubato::python
