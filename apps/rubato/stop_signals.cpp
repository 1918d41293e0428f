#include "stop_signals.hpp"

#include <atomic>
#include <csignal>

namespace rubato::app {

namespace {

std::atomic<bool> has_come = false;
std::atomic<const Checkpoint*> target = nullptr;
std::atomic<int> handlers_running = 0;

void on_signal(int /*number*/) {
  ++handlers_running;
  has_come = true;
  if (const Checkpoint* checkpoint = target) checkpoint->request_stop();
  --handlers_running;
}

}  // namespace

void catch_stop_signals() {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  for (const int number : {SIGUSR1, SIGTERM}) ::sigaction(number, &action, nullptr);
}

StopOnSignal::StopOnSignal(const Checkpoint& checkpoint) {
  target = &checkpoint;
  if (has_come) checkpoint.request_stop();
}

StopOnSignal::~StopOnSignal() {
  target = nullptr;
  // A handler may be running on another thread.
  while (handlers_running > 0) {
  }
}

}  // namespace rubato::app
