// The small operations of LDL^T on the host.
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

void run(const CopySegments& op) {
  for (const Segment& segment : std::span(op.segments.as<Segment>(), op.segments.cols)) {
    const Index count = segment.end - segment.begin;
    Copy copy{op.from.sub(segment.begin, segment.from, count, 1),
              op.to.sub(segment.begin, segment.to, count, 1)};
    if (copy.to.conjugated) copy = {copy.from.conj(), copy.to.conj()};
    run(copy);
  }
}

void run(const CombineRows& op) {
  with_scalar(op.b.type, [&]<class T>(T) {
    for (Index j = 0; j < op.b.cols; ++j) {
      for (Index i = 0; i < op.b.rows; ++i) {
        add_entry(at<T>(op.factors, i, 0), false, at<T>(op.a, i, j), at<T>(op.factors, i, 1),
                  at<T>(op.b, i, j));
      }
    }
  });
}

}  // namespace rubato::local::cpu
