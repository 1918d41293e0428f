#include "dist/context/runtime.hpp"

#include <algorithm>
#include <cstdlib>
#include <numeric>

#include "dist/comm/agreement.hpp"
#include "dist/context/grid_choice.hpp"
#include "internal/settings.hpp"
#include "local/cpu/blas_buffers.hpp"
#include "local/cpu/device.hpp"
#include "local/cpu/limits.hpp"

namespace rubato::dist {

namespace {

Options agreed_options(const Communicator& comm, const Options& given) {
  Options options = agree_on(comm, [&] {
    Options complete = with_environment(given);
    // Print and parse each setting, so that values set in code get the same checks as text does.
    for (const Setting& setting : settings()) {
      if (const std::string text = setting.show(complete); !text.empty())
        setting.parse(complete, text);
    }
    return complete;
  });
  std::string text;
  for (const Setting& setting : settings()) {
    const std::string value = setting.show(options);
    if (setting.per_rank || value.empty() || value == "auto") continue;
    text += concat(text.empty() ? "" : " ", setting.name, '=', value);
  }
  require_same(comm, "the settings", text);
  return options;
}

std::vector<int> all_ranks(const Communicator& comm) {
  std::vector<int> ranks(comm.size());
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

/// The default is /var/tmp, because /tmp is often in RAM.
std::string scratch_folder(const Options& options) {
  const char* temporary = std::getenv("TMPDIR");
  return options.scratch.value_or(temporary != nullptr && *temporary != '\0' ? temporary
                                                                             : "/var/tmp");
}

}  // namespace

Runtime::Runtime(Communicator comm, const Options& options, const Hardware& hardware,
                 const Problem* problem)
    : comm_(std::move(comm)),
      node_(comm_.split_by_node()),
      nodes_(comm_.gather(narrow(node_.min(comm_.rank())))),
      options_(agreed_options(comm_, options)),
      hardware_(hardware),
      resources_(find_resources(comm_, node_, options_, hardware)),
      tuning_(has_gpu() ? resources_.platform->tuning() : local::cpu_tuning),
      tracker_{.host = {.cap = options_.host_memory.value_or(local::Usage::uncapped)},
               .device = {.cap = options_.device_memory.value_or(local::Usage::uncapped)}},
      disk_(scratch_folder(options_), std::min<Index>(tuning_.transfer_bytes, 8 << 20)),
      // With a GPU, one core is left for the calling thread, which drives the GPU.
      pool_(std::max(resources_.threads - (has_gpu() ? 1 : 0), 1)),
      cpu_(agree_on(comm_,
                    [&] {
                      local::cpu::map_blas_buffers(resources_.threads, 1);
                      return local::cpu::make_device(pool_);
                    })),
      solo_grid_{{1, 1}, {comm_.rank()}, 0, 0} {
  // Drivers and GPUs may differ between the nodes.
  if (!comm_.all(tuning_.emulation.is_possible())) tuning_.emulation = {};
  check_options();
  if (options_.host_memory) cpu_->disable_caching(Memory::host);
  if (problem != nullptr) {
    add_grid_for(*problem);
  } else {
    add_grid(options_.grid.value_or(suggest_grid(comm_.size())), all_ranks(comm_));
  }
  for (const std::string& warning : std::exchange(resources_.warnings, {})) warn_once(warning);
  if (has_gpu()) {
    const bool works = working_grid(1, 1).is_member();
    agree_on(comm_, [&] {
      if (works) gpu();
    });
  }
}

void Runtime::check_options() {
  if (const auto grid = options_.grid) {
    const Index needed = Index{grid->rows} * grid->cols;
    require(needed == comm_.size(), "a ", to_string(*grid), " grid needs ", needed,
            needed == 1 ? " rank" : " ranks", ", not ", comm_.size());
  }
  require(has_gpu() || options_.panel != PanelPlacement::device,
          "device panels were asked for, but the back end is cpu");
  arithmetic();
  agree_on(comm_, [&] {
    try {
      if (options_.scratch) disk_.free_bytes();
    } catch (const IoError& error) {
      throw InvalidArgument(error.what());
    }
  });

  const TransportKind transport = options_.transport.value_or(TransportKind::automatic);
  require(offers(transport), "the ", to_string(transport), " transport was asked for, but ",
          !has_gpu()                         ? "the back end is cpu"
          : transport == TransportKind::nccl ? "NCCL is missing from this build or from a node"
                                             : "this MPI library is not CUDA-aware");
}

void Runtime::warn_once(const std::string& warning) {
  if (std::ranges::count(resources_.warnings, warning) > 0) return;
  resources_.warnings.push_back(warning);
  agree_on(comm_, [&] {
    if (comm_.rank() == 0 && options_.log) options_.log(warning);
  });
}

const Grid& Runtime::add_grid(GridShape shape, std::vector<int> ranks) {
  for (const Grid& grid : grids_) {
    if (grid.shape == shape && grid.ranks == ranks) return grid;
  }
  const auto me = std::find(ranks.begin(), ranks.end(), comm_.rank());
  const int position = narrow(me - ranks.begin());
  const bool inside = me != ranks.end();
  Grid grid{shape, std::move(ranks), inside ? position / shape.cols : -1,
            inside ? position % shape.cols : -1};
  const auto node_at = [&](int each) { return nodes_[grid.ranks[each]]; };
  for (int each = 0; each < std::ssize(grid.ranks); ++each) {
    if (node_at(each) != node_at(each - each % shape.cols)) grid.has_rows_within_nodes = false;
    if (node_at(each) != node_at(each % shape.cols)) grid.has_columns_within_nodes = false;
  }
  return grids_.emplace_back(std::move(grid));
}

void Runtime::add_grid_for(const Problem& problem) {
  require_same(comm_, "the problem",
               concat(problem.rows, " x ", problem.cols, problem.transposed ? " transposed" : "",
                      ' ', letter_of(local::type_of(problem.type)), ' ',
                      problem.methods.empty() ? "" : to_string(problem.methods.front())));
  require(!problem.methods.empty(), "the problem names no method");
  require(problem.rows >= 0 && problem.cols >= 0, "the problem has a negative size");
  const GridRequest request{comm_.size(),
                            narrow(std::ranges::count(nodes_, 0)),
                            problem.rows,
                            problem.cols,
                            problem.methods.front(),
                            local::type_of(problem.type),
                            -comm_.largest(-resources_.gpu.bytes)};
  // The estimate holds for GPUs that are not shared, and that have all their memory.
  const bool is_free = !options_.grid && has_gpu() && options_.working_ranks != WorkingRanks::all &&
                       std::ssize(resources_.one_rank_per_gpu) == comm_.size() &&
                       !problem.transposed &&
                       comm_.all(!options_.device_memory && !options_.host_memory);
  const GridChoice choice =
      is_free ? choose_gpu_grid(request)
              : place_ranks(request, options_.grid.value_or(
                                         suggest_grid(comm_.size(), problem.rows, problem.cols)));
  std::vector<int> by_node = all_ranks(comm_);
  std::ranges::stable_sort(by_node, {}, [&](int rank) { return nodes_[rank]; });
  // Within one node, places do not matter. A transposed problem sends most along the rows. Rank 0
  // is first in any case, which code that reads a result on the root relies on.
  const bool keeps_order = choice.ranks() <= request.ranks_per_node || problem.transposed;
  std::vector<int> ranks(choice.ranks());
  for (int position = 0; position < choice.ranks(); ++position)
    ranks[position] = by_node[keeps_order ? position : choice.rank_at(position)];
  add_grid(choice.shape, std::move(ranks));
}

const Grid& Runtime::working_grid(Index m, Index n) {
  const std::vector<int>& ranks = resources_.one_rank_per_gpu;
  const bool all_work = !has_gpu() || options_.working_ranks == WorkingRanks::all ||
                        std::ssize(ranks) == comm_.size();
  return all_work ? grid() : add_grid(suggest_grid(narrow(ranks.size()), m, n), ranks);
}

const Grid& Runtime::first_working_rank() {
  return add_grid({1, 1}, {working_grid(1, 1).ranks.front()});
}

Arithmetic Runtime::arithmetic(std::optional<Arithmetic> asked) const {
  const Arithmetic chosen = asked.value_or(options_.arithmetic.value_or(Arithmetic::automatic));
  if (tuning_.emulation.is_possible()) return chosen;
  require(chosen != Arithmetic::emulated, "emulated arithmetic was asked for, but ",
          has_gpu() ? "it needs compute capability 8.0, and CUDA 12.4 in the build and the driver"
                    : "the back end is cpu");
  return Arithmetic::native;
}

Index Runtime::block_for(GridShape grid, Index m, Index n, std::optional<Purpose> purpose) const {
  return options_.block.value_or(tuning_.block_for(grid, m, n, purpose));
}

bool Runtime::offers(TransportKind transport) {
  if (transport == TransportKind::cuda_mpi) return resources_.cuda_aware_mpi;
  if (transport != TransportKind::nccl) return true;
  if (!has_nccl_) has_nccl_ = has_gpu() && comm_.all(resources_.platform->has_nccl());
  return *has_nccl_;
}

bool Runtime::has_own_gpus(const Grid& grid) const {
  return std::ranges::all_of(grid.ranks, [&](int rank) {
    return std::ranges::binary_search(resources_.one_rank_per_gpu, rank);
  });
}

TransportKind Runtime::transport_for(const Grid& grid) {
  const TransportKind asked = options_.transport.value_or(TransportKind::automatic);
  if (asked != TransportKind::automatic) return asked;
  if (grid.ranks.size() > 1 && has_own_gpus(grid) && offers(TransportKind::nccl))
    return TransportKind::nccl;
  return resources_.cuda_aware_mpi ? TransportKind::cuda_mpi : TransportKind::mpi;
}

std::unique_ptr<GridExecutor> Runtime::make_executor(const Grid& grid, bool on_device) {
  // A rank that has not started its GPU has no data on it, so its solo executor uses the CPU.
  const bool idle = on_device && &grid == &solo_grid_ && !gpu_;
  const bool uses_gpu = on_device && grid.is_member() && !idle;
  ExecutorConfig config{agree_on(comm_, [&] { return uses_gpu ? &gpu() : cpu_.get(); }),
                        &disk_,
                        &pool_,
                        on_device && !idle ? Memory::device : Memory::host,
                        on_device ? tuning_ : local::cpu_tuning,
                        on_device ? transport_for(grid) : TransportKind::mpi,
                        &tracker_,
                        &bytes_sent_,
                        on_device && !has_own_gpus(grid)};
  try {
    return std::make_unique<GridExecutor>(comm_, grid, config);
  } catch (const DeviceError& error) {
    if (config.transport != TransportKind::nccl || options_.transport == TransportKind::nccl) throw;
    has_nccl_ = false;
    warn_once(concat("using MPI, because NCCL did not start: ", error.what()));
    config.transport = transport_for(grid);
    return std::make_unique<GridExecutor>(comm_, grid, config);
  }
}

GridExecutor& Runtime::executor(const Grid& grid, bool on_device) {
  auto entry =
      std::find_if(executors_.begin(), executors_.end(), [&](const ExecutorEntry& candidate) {
        return candidate.grid == &grid && candidate.on_device == on_device;
      });
  if (entry == executors_.end()) {
    entry = executors_.insert(entry, {&grid, on_device, make_executor(grid, on_device)});
    ++executors_made_;
  }
  if (gpu_ && !current_device_ && entry->executor->transport() == TransportKind::cuda_mpi) {
    current_device_ = gpu_->make_current();
  }
  if (on_device && grid.ranks.size() > 1) warn_of_slow_links(*entry->executor);
  return *entry->executor;
}

void Runtime::warn_of_slow_links(GridExecutor& executor) {
  if (tuning_.slow_link == 0 || std::exchange(links_timed_, true)) return;
  try {
    const std::string warning = slow_link_warning(executor.time_links(tuning_.message_bytes),
                                                  executor.transport(), tuning_.slow_link);
    if (!warning.empty()) warn_once(warning);
  } catch (
      const OutOfMemory&) {  // NOLINT(bugprone-empty-catch): the plan will say what is lacking.
  }
}

local::Device& Runtime::gpu() {
  if (gpu_) return *gpu_;
  gpu_ = resources_.platform->open(resources_.gpu_index);
  if (options_.device_memory) gpu_->disable_caching(Memory::device);
  if (options_.host_memory) gpu_->disable_caching(Memory::pinned);
  return *gpu_;
}

local::Device& Runtime::start_all_gpus() {
  require(has_gpu(), "a matrix in device memory needs the cuda back end");
  if (!all_gpus_started_) {
    agree_on(comm_, [&] { gpu(); });
    all_gpus_started_ = true;
    // The solo executors and the bounce buffers were made while some ranks had no GPU started.
    std::erase_if(executors_,
                  [&](const ExecutorEntry& entry) { return entry.grid == &solo_grid_; });
    bounce_buffers_.clear();
  }
  return *gpu_;
}

std::shared_ptr<local::Buffer> Runtime::allocate(Type type, Index rows, Index cols, Memory memory,
                                                 local::Extent extent) {
  if (memory == Memory::scratch) {
    check_scratch();
    return agree_on(
        comm_, [&] { return std::make_shared<local::Buffer>(disk_, tracker_, type, rows, cols); });
  }
  // The ranks of a node allocate at the same time, so check their sum against the free memory.
  const double bytes = local::bytes_of(type, rows, cols);
  double node_bytes = memory == Memory::device ? 0 : bytes;
  node_.sum({&node_bytes, 1});
  agree_on(comm_, [&] {
    tracker_.admit(memory, bytes);
    if (node_bytes < local::cpu::worth_checking) return;
    if (node_bytes > local::cpu::available_bytes().value_or(node_bytes)) {
      throw OutOfMemory(local::cpu::host_shortage(node_bytes));
    }
  });
  return agree_on(comm_, [&] {
    const bool needs_gpu = has_gpu() && memory != Memory::host && bytes > 0;
    return std::make_shared<local::Buffer>(needs_gpu ? gpu() : *cpu_, tracker_, type, rows, cols,
                                           memory, extent);
  });
}

std::span<const local::Buffer> Runtime::bounce_buffers() {
  if (bounce_buffers_.empty()) {
    bounce_buffers_ = agree_on(comm_, [&] {
      tracker_.admit(Memory::host, static_cast<double>(pending_host_bytes(false)));
      local::Device& device = gpu_ ? *gpu_ : *cpu_;
      std::vector<local::Buffer> buffers;
      buffers.reserve(3);
      for (const Memory memory : {Memory::host, Memory::host, device.staging_memory()}) {
        buffers.emplace_back(memory == Memory::host ? *cpu_ : device, tracker_, Type::byte,
                             tuning_.message_bytes, 1, memory);
      }
      return buffers;
    });
  }
  return bounce_buffers_;
}

Index Runtime::pending_host_bytes(bool for_scratch) const {
  return (bounce_buffers_.empty() ? 3 * tuning_.message_bytes : 0) +
         (for_scratch && !disk_.has_buffer() ? disk_.buffer_bytes() : 0);
}

void Runtime::check_scratch() {
  if (std::exchange(scratch_checked_, true)) return;
  const std::string folder = first_text(comm_, disk_.is_in_memory() ? disk_.folder() : "");
  if (folder.empty()) return;
  warn_once(concat("the scratch folder ", folder,
                   " is in RAM (tmpfs), so it saves no memory; name one on a disk"));
}

Call::Call(Runtime& runtime, const std::string& description)
    : runtime_(&runtime), threads_(runtime.resources().threads) {
  require_mpi();
  runtime.comm().set_device_error(false);
  require_same(runtime.comm(), "the call", description);
  std::erase_if(runtime.executors_, [](const auto& entry) { return entry.executor->is_invalid(); });
}

Call::~Call() {
  // One executor throws a GPU's fault, but others may have sent abort notices too. If those stayed
  // unread, they would reach the next communicator to which MPI gives the same context ID.
  if (runtime_->comm().has_device_error()) {
    try {
      for (const auto& entry : runtime_->executors_) entry.executor->invalidate_if_failed();
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the first error says more.
    }
  }
  runtime_->current_device_.reset();
}

}  // namespace rubato::dist
