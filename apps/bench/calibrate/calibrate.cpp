#include "bench/calibrate/calibrate.hpp"

#include <fmt/core.h>

#include "api/access.hpp"
#include "bench/calibrate/contention.hpp"
#include "bench/calibrate/eigen_rates.hpp"
#include "bench/calibrate/kernel_times.hpp"
#include "bench/calibrate/links.hpp"
#include "common/json_output.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "machine/machine_file.hpp"

namespace rubato::bench {

namespace {

using sim::Source;
using sim::Sourced;

// These links go into the file, marked as assumed, when the job has no pair of ranks to measure.
constexpr sim::Link assumed_between_nodes{.bytes_per_second = 25e9, .hop_seconds = 20e-6};
constexpr sim::Link assumed_between_gpus{.bytes_per_second = 100e9, .hop_seconds = 20e-6};
constexpr sim::Link assumed_between_cores{.bytes_per_second = 5e9, .hop_seconds = 2e-6};
/// A CPU's cores do the copying, so a message costs them nothing until it moves.
constexpr sim::MessageLoad assumed_cpu_load{.waiting = 0, .moving = 1};

template <class Value>
Sourced<Value> measured(Value value) {
  return {Source::measured, std::move(value)};
}

Sourced<sim::Link> measured_or(const std::optional<sim::Link>& link, const sim::Link& assumed) {
  return link ? measured(*link) : Sourced{Source::assumed, assumed};
}

void check_request(const Request& request) {
  require(request.routines.size() == 1, "calibrate must be named alone");
  require(!request.json.empty(), "calibrate needs --json FILE, for the machine file");
  require(request.sizes.size() <= 1, "calibrate takes one -n: the most rows of a rank's share");
  require(request.sizes.empty() || request.sizes.front() >= 64, "calibrate needs -n 64 or more");
  reject_routine_flags(request, "calibrate");
  require(!request.rows && request.inner_blocks.empty(), "calibrate takes no -m or --inner");
}

/// Returns the bytes that the back end has for a rank's local part and its buffers.
double memory_of(dist::Runtime& runtime) {
  if (!runtime.has_gpu()) return static_cast<double>(spare_host_bytes(runtime));
  const auto free = static_cast<double>(runtime.gpu().free_bytes());
  return free - runtime.gpu().margin_for(free);
}

}  // namespace

bool requests_calibration(const Request& request) {
  return std::ranges::count(request.routines, "calibrate") > 0;
}

void run_calibration(const Request& request) {
  check_request(request);
  const Context context(MPI_COMM_WORLD, request.options);
  dist::Runtime& runtime = runtime_of(context);
  const dist::Call call(runtime, "calibrating");
  const dist::Communicator& comm = runtime.comm();
  const bool on_gpu = runtime.has_gpu();
  require(!on_gpu || std::ssize(runtime.resources().one_rank_per_gpu) == comm.size(),
          "calibrate needs a GPU for each rank");
  if (on_gpu) runtime.start_all_gpus();
  const Index extent = request.sizes.empty() ? (on_gpu ? 65536 : 6000) : request.sizes.front();

  sim::Machine machine;
  machine.name = local::cpu::host_name();
  machine.device = on_gpu ? runtime.resources().gpu.name : local::cpu::blas_description();
  machine.origin =
      fmt::format("rubato-bench {} calibrate -n {}; ranks: {}, threads each: {}",
                  build_info().version, extent, comm.size(), runtime.resources().threads);
  machine.backend = context.backend();
  machine.type = request.type;
  machine.ranks_per_node = measured(runtime.node().size());
  machine.memory_bytes = measured(-comm.largest(-memory_of(runtime)));
  machine.within_node = measured_or(time_link(runtime, true, request.repeats),
                                    on_gpu ? assumed_between_gpus : assumed_between_cores);
  machine.host_hop_seconds = time_host_hops(runtime);
  machine.between_nodes =
      measured_or(time_link(runtime, false, request.repeats), assumed_between_nodes);

  machine.eigen_rates = measured(time_eigen_kernels(context, request.type, extent));

  KernelRunner runner(context, on_gpu);
  Trials trials =
      agree_on(comm, [&] { return Trials(runner, local::type_of(request.type), extent); });
  KernelTimes times = time_kernels(comm, runner, trials, request.repeats);
  machine.kernels = measured(std::move(times.tables));
  machine.speeds = measured(std::move(times.speeds));
  machine.launch_seconds = measured(time_launch(runner, trials));
  machine.pivot_seconds = measured(time_pivots(runner, trials, request.repeats));
  machine.message_load = on_gpu ? measured(time_message_load(runner, trials, request.repeats))
                                : Sourced{Source::assumed, assumed_cpu_load};
  if (on_gpu) machine.crowding = measured(time_crowding(runner, trials, request.repeats));
  app::write_json_text(request.json, machine_text(machine));
}

}  // namespace rubato::bench
