// Computes a panel's update C = C - A B^T. In full precision a Multiplier does that. In mixed
// precision, a GPU's tensor cores multiply operands that are split into FP16 terms (see SplitForm).
#pragma once

#include <optional>

#include "local/algorithms/multiplier.hpp"

namespace rubato::local {

class Updater {
 public:
  /// These powers of two bound |A_ij| and |B_ij|. An entry above twice its bound overflows FP16.
  struct Bounds {
    float left, right;
  };

  /// Prepares to update any part of C, with operands of at most `depth` columns. Without `bounds`,
  /// the operands are not split.
  Updater(Workspace& workspace, const Multiplier& multiplier, ErrorBound error_bound,
          const Block& c, Index depth, std::optional<Bounds> bounds);

  bool splits() const { return left_.has_value(); }

  /// These enqueue the split of an operand, if any, and return it in the form that `subtract`
  /// takes. `subtract` also takes any range of the result's rows. B may come in pieces, and `first`
  /// is the first column of C that a piece applies to.
  Block take_left(Lane& lane, const Block& a) const { return take(lane, left_, a, 0); }
  Block take_right(Lane& lane, const Block& b, Index first = 0) const {
    return take(lane, right_, b, first);
  }
  /// Returns the block that `take_right` returned for the same arguments,
  /// without enqueuing anything.
  Block right(const Block& b, Index first) const { return right_ ? right_->part_for(b, first) : b; }

  void subtract(Lane& lane, const Block& left, const Block& right, const Block& c) const;

 private:
  struct SplitBuffer {
    SplitForm form;
    Block buffer;  ///< It has one column for each row of the operand.

    Block part_for(const Block& rows, Index first) const;
  };

  static Block take(Lane& lane, const std::optional<SplitBuffer>& split, const Block& rows,
                    Index first);

  const Multiplier* multiplier_;
  ErrorBound error_bound_;
  std::optional<SplitBuffer> left_, right_;
};

}  // namespace rubato::local
