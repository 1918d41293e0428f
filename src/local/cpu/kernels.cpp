// Dispatches each operation to its host kernel, and chooses the number of threads.
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

namespace {

/// Each thread gets at least this many bytes. Moving fewer takes less time than waking a thread.
constexpr Index least_bytes = 1 << 20;

/// Moving a row touches one cache line in each column.
constexpr Index line_bytes = 64;

/// Divides the columns among the threads. Each thread runs the operation `part(its columns)`.
template <class MakePart>
void by_columns(ThreadPool& pool, Index cols, Index bytes, MakePart part) {
  pool.run(pool.workers_for(bytes, least_bytes), [&](const Worker& worker) {
    run(part(worker.range_of({0, cols})));
  });
}

void run_parallel(const Copy& op, ThreadPool& pool) {
  by_columns(pool, op.to.cols, op.to.bytes(), [&](Range cols) {
    return Copy{op.from.col_range(cols), op.to.col_range(cols)};
  });
}

void run_parallel(const Fill& op, ThreadPool& pool) {
  if (op.part != Part::all) return run(op);
  by_columns(pool, op.a.cols, op.a.bytes(), [&](Range cols) {
    return Fill{op.a.col_range(cols), op.part, op.value};
  });
}

void run_parallel(const MoveRows& op, ThreadPool& pool) {
  by_columns(pool, op.to.cols, op.count() * op.to.cols * line_bytes, [&](Range cols) {
    return MoveRows{op.from.col_range(cols), op.from_rows, op.to.col_range(cols), op.to_rows};
  });
}

void run_parallel(const Interchange& op, ThreadPool& pool) {
  by_columns(pool, op.a.cols, op.pivots.size() * op.a.cols * line_bytes, [&](Range cols) {
    return Interchange{op.a.col_range(cols), op.b.col_range(cols), op.pivots, op.first, op.order};
  });
}

void run_parallel(const Squares& op, ThreadPool& pool) {
  by_columns(pool, op.a.cols, op.a.bytes(), [&](Range cols) {
    return Squares{op.a.col_range(cols), op.sums.col_range(cols)};
  });
}

void run_parallel(const ReduceColumns& op, ThreadPool& pool) {
  if (op.part != Part::all) return run(op);
  by_columns(pool, op.a.cols, op.a.bytes(), [&](Range cols) {
    ReduceColumns some = op;
    some.a = op.a.col_range(cols);
    some.totals = op.totals.row_range(cols);
    if (!op.divisors.empty()) some.divisors = op.divisors.col_range(cols);
    return some;
  });
}

void run_parallel(const Add& op, ThreadPool& pool) {
  if (op.part != Part::all) return run(op);
  by_columns(pool, op.b.cols, op.b.bytes(), [&](Range cols) {
    return Add{op.alpha, op.a.col_range(cols), op.beta, op.b.col_range(cols)};
  });
}

void run_parallel(const DotColumns& op, ThreadPool& pool) {
  by_columns(pool, op.a.cols, op.a.bytes(), [&](Range cols) {
    return DotColumns{op.a.col_range(cols), op.b.col_range(cols), op.dots.row_range(cols)};
  });
}

void run_parallel(const Scale& op, ThreadPool& pool) {
  if (op.part != Part::all) return run(op);
  by_columns(pool, op.to.cols, op.from.bytes(), [&](Range cols) {
    return Scale{op.from.col_range(cols), op.row_exponents, part_of_list(op.col_exponents, cols),
                 op.to.col_range(cols), op.store};
  });
}

void run_parallel(const Demote& op, ThreadPool& pool) {
  by_columns(pool, op.to.cols, op.from.bytes(), [&](Range cols) {
    return Demote{op.from.col_range(cols), op.row_scales, op.col_scales.row_range(cols),
                  op.to.col_range(cols)};
  });
}

void run_parallel(const SecularVectors& op, ThreadPool& pool) {
  by_columns(pool, op.u.cols, op.u.bytes(), [&](Range cols) {
    return SecularVectors{op.table, op.roots, op.first_pole + cols.begin, op.u.col_range(cols)};
  });
}

/// Sleeps for the extra time that the work would have taken at this fraction of the full clock.
void emulate_slowdown(std::chrono::steady_clock::duration worked, double fraction) {
  // A sleep overshoots, so short delays are accumulated, and the overshoot is deducted
  // from the next.
  thread_local std::chrono::duration<double> pending{};
  pending += worked * (1 / fraction - 1);
  if (pending < std::chrono::microseconds(200)) return;
  const auto began = std::chrono::steady_clock::now();
  std::this_thread::sleep_for(pending);
  pending -= std::chrono::steady_clock::now() - began;
}

}  // namespace

void execute(const Operation& operation, ThreadPool& pool) {
  const auto began = std::chrono::steady_clock::now();
  std::visit(
      [&](const auto& op) {
        if constexpr (requires { run_parallel(op, pool); }) {
          run_parallel(op, pool);
        } else if constexpr (requires { run(op, pool); }) {
          run(op, pool);
        } else {
          run(op);
        }
      },
      operation);
  if (const double fraction = pool.emulated_clock(); fraction < 1) {
    emulate_slowdown(std::chrono::steady_clock::now() - began, fraction);
  }
}

Index scratch_bytes(const Operation& operation, const ThreadPool& pool) {
  return std::visit(
      [&](const auto& op) -> Index {
        if constexpr (requires { op.scratch; }) return scratch_for(op, pool);
        return 0;
      },
      operation);
}

}  // namespace rubato::local::cpu
