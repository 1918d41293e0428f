// Adds single entries, in any order, to a rank's local part of a matrix in any kind of memory.
#pragma once

#include <bit>
#include <numeric>
#include <span>
#include <vector>

#include "api/arguments.hpp"
#include "dist/context/budget.hpp"
#include "io/distribute/axis_cursor.hpp"
#include "io/entry.hpp"

namespace rubato::io {

/// If the host cannot address the matrix, the entries are buffered and then added tile by tile.
template <Scalar T>
class Accumulator {
 public:
  /// Collective. Error messages start with `name`.
  Accumulator(std::string name, const Matrix<T>& matrix)
      : name_(std::move(name)),
        a_(api::view_of(matrix)),
        executor_(runtime_of(matrix.context()).solo(a_.local.on_device())),
        workspace_(executor_.workspace()) {
    if (a_.local.on_host()) return;
    // Sorting needs as much memory again as the buffer, and the tile takes at most half as much.
    const Index buffer_bytes = dist::spare_host_bytes(runtime_of(matrix.context())) / 4;
    capacity_ = std::clamp<Index>(buffer_bytes / Index{sizeof(Entry<T>)}, 1, 1 << 22);
    while (widest_ < 1024 && 4 * widest_ * widest_ <= capacity_) widest_ *= 2;
    dist::agree_on(executor_.all_ranks(), [&] {
      tile_ = workspace_.on_host(a_.type(), std::min(widest_, a_.local.rows),
                                 std::min(widest_, a_.local.cols));
    });
  }

  /// Collective. Adds entries that this rank owns. The last call must set `are_last`, which flushes
  /// the buffer.
  void add(std::span<const Entry<T>> entries, bool are_last) {
    dist::agree_on(executor_.all_ranks(), [&] {
      for (const Entry<T>& entry : entries) {
        const Entry<T> local{rows_.local(entry.row), cols_.local(entry.col), entry.value};
        if (a_.local.on_host()) {
          add_to(a_.local, 0, 0, local);
          continue;
        }
        pending_.reserve(capacity_);
        pending_.push_back(local);
        if (std::ssize(pending_) == capacity_) flush();
      }
      if (are_last) flush();
    });
    if (!a_.local.on_host()) executor_.synchronize();
  }

 private:
  static constexpr Index least_edge = local::ScratchFile::tile_edge;

  /// The entry has local indices, and `part` begins at local row i and column j.
  void add_to(const local::Block& part, Index i, Index j, const Entry<T>& entry) {
    T& sum = local::at<T>(part, entry.row - i, entry.col - j);
    sum += entry.value;
    if (is_finite(sum)) return;
    throw InvalidArgument(concat(name_, ": the values given for ",
                                 entry_name(a_.rows.global(entry.row), a_.cols.global(entry.col)),
                                 " overflow when summed"));
  }

  /// Returns the whole tiles of a scratch file that cover the pending entries in one direction.
  local::Range covered(Index Entry<T>::*index, Index size) const {
    const auto [least, most] = std::ranges::minmax(pending_, {}, index);
    return {least.*index / least_edge * least_edge,
            std::min((most.*index / least_edge + 1) * least_edge, size)};
  }

  /// Orders the pending entries by their tile in one direction, with a stable counting sort.
  void sort_by_tile(Index Entry<T>::*index, local::Range range, Index edge) {
    const int shift = std::countr_zero(static_cast<std::size_t>(edge));
    const auto tile_of = [&](const Entry<T>& entry) {
      return (entry.*index - range.begin) >> shift;
    };
    std::vector<Index> starts(local::ceil_div(range.size(), edge));
    for (const Entry<T>& entry : pending_) ++starts[tile_of(entry)];
    std::exclusive_scan(starts.begin(), starts.end(), starts.begin(), Index{0});
    sorted_.resize(pending_.size());
    for (const Entry<T>& entry : pending_) sorted_[starts[tile_of(entry)]++] = entry;
    pending_.swap(sorted_);
  }

  /// Copies each tile that has pending entries to the host, adds them, and copies it back. Each
  /// copy waits for the disk, so the tiles are large unless the entries are sparse.
  void flush() {
    if (pending_.empty()) return;
    const local::Range rows = covered(&Entry<T>::row, a_.local.rows);
    const local::Range cols = covered(&Entry<T>::col, a_.local.cols);
    const Index edge =
        rows.size() * cols.size() <= 256 * std::ssize(pending_) ? widest_ : least_edge;
    const auto origin_of = [&](const Entry<T>& entry) {
      return std::pair(cols.begin + ((entry.col - cols.begin) & -edge),
                       rows.begin + ((entry.row - rows.begin) & -edge));
    };
    sort_by_tile(&Entry<T>::row, rows, edge);
    sort_by_tile(&Entry<T>::col, cols, edge);
    local::Lane& lane = executor_.panel_lane();
    for (auto entry = pending_.begin(); entry != pending_.end();) {
      const auto [j, i] = origin_of(*entry);
      const local::Block part =
          a_.local.sub(i, j, std::min(edge, rows.end - i), std::min(edge, cols.end - j));
      const local::Block tile = tile_.shaped_like(part);
      lane.copy(part, tile);
      executor_.scheduler().wait(lane.record(), "the tile has been copied");
      if (!executor_.scheduler().is_computing()) break;
      for (; entry != pending_.end() && origin_of(*entry) == std::pair(j, i); ++entry)
        add_to(tile, i, j, *entry);
      lane.copy(tile, part);
    }
    pending_.clear();
  }

  std::string name_;
  dist::View a_;
  AxisCursor rows_{a_.rows};
  AxisCursor cols_{a_.cols};
  dist::GridExecutor& executor_;
  local::Workspace workspace_;
  local::Block tile_;
  Index widest_ = least_edge;  ///< The edge of a tile is a power of two, up to this.
  Index capacity_ = 0;
  std::vector<Entry<T>> pending_;  ///< They have local indices.
  std::vector<Entry<T>> sorted_;   ///< The buffer of `sort_by_tile`.
};

}  // namespace rubato::io
