// Settings. An unset one comes from its RUBATO_* environment variable, or else the library chooses.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rubato/layout.hpp"
#include "rubato/observer.hpp"

namespace rubato {

enum class Backend { automatic, cpu, cuda };
enum class PanelPlacement { automatic, host, device };
enum class TransportKind { automatic, mpi, cuda_mpi, nccl };

/// The first three values say how LU chooses its rows, and the last two how pivoted QR chooses its
/// columns. As a setting of a Context, a value leaves the other method at its default.
enum class Pivoting {
  partial,     ///< LAPACK's partial pivoting.
  tournament,  ///< This is nearly as stable, and sends few messages on a grid of many rows.
  none,        ///< This is stable only for special matrices, such as diagonally dominant ones.
  exact,       ///< LAPACK's column pivoting, which reads the matrix once for each column.
  /// Pivots come from a random sketch, at nearly the speed of plain QR. This is the default for a
  /// large matrix.
  randomized
};

/// See docs/precision.md.
enum class Precision {
  full,
  mixed  ///< LU and Cholesky factor a copy in single precision, and their solves refine to double.
};

/// How a GPU computes large products. See docs/arithmetic.md.
enum class Arithmetic {
  automatic,  ///< They are emulated where that is faster, and fits in memory.
  native,     ///< They use the floating-point units.
  emulated    ///< They use the INT8 tensor cores at any size, unless that would lose accuracy.
};

/// Selects the ranks that work on a host matrix when several ranks share a GPU.
enum class WorkingRanks { one_per_gpu, all };

/// What the frequency coordinator does. See docs/energy.md.
enum class PowerMode {
  off,
  observe,  ///< It measures the slack, estimates what lower clocks would save, and changes nothing.
  race,     ///< It works at full speed, and lowers a clock during long waits.
  reclaim   ///< It sets the clocks that take the least energy within `max_slowdown`.
};

/// Selects how the frequency coordinator's plan is applied.
enum class ClockControl {
  none,
  direct,  ///< This process sets the clocks, through NVML and cpufreq.
  daemon,  ///< rubato-clockd sets them.
  emulate  ///< No clock is set. Kernels are delayed to match the planned clocks.
};

/// A GPU's locked clocks, in MHz.
struct ClockLock {
  Index least = 0;
  Index most = 0;
};

/// What a busy back end draws at one clock.
struct PowerState {
  double speed = 1;  ///< The speed of its kernels. Only the ratios between states matter.
  double watts = 0;
  std::optional<double> megahertz{};
};

/// A back end's power against its speed, as in a machine file. See docs/energy.md.
struct PowerCurve {
  double idle_watts = 0;
  std::vector<PowerState> states{};  ///< There are at least two, from full speed down.
  double switch_seconds = 0;         ///< The time that a change of the clock takes.
};

/// These return the names that flags and variables use: "auto", "cuda-mpi", "one-per-gpu", "2x3".
RUBATO_API std::string to_string(Backend value);
RUBATO_API std::string to_string(PanelPlacement value);
RUBATO_API std::string to_string(TransportKind value);
RUBATO_API std::string to_string(WorkingRanks value);
RUBATO_API std::string to_string(Pivoting value);
RUBATO_API std::string to_string(Precision value);
RUBATO_API std::string to_string(Arithmetic value);
RUBATO_API std::string to_string(Method value);
RUBATO_API std::string to_string(Work value);
RUBATO_API std::string to_string(GridShape value);
RUBATO_API std::string to_string(PowerMode value);
RUBATO_API std::string to_string(ClockControl value);
RUBATO_API std::string to_string(ClockLock value);

/// The settings of a Context. Those before `threads` must be the same on every rank.
struct Options {
  std::optional<Backend> backend{};
  std::optional<TransportKind> transport{};
  std::optional<PanelPlacement> panel{};
  std::optional<Pivoting> pivoting{};
  std::optional<Precision> precision{};
  std::optional<Arithmetic> arithmetic{};
  std::optional<WorkingRanks> working_ranks{};
  std::optional<GridShape> grid{};
  std::optional<Index> block{};  ///< The working block size, whatever the caller's layout.
  std::optional<double> rank_tolerance{};  ///< See RankOptions.

  std::optional<PowerMode> power{};
  std::optional<ClockControl> clocks{};
  // These four are percentages.
  std::optional<double> max_slowdown{};
  /// A clock is not lowered by less than this percentage of full speed.
  std::optional<double> power_threshold{};
  /// A rank's clock allows for this much more work than is predicted.
  std::optional<double> power_margin{};
  /// After this percentage of the steps, the clocks stay at full speed.
  std::optional<double> power_coverage{};
  std::optional<PowerCurve> power_curve{};  ///< Without it, a curve is assumed.

  std::optional<int> threads{};  ///< Host threads of this rank.

  /// These cap the bytes that the library allocates on this rank. Matrices that it created count,
  /// and views of the caller's arrays do not.
  std::optional<Index> device_memory{};
  std::optional<Index> host_memory{};
  std::optional<std::string> scratch{};  ///< A folder on disk. The default is TMPDIR, or /var/tmp.
  /// The lock that `direct` restores, on a site that locks its GPUs' clocks.
  std::optional<ClockLock> gpu_lock{};
  std::optional<std::string> clock_socket{};  ///< The socket of rubato-clockd.
  /// Receives each warning, on rank 0 only. The library itself never prints.
  std::function<void(const std::string&)> log{};
};

class Checkpoint;

/// The settings of one factorization. An unset one comes from the Context.
struct FactorOptions {
  std::optional<Index> block{};
  std::optional<PanelPlacement> panel{};
  std::optional<Pivoting> pivoting{};
  std::optional<Precision> precision{};
  std::optional<Arithmetic> arithmetic{};  ///< Later solves follow the context's setting.
  std::optional<PowerMode> power{};
  bool look_ahead = true;  ///< If this is false, observers see each panel and update timed alone.
  std::vector<Observer*> observers{};
  const Checkpoint* checkpoint = nullptr;
};

/// The settings of pivoted QR's search for the numerical rank.
struct RankOptions {
  /// A diagonal entry of R is negligible if it is at most this times the largest column norm of A.
  /// By default, it is negligible if it is within its own column's rounding errors. See
  /// docs/rank.md.
  std::optional<double> tolerance{};
  std::optional<Index> max_rank{};
  std::vector<Index> leading{};  ///< These columns come first, in this order.
  bool complete = false;         ///< If this is true, factoring continues past the rank.
  std::uint64_t seed = 0;        ///< The seed of the random sketch.
};

/// How `from_factors` wraps existing factors.
struct Adoption {
  /// The working block size. Passing the matrix's own square block size avoids a copy, which a few
  /// solves would not repay.
  std::optional<Index> block{};
  /// If this is false, `info()` is 0, and solves divide by whatever is on the diagonal,
  /// as LAPACK's do.
  bool checks_diagonal = true;
};

}  // namespace rubato
