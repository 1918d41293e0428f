#include "bench/routines/routine_benchmark.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "bench/harness/interleave.hpp"
#include "bench/harness/matrix_names.hpp"
#include "bench/peers/peer.hpp"
#include "bench/report/report.hpp"
#include "bench/report/tables.hpp"
#include "bench/routines/host_context.hpp"
#include "bench/routines/routine.hpp"
#include "bench/routines/rubato_implementation.hpp"
#include "common/accuracy.hpp"
#include "common/grids.hpp"
#include "common/program.hpp"
#include "common/scalar_type.hpp"
#include "local/method.hpp"
#include "rubato/trace.hpp"

namespace rubato::bench {

namespace {

// Some peers are Rubato itself under other settings. "in-core" has no memory caps and keeps the
// matrix in the back end's memory, "traced" records a trace, and "lu" takes LU in place of LDL^H.
constexpr std::string_view in_core = "in-core";
constexpr std::string_view traced = "traced";
constexpr std::string_view by_lu = "lu";

/// Returns the options of a peer that is Rubato itself, and nothing for any other.
std::optional<FactorOptions> options_of_peer(std::string_view peer) {
  if (peer == "full") return FactorOptions{.precision = Precision::full};
  if (peer == "native") return FactorOptions{.arithmetic = Arithmetic::native};
  if (peer == "observed") return FactorOptions{.power = PowerMode::observe};
  if (peer == in_core || peer == traced || peer == by_lu) return FactorOptions{};
  return {};
}

Options without_caps(Options options) {
  options.device_memory = options.host_memory = Index{1} << 60;
  return options;
}

/// One factorization of one size, as a scaling study asks for, gets the grid that `rubato solve`
/// would choose. Anything else shares one grid of all the ranks, in their usual order.
Context context_for(const Request& request) {
  const auto method =
      std::ranges::find(method_table, request.routines.front(), &MethodTraits::name);
  const bool is_plain =
      request.peer.empty() && !request.options.device_memory && !request.options.host_memory;
  if (!is_plain || request.routines.size() > 1 || request.sizes.size() > 1 ||
      method == method_table.end())
    return Context(MPI_COMM_WORLD, request.options);
  const Index n = request.sizes.front();
  return {MPI_COMM_WORLD,
          request.options,
          {request.type, request.rows.value_or(n), n, {method->method}}};
}

struct StepRecorder : Observer {
  void on_start(const SweepInfo& /*sweep*/) override { steps.clear(); }
  void on_step(const StepTimes& times) override { steps.push_back(times); }
  void on_catch_up(const Interval& update) override { steps.back().update.end = update.end; }

  std::vector<StepTimes> steps;
};

template <Scalar T>
class Benchmark {
 public:
  Benchmark(const Request& request, const Peer* peer)
      : request_(request),
        peer_(peer),
        context_(context_for(request)),
        uncapped_(context_),
        working_memory_(context_.backend() == Backend::cuda ? Memory::device : Memory::host),
        resident_(request.resident.value_or(working_memory_)) {
    const bool wants_gpu = resident_ == Memory::device || resident_ == Memory::pinned ||
                           (peer && peer->kind() == PeerKind::one_gpu);
    if (wants_gpu && context_.backend() != Backend::cuda) {
      throw InvalidArgument("this --peer or --resident needs a GPU, and the back end is cpu");
    }
    if (peer) peer_implementation_ = peer->implementation<T>(context_);
    if (request.peer == in_core || request.options.device_memory || request.options.host_memory) {
      uncapped_ = Context(MPI_COMM_WORLD, without_caps(request.options));
    }
  }

  void run() {
    const Result gemm = measure_gemm();
    Report report(request_, context_, resident_, gemm);
    report.print(routine_heading());
    for (const Index n : request_.sizes) {
      std::optional<double> lu_seconds;
      for (const std::string& name : request_.routines) {
        const Routine<T>& routine = Routine<T>::named(name);
        std::vector<Result> results = compare(routine, request_.rows.value_or(n), n);
        if (name == "lu") lu_seconds = results.front().seconds().median;
        if (routine.follows_lu) results.front().lu_seconds = lu_seconds;
        report.print(routine_rows(results, gemm));
        report.add(results);
      }
    }
    report.finish();
  }

 private:
  TimedRun make_run(Result& result, const Routine<T>& routine, Implementation<T>& implementation,
                    Operands<T>& operands) const {
    return {result, [&] { return routine.run(implementation, operands, request_); }};
  }

  // Measures the reference GEMM rate. A local part of order 8192 saturates a GPU, and one of order
  // 2048 saturates a few cores.
  Result measure_gemm() const {
    const Routine<T>& gemm = Routine<T>::named("gemm");
    const double local_order = context_.backend() == Backend::cuda ? 8192 : 2048;
    const Index n = std::min(request_.rows.value_or(std::ranges::max(request_.sizes)),
                             static_cast<Index>(local_order * std::sqrt(context_.size())));
    Operands<T> operands(uncapped_, context_.layout(n, n), working_memory_, gemm.matrix(n, n));
    RubatoImplementation<T> ours;
    Result result{gemm.problem(n, n), "rubato"};
    run_interleaved({{result, [&] { return gemm.run(ours, operands, {}); }}}, request_.repeats);
    return result;
  }

