// Chooses the layout in which the library works on a matrix, which may differ from the caller's.
#pragma once

#include "dist/redistribute/working.hpp"

namespace rubato::dist {

/// Returns the shape of a copy of A on a grid. A transposed view stays transposed, so that its
/// entries need not change ranks.
View reshaped(const View& a, const Grid& grid, Index block, Memory memory);

/// The working layouts that suit a matrix of A's size, memory and grid.
class WorkingLayouts {
 public:
  struct Option {
    View view;
    bool copied;
  };

  WorkingLayouts(Runtime& runtime, const View& a, std::optional<Index> block,
                 std::optional<Purpose> purpose);

  /// Returns true if the back end can compute on A in the memory that it is in.
  bool is_resident() const { return is_resident_; }
  const Grid& grid() const { return *grid_; }
  Index best_block() const { return best_; }
  bool is_block_asked() const { return is_block_asked_; }
  /// Returns true if `block` is the size that the user asked for. If the user asked for none, it
  /// returns true if `block` is so near the best size that a copy is not worthwhile.
  bool is_good(Index block) const;

  /// Returns A as a matrix with square blocks on the working grid, if that needs no copy. The block
  /// size is `block` if A's distribution leaves it free.
  std::optional<View> in_place(const View& a, Index block) const;
  /// Returns the possible layouts in the back end's memory, with the best first.
  std::vector<Option> in_core(const View& a) const;

 private:
  Memory backend_memory_;
  bool is_resident_;
  const Grid* grid_;
  bool is_block_asked_;
  Index best_;
  Index least_good_;
};

// These are collective.

/// Returns A in the back end's memory, in the best layout that fits.
Working to_working_layout(Runtime& runtime, const View& a, Use use = Use::read);
/// Works like `to_working_layout`, but returns nothing if A lies in a file or no layout fits.
std::optional<Working> to_working_layout_if_it_fits(Runtime& runtime, const View& a);

/// Calls `work` for batches of A's columns in a working layout, and writes them back. A batch is as
/// large as fits. `work` must throw OutOfMemory as `halve_until_it_fits` requires.
void in_working_batches(Runtime& runtime, const View& a, Use use,
                        const std::function<void(const View& batch, Range columns)>& work);

}  // namespace rubato::dist
