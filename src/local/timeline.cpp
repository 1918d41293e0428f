#include "local/timeline.hpp"

#include <thread>

namespace rubato::local {

Timeline::Clock::time_point Timeline::start(Queue& queue) {
  std::unique_ptr<Marker> origin = place_marker(queue);
  while (!origin->reached()) std::this_thread::yield();
  started_ = Clock::now();
  origin_ = std::move(origin);
  busy_until_ = 0;
  return started_;
}

void Timeline::stop() {
  tracks_.clear();
  origin_.reset();
}

void Timeline::begin(int lane, Queue* queue, const Activity& activity) {
  if (lane >= std::ssize(tracks_)) tracks_.resize(lane + 1);
  Track& track = tracks_[lane];
  track.profiler_range = device_->begin_range(activity);
  // A marker holds up a GPU for microseconds, so tasks that follow each other share one.
  const bool follows = std::exchange(track.is_at_end_of_task, false) && device_->is_gpu() &&
                       !track.under_way.empty() && !track.under_way.back().end->reached();
  Entry& entry = track.under_way.emplace_back(Entry{activity});
  entry.activity.time.begin = now();
  if (queue != nullptr && !follows) entry.begin = place_marker(*queue);
}

void Timeline::end(int lane, Queue* queue) {
  Track& track = tracks_[lane];
  Entry& entry = track.under_way.back();
  if (queue != nullptr) entry.end = place_marker(*queue);
  entry.activity.time.end = now();
  entry.has_ended = true;
  track.is_at_end_of_task = queue != nullptr;
  device_->end_range(track.profiler_range);
}

void Timeline::note_wait(int lane) {
  if (lane < std::ssize(tracks_)) tracks_[lane].is_at_end_of_task = false;
}

void Timeline::collect(const Audience& audience) {
  for (Track& track : tracks_) poll(track);
  while (Track* track = earliest()) {
    const Activity& activity = track->finished.front();
    if (activity.work == Work::panel || activity.work == Work::update) {
      report_wait(activity.time.begin, audience);
      busy_until_ = std::max(busy_until_, activity.time.end);
    }
    audience(activity);
    track->finished.pop_front();
  }
}

void Timeline::collect_all(const Audience& audience) {
  const double end = now();
  collect(audience);
  report_wait(end, audience);
}

std::unique_ptr<Marker> Timeline::place_marker(Queue& queue) {
  if (spare_markers_.empty()) spare_markers_.push_back(device_->make_marker());
  std::unique_ptr<Marker> marker = std::move(spare_markers_.back());
  spare_markers_.pop_back();
  queue.place(*marker);
  return marker;
}

double Timeline::read(Track& track, std::unique_ptr<Marker> marker) {
  track.last_seconds += marker->seconds_since(track.last ? *track.last : *origin_);
  if (track.last) spare_markers_.push_back(std::move(track.last));
  track.last = std::move(marker);
  return track.last_seconds;
}

void Timeline::poll(Track& track) {
  for (; !track.under_way.empty(); track.under_way.pop_front()) {
    Entry& entry = track.under_way.front();
    if (!entry.has_ended || (entry.end && !entry.end->reached())) return;
    if (entry.end) {
      entry.activity.time.begin =
          entry.begin ? read(track, std::move(entry.begin)) : track.last_seconds;
      entry.activity.time.end = read(track, std::move(entry.end));
    }
    track.finished.push_back(entry.activity);
  }
}

/// Null while a task that is under way may have begun before any that has finished.
Timeline::Track* Timeline::earliest() {
  Track* first = nullptr;
  for (Track& track : tracks_) {
    if (track.finished.empty()) {
      if (!track.under_way.empty()) return nullptr;
    } else if (first == nullptr ||
               track.finished.front().time.begin < first->finished.front().time.begin) {
      first = &track;
    }
  }
  return first;
}

void Timeline::report_wait(double until, const Audience& audience) const {
  if (until > busy_until_)
    audience({.work = Work::wait, .name = "idle", .time = {busy_until_, until}});
}

}  // namespace rubato::local
