// When each task of a rank's lanes ran. Markers time what a queue does, so nothing waits for it.
#pragma once

#include <chrono>
#include <deque>
#include <functional>
#include <vector>

#include "local/device.hpp"

namespace rubato::local {

class Timeline {
 public:
  using Clock = std::chrono::steady_clock;
  using Audience = std::function<void(const Activity&)>;

  explicit Timeline(Device& device) : device_(&device) {}

  /// Begins to keep time. The queue must be idle. Returns the moment that activities count from.
  Clock::time_point start(Queue& queue);
  void stop();
  bool is_running() const { return origin_ != nullptr; }

  /// These two bracket a lane's task. `queue` is null if the host does it.
  void begin(int lane, Queue* queue, const Activity& activity);
  void end(int lane, Queue* queue);
  /// The lane's queue has been told to wait, so its next task may not follow at once.
  void note_wait(int lane);

  /// Reports what has finished, and the back end's waits in between.
  void collect(const Audience& audience);
  /// Once all lanes have drained: the rest, up to now.
  void collect_all(const Audience& audience);

 private:
  struct Entry {
    Activity activity;
    std::unique_ptr<Marker> begin{}, end{};  ///< Null for the host's work; see also `begin`.
    bool has_ended = false;
  };

  struct Track {
    std::deque<Entry> under_way;
    std::deque<Activity> finished;
    std::uint64_t profiler_range = 0;
    bool is_at_end_of_task = false;
    /// CUDA measures in single precision, so each time is taken from the marker before it.
    std::unique_ptr<Marker> last;
    double last_seconds = 0;
  };

  double now() const { return std::chrono::duration<double>(Clock::now() - started_).count(); }
  std::unique_ptr<Marker> place_marker(Queue& queue);
  double read(Track& track, std::unique_ptr<Marker> marker);
  void poll(Track& track);
  Track* earliest();
  void report_wait(double until, const Audience& audience) const;

  Device* device_;
  std::unique_ptr<Marker> origin_;
  Clock::time_point started_;
  std::deque<Track> tracks_;
  std::vector<std::unique_ptr<Marker>> spare_markers_;
  double busy_until_ = 0;
};

}  // namespace rubato::local
