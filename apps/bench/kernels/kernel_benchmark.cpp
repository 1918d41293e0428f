#include "bench/kernels/kernel_benchmark.hpp"

#include <algorithm>
#include <array>

#include "bench/kernels/kernels.hpp"
#include "common/program.hpp"

namespace rubato::bench {

namespace {

struct Subcommand {
  std::string_view name;
  bool allows_tall = false;
  bool allows_inner = false;
  void (*run)(Fixture&);
};

constexpr std::array kernels{
    Subcommand{.name = "swap", .run = run_swap},
    Subcommand{.name = "geqrt", .allows_tall = true, .allows_inner = true, .run = run_geqrt},
    Subcommand{.name = "panel", .allows_tall = true, .run = run_panel},
    Subcommand{.name = "apply-q", .allows_inner = true, .run = run_apply_q},
};

const Subcommand* find_kernel(const Request& request) {
  const auto* const found =
      std::ranges::find_first_of(kernels, request.routines, std::equal_to{}, &Subcommand::name);
  return found == kernels.end() ? nullptr : found;
}

void check_request(const Subcommand& kernel, const Request& request) {
  require(request.routines.size() == 1, kernel.name, " is a kernel, and must be named alone");
  require(app::world_size() == 1, kernel.name, " runs on one rank, not on ", app::world_size());
  require(!request.rows || kernel.allows_tall, kernel.name, " takes no -m");
  require(!request.rows || *request.rows >= std::ranges::max(request.sizes),
          "-m must be at least -n");
  require(request.inner_blocks.empty() || kernel.allows_inner, kernel.name, " takes no --inner");
  reject_routine_flags(request, kernel.name);
}

}  // namespace

bool requests_kernel(const Request& request) { return find_kernel(request) != nullptr; }

void run_kernel_benchmark(const Request& request) {
  const Subcommand& kernel = *find_kernel(request);
  check_request(kernel, request);
  Fixture fixture(request, Context(MPI_COMM_WORLD, request.options));
  kernel.run(fixture);
  fixture.report().finish();
}

}  // namespace rubato::bench
