// The level-3 BLAS in which the output C stays in place (SUMMA). For each panel k, A(:, k) is
// broadcast along C's process rows and B(k, :) down its process columns, while the previous pair is
// multiplied.
#pragma once

#include "dist/blas/panel_broadcast.hpp"
#include "dist/matrix/triangle.hpp"
#include "local/algorithms/multiplier.hpp"

namespace rubato::dist {

/// Copies one triangle of a square into `buffer`, with zeros around it, and returns the copy. A
/// strict triangle gets ones on the diagonal.
Block with_zeros(Lane& lane, const Block& square, Part part, const Block& buffer);

/// C = alpha A B + beta C in a part of C, on the near and far lanes. The rows of A and the columns
/// of B match this rank's of C. The products for the squares on the diagonal are formed in
/// `square`.
void multiply_into_part(GridExecutor& executor, const local::Multiplier& multiplier, Number alpha,
                        const Block& a, const Block& b, Number beta, const View& c, Part part,
                        const Block& square);

/// The constructor allocates everything, and all calls are collective over the context. C must lie
/// in memory and must not be a conjugated view. A and B may lie anywhere.
class Summa {
 public:
  enum class Routine { gemm, gemm_into_triangle, trmm, trsm };

  /// `a` lists the left operands that will be used. For `trmm` and `trsm`, B is C.
  Summa(Runtime& runtime, Routine routine, std::vector<View> a, const View& b, const View& c);

  /// C = alpha A B + beta C, in the whole of C or in its lower part.
  void gemm(Number alpha, const View& a, const View& b, Number beta, const View& c, Part part);
  /// B = alpha T B
  void trmm(Number alpha, const Triangle& t, const View& b);
  /// B = inv(T) B
  void trsm(const Triangle& t, const View& b);

 private:
  /// Cuts the rows of B into panels, starting with the row of T that has one entry.
  std::vector<Range> triangle_panels(const Triangle& t, const View& b) const;
  void multiply_in_place(Lane& lane, const local::Trmm& op) const;
  void await_panels(Lane& lane);
  void release_panels();

  GridExecutor* executor_;
  Workspace workspace_;
  Index width_ = 1;
  PanelBroadcaster left_, right_;
  Block square_;
  Block rows_;  ///< In `trmm` on a GPU, it holds the rows of B that a square multiplies.
  local::Multiplier multiplier_;
};

}  // namespace rubato::dist
