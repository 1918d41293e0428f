#include "dist/eigen/singular_values.hpp"

#include <cmath>

#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/hermitian.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/driver/factor.hpp"
#include "dist/eigen/eigensolver.hpp"
#include "dist/eigen/preparation.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/solve/solve.hpp"

namespace rubato::dist {

namespace {

/// Returns a square matrix with the upper triangle of R.
Working copy_of_triangle(Runtime& runtime, const View& r) {
  Working copy = new_working_matrix(runtime, r.type(), r.cols.size, r.cols.size);
  set_to_zero(runtime, copy.view);
  add(runtime, 1, r, 0, copy.view, Part::upper);
  return copy;
}

Factors factor_qr(Runtime& runtime, const Working& a) {
  return factor(runtime, Method::qr, a.view);
}

/// Returns Q C, where C has zeros apart from `diagonal` at its top, and then `rest`.
Working q_times(Runtime& runtime, const Factors& qr, std::vector<Number> diagonal,
                const View& rest) {
  const View& reflectors = qr.view();
  const Index n = reflectors.cols.size;
  const Range trailing{std::ssize(diagonal), n};
  Working c = allocate_beside(runtime, reflectors, n);
  set_to_zero(runtime, c.view);
  diagonal.resize(n);
  add_to_diagonal(runtime, c.view, diagonal);
  if (trailing.size() > 0) redistribute(runtime, rest, c.view.sub(trailing, trailing));
  apply_q(runtime, qr, Side::left, Op::none, c.view);
  return c;
}

/// Decomposes a square A, and frees it early. `norm` is that of the original matrix, or 0 if A is
/// that matrix.
Svd decompose_square(Runtime& runtime, Working a, double norm, WantedVectors wanted) {
  const Index n = a.view.cols.size;
  const Type type = a.view.type();
  const double factor = normalize(runtime, a.view).value();

  // The eigenvalues of -A^H A ascend as the singular values descend.
  Svd svd{.values = {}, .v = new_working_matrix(runtime, type, n, n)};
  const View v = svd.v.view;
  rank_k_update(runtime, Symmetry::hermitian, -1, a.view.adjoint(), 0, {v});
  const std::vector<double> negated_squares =
      solve_eigenproblem(runtime, {v, nullptr, true, {0, n}, {.uplo = Uplo::lower}}, v).all_values;
  Working b = new_working_matrix(runtime, type, n, n, Method::qr);
  multiply(runtime, 1, a.view, v, 0, b.view);
  a = {};
  if (!wanted.right) svd.v = {};
  std::optional<Factors> qr = factor_qr(runtime, b);

  // No entry of an unfinished row exceeds sqrt(eps) s, so a small enough A has none.
  const double s = std::sqrt(std::max(-negated_squares.front(), 0.0));
  if (norm == 0) norm = s / factor;
  const double share = s == 0 ? 0 : s / factor / norm;
  const double least = s * share / 4;
  const bool is_last = share <= std::sqrt(epsilon_of(type)) / 8;
  std::vector<Number> signs = DiagonalReader(runtime, qr->view()).read();
  Index finished = 1;
  while (finished < n && (is_last || -negated_squares[finished] >= least * least)) ++finished;
  signs.resize(finished);
  for (Number& entry : signs) {
    svd.values.push_back(std::abs(entry) / factor);
    entry = entry == 0.0 ? 1 : entry / std::abs(entry);
  }

  // R22 = U2 S2 V2^H gives U = Q diag(signs, U2), and V = V diag(I, V2).
  Svd rest;
  if (const Range trailing{finished, n}; trailing.size() > 0) {
    Working r22 = copy_of_triangle(runtime, qr->view().sub(trailing, trailing));
    if (!wanted.left) {
      qr.reset();
      b = {};
    }
    rest = decompose_square(runtime, std::move(r22), norm * factor, wanted);
    for (const double value : rest.values) svd.values.push_back(value / factor);
    if (wanted.right) {
      const Working turned = new_working_matrix(runtime, type, n, trailing.size());
      multiply(runtime, 1, v.columns(trailing), rest.v.view, 0, turned.view);
      redistribute(runtime, turned.view, v.columns(trailing));
    }
  }
  if (wanted.left) svd.u = q_times(runtime, qr.value(), signs, rest.u.view);
  return svd;
}

}  // namespace

Svd decompose(Runtime& runtime, const View& a, WantedVectors wanted) {
  const auto [m, n] = std::pair(a.rows.size, a.cols.size);
  if (m < n) {
    Svd svd = decompose(runtime, a.adjoint(), {wanted.right, wanted.left});
    std::swap(svd.u, svd.v);
    return svd;
  }
  Working copy = new_working_matrix(runtime, a.type(), m, n, Method::qr);
  redistribute(runtime, a, copy.view);
  const std::optional<double> factor = normalize(runtime, copy.view);
  require(factor.has_value(), "the matrix holds NaN or infinity");

  Svd svd;
  if (m == n) {
    svd = decompose_square(runtime, std::move(copy), 0, wanted);
  } else {
    // A = Q R and R = U2 S V^H give U = Q [U2; 0].
    const Factors qr = factor_qr(runtime, copy);
    svd =
        decompose_square(runtime, copy_of_triangle(runtime, leading_square(qr.view())), 0, wanted);
    if (wanted.left) svd.u = q_times(runtime, qr, {}, svd.u.view);
  }
  // Values that are out of order differ only by rounding errors, so their vectors can stay.
  std::ranges::sort(svd.values, std::greater());
  for (double& value : svd.values) value /= factor.value();
  if (!(svd.values.front() <= largest_number(a.type())))
    throw NumericalError("the singular values overflow; scale the matrix down");
  return svd;
}

}  // namespace rubato::dist
