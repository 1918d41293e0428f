// Rook pivoting takes a block [a b*; b c] only if |b| is well above |a| and |c|. Its determinant is
// therefore computed as b* b ((a / b) (c / b*) - 1), which neither overflows nor cancels.
#include "local/algorithms/block_diagonal.hpp"

#include <cmath>

namespace rubato::local {

namespace {

/// Returns (a / b) (c / b*) - 1 for the block at row i.
Number scaled_determinant(const BlockDiagonal& d, Index i) {
  const Number product =
      d.diagonal[i] / d.subdiagonal[i] * (d.diagonal[i + 1] / d.superdiagonal(i));
  return (d.symmetry == Symmetry::hermitian ? product.real() : product) - 1.0;
}

}  // namespace

BlockDiagonal BlockDiagonal::inverse(Type type) const {
  const double largest = largest_number(type);
  const auto reciprocal = [&](Number x) { return std::abs(x) * largest < 1 ? largest : 1.0 / x; };
  BlockDiagonal result = *this;
  for (Index i = 0; i < order(); i += block_at(i)) {
    if (block_at(i) == 1) {
      result.diagonal[i] = reciprocal(diagonal[i]);
      continue;
    }
    // inv(D) = [c -b*; -b a] / det
    const Number scale = reciprocal(scaled_determinant(*this, i) * superdiagonal(i));
    result.diagonal[i] = diagonal[i + 1] / subdiagonal[i] * scale;
    result.diagonal[i + 1] = diagonal[i] / subdiagonal[i] * scale;
    result.subdiagonal[i] = -scale;
  }
  return result;
}

std::vector<Number> BlockDiagonal::determinant_factors() const {
  std::vector<Number> factors = diagonal;
  for (Index i = 0; i < order(); i += block_at(i)) {
    if (block_at(i) == 1) continue;
    factors[i] = symmetry == Symmetry::hermitian ? std::abs(subdiagonal[i]) : subdiagonal[i];
    factors[i + 1] = factors[i] * scaled_determinant(*this, i);
  }
  return factors;
}

Index BlockDiagonal::first_singular_block(Type type) const {
  const std::vector<Number> factors = determinant_factors();
  const auto bad = std::ranges::find_if(factors, [&](Number factor) {
    return std::abs(factor) * largest_number(type) < 1 || !std::isfinite(std::abs(factor));
  });
  return bad == factors.end() ? 0 : bad - factors.begin() + 1;
}

std::optional<Inertia> BlockDiagonal::inertia() const {
  if (symmetry != Symmetry::hermitian) return {};
  Inertia counts;
  for (const Number factor : determinant_factors()) {
    if (!std::isfinite(factor.real())) return {};
    ++(factor.real() > 0 ? counts.positive : factor.real() < 0 ? counts.negative : counts.zero);
  }
  return counts;
}

}  // namespace rubato::local
