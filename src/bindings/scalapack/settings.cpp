#include "bindings/scalapack/settings.hpp"

#include <charconv>
#include <climits>
#include <cstdlib>
#include <string_view>

namespace rubato::scalapack {

namespace {

/// With less work for each rank, Rubato's fixed costs outweigh its gain on CPUs.
constexpr double cpu_flops_per_rank = 1e9;

constexpr Index default_gpu_order = 3000;

/// Mixed precision saves nothing below this order.
constexpr Index min_mixed_order = 256;

bool is_set_to(const char* variable, std::string_view value) { return text_of(variable) == value; }

}  // namespace

const char* text_of(const char* variable) {
  const char* const value = std::getenv(variable);
  return value != nullptr ? value : "";
}

bool is_on(const char* variable) { return !is_set_to(variable, "") && !is_set_to(variable, "0"); }

Index order_from(const char* variable, Index default_order, Index limit) {
  const std::string_view text = text_of(variable);
  if (text.empty()) return default_order;
  Index order = -1;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), order);
  return error == std::errc() && end == text.end() && order >= 0 && order <= limit ? order : -1;
}

Index gpu_order() { return order_from("RUBATO_GPU_ORDER", default_gpu_order, INT_MAX); }

Forwarding forwarding() {
  const std::string_view text = text_of("RUBATO_FORWARD");
  if (text.empty() || text == "auto") return Forwarding::automatic;
  return text == "never" ? Forwarding::never : Forwarding::invalid;
}

Gain gain_of(const Request& request, const BlacsGrid& grid) {
  const RoutineInfo& routine = info_of(request.routine);
  const Cost cost = routine.cost(request);
  const Index order = gpu_order();
  const std::string_view backend = text_of("RUBATO_BACKEND");
  const bool is_large_for_cpus = cost.may_gain_on_cpus &&
                                 cost.flops >= cpu_flops_per_rank * grid.rows * grid.cols &&
                                 cost.min_dimension >= routine.kept_from.cpu;
  const auto is_large_for_gpus = [&](Index least) {
    return cost.flops >= lu_flops(least, least) &&
           cost.min_dimension >= std::min(routine.kept_from.gpu, least);
  };
  // ScaLAPACK's other routines make thousands of thin products, so those are never forced on a GPU.
  const bool asks_for_gpus = backend == "cuda" && !request.is_pblas();
  const bool asks_for_mixed = routine.refines && (request.type == 'd' || request.type == 'z') &&
                              request.n >= min_mixed_order &&
                              is_set_to("RUBATO_PRECISION", "mixed");
  // The engine reports a bad RUBATO_GPU_ORDER, and a missing GPU that was asked for.
  return {.on_cpus = is_large_for_cpus || asks_for_gpus || asks_for_mixed || order < 0,
          .on_gpus = is_large_for_gpus(order) && backend != "cpu",
          .is_large = is_large_for_gpus(std::min(order, default_gpu_order))};
}

}  // namespace rubato::scalapack
