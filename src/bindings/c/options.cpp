#include "bindings/c/options.hpp"

#include "bindings/c/callback_observer.hpp"

namespace rubato::c {

Options options_from(rubato_options handle) {
  if (handle.state == nullptr) return {};
  if (handle.state->error) std::rethrow_exception(handle.state->error);
  return handle.state->options;
}

RankOptions rank_options_from(const rubato_rank_options& requested) {
  return {.tolerance = unless_zero(requested.tolerance),
          .max_rank = unless_zero(requested.max_rank),
          .leading = copy_in(requested.leading, requested.leading_count, "leading"),
          .complete = requested.complete != 0,
          .seed = static_cast<std::uint64_t>(requested.seed)};
}

Problem problem_from(const rubato_problem& requested) {
  Problem problem{.type = enum_from<ScalarType>(requested.type),
                  .rows = requested.rows,
                  .cols = requested.cols,
                  .transposed = requested.transposed != 0,
                  .other_host_bytes = requested.other_host_bytes};
  for (const int method : requested.methods) {
    if (method == 0) break;
    problem.methods.push_back(enum_from<Method>(method));
  }
  return problem;
}

Observers::Observers(const rubato_observers& requested) {
  if (auto* state = requested.trace.state) list_.push_back(&state->trace);
  if (requested.on_event != nullptr) {
    callback_ = std::make_unique<CallbackObserver>(requested);
    list_.push_back(callback_.get());
  }
  if (requested.account_time != 0) {
    account_ = std::make_unique<TimeAccount>();
    list_.push_back(account_.get());
  }
}

FactorSettings::FactorSettings(const rubato_factor_options& requested)
    : observers_(requested.observers) {
  const Options settings = options_from(requested.settings);
  options_ = {.block = settings.block,
              .panel = settings.panel,
              .pivoting = settings.pivoting,
              .precision = settings.precision,
              .arithmetic = settings.arithmetic,
              .power = settings.power,
              .look_ahead = requested.skip_look_ahead == 0,
              .observers = observers_.list()};
  if (auto* state = requested.checkpoint.state) options_.checkpoint = &state->checkpoint;
}

}  // namespace rubato::c
