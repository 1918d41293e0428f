#include "dist/blas/diagonal.hpp"

#include "dist/comm/agreement.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// Calls `change(lane, row, range)` for each run of this rank's diagonal entries, which it gets as
/// one row. A diagonal in a file passes through host memory.
template <class Change>
void change_diagonal(Runtime& runtime, const View& a, Change change) {
  GridExecutor& solo = runtime.solo(a.local.on_device());
  const Index order = std::min(a.rows.size, a.cols.size);
  constexpr Index square_in_a_file = 8 * local::ScratchFile::tile_edge;
  for (const Range range : pieces_of({0, order}, a.local.on_disk() ? square_in_a_file : order)) {
    const View square = a.sub(range, range);
    for_each_resident_strip(runtime, square, Use::update, [&](const View& strip, Range columns) {
      for (const Range run : diagonal_blocks_of(square, columns)) {
        const Block row = strip.part(run, run).diagonal();
        if (!row.empty())
          change(solo.panel_lane(), row, Range{range.begin + run.begin, range.begin + run.end});
      }
      solo.synchronize();
    });
  }
}

}  // namespace

void add_to_diagonal(Runtime& runtime, const View& a, std::span<const Number> values) {
  GridExecutor& solo = runtime.solo(a.local.on_device());
  Workspace workspace = solo.workspace();
  const auto [on_host, terms] = agree_on(runtime.comm(), [&] {
    return std::pair{workspace.on_host(a.type(), 1, std::ssize(values)),
                     workspace.on_device(a.type(), 1, std::ssize(values))};
  });
  local::with_scalar(a.type(), [&, host = on_host]<class T>(T) {
    std::ranges::transform(values, solo.scheduler().on_host<T>(host).begin(), local::number_as<T>);
  });
  solo.panel_lane().copy(on_host, terms);
  change_diagonal(runtime, a, [all = terms](Lane& lane, const Block& row, Range range) {
    lane.add(1, all.col_range(range), 1, row);
  });
}

void make_diagonal_real(Runtime& runtime, const View& a) {
  if (!has_imaginary_part(a.type())) return;
  change_diagonal(runtime, a, [](Lane& lane, const Block& row, Range /*range*/) {
    const Block parts{row.data, 2, row.cols, 2 * row.ld, real_type(row.type), row.memory};
    lane.fill(parts.rows_from(1), 0);
  });
}

DiagonalReader::DiagonalReader(Runtime& runtime, const View& a)
    : solo_(&runtime.solo(a.local.on_device())), a_(a), workspace_(solo_->workspace()) {
  agree_on(runtime.comm(), [&] {
    values_.resize(std::min(a.rows.size, a.cols.size));
    gathered_ = workspace_.on_device(a.type(), std::ssize(values_));
    on_host_ = workspace_.on_host(a.type(), std::ssize(values_));
    const Index edge =
        a.local.on_disk() ? std::min(a.cols.block, local::ScratchFile::tile_edge) : 0;
    square_ = workspace_.on_host(a.type(), edge, edge);
  });
}

const std::vector<Number>& DiagonalReader::read() {
  Lane& lane = solo_->panel_lane();
  lane.fill(gathered_, 0);
  for (const Range block : diagonal_blocks_of(a_, {0, gathered_.rows})) {
    for (const Range piece : pieces_of(block, square_.empty() ? block.size() : square_.rows)) {
      const Block part = a_.part(piece, piece);
      if (part.empty()) continue;
      const Block square = part.on_disk() ? square_.shaped_like(part) : part;
      lane.copy(part, square);
      lane.copy(square.diagonal().t(), gathered_.row_range(piece));
    }
  }
  lane.copy(gathered_, on_host_);
  solo_->synchronize();
  for (Index i = 0; i < on_host_.rows; ++i) values_[i] = local::entry(on_host_, i, 0);
  solo_->all_ranks().sum(std::span(values_));
  return values_;
}

}  // namespace rubato::dist
