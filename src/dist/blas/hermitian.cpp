#include "dist/blas/hermitian.hpp"

#include "dist/blas/diagonal.hpp"
#include "dist/blas/elementwise.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/redistribute/temporary.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

View starred(Symmetry symmetry, const View& a) {
  return symmetry == Symmetry::hermitian ? a.adjoint() : a.t();
}

/// Runs `update` on C in its best memory. As in the BLAS, the imaginary parts on the diagonal of a
/// Hermitian C are not read, and are set to 0 unless the update does nothing.
template <class Update>
void update_triangle(Runtime& runtime, Symmetry symmetry, Index rank, Number beta,
                     const Triangle& c, Update update) {
  if (rank == 0 && beta == 1.0) return;
  const Working working = on_best_device(runtime, c.a, rank);
  if (symmetry == Symmetry::hermitian) make_diagonal_real(runtime, working.view);
  rank == 0 ? scale_by(runtime, beta, working.view, c.part()) : update(working.view);
  if (symmetry == Symmetry::hermitian) make_diagonal_real(runtime, working.view);
  write_back(runtime, working, c.a);
}

bool is_hermitian(Symmetry symmetry, Type type) {
  return symmetry == Symmetry::hermitian || !has_imaginary_part(type);
}

/// Returns true if each rank has whole columns of a wide A, and one HERK of those is quickest. On a
/// GPU, a C of one diagonal square is quicker as a GEMM, and a large C is quicker in tiles.
bool suits_herk(const Runtime& runtime, const View& a) {
  const Index order = a.rows.size;
  if (a.rows.ranks > 1 || !is_thin(order, a.cols.size / a.cols.ranks)) return false;
  if (!runtime.has_gpu()) return a.local.on_host();
  return a.local.on_device() && runtime.arithmetic() != Arithmetic::emulated &&
         order > runtime.tuning().diagonal_square &&
         order <= runtime.tuning().emulation.deepest_update;
}

/// C = alpha A A^H + beta C, where each rank has whole columns A_r of A. A A^H is
/// the sum of the A_r A_r^H. Returns false, and changes nothing, if that does not fit on a rank.
bool sum_gram_matrices(Runtime& runtime, Number alpha, const View& a, Number beta, const View& c,
                       Uplo uplo) {
  // The BLAS takes only a matrix or its adjoint.
  if (has_imaginary_part(a.type()) && a.local.transposed != a.local.conjugated)
    return sum_gram_matrices(runtime, std::conj(alpha), a.conj(), std::conj(beta), c.conj(), uplo);
  GridExecutor& executor = runtime.executor_for(a);
  Workspace workspace = executor.workspace();
  Block gram;
  try {
    agree_on(runtime.comm(),
             [&] { gram = workspace.on_device(a.type(), a.local.rows, a.rows.size); });
  } catch (const OutOfMemory&) {
    return false;
  }
  if (executor.is_member()) {
    Lane& lane = executor.panel_lane();
    lane.fill(gram, 0);
    for (const Range k : pieces_of({0, a.local.cols}, local::cpu::deepest_product))
      lane.herk(uplo, 1, a.local.col_range(k), 1, gram);
    executor.sum(lane, a.along_row(), gram);
  }
  executor.synchronize();
  add(runtime, alpha, a.beside(gram), beta, c, local::triangle_part(uplo));
  return true;
}

}  // namespace

void multiply_symmetric(Runtime& runtime, Symmetry symmetry, Number alpha, const Triangle& a,
                        const View& b, Number beta, const View& c) {
  if (alpha == 0.0 || c.cols.size == 0) return scale_by(runtime, beta, c);
  if (is_hermitian(symmetry, c.type()) && is_thin(c.cols.size, a.order()) && !a.a.local.on_disk()) {
    const Working moved = on_best_device(runtime, a.a, c.cols.size);
    return multiply_keeping_hermitian(runtime, alpha, {moved.view, a.uplo}, b, beta, c);
  }
  const Working whole = working_copy_of(runtime, a.a);
  mirror(runtime, whole.view, a.uplo, symmetry);
  multiply(runtime, alpha, whole.view, b, beta, c);
}

/// A = (S + D) + S^H, where D is the squares on the diagonal and S is the rest of the triangle. The
/// first term's product is summed along the process rows, and the second's down the columns.
void multiply_keeping_hermitian(Runtime& runtime, Number alpha, const Triangle& a, const View& b,
                                Number beta, const View& c) {
  if (a.a.local.transposed)
    return multiply_keeping_hermitian(runtime, alpha, a.adjoint(), b, beta, c);
  if (a.a.local.conjugated) {
    return multiply_keeping_hermitian(runtime, std::conj(alpha), a.conj(), b.conj(),
                                      std::conj(beta), c.conj());
  }
  const auto add_product = [&](const Triangle& t, bool with_squares, Number scale) {
    const View& stored = t.a;
    sum_along_rows(runtime, stored, b, scale, c,
                   [&](Lane& lane, const Block& x, Number local_beta, const Block& sums) {
                     lane.scale(local_beta, sums);
                     for_each_tile(
                         stored, t.part(), stored.all_cols(), t.order(),
                         [&](Range i, Range j, Part part) {
                           const Block right = rows_of(x, stored.cols, j);
                           const Block sum = rows_of(sums, stored.rows, i);
                           if (part == Part::all)
                             return lane.gemm(alpha, stored.part(i, j), right, 1, sum);
                           if (with_squares)
                             lane.submit(local::Hemm{t.uplo, alpha, stored.part(i, j), right, sum});
                         });
                   });
  };
  add_product(a, true, beta);
  if (middle_of(a.a, a.a.all_cols(), a.order()) < a.order()) add_product(a.adjoint(), false, 1);
}

void rank_k_update(Runtime& runtime, Symmetry symmetry, Number alpha, const View& a, Number beta,
                   const Triangle& c) {
  update_triangle(runtime, symmetry, alpha == 0.0 ? 0 : a.cols.size, beta, c, [&](const View& to) {
    const Working x = on_best_device(runtime, a, c.order());
    if (is_hermitian(symmetry, a.type()) && suits_herk(runtime, x.view) &&
        sum_gram_matrices(runtime, alpha, x.view, beta, to, c.uplo))
      return;
    multiply(runtime, alpha, x.view, starred(symmetry, x.view), beta, to, c.part());
  });
}

void rank_2k_update(Runtime& runtime, Symmetry symmetry, Number alpha, const View& a, const View& b,
                    Number beta, const Triangle& c) {
  update_triangle(runtime, symmetry, alpha == 0.0 ? 0 : a.cols.size, beta, c, [&](const View& to) {
    const Working x = on_best_device(runtime, a, c.order());
    const Working y = on_best_device(runtime, b, c.order());
    multiply(runtime, alpha, x.view, starred(symmetry, y.view), beta, to, c.part());
    multiply(runtime, symmetry == Symmetry::hermitian ? std::conj(alpha) : alpha, y.view,
             starred(symmetry, x.view), 1, to, c.part());
  });
}

}  // namespace rubato::dist
