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

  /// The slabs to sweep. One step is too little work for the time of an upload, so the first
  /// columns of a host matrix are factored while the rest are on their way.
  std::vector<Range> slabs() const;

  void set_out();

  /// Holds a lane back until some columns may be used.
  void await(Lane& lane, Range columns) const;

  // These send finished parts home. `after` is the last of their work that may be under way.

  /// What a step has finished in a slab.
  void return_step(Range panel, Index slab_end, const Event& after);
  /// A part of U or R to the right of the diagonal blocks.
  void return_rows(Range rows, Range columns, const Event& after);
  /// A panel's columns from the diagonal down, which in LU no step finishes.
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