  // Times one problem. The results are Rubato's for each block size, followed by the peer's.
  std::vector<Result> compare(const Routine<T>& routine, Index m, Index n) {
    Operands<T>& operands = generated(matrix_for(routine, m, n), m, n);
    std::vector<FactorOptions> block_options;
    if (routine.is_blocked) {
      for (const Index block : request_.blocks) block_options.push_back({.block = block});
    }
    if (block_options.empty()) block_options.emplace_back();

    std::vector<RubatoImplementation<T>> ours(block_options.begin(), block_options.end());
    std::vector<Result> results(ours.size(), {routine.problem(m, n, request_.nrhs), "rubato"});
    std::vector<TimedRun> timed_runs;
    for (std::size_t i = 0; i < ours.size(); ++i) {
      timed_runs.push_back(make_run(results[i], routine, ours[i], operands));
    }

    Result peer_result{routine.problem(m, n, request_.nrhs), request_.peer};
    std::optional<Operands<T>> peer_operands;
    std::optional<Trace> trace;
    std::optional<FactorOptions> peer_options = options_of_peer(request_.peer);
    if (request_.peer == traced) peer_options = {.observers = {&trace.emplace(context_)}};
    RubatoImplementation<T> rubato_peer(peer_options.value_or(FactorOptions{}),
                                        request_.peer == by_lu);
    const bool has_peer = peer_options || (peer_ != nullptr && !routine.follows_lu);
    if (request_.peer == in_core)
      peer_operands.emplace(uncapped_, context_.layout(m, n), working_memory_, operands.name());
    if (peer_options) {
      timed_runs.push_back(
          make_run(peer_result, routine, rubato_peer, peer_operands ? *peer_operands : operands));
    } else if (has_peer) {
      if (routine.refines) peer_result.routes = select_best_route(routine, operands);
      if (peer_->kind() == PeerKind::distributed) peer_result.search = search(routine, m, n);
      if (peer_->kind() != PeerKind::one_gpu) {
        const Candidate whole{.grid = {1, 1}, .block = context_.layout(m, n).col_block};
        peer_operands = for_host_peer(routine, m, n,
                                      peer_result.search.empty() ? whole : peer_result.search[0]);
      }
      timed_runs.push_back(make_run(peer_result, routine, *peer_implementation_,
                                    peer_operands ? *peer_operands : operands));
    }

    run_interleaved(timed_runs, request_.repeats);
    for (std::size_t i = 0; i < ours.size(); ++i) {
      results[i].plan = ours[i].plan();
      results[i].emulated_share = ours[i].emulated_share();
      results[i].power = ours[i].power();
      results[i].refinement = ours[i].refinement();
      results[i].stages = ours[i].stages();
      results[i].peer_samples = peer_result.samples;
      if (!routine.is_blocked) continue;
      results[i].workspace = ours[i].workspace();
      if (request_.steps && !results[i].stages)
        results[i].profiled = profile(routine, operands, block_options[i]);
    }
    peer_result.plan = rubato_peer.plan();
    peer_result.power = rubato_peer.power();
    if (has_peer) results.push_back(peer_result);
    return results;
  }

  // Records per-step times. These are separate rounds, so that the observer's overhead does not
  // affect any other figure.
  std::vector<ProfiledRun> profile(const Routine<T>& routine, Operands<T>& operands,
                                   FactorOptions options) const {
    StepRecorder recorder;
    options.observers = {&recorder};
    std::vector<ProfiledRun> rounds;
    for (int index = 0; index < request_.repeats; ++index) {
      ProfiledRun& round = rounds.emplace_back();
      for (const bool look_ahead : {index % 2 == 0, index % 2 != 0}) {
        options.look_ahead = look_ahead;
        RubatoImplementation<T> observed(options);
        const Sample sample = routine.run(observed, operands, request_);
        round.residual = app::worse(round.residual, sample.residual.value_or(0));
        (look_ahead ? round.steps : round.steps_apart) = recorder.steps;
        if (look_ahead) round.seconds = sample.seconds;
      }
    }
    return rounds;
  }

  // Ranks the grids and block sizes of a distributed peer, the fastest first.
  std::vector<Candidate> search(const Routine<T>& routine, Index m, Index n) const {
    const auto grids =
        request_.peer_grids.empty() ? app::all_grids(context_.size()) : request_.peer_grids;
    return rank_candidates(grids, request_.peer_blocks, [&](const Candidate& candidate) {
      Operands<T> operands = for_host_peer(routine, m, n, candidate);
      return routine.run(*peer_implementation_, operands, request_).seconds;
    });
  }

