#include "dist/redistribute/tiles.hpp"

namespace rubato::dist {

std::vector<SharedRun> shared_runs(const Axis& mine, const Axis& other) {
  std::vector<SharedRun> runs;
  for (Index begin = 0, size = mine.local_size(); begin < size; begin = runs.back().mine.end) {
    const Index global = mine.global(begin);
    const Index end = begin + std::min(run_end(mine, global), run_end(other, global)) - global;
    const int owner = other.owner(global);
    const Index theirs = other.seen_from(owner).local(global);
    const bool extends_last = !runs.empty() && runs.back().owner == owner &&
                              runs.back().theirs + runs.back().mine.size() == theirs;
    if (!extends_last) runs.push_back({{begin, end}, owner, theirs});
    runs.back().mine.end = end;
  }
  return runs;
}

std::pair<Index, Index> tile_shape(const View& a, const View& b, Index capacity) {
  Index m = a.rows.size;
  Index n = a.cols.size;
  for (;;) {
    const Index height = std::max(max_local_count(a.rows, m), max_local_count(b.rows, m));
    const Index width = std::max(max_local_count(a.cols, n), max_local_count(b.cols, n));
    if (height <= capacity / width) return {m, n};
    // Prefer tall tiles, whose contiguous runs are longer.
    Index& side = width == 1 || height / 64 > width ? m : n;
    side = local::ceil_div(side, 2);
  }
}

Block staging_block(const Block& model, const Block& buffer, Index m, Index n) {
  const Block staged = buffer.retyped(model.type).shaped_like(model, m, n);
  return model.conjugated ? staged.conj() : staged;
}

void copy_tile(GridExecutor& solo, const Block& from, const Block& to, const Block& buffer) {
  solo.panel_lane().copy(from, to);
  solo.scheduler().wait(solo.panel_lane().record(), "the tile has been copied");
  solo.scheduler().on_host<std::byte>(buffer);
}

}  // namespace rubato::dist
