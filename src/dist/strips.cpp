#include "dist/strips.hpp"

#include "dist/redistribute.hpp"
#include "dist/working.hpp"

namespace rubato::dist {

namespace {

/// In local columns, and alike on all ranks.
Index wanted_width(Runtime& runtime, const View& a) {
  constexpr Index ample_bytes = 128 << 20;
  constexpr Index tile = local::ScratchFile::tile_edge;
  const Index column_bytes = std::max<Index>(most_held(a.rows, a.rows.size), 1) * size_of(a.type());
  // With less than a block, the columns of the grid would take turns.
  const Index ample = std::max(ample_bytes / column_bytes, a.cols.ranks > 1 ? a.cols.block : 1);
  const Index room = runtime.comm().min(runtime.ledger().host.room()) / 2 / column_bytes;
  const Index width = std::clamp<Index>(room, 1, ample);
  return std::min(width < tile ? width : width - width % tile, most_held(a.cols, a.cols.size));
}

}  // namespace

void for_each_strip(Runtime& runtime, const View& a, Use use,
                    const std::function<void(const View& host, Range columns)>& visit) {
  if (a.local.on_host()) return visit(a, a.all_cols());
  if (a.cols.size == 0) return;

  Working strip;
  const Index width = halve_until_it_fits(wanted_width(runtime, a), [&](Index tried) {
    const Index cols = std::min(tried, a.local.cols);
    View shape = a;
    shape.local = local::shape_only(a.type(), a.local.rows, cols,
                                    a.local.on_device() ? Memory::pinned : Memory::host)
                      .shaped_like(a.local, a.local.rows, cols);
    strip = allocate(runtime, shape);
  });
  View& host = strip.view;
  const bool has_cycles = a.cols.ranks > 1 && width >= a.cols.block;
  host.slabs = {0, has_cycles ? width / a.cols.block * a.cols.block * a.cols.ranks : width};

  for (const Range columns : host.slabs.over(a.all_cols())) {
    if (use != Use::overwrite) redistribute(runtime, a.columns(columns), host.columns(columns));
    visit(host, columns);
    if (use != Use::read) redistribute(runtime, host.columns(columns), a.columns(columns));
  }
}

}  // namespace rubato::dist
