// Settings. One left unset comes from its RUBATO_* environment variable, or else is chosen.
#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "rubato/layout.hpp"
#include "rubato/observer.hpp"

namespace rubato {

enum class Backend { automatic, cpu, cuda };
enum class PanelPlacement { automatic, host, device };
enum class TransportKind { automatic, mpi, cuda_mpi, nccl };

/// How LU chooses its pivots.
enum class Pivoting {
  partial,     ///< LAPACK's.
  tournament,  ///< Nearly as stable, with few messages on a grid of many rows.
  none         ///< Stable only for such matrices as the diagonally dominant.
};

/// Who works on a host matrix when several ranks share a GPU.
enum class WorkingRanks { one_per_gpu, all };

/// The names that flags and variables use: "auto", "cuda-mpi", "one-per-gpu", "2x3".
std::string to_string(Backend value);
std::string to_string(PanelPlacement value);
std::string to_string(TransportKind value);
std::string to_string(WorkingRanks value);
std::string to_string(Pivoting value);
std::string to_string(Method value);
std::string to_string(Work value);
std::string to_string(GridShape value);

/// The settings of a Context. Those before `threads` must be the same on every rank.
struct Options {
  std::optional<Backend> backend{};
  std::optional<TransportKind> transport{};
  std::optional<PanelPlacement> panel{};
  std::optional<Pivoting> pivoting{};
  std::optional<WorkingRanks> working_ranks{};
  std::optional<GridShape> grid{};
  std::optional<Index> block{};  ///< The block size to work in, whatever the caller's layout.
  std::optional<int> threads{};  ///< Host threads of this rank.

  /// Caps, in bytes, on what the library allocates on this rank. Matrices that it made count, and
  /// views of the caller's arrays do not.
  std::optional<Index> device_memory{};
  std::optional<Index> host_memory{};
  std::optional<std::string> scratch{};  ///< A folder on a disk; else TMPDIR, or /var/tmp.
  /// Receives each warning, on rank 0 only. The library itself never prints.
  std::function<void(const std::string&)> log{};
};

class Checkpoint;

/// The settings of one factorization. One left unset comes from the Context.
struct FactorOptions {
  std::optional<Index> block{};
  std::optional<PanelPlacement> panel{};
  std::optional<Pivoting> pivoting{};
  bool look_ahead = true;  ///< Without it, observers see each panel and update timed alone.
  std::vector<Observer*> observers{};
  const Checkpoint* checkpoint = nullptr;
};

/// One row of the table that defines flags, environment variables and help.
struct Setting {
  std::string_view name;    ///< "working-ranks" is --working-ranks and RUBATO_WORKING_RANKS.
  std::string_view values;  ///< "auto|cpu|cuda", "PxQ"
  std::string_view help;
  void (*parse)(Options&, std::string_view text);  ///< Throws InvalidArgument.
  std::string (*show)(const Options&);             ///< Empty if the setting is unset.

  bool per_rank = false;  ///< Whether it may differ between ranks.

  std::string variable() const;
};

std::span<const Setting> settings();

/// Fills what is unset from this process's environment. Throws InvalidArgument, on this rank only.
Options with_environment(Options options);

}  // namespace rubato
