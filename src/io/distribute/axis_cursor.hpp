// Maps global indices to owners and local indices. It caches the current block, so a run of indices
// in one block needs no further divisions.
#pragma once

#include "dist/matrix/axis.hpp"

namespace rubato::io {

class AxisCursor {
 public:
  explicit AxisCursor(const Axis& axis) : axis_(axis) {}

  int owner(Index global) {
    move_to(global);
    return owner_;
  }

  /// Returns the local index for a global index that this rank owns.
  Index local(Index global) {
    move_to(global);
    return global - shift_;
  }

 private:
  void move_to(Index global) {
    if (global >= begin_ && global < end_) return;
    begin_ = axis_.ranks == 1 ? 0 : global;
    end_ = dist::run_end(axis_, global);
    owner_ = axis_.owner(global);
    shift_ = global - axis_.local(global);
  }

  Axis axis_;
  Index begin_ = 0;
  Index end_ = 0;
  int owner_ = 0;
  Index shift_ = 0;
};

}  // namespace rubato::io
