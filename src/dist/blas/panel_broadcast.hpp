// Sends a panel to the ranks that multiply by it. Each gets all of the panel's columns, and those
// of its rows that match the rank's rows of another matrix.
#pragma once

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// Moves a panel's rows from one axis of the grid to the other. `from` has this rank's rows on the
/// axis `held`, whose ranks form `line`. The contiguous `to` gets its rows on the axis `wanted`,
/// which are the same for the whole line. Each rank packs those that it holds, in `buffer` if
/// several ranks hold some, and broadcasts them.
void transpose_panel(GridExecutor& executor, Lane& lane, Line line, const Axis& held,
                     const Block& from, const Axis& wanted, const Block& to, const Block& buffer);

/// Adds the rows of `by_cols`, which match this rank's columns of the square A, to the same rows of
/// `by_rows`, which match its rows. Each row is added on one rank of its process row.
void add_shared_rows(Lane& lane, const View& a, const Block& by_cols, const Block& by_rows);

/// Broadcasts successive panels on one lane. It uses two buffers in turn, so that one panel can
/// travel while the previous one is multiplied.
class PanelBroadcaster {
 public:
  struct Setup {
    /// The panels will be columns of these matrices, or of their sub-matrices.
    std::vector<View> sources;
    View model;           ///< A panel's rows are distributed like the same rows of this matrix.
    bool copies = false;  ///< Every panel must be a column-major copy.
    int buffers = 2;

    /// Returns true if no panel needs a buffer.
    bool is_in_place() const;
  };

  PanelBroadcaster() = default;
  /// Allocates for panels of `width` columns, and throws OutOfMemory on this rank alone.
  PanelBroadcaster(Runtime& runtime, GridExecutor& executor, Workspace& workspace, int lane,
                   const Setup& setup, Index width);

  /// Enqueues the broadcast of `source`, whose rows correspond to those of `model`, and returns
  /// this rank's part. It is collective over the context. If the source is not in the executor's
  /// memory, or its rows lie otherwise than the model's on the same axis of the grid, this call
  /// waits for the panel and exchange lanes, and redistributes the panel through the hosts.
  Block broadcast(const View& source, const View& model);

  /// Frees the latest panel's buffer, once the work that is now in the lanes is complete.
  void release();

 private:
  struct Slot {
    Block buffer;
    std::array<Event, Scheduler::lane_count> used;
  };

  Lane& lane() const { return executor_->scheduler().lane(lane_); }
  void broadcast_along_rows(const View& source, const Block& panel);

  Runtime* runtime_ = nullptr;
  GridExecutor* executor_ = nullptr;
  int lane_ = 0;
  bool copies_ = false;
  std::vector<Slot> slots_;
  std::size_t latest_ = 0;
  Block untransposed_, pack_buffer_;
};

}  // namespace rubato::dist
