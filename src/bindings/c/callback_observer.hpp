// An observer that passes each event to a C function as a summary.
#pragma once

#include "bindings/c/handles.hpp"

namespace rubato::c {

class CallbackObserver : public Observer {
 public:
  explicit CallbackObserver(const rubato_observers& options) : options_(options) {}

  void on_start(const SweepInfo& sweep) override {
    notify("start",
           {{"m", sweep.rows}, {"n", sweep.cols}, {"block", sweep.block}, {"steps", sweep.steps}},
           {{"method", to_string(sweep.method)}});
  }

  void on_step(const StepTimes& times) override {
    notify("step", {{"step", times.step},
                    {"columns_done", times.columns_done},
                    {"panel.begin", times.panel.begin},
                    {"panel.end", times.panel.end},
                    {"update.begin", times.update.begin},
                    {"update.end", times.update.end},
                    {"wait", times.wait}});
  }

  void on_catch_up(const Interval& update) override {
    notify("catch_up", {{"update.begin", update.begin}, {"update.end", update.end}});
  }

  void on_progress(double share, double seconds) override {
    notify("progress", {{"share", share}, {"seconds", seconds}});
  }

  void on_pause() override { notify("pause"); }
  void on_finish() override { notify("finish"); }

  bool wants_activities() const override { return options_.wants_activities != 0; }

  void on_activity(const Activity& activity) override {
    constexpr std::array stages{"none", "panel", "update"};
    notify("activity",
           {{"m", activity.size[0]},
            {"n", activity.size[1]},
            {"k", activity.size[2]},
            {"bytes", activity.bytes},
            {"begin", activity.time.begin},
            {"end", activity.time.end},
            {"tasks", activity.tasks},
            {"step", activity.step}},
           {{"work", to_string(activity.work)},
            {"queue", activity.queue},
            {"name", activity.name},
            {"stage", stages.at(static_cast<std::size_t>(activity.stage))}});
  }

 private:
  template <class Value>
  using Entries = std::initializer_list<std::pair<const char*, Value>>;

  void notify(const char* name, Entries<double> numbers = {},
              Entries<std::string_view> texts = {}) const {
    rubato_summary_state event;
    event.report.set_text("event", name);
    for (const auto& [key, number] : numbers) event.report.set(key, number);
    for (const auto& [key, text] : texts) event.report.set_text(key, std::string(text));
    require_callback_succeeded("the observer", options_.on_event({&event}, options_.user));
  }

  rubato_observers options_;
};

}  // namespace rubato::c
