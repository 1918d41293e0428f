// Generates a test matrix on the host's threads.
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

void run(const Generate& op, ThreadPool& pool) {
  pool.run(pool.workers_for(op.a.size(), 1 << 16), [&](const Worker& worker) {
    // The threads divide the longer side.
    const bool is_tall = op.a.rows > 64 * op.a.cols;
    const Range rows = is_tall ? worker.range_of({0, op.a.rows}) : Range{0, op.a.rows};
    const Range cols = is_tall ? Range{0, op.a.cols} : worker.range_of({0, op.a.cols});
    with_scalar(op.a.type, [&]<class T>(T) {
      for (Index j = cols.begin; j < cols.end; ++j) {
        const Index col = op.first_col + op.cols.global(j);
        for (Index i = rows.begin; i < rows.end;) {
          const Index first = op.rows.global(i);
          const Index last = std::min(op.rows.block_end(first), first + rows.end - i);
          for (Index row = first; row < last; ++row) at<T>(op.a, i++, j) = op.entry<T>(row, col);
        }
      }
    });
  });
}

}  // namespace rubato::local::cpu
