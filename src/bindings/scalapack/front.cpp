#include "bindings/scalapack/front.hpp"

#include <array>
#include <optional>

#include "bindings/scalapack/arguments.hpp"
#include "bindings/scalapack/report.hpp"
#include "bindings/scalapack/settings.hpp"

namespace rubato::scalapack {

namespace {

bool may_overrun(const Request& request) {
  const auto test = info_of(request.routine).may_overrun;
  return test != nullptr && test(request);
}

/// Returns true if this rank wants Rubato to keep the call even if there is no GPU.
bool wants_to_keep(const Request& request, const BlacsGrid& grid, const Gain& gain) {
  if (forwarding() != Forwarding::automatic) return true;
  const RoutineInfo& routine = info_of(request.routine);
  if (routine.keeps_bad_calls && ArgumentCheck(request, grid).has_local_error()) return true;
  if (may_overrun(request)) return true;
  // The next call may be forwarded, so the workspace is for the other library to size.
  return gain.on_cpus && !request.is_query();
}

/// Collective, except for a product that is too small for GPUs. Returns nothing if the call is to
/// be forwarded.
std::optional<Route> choose_route(Symbol& symbol, const Request& request, const BlacsGrid& grid) {
  const Gain gain = gain_of(request, grid);
  Route route{.suits_gpus = gain.on_gpus, .has_library = symbol.own_routine() != nullptr};
  const RoutineInfo& routine = info_of(request.routine);
  if (!route.has_library || !can_minimize() || routine.is_always_kept) return route;

  const bool has_gpu_work = gain.on_gpus && !request.is_query();
  std::array votes{wants_to_keep(request, grid, gain) ? 0 : 1,
                   has_gpu_work && has_cuda_driver() ? 1 : 0};
  // Ranks that differ in their arguments or settings must still take one path, where they are told
  // so. ScaLAPACK's own checks cost several such reductions, but PBLAS's cost none.
  if (grid.is_member() && grid.rows * grid.cols > 1 && (!request.is_pblas() || gain.is_large))
    minimize(request.a.descriptor.context, votes);
  const auto [none_wants_to_keep, all_may_use_gpus] = votes;
  route.has_library = !may_overrun(request);
  route.needs_gpus = none_wants_to_keep != 0;
  route.may_forward = forwarding() == Forwarding::automatic && !routine.keeps_bad_calls;
  if (route.needs_gpus && all_may_use_gpus == 0) return std::nullopt;
  return route;
}

Outcome run(Symbol& symbol, std::initializer_list<const void*> arguments, const Request& request,
            const BlacsGrid& grid) {
  if (const std::optional<Route> route = choose_route(symbol, request, grid)) {
    if (Serve* const serve = engine()) {
      const Outcome outcome = serve(symbol.name(), request, grid, *route);
      if (outcome.path != Path::forwarded) return outcome;
    } else {
      explain_fallback(symbol, request.a.descriptor);
    }
  }
  return {Path::forwarded, forward(symbol, arguments, request, grid)};
}

}  // namespace

void handle(Symbol& symbol, std::initializer_list<const void*> arguments, const Request& request) {
  if (is_forwarding() && symbol.own_routine() != nullptr) return call_own(symbol, arguments);
  if (!has_usable_blacs()) {
    explain_fallback(symbol, request.a.descriptor);
    return call_own(symbol, arguments);
  }
  const BlacsGrid grid = grid_of(request.a.descriptor.context);
  const Report report(symbol.name(), request, grid);
  const Outcome outcome = run(symbol, arguments, request, grid);
  report.finish(outcome);
  if (request.info != nullptr) *request.info = outcome.info;
  if (outcome.path == Path::refused) report_bad_argument(symbol, request, outcome.info);
}

}  // namespace rubato::scalapack
