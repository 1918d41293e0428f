// The emulated product on the host. It is slow, and lets the tests run it without a GPU.
#include <algorithm>
#include <numeric>
#include <span>

#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {
namespace {

template <Scalar T>
ExponentMean mean_exponent(const Block& a, Index k) {
  ExponentMean mean;
  for (Index n = 0; n < ExponentMean::sample_size; ++n)
    mean.add([&](Index i, Index j) { return at<T>(a, i, j); }, a.rows, n, k);
  return mean;
}

std::span<std::uint8_t> row_of(const Residues& residues, int plane, Index i) {
  return {&at<std::uint8_t>(residues.planes, i * residues.depth, plane),
          static_cast<std::size_t>(residues.depth)};
}

template <Scalar T>
void split_row(const SplitResidues& op, Index i) {
  const auto balance = [&](Index k) {
    return op.balance.empty() ? ColumnBalance{} : op.balance.as<ColumnBalance>()[k];
  };
  RowSums sums;
  for (Index k = 0; k < op.a.cols; ++k) sums.add(at<T>(op.a, i, k), balance(k));
  const RowScaling scaling = sums.scaling<T>(!op.balance.empty());
  op.to.scalings.as<RowScaling>()[i] = scaling;
  for (Index k = 0; k < op.to.depth; ++k) {
    const bool is_zero = k >= op.a.cols || scaling.unit == 0;
    to_residues(is_zero ? T(0) : at<T>(op.a, i, k),
                is_zero ? 0 : scaling.scale() * balance(k).power,
                [&](int plane, unsigned residue, unsigned /*p*/) {
                  row_of(op.to, plane, i)[k] = static_cast<std::uint8_t>(residue);
                });
    if (!op.to.has_magnitudes) continue;
    row_of(op.to.magnitudes(), 0, i)[k] = static_cast<std::uint8_t>(
        k < op.a.cols
            ? magnitude_of(at<T>(op.a, i, k), scaling.magnitude_scale(op.a.cols) * balance(k).power)
            : 0);
  }
}

int inner_product(const Residues& left, const Residues& right, int plane, Index i, Index j) {
  const std::span a = row_of(left, left.plane_for(plane), i);
  return std::inner_product(a.begin(), a.end(), row_of(right, right.plane_for(plane), j).begin(),
                            0);
}

bool magnitudes_meet(const ResidueGemm& op) {
  for (Index j = 0; j < op.c.cols; ++j) {
    for (Index i = 0; i < op.c.rows; ++i) {
      if (inner_product(op.left.magnitudes(), op.right.magnitudes(), 0, i, j) <
          least_magnitude_product(op.a.cols))
        return false;
    }
  }
  return true;
}

double smallest_cosine(const Residues& residues) {
  const std::span rows(residues.scalings.as<RowScaling>(), residues.scalings.cols);
  return std::ranges::min(rows, {}, &RowScaling::cosine).cosine;
}

template <Scalar T>
void multiply_residues(const ResidueGemm& op) {
  const EntryUpdate<T> update(op);
  std::array<int, ResidueSystem<T>::planes> products{};
  for (Index j = 0; j < op.c.cols; ++j) {
    for (Index i = 0; i < op.c.rows; ++i) {
      if (!update.covers(i, j)) continue;
      for (int plane = 0; plane < std::ssize(products); ++plane) {
        products[plane] = inner_product(op.left, op.right, plane, i, j) %
                          static_cast<int>(modulus_of(op.c.type, plane));
      }
      T& c = at<T>(op.c, i, j);
      c = update(
          update.reads_c() ? c : T(0), i == j, [&](int plane) { return products[plane]; },
          op.left.scalings.as<RowScaling>()[i].unit, op.right.scalings.as<RowScaling>()[j].unit);
    }
  }
}

}  // namespace

void run(const BalanceColumns& op) {
  with_scalar(op.a.type, [&]<class T>(T) {
    for (Index k = 0; k < op.a.cols; ++k) {
      const ExponentMean a = mean_exponent<T>(op.a, k);
      const ExponentMean b = mean_exponent<T>(op.b, k);
      op.a_balance.as<ColumnBalance>()[k] = balance_of(a, b);
      op.b_balance.as<ColumnBalance>()[k] = balance_of(b, a);
    }
  });
}

void run(const SplitResidues& op) {
  with_scalar(op.a.type, [&]<class T>(T) {
    for (Index i = 0; i < op.a.rows; ++i) split_row<T>(op, i);
  });
}

void run(const ResidueGemm& op) {
  Verdict& verdict = *op.verdict.as<Verdict>();
  verdict.judge_angles(smallest_cosine(op.left), smallest_cosine(op.right));
  if (verdict.needs_magnitudes != 0 && !magnitudes_meet(op)) verdict.is_native = 1;
  if (verdict.is_native != 0) return with_native(op, [](const auto& native) { run(native); });
  verdict.emulated_multiplications += op.multiplications();
  with_scalar(op.c.type, [&]<class T>(T) { multiply_residues<T>(op); });
}

}  // namespace rubato::local::cpu
