#include "dist/context/budget.hpp"

#include <cmath>
#include <limits>

#include "dist/comm/agreement.hpp"
#include "local/cpu/limits.hpp"

namespace rubato::dist {

namespace {

constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Rounds a size up, and formats it as a value for a setting such as --host-memory.
std::string setting_text(double bytes) {
  const bool is_small = bytes < 16 << 20;
  return concat(static_cast<Index>(std::ceil(bytes / (is_small ? 1 << 10 : 1 << 20))),
                is_small ? 'K' : 'M');
}

double over_cap(const local::Usage& usage, double need) {
  if (usage.cap == local::Usage::uncapped || need == 0) return 0;
  return need + static_cast<double>(usage.now - usage.cap);
}

/// Returns the host memory that the node's ranks may still allocate together. It is collective over
/// the node.
double free_on_node(Runtime& runtime) {
  double resident = local::cpu::resident_bytes();
  runtime.node().sum({&resident, 1});
  const double free = std::min(local::cpu::available_bytes().value_or(unlimited),
                               local::cpu::slurm_bytes().value_or(unlimited) - resident);
  // Leave a margin. The BLAS, MPI and the page tables grow too, and exceeding the limit
  // kills the job.
  constexpr double growth_of_a_rank = 32 << 20;
  return std::max(free * 15 / 16 - growth_of_a_rank * runtime.node().size(), 0.0);
}

/// Returns the address space that this rank may still use under `ulimit -v`.
double mappable(Runtime& runtime, double new_scratch) {
  // Threads map much memory that they never touch, and OpenBLAS retries forever if a mapping fails.
  const double for_blas = 136.0 * (1 << 20) * runtime.resources().threads;
  const double for_disk = new_scratch > 0 || runtime.disk().has_files() ? 224 << 20 : 0;
  const double left = local::cpu::mappable_bytes().value_or(unlimited);
  // Without scratch files, let a small allocation be tried even if it cuts into that reserve.
  return std::max(left - for_blas - for_disk,
                  for_disk > 0 ? 0 : std::min(left, local::cpu::worth_checking / 4));
}

}  // namespace

Footprint Assessment::footprint() const {
  return {static_cast<Index>(std::ceil(total.host)), static_cast<Index>(std::ceil(total.device)),
          static_cast<Index>(total.scratch)};
}

Budget::Budget(Runtime& runtime)
    : runtime_(&runtime), is_under_slurm_(!runtime.node().all(!local::cpu::slurm_bytes())) {}

Assessment Budget::assess(const Need& need) {
  const local::MemoryTracker& tracker = runtime_->tracker();
  const Need summed = sum_over_sharers(need);
  const Need free = free_for(summed, need);
  const Need over{summed.device - free.device,
                  std::max(summed.host - free.host, need.host - mappable(*runtime_, need.scratch)),
                  summed.scratch - free.scratch};
  std::array most{std::max({over.device, over.host, over.scratch}),
                  std::max({0.0, over.device, over_cap(tracker.device, need.device)}),
                  std::max({0.0, over.host, over_cap(tracker.host, need.host)}),
                  std::max(0.0, over.scratch),
                  need.device + static_cast<double>(tracker.device.now),
                  need.host + static_cast<double>(tracker.host.now),
                  need.scratch + static_cast<double>(tracker.scratch.now)};
  runtime_->comm().max(most);
  return {most[0] > 0, {most[1], most[2], most[3]}, {most[4], most[5], most[6]}};
}

void Budget::refuse(const Need& need) {
  const Need least = assess(need).total;
  const Need summed = sum_over_sharers(need);
  const Need free = free_for(summed, need);
  std::string text;
  const auto append = [&](const auto&... parts) {
    text += concat(text.empty() ? "" : "; ", parts...);
  };
  const auto check_cap = [&](const char* what, const char* setting, const local::Usage& usage,
                             double own, double total) {
    if (over_cap(usage, own) <= 0) return;
    append("not enough ", what, ": ", setting, " is ", byte_text(static_cast<double>(usage.cap)),
           ", and the least that would do is ", setting_text(total));
  };
  const auto check_free = [&](const std::string& what, const char* holder, double wanted,
                              double available) {
    if (wanted <= available) return;
    append("not enough ", what, ": at least ", byte_text(wanted), " is needed, and ", holder,
           " has ", byte_text(available), " free");
  };
  check_cap("GPU memory", "device-memory", runtime_->tracker().device, need.device, least.device);
  check_cap("host memory", "host-memory", runtime_->tracker().host, need.host, least.host);
  check_free("GPU memory", "the GPU", summed.device, free.device);
  check_free("host memory", "the job's node", summed.host, free.host);
  check_free("address space", "this rank, under ulimit -v,", need.host,
             mappable(*runtime_, need.scratch));
  check_free("memory, nor scratch space in " + runtime_->disk().folder(), "the disk",
             summed.scratch, free.scratch);
  agree(runtime_->comm(), text.empty() ? nullptr : std::make_exception_ptr(OutOfMemory(text)));
  throw std::logic_error("a need that fits was refused");
}

Need Budget::sum_over_sharers(const Need& need) const {
  struct RankNeed {
    Need need;
    std::size_t gpu;
  };
  const std::size_t gpu = std::hash<std::string>{}(runtime_->resources().gpu.uuid);
  Need sum;
  for (const RankNeed& entry : runtime_->node().gather(RankNeed{need, gpu})) {
    if (entry.gpu == gpu) sum.device += entry.need.device;
    sum.host += entry.need.host;
    sum.scratch += entry.need.scratch;
  }
  const bool disk_is_shared = need.scratch > 0 && runtime_->disk().is_shared();
  double on_shared_disk = disk_is_shared ? need.scratch : 0;
  runtime_->comm().sum({&on_shared_disk, 1});
  if (disk_is_shared) sum.scratch = on_shared_disk;
  return sum;
}

Need Budget::free_for(const Need& summed, const Need& own) {
  // With a GPU, every need includes staging buffers of about that size, which few calls use.
  const double worth_checking = local::cpu::worth_checking * (runtime_->has_gpu() ? 2 : 1);
  if (!node_free_ && (is_under_slurm_ || summed.host >= worth_checking))
    node_free_ = free_on_node(*runtime_);
  if (std::exchange(executors_seen_, runtime_->executors_made()) != runtime_->executors_made())
    gpu_free_.reset();
  agree_on(runtime_->comm(), [&] {
    if (!gpu_free_ && own.device > 0) gpu_free_ = runtime_->gpu().free_bytes();
    if (!disk_free_ && own.scratch > 0) disk_free_ = runtime_->disk().free_bytes();
  });
  return {gpu_free_.value_or(unlimited), node_free_.value_or(unlimited),
          disk_free_.value_or(unlimited)};
}

Index spare_host_bytes(Runtime& runtime) {
  const Index pending = runtime.pending_host_bytes(false);
  const double free = std::min(free_on_node(runtime) / runtime.node().size(), mappable(runtime, 0));
  // Every plan leaves at least `message_bytes` free.
  const double by_machine = std::clamp(free - static_cast<double>(pending),
                                       static_cast<double>(runtime.tuning().message_bytes), 0x1p62);
  const Index by_cap = std::max<Index>(runtime.tracker().host.headroom() - pending, 0);
  return runtime.comm().min(std::min(by_cap, static_cast<Index>(by_machine)));
}

}  // namespace rubato::dist
