// The eigensolver's small operations on the host.
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

namespace {

/// Forms W = V T column by column: w_j = tau_j (v_j - W(:, 0:j) V(:, 0:j)^H v_j).
template <Scalar T>
void form_diamond(const Block& stored, const Block& v_adjoint, const Block& v_times_t) {
  const auto entry = [&](Index i, Index j) { return at<T>(stored, i, j); };
  for (Index j = 0; j < v_times_t.cols; ++j) {
    for (Index i = 0; i < v_times_t.rows; ++i) {
      at<T>(v_times_t, i, j) = Diamonds::v<T>(entry, stored.rows, i, j);
      at<T>(v_adjoint, j, i) = conjugated(at<T>(v_times_t, i, j));
    }
  }
  std::vector<T> buffer(v_times_t.cols * v_times_t.cols);
  const Block gram = column_of(std::span(buffer)).shaped(v_times_t.cols, v_times_t.cols);
  run(Gemm{1, v_adjoint, v_times_t, 0, gram});
  for (Index j = 0; j < v_times_t.cols; ++j) {
    const T tau = entry(0, j);
    const Block column = v_times_t.col_range(j, j + 1);
    run(Gemm{-1, v_times_t.col_range(0, j), gram.sub(0, j, j, 1), 1, column});
    for (Index i = 0; i < v_times_t.rows; ++i) at<T>(column, i, 0) *= tau;
  }
}

}  // namespace

void run(const FormDiamonds& op) {
  const Index height = op.v_times_t.rows;
  with_scalar(op.stored.type, [&]<class T>(T) {
    for (Index k = 0; k < op.count(); ++k) {
      const Range columns{k * op.width, (k + 1) * op.width};
      form_diamond<T>(op.stored.col_range(columns),
                      op.v_adjoint.col_range(k * height, (k + 1) * height),
                      op.v_times_t.col_range(columns));
    }
  });
}

void run(const Rotate& op) {
  with_real(op.a.type, [&]<class R>(R) {
    for (Index k = 0; k < op.pairs.cols; ++k) {
      R* x = &at<R>(op.a, 0, at<Index>(op.pairs, 0, k));
      R* y = &at<R>(op.a, 0, at<Index>(op.pairs, 1, k));
      const double c = at<double>(op.rotations, 0, k);
      const double s = at<double>(op.rotations, 1, k);
      for (Index i = 0; i < op.a.rows; ++i) {
        const double first = x[i];
        x[i] = static_cast<R>(c * first + s * y[i]);
        y[i] = static_cast<R>(c * y[i] - s * first);
      }
    }
  });
}

void run(const SecularVectors& op) {
  const auto* poles = op.poles.as<SecularPole>();
  with_real(op.u.type, [&]<class R>(R) {
    for (Index j = 0; j < op.u.cols; ++j) {
      const SecularRoot root = op.roots.as<SecularRoot>()[j];
      R* column = &at<R>(op.u, 0, j);
      for (Index i = 0; i < op.u.rows; ++i) column[i] = static_cast<R>(poles[i].entry_of(root));
    }
  });
}

void run(const Widen& op) {
  with_real(op.from.type, [&]<class R>(R) {
    for (Index j = 0; j < op.to.cols; ++j)
      std::copy_n(&at<R>(op.from, 0, j), op.to.rows, &at<std::complex<R>>(op.to, 0, j));
  });
}

}  // namespace rubato::local::cpu
