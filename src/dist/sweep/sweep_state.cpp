#include "dist/sweep/sweep_state.hpp"

namespace rubato::dist {

using local::Range;

Range SweepState::lacking(Range columns, Index count) const {
  for (const Stretch& stretch : stretches_) {
    if (stretch.columns.end > columns.begin && stretch.applied < count) {
      return common(columns, {stretch.columns.begin, columns.end});
    }
  }
  return {columns.end, columns.end};
}

Index SweepState::first_untouched() const {
  const Stretch& last = stretches_.back();
  return last.swapped == 0 ? last.columns.begin : last.columns.end;
}

void SweepState::note_applied(Range columns, Index count) {
  cut_at(columns.begin);
  cut_at(columns.end);
  for (Stretch& stretch : stretches_) {
    if (!columns.contains(stretch.columns.begin)) continue;
    stretch.applied = std::max(stretch.applied, count);
    stretch.swapped = std::max(stretch.swapped, count);
  }
  join_equals();
}

void SweepState::note_factored(Range panel) {
  note_applied(panel, panel.end);
  factored_ = panel.end;
}

void SweepState::note_swapped() {
  for (Stretch& stretch : stretches_) {
    stretch.swapped = factored_;
    if (stretch.columns.end <= factored_) stretch.applied = factored_;
  }
  join_equals();
}

void SweepState::cut_at(Index column) {
  const auto cut = std::ranges::find_if(stretches_, [&](const Stretch& stretch) {
    return stretch.columns.begin < column && column < stretch.columns.end;
  });
  if (cut == stretches_.end()) return;
  Stretch left = *cut;
  left.columns.end = cut->columns.begin = column;
  stretches_.insert(cut, left);
}

void SweepState::join_equals() {
  auto kept = stretches_.begin();
  for (auto next = kept + 1; next != stretches_.end(); ++next) {
    if (next->applied == kept->applied && next->swapped == kept->swapped) {
      kept->columns.end = next->columns.end;
    } else {
      *++kept = *next;
    }
  }
  stretches_.erase(kept + 1, stretches_.end());
}

}  // namespace rubato::dist
