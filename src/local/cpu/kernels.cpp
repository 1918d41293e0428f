// The arithmetic, on BLAS and LAPACK.
#include "local/cpu/kernels.hpp"

#include "local/cpu/lapack.hpp"
#include "local/narrow.hpp"

namespace rubato::local::cpu {

namespace {

constexpr Index qr_inner_block = 32;

char letter(Op op) { return op == Op::none ? 'N' : op == Op::transpose ? 'T' : 'C'; }
char letter(Uplo uplo) { return uplo == Uplo::lower ? 'L' : 'U'; }
char letter(Side side) { return side == Side::left ? 'L' : 'R'; }
char letter(Diag diag) { return diag == Diag::unit ? 'U' : 'N'; }

template <Scalar T>
void compute(const Gemm& op) {
  const T alpha = number_as<T>(op.alpha);
  const T beta = number_as<T>(op.beta);
  // GEMM would pack all of A for the sake of one column. GEMV may carry a NaN through beta = 0.
  if (op.c.cols == 1 && op.a.cols > 0 && !op.b.conjugated && op.beta != 0.0) {
    const Block a = op.a.stored();
    fortran::gemv<T>(letter(blas_op(op.a)), narrow(a.rows), narrow(a.cols), alpha, a.as<T>(), ld(a),
                     op.b.as<T>(), narrow(op.b.row_stride()), beta, op.c.as<T>(), 1, 1);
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

template <Scalar T>
void compute(const Trsm& op) {
  const Uplo stored = op.a.transposed ? opposite(op.uplo) : op.uplo;
  fortran::trsm<T>(letter(op.side), letter(stored), letter(blas_op(op.a)), letter(op.diag),
                   narrow(op.b.rows), narrow(op.b.cols), T(1), op.a.as<T>(), ld(op.a), op.b.as<T>(),
                   ld(op.b), 1, 1, 1, 1);
}

template <Scalar T>
void compute(const Potrf& op) {
  int info = 0;
  fortran::potrf<T>(letter(op.uplo), narrow(op.a.rows), op.a.as<T>(), ld(op.a), info, 1);
  // OpenBLAS takes NaN for a positive pivot.
  Index good = 0;
  const Index checked = info > 0 ? info - 1 : op.a.rows;
  while (good < checked && std::real(op.a.as<T>()[good * (op.a.ld + 1)]) > 0) ++good;
  *op.info.as<Index>() = good == op.a.rows ? 0 : good + 1;
}

template <Scalar T>
void compute(const Getrf& op) {
  int info = 0;
  int* pivots = op.scratch.as<int>();
  fortran::getrf<T>(narrow(op.a.rows), narrow(op.a.cols), op.a.as<T>(), ld(op.a), pivots, info);
  std::copy_n(pivots, op.pivots.size(), op.pivots.as<Index>());
}

template <Scalar T>
void compute(const Geqrf& op) {
  // GEQRT is recursive, where GEQRF would take a narrow panel one column at a time.
  const Index count = std::min(op.a.rows, op.a.cols);
  const int inner = narrow(std::min(qr_inner_block, count));
  T* t = op.scratch.as<T>();
  int info = 0;
  fortran::geqrt<T>(narrow(op.a.rows), narrow(op.a.cols), inner, op.a.as<T>(), ld(op.a), t, inner,
                    t + inner * count, info);
  for (Index j = 0; j < count; ++j) op.tau.as<T>()[j] = t[j % inner + j * inner];
}

template <Scalar T>
void compute(const Reconstruct& op) {
  const int n = narrow(op.q.rows);
  T* signs = op.tau.as<T>();
  int info = 0;
  fortran::signed_lu<T>(n, n, op.q.as<T>(), ld(op.q), signs, info);
  for (Index j = 0; j < n; ++j) {
    T* q = op.q.as<T>() + j * op.q.ld;
    T* r = op.r.as<T>() + j * op.r.ld;
    for (Index i = 0; i <= j; ++i) r[i] = std::exchange(q[i], signs[i] * r[i]);
  }
  for (Index j = 0; j < n; ++j) op.tau.as<T>()[j] = -signs[j] * op.r.as<T>()[j * (op.r.ld + 1)];
}

}  // namespace

void execute(const Operation& operation) {
  const auto in_type_of = [](const Block& a, const auto& op) {
    with_scalar(a.type, [&]<class T>(T) { compute<T>(op); });
  };
  std::visit(Overloaded{[](const Copy& op) { run(op); }, [](const Fill& op) { run(op); },
                        [](const MoveRows& op) { run(op); }, [](const Magnitudes& op) { run(op); },
                        [&](const Reconstruct& op) { in_type_of(op.q, op); },
                        [&](const auto& op) { in_type_of(op.a, op); }},
             operation);
}

Index scratch_bytes(const Operation& operation) {
  if (const auto* op = std::get_if<Getrf>(&operation)) return op->a.cols * Index{sizeof(int)};
  if (const auto* op = std::get_if<Geqrf>(&operation)) {
    return 2 * qr_inner_block * op->a.cols * size_of(op->a.type);
  }
  return 0;
}

}  // namespace rubato::local::cpu