  // Tries the peer's routes and selects the fastest one that passes the residual check, which is
  // returned first. Each route runs twice, because its first run loads its kernels.
  std::vector<Route> select_best_route(const Routine<T>& routine, Operands<T>& operands) const {
    const Index n = operands.work().cols();
    std::vector<Route> routes;
    for (const std::string& name :
         request_.peer_routes.empty() ? peer_implementation_->routes(n) : request_.peer_routes) {
      require(std::ranges::count(peer_implementation_->routes(1), name) > 0, request_.peer,
              " has no route ", name);
      routes.push_back({name});
    }
    for (Route& route : routes) {
      peer_implementation_->select_route(route.name);
      try {
        for (int run = 0; run < 2 && routes.size() > 1; ++run)
          route.sample = routine.run(*peer_implementation_, operands, request_);
      } catch (const OutOfMemory&) {
        route.sample.reset();
      }
    }
    std::ranges::stable_sort(
        routes, {}, [limit = routine.problem(n, n).residual_limit](const Route& route) {
          const bool passes = route.sample && route.sample->residual.value_or(NAN) <= limit;
          return passes ? route.sample->seconds : HUGE_VAL;
        });
    if (!routes.empty()) peer_implementation_->select_route(routes.front().name);
    return routes;
  }

  // LU without pivoting gets a positive definite matrix, on which it is stable.
  std::string matrix_for(const Routine<T>& routine, Index m, Index n) const {
    const bool is_lu = routine.name == "lu" || routine.untimed == Method::lu;
    return is_lu && request_.options.pivoting == Pivoting::none ? definite_matrix(m, n)
                                                                : routine.matrix(m, n);
  }

  // Generates the problem in the candidate's layout. A generated matrix has the same entries in
  // every layout, so the peer solves the same problem as Rubato.
  Operands<T> for_host_peer(const Routine<T>& routine, Index m, Index n,
                            const Candidate& candidate) const {
    return {host_context(candidate.grid, request_.options),
            {m, n, candidate.block, candidate.block},
            Memory::host,
            matrix_for(routine, m, n)};
  }

  // Returns operands that hold the named matrix. The latest operands are kept for the next routine,
  // and are freed before new ones are allocated.
  Operands<T>& generated(const std::string& name, Index m, Index n) {
    if (!latest_ || !latest_->reuse_for(name, m, n)) {
      latest_.emplace(context_, context_.layout(m, n), resident_, name);
    }
    return *latest_;
  }

  const Request& request_;
  const Peer* peer_;
  Context context_;
  Context uncapped_;
  Memory working_memory_;
  Memory resident_;
  std::unique_ptr<Implementation<T>> peer_implementation_;
  std::optional<Operands<T>> latest_;
};

void check_flags(const Request& request) {
  if (!request.inner_blocks.empty()) throw InvalidArgument("only geqrt and apply-q take --inner");
  for (const std::string& name : request.routines) {
    const Routine<double>& routine = Routine<double>::named(name);
    require(!app::is_single_type(request.type) || !routine.refines, name, " is for --type d and z");
    require(routine.refines || request.options.precision != Precision::mixed, name,
            " does not time the refinement that --precision mixed needs; the routine mixed does");
    require(request.peer != "native" || routine.is_blocked,
            "--peer native is for factorizations; time ", name, " again with --arithmetic native");
    require(request.peer != by_lu || name.starts_with("ldl"),
            "--peer lu is for ldl and ldl-saddle");
    require(!request.nrhs || routine.default_nrhs != nullptr || routine.counts_vectors, name,
            " takes no --nrhs");
    require(!routine.counts_vectors || request.nrhs.value_or(0) <= std::ranges::min(request.sizes),
            name, " has at most n vectors, so --nrhs must not exceed -n");
    require(!request.rows || name != "lu" || request.options.pivoting != Pivoting::none,
            "LU without pivoting is timed on square matrices, so it takes no -m");
    if (!routine.allows_rectangular && request.rows) {
      throw InvalidArgument(fmt::format("{} is timed on square matrices, so it takes no -m", name));
    }
  }
}

const Peer* load_peer(const Request& request) {
  if (request.peer.empty() || options_of_peer(request.peer)) return nullptr;
  const Peer& peer = Peer::load(request.peer);
  const int ranks = app::world_size();
  if (peer.kind() != PeerKind::distributed && ranks > 1) {
    throw InvalidArgument(fmt::format("{} runs on one rank, not on {}", request.peer, ranks));
  }
  for (const GridShape grid : request.peer_grids) {
    if (Index{grid.rows} * grid.cols != ranks) {
      throw InvalidArgument(
          fmt::format("--peer-grids: {} is not {} ranks", to_string(grid), ranks));
    }
  }
  return &peer;
}

}  // namespace

void run_benchmark(const Request& request) {
  check_flags(request);
  const Peer* peer = load_peer(request);
  app::with_scalar_type(request.type, [&]<Scalar T>() { Benchmark<T>(request, peer).run(); });
}

}  // namespace rubato::bench
