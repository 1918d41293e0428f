// Prints an occasional line about the progress of a long factorization or eigenproblem.
#pragma once

#include <ostream>
#include <string>

#include "rubato/observer.hpp"

namespace rubato::app {

class Progress : public Observer {
 public:
  /// Each line begins with `label`, or by default with the factorization's method.
  explicit Progress(std::ostream& out, std::string label = "")
      : out_(out), label_(std::move(label)) {}

  void on_start(const SweepInfo& sweep) override;
  void on_progress(double fraction, double seconds) override;

 private:
  std::ostream& out_;
  std::string label_;
  SweepInfo sweep_;
  double next_report_ = 0;  ///< The time of the next line, in seconds since the sweep began.
};

}  // namespace rubato::app
