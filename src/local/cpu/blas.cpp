// Matrix products and triangular solves on the host, which call the BLAS.
#include <vector>

#include "local/cpu/kernels.hpp"
#include "local/cpu/lapack.hpp"
#include "local/cpu/tall_products.hpp"

namespace rubato::local::cpu {

namespace {

using fortran::letter;

template <Scalar T>
void compute(const Gemm& op);

/// C = (alpha A1 B1 + beta C) + alpha A2 B2, for the two halves of the inner dimension. The second
/// term is computed in a separate buffer, one tile of C at a time.
template <Scalar T>
void compute_pairwise(const Gemm& op) {
  constexpr Index tile = 256;
  const Range first{0, op.a.cols / 2};
  const Range second{first.end, op.a.cols};
  compute<T>(Gemm{op.alpha, op.a.col_range(first), op.b.row_range(first), op.beta, op.c});
  std::vector<T> buffer(std::min(op.c.rows, tile) * std::min(op.c.cols, tile));
  for (const Range cols : pieces_of({0, op.c.cols}, tile)) {
    for (const Range rows : pieces_of({0, op.c.rows}, tile)) {
      const Block term = column_of(std::span(buffer)).shaped(rows.size(), cols.size());
      compute<T>(Gemm{op.alpha, op.a.row_range(rows).col_range(second),
                      op.b.row_range(second).col_range(cols), 0, term});
      run(Scale{term, {}, {}, op.c.row_range(rows).col_range(cols), Store::add});
    }
  }
}

template <Scalar T>
void compute(const Gemm& op) {
  if (op.a.cols > deepest_product) return compute_pairwise<T>(op);
  if (op.c.cols > 1 && is_tall_product(op)) return run_tall_product(op);
  const T alpha = number_as<T>(op.alpha);
  const T beta = number_as<T>(op.beta);
  // GEMV avoids GEMM's packing of A. It pays for one column, or for two if A stays in the cache. C
  // is zeroed first because some GEMVs propagate a NaN in C even when beta = 0.
  if (op.c.cols <= (op.a.bytes() <= 1 << 20 ? 2 : 1) && op.a.cols > 0 && !op.b.conjugated) {
    const Block a = op.a.stored();
    for (Index j = 0; j < op.c.cols; ++j) {
      T* c = &at<T>(op.c, 0, j);
      if (op.beta == 0.0) std::fill_n(c, op.c.rows, T(0));
      fortran::gemv<T>(letter(blas_op(op.a)), narrow(a.rows), narrow(a.cols), alpha, a.as<T>(),
                       ld(a), &at<T>(op.b, 0, j), narrow(op.b.row_stride()), beta, c, 1, 1);
    }
    return;
  }
  fortran::gemm<T>(letter(blas_op(op.a)), letter(blas_op(op.b)), narrow(op.c.rows),
                   narrow(op.c.cols), narrow(op.a.cols), alpha, op.a.as<T>(), ld(op.a),
                   op.b.as<T>(), ld(op.b), beta, op.c.as<T>(), ld(op.c), 1, 1);
}

template <Scalar T>
void compute(const Herk& op) {
  fortran::herk<T>(letter(op.uplo), letter(blas_op(op.a)), narrow(op.c.rows), narrow(op.a.cols),
                   static_cast<Real<T>>(op.alpha), op.a.as<T>(), ld(op.a),
                   static_cast<Real<T>>(op.beta), op.c.as<T>(), ld(op.c), 1, 1);
}

/// Calls TRSM or TRMM, which take the same arguments.
template <Scalar T>
void call_triangular(fortran::Trsm<T>* routine, T alpha, const auto& op) {
  const Uplo stored = op.a.transposed ? opposite(op.uplo) : op.uplo;
  routine(letter(op.side), letter(stored), letter(blas_op(op.a)), letter(op.diag),
          narrow(op.b.rows), narrow(op.b.cols), alpha, op.a.template as<T>(), ld(op.a),
          op.b.template as<T>(), ld(op.b), 1, 1, 1, 1);
}

template <Scalar T>
void compute(const Trsm& op) {
  call_triangular(fortran::trsm<T>, T(1), op);
}

template <Scalar T>
void compute(const Trmm& op) {
  call_triangular(fortran::trmm<T>, number_as<T>(op.alpha), op);
}

template <class Call>
void compute_into(const Block& result, const Call& op) {
  if (result.empty()) return;
  with_scalar(result.type, [&]<class T>(T) { compute<T>(in_storage_order(op)); });
}

}  // namespace

void run(const Gemm& op) {
  if (op.a.cols == 0 && op.beta == 0.0) return run(Fill{op.c.stored(), Part::all, 0});
  compute_into(op.c, op);
}

void run(const Herk& op) { compute_into(op.c, op); }

void run(const Hemm& op) {
  with_scalar(op.c.type, [&]<class T>(T) {
    const int n = narrow(op.c.rows);
    const T alpha = number_as<T>(op.alpha);
    if (op.c.cols == 1) {
      return fortran::hemv<T>(letter(op.uplo), n, alpha, op.a.as<T>(), ld(op.a), op.b.as<T>(), 1,
                              T(1), op.c.as<T>(), 1, 1);
    }
    fortran::hemm<T>('L', letter(op.uplo), n, narrow(op.c.cols), alpha, op.a.as<T>(), ld(op.a),
                     op.b.as<T>(), ld(op.b), T(1), op.c.as<T>(), ld(op.c), 1, 1);
  });
}

void run(const Trsm& op) { compute_into(op.b, op); }

void run(const Trmm& op) { compute_into(op.b, op); }

}  // namespace rubato::local::cpu
