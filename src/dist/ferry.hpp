// A matrix's way into the sweep and out of it.
#pragma once

#include <optional>

#include "dist/measure.hpp"
#include "local/stager.hpp"

namespace rubato::dist {

/// On the transfer lane, each block of columns is uploaded and counted into the norm that `rcond`
/// needs, while the sweep starts on the first. Finished parts go home while it works on the rest.
class Ferry {
 public:
  /// `home` is the host matrix that `a` is to be a copy of, dealt alike. Without it, nothing moves.
  Ferry(Team& team, Workspace& workspace, const View& a, const std::optional<View>& home,
        Method method);

  void set_out();

  /// Holds a lane back until some columns may be used.
  void await(Lane& lane, Range columns) const;

  /// Sends home what a step has finished. `after` is the last of its work that may be under way.
  void return_step(Range panel, const Event& after);

  /// Sends home a panel's columns from the diagonal down, which in LU no step finishes.
  void return_panel(Range panel, const Event& after);

  /// Collective, once the lanes have drained. The 1-norm that A had, for a square Cholesky or LU.
  std::optional<double> norm(Runtime& runtime);

 private:
  void send_home(Range rows, Range columns, const Event& after);

  Team* team_;
  View a_;
  std::optional<View> home_;
  Method method_;
  std::optional<local::Stager> stager_;
  std::optional<NormMeter> meter_;
  std::vector<Event> arrivals_;  ///< For each block of columns.
};

}  // namespace rubato::dist
