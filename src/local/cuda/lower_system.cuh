// What the kernels for triangular solves share.
#pragma once

#include "local/cuda/strided.cuh"

namespace rubato::local::cuda {

/// Any triangular solve as L X = B. From the right it is one for the transposes, and read backwards
/// an upper triangle is lower.
template <class T>
struct LowerSystem {
  Strided<T> l, b;

  explicit LowerSystem(const Trsm& op)
      : l(op.side == Side::left ? op.a : op.a.t()), b(op.side == Side::left ? op.b : op.b.t()) {
    if ((op.side == Side::left) == (op.uplo == Uplo::lower)) return;
    l.data += (l.rows - 1) * (l.row_stride + l.col_stride);
    b.data += (b.rows - 1) * b.row_stride;
    for (Index* stride : {&l.row_stride, &l.col_stride, &b.row_stride}) *stride = -*stride;
  }
};

}  // namespace rubato::local::cuda
