// An observer of the library's own, whose ranks talk to each other.
#pragma once

#include "dist/view.hpp"
#include "rubato/observer.hpp"

namespace rubato::dist {

class Attendant : public Observer {
 public:
  /// Collective over the context, before the sweep of this matrix.
  virtual void join(const View& working) = 0;
};

}  // namespace rubato::dist
