// What the kernel, control groups and Slurm allow this process.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace rubato::local::cpu {

/// How many cores' worth of time the control group grants, if it sets a limit.
std::optional<double> core_quota();

/// What the processes of the job on this node can still allocate and touch together, by the
/// kernel's and the control groups' account. Tests give another `root` for /proc and /sys.
std::optional<double> available_bytes(const std::filesystem::path& root = "/");

/// What Slurm has granted the job on this node, which not every site enforces by control groups.
std::optional<double> slurm_bytes();

double resident_bytes();

/// What this process alone can still map, if `ulimit -v` limits it.
std::optional<double> mappable_bytes();

/// Below this many bytes, asking the system costs more than the allocation.
inline constexpr double worth_checking = 64 << 20;

/// The message for an allocation that cannot be met.
std::string host_shortage(double bytes);

}  // namespace rubato::local::cpu
