// Sums and dot products of matrices on the host.
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

void run(const Add& op) {
  with_scalar(op.b.type, [&]<class T>(T) {
    const T alpha = number_as<T>(op.alpha);
    const T beta = number_as<T>(op.beta);
    // Short runs of rows keep a transposed A in the cache from one column to the next.
    for (const Range rows : pieces_of({0, op.b.rows}, op.a.transposed ? 32 : op.b.rows)) {
      for (Index j = 0; j < op.b.cols; ++j) {
        const RowSpan span(op.part, j, op.b.rows);
        const auto [begin, end] = common(rows, {span.begin, span.end});
        for (Index i = begin; i < end; ++i)
          add_entry(alpha, op.a.conjugated, at<T>(op.a, i, j), beta, at<T>(op.b, i, j));
      }
    }
  });
}

void run(const DotColumns& op) {
  with_scalar(op.a.type, [&]<class T>(T) {
    using Sum = std::conditional_t<is_complex<T>, Number, double>;
    for (Index j = 0; j < op.a.cols; ++j) {
      Sum sum = 0;
      for (Index i = 0; i < op.a.rows; ++i) {
        sum += Sum(conj_if(op.a.conjugated, at<T>(op.a, i, j))) *
               Sum(conj_if(op.b.conjugated, at<T>(op.b, i, j)));
      }
      op.dots.as<Number>()[j] = sum;
    }
  });
}

}  // namespace rubato::local::cpu
