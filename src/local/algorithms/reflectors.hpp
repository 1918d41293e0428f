// Builds the compact WY form of a product of Householder reflectors: H1 H2 ... Hk = I - V T V^H.
#pragma once

#include "local/cpu/kernels.hpp"
#include "local/cpu/tall_products.hpp"
#include "local/runtime/workspace.hpp"

namespace rubato::local {

/// Turns geqrf's output into an explicit V, by overwriting R with ones on the diagonal and zeros
/// above it. `top` is the square block that holds R.
inline void expose_reflectors(Lane& lane, const Block& top) {
  lane.fill(top, 0, Part::strictly_upper);
  lane.fill(top.diagonal(), 1);
}

/// Forms T, as LAPACK's larft does. It takes two calls, so that the caller can sum the Gram matrix
/// over the ranks in between if V is distributed.
class BlockFactor {
 public:
  BlockFactor(Workspace& workspace, Type type, Index width)
      : on_gpu_(workspace.device().is_gpu()),
        gram_(workspace.on_device(type, width, width)),
        scaled_(workspace.on_device(type, width, width)) {}

  /// Returns the Gram matrix V^H V. Only the part above the diagonal is guaranteed.
  Block gram(Lane& lane, const Block& v) const {
    const Block gram = gram_.shaped(v.cols, v.cols);
    if (on_gpu_ || v.rows > cpu::deepest_product ||
        cpu::is_tall_product({1, v.adjoint(), v, 0, gram})) {
      // GEMM does twice the arithmetic of HERK, but only GEMM is split along a long inner
      // dimension, and only it has a host kernel for a tall V.
      lane.gemm(1, v.adjoint(), v, 0, gram);
    } else {
      lane.fill(gram, 0);
      lane.herk(Uplo::upper, 1, v.adjoint(), 0, gram);
    }
    return gram;
  }

  /// LAPACK's recurrence for T is the solve T (I + U D) = D, where D = diag(tau) and U is the part
  /// of the Gram matrix above its diagonal.
  void form(Lane& lane, const Block& gram, const Block& tau, const Block& t) const {
    const Block scaled = scaled_.shaped(t.rows, t.cols);
    // T = D
    lane.fill(t, 0);
    lane.copy(tau.t(), t.diagonal());
    // T = D inv(I + U D). The solve reads only the strictly upper triangle of (V^H V) D.
    lane.gemm(1, gram, t, 0, scaled);
    lane.trsm(Side::right, Uplo::upper, Diag::unit, scaled, t);
  }

 private:
  bool on_gpu_;
  Block gram_;
  Block scaled_;
};

}  // namespace rubato::local
