// Presents a call's arrays and letters as Rubato's matrices, vectors and enumerations.
#pragma once

#include "bindings/scalapack/vectors.hpp"
#include "rubato/matrix.hpp"

namespace rubato::scalapack {

inline Op op_of(char trans) {
  return trans == 'N' ? Op::none : trans == 'T' ? Op::transpose : Op::adjoint;
}

inline Uplo uplo_of(char uplo) { return uplo == 'U' ? Uplo::upper : Uplo::lower; }
inline Side side_of(char side) { return side == 'L' ? Side::left : Side::right; }
inline Diag diag_of(char diag) { return diag == 'U' ? Diag::unit : Diag::non_unit; }
inline Pencil pencil_of(int ibtype) { return static_cast<Pencil>(ibtype - 1); }

template <Scalar T>
class Operands : public Vectors<T> {
 public:
  Operands(const Request& request, const BlacsGrid& grid, const Context& context)
      : Vectors<T>(request, grid),
        request_(request),
        shapes_(shapes_of(request)),
        context_(context) {}

  Matrix<T> a() const { return view(request_.a, shapes_.a); }
  Matrix<T> b() const { return view(request_.b, shapes_.b); }
  Matrix<T> c() const { return view(request_.c, shapes_.c); }

 private:
  Matrix<T> view(const Operand& operand, const OperandShape& shape) const {
    const Index m = shape.rows.size;
    const Index n = shape.cols.size;
    // An empty operand may start anywhere, even outside its matrix.
    if (m == 0 || n == 0) return Matrix<T>::view(context_, {m, n}, nullptr, 1);
    const Descriptor& whole = operand.descriptor;
    const Layout layout{whole.rows,      whole.cols,       whole.row_block,
                        whole.col_block, whole.row_source, whole.col_source};
    return Matrix<T>::view(context_, layout, static_cast<T*>(operand.data), whole.ld)
        .submatrix(operand.row - 1, operand.col - 1, m, n);
  }

  const Request& request_;
  Shapes shapes_;
  const Context& context_;
};

}  // namespace rubato::scalapack
