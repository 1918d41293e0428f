// What happens beside the sweep: observers are told of each step, and the ranks agree when to stop.
#pragma once

#include <array>
#include <span>

#include "dist/team.hpp"

namespace rubato::dist {

struct Span {
  Event begin, end;
};

struct StepEvents {
  Span panel, near, far;
};

enum class Verdict { go_on, stop };

class SweepWatch {
 public:
  SweepWatch(Team& team, const SweepInfo& sweep, std::span<Observer* const> observers);

  /// Each call starts a reduction of this rank's news and reads the one started two calls before,
  /// so all ranks get the same verdict at the same step and none waits for another.
  Verdict step_done(Range panel, const StepEvents& events, Index breakdown);

  /// A slab has been given the panels before it.
  void caught_up(const Span& span);

  /// The first breakdown on any rank, or 0.
  Index finish();

 private:
  struct Reduction {
    Index stop_at = 0;
    MPI_Request request = MPI_REQUEST_NULL;
  };

  template <class Tell>
  void notify(Tell tell);
  StepTimes times_of(Range panel, const StepEvents& events);
  void complete(Reduction& reduction);

  Team* team_;
  std::span<Observer* const> observers_;
  Event start_;
  Index step_ = 0;
  double last_update_end_ = 0;
  Index first_breakdown_;
  std::array<Reduction, 2> reductions_;
};

}  // namespace rubato::dist
