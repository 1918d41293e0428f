#include "local/algorithms/updater.hpp"

namespace rubato::local {

namespace {

/// The largest power of two that FP16 can represent.
constexpr float largest_half_power = 0x1p15;

Index halves_per_row(const SplitForm& form, Type type, Index depth) {
  return form.columns_per_row(type) * SplitForm::terms * SplitForm::run_length(type, depth);
}

/// Takes a split operand that has one row for each row of the original, and returns it as the
/// columns that the kernels expect.
Block as_columns(const Block& rows, const SplitForm& form, Type type) {
  const Index count = form.columns_per_row(type);
  return rows.t().shaped(rows.cols / count, rows.rows * count);
}

}  // namespace

Updater::Updater(Workspace& workspace, const Multiplier& multiplier, ErrorBound error_bound,
                 const Block& c, Index depth, std::optional<Bounds> bounds)
    : multiplier_(&multiplier), error_bound_(error_bound) {
  if (!bounds) return;
  const auto allocate = [&](Side side, float bound, Index rows) {
    const SplitForm form{c.transposed ? opposite(side) : side, largest_half_power / bound};
    return SplitBuffer{form,
                       workspace.on_device(Type::half, halves_per_row(form, c.type, depth), rows)};
  };
  left_ = allocate(Side::left, bounds->left, c.rows);
  right_ = allocate(Side::right, bounds->right, c.cols);
}

Block Updater::SplitBuffer::part_for(const Block& rows, Index first) const {
  const Index length = halves_per_row(form, rows.type, rows.cols);
  return buffer.shaped(length, rows.rows, first * buffer.rows).t();
}

Block Updater::take(Lane& lane, const std::optional<SplitBuffer>& split, const Block& rows,
                    Index first) {
  if (!split) return rows;
  const Block part = split->part_for(rows, first);
  lane.submit(Split{split->form, rows, as_columns(part, split->form, rows.type)});
  return part;
}

void Updater::subtract(Lane& lane, const Block& left, const Block& right, const Block& c) const {
  if (!left_ || !right_) return multiplier_->gemm(lane, -1, left, right.t(), 1, c, error_bound_);
  SplitGemm product{-1 / left_->form.prescale / right_->form.prescale,
                    as_columns(left, left_->form, c.type), as_columns(right, right_->form, c.type),
                    c.stored()};
  if (c.transposed) std::swap(product.left, product.right);
  lane.submit(product);
}

}  // namespace rubato::local
