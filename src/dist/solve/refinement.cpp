// The right-hand sides are distributed as whole columns over the hosts of one grid row, and each
// column has its own Refiner. So only the solves and the products with A communicate, and each of
// those serves a whole batch of columns.
#include "dist/solve/refinement.hpp"

#include "dist/blas/hermitian.hpp"
#include "dist/blas/multiply.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/redistribute/redistribute.hpp"
#include "dist/redistribute/temporary.hpp"
#include "dist/solve/refiner.hpp"
#include "dist/solve/solve.hpp"

namespace rubato::dist {

namespace {

template <Scalar T>
class Batch {
 public:
  Batch(Runtime& runtime, const LowFactors& low, const Equilibration& system, Op op, const View& b)
      : runtime_(runtime), low_(low), op_(op), workspace_(runtime.solo(false).workspace()) {
    agree_on(runtime.comm(), [&] {
      for (View* vectors : {&x_, &trials_, &products_}) *vectors = make_vectors(b.type(), b);
      corrections_ = make_vectors(single_type(b.type()), b);
    });
    redistribute(runtime, b, x_);
    agree_on(runtime.comm(), [&] {
      for (Index j = 0; j < x_.local.cols && x_.local.rows > 0; ++j)
        refiners_.emplace_back(system, column<T>(x_, j), workspace_);
    });
  }

  Refined run() {
    while (!any(&Refiner<T>::has_stalled) && any(std::not_fn(&Refiner<T>::has_converged))) round();
    Index iterations = 0;
    for (const Refiner<T>& each : refiners_) iterations = std::max(iterations, each.iterations());
    return {!any(&Refiner<T>::has_stalled), runtime_.comm().max(iterations)};
  }

  const View& solution() const { return x_; }

 private:
  using Low = local::Single<T>;

  View make_vectors(Type type, const View& b) {
    View vectors = whole_columns_on(runtime_.grid(), type, b.rows.size, b.cols.size);
    vectors.local = workspace_.on_device(type, vectors.local.rows, vectors.local.cols);
    return vectors;
  }

  template <class Entry>
  static std::span<Entry> column(const View& vectors, Index j) {
    return {vectors.local.as<Entry>() + j * vectors.local.ld,
            static_cast<std::size_t>(vectors.local.rows)};
  }

  template <class Predicate>
  bool any(Predicate predicate) const {
    return !runtime_.comm().all(std::ranges::none_of(refiners_, predicate));
  }

  template <class Work>
  void for_each_refiner(Work work) {
    local::cpu::ThreadPool& pool = runtime_.pool();
    const Index count = std::ssize(refiners_);
    agree_on(runtime_.comm(), [&] {
      pool.run(pool.workers_for(count, 1), [&](const local::cpu::Worker& worker) {
        const Range mine = worker.range_of({0, count});
        for (Index j = mine.begin; j < mine.end; ++j) work(refiners_[j], j);
      });
    });
  }

  void round() {
    agree_on(runtime_.comm(), [&] {
      for (Refiner<T>& each : refiners_) each.reserve(workspace_);
    });
    if (any(&Refiner<T>::needs_solve)) {
      for_each_refiner(
          [&](Refiner<T>& each, Index j) { each.write_rhs(column<Low>(corrections_, j)); });
      apply_inverse(runtime_, low_.factors, op_, corrections_);
    }
    for_each_refiner([&](Refiner<T>& each, Index j) {
      each.form_trial(column<Low>(corrections_, j), column<T>(trials_, j));
    });
    if (low_.is_hermitian()) {
      multiply_keeping_hermitian(runtime_, 1, {low_.a.view}, trials_, 0, products_);
    } else {
      multiply_keeping_a(runtime_, low_.a.view.with(op_), trials_, products_);
    }
    for_each_refiner([&](Refiner<T>& each, Index j) {
      each.accept_product(column<T>(trials_, j), column<T>(products_, j));
    });
  }

  Runtime& runtime_;
  const LowFactors& low_;
  Op op_;
  Workspace workspace_;
  View x_;  ///< It starts as B.
  View trials_, products_, corrections_;
  std::vector<Refiner<T>> refiners_;
};

/// Returns a width at which the products run at the speed of GEMM, or less if the GMRES bases would
/// not fit in memory.
template <Scalar T>
Index batch_width(Runtime& runtime, const View& b) {
  const Index hosts = runtime.grid().shape.cols;
  if (b.cols.size <= hosts) return hosts;
  const Index columns_that_fit =
      spare_host_bytes(runtime) / 2 / b.rows.size / Refiner<T>::most_bytes_per_row;
  // Short columns need a wider batch, to outweigh the collectives of each round.
  const Index wanted =
      std::max(local::ceil_div(runtime.tuning().block.least, hosts), (1 << 15) / b.rows.size);
  return hosts * std::clamp<Index>(columns_that_fit, 1, wanted);
}

template <Scalar T>
Refined refine_in_batches(Runtime& runtime, const LowFactors& low, const Equilibration& system,
                          Op op, const View& b) {
  const std::vector<Range> batches = pieces_of(b.all_cols(), batch_width<T>(runtime, b));
  const Working x = batches.size() > 1 ? temporary_like(runtime, b) : Working{b, nullptr};
  Index iterations = 0;
  for (const Range columns : batches) {
    Batch<T> batch(runtime, low, system, op, b.columns(columns));
    const Refined refined = batch.run();
    iterations = std::max(iterations, refined.iterations);
    if (!refined.has_converged) return {false, iterations};
    redistribute(runtime, batch.solution(), x.view.columns(columns));
  }
  write_back(runtime, x, b);
  return {true, iterations};
}

}  // namespace

Refined refine(Runtime& runtime, LowFactors& low, Op op, const View& b) {
  // The transpose of a Hermitian matrix is its conjugate.
  if (low.is_hermitian() && op != Op::none)
    return refine(runtime, low, Op::none, op == Op::transpose ? b.conj() : b);
  const double scaled_one_norm = low.factors.norm_of_a.value();
  const Equilibration system =
      op == Op::none && !low.is_hermitian()
          ? Equilibration{low.row_scales, low.col_scales, low.infinity_norm,
                          low.scaled_infinity_norm}
          : Equilibration{low.col_scales, low.row_scales, low.one_norm(runtime), scaled_one_norm};
  return local::with_demotion(b.type(), [&]<class T>(T, auto /*low*/) {
    return refine_in_batches<T>(runtime, low, system, op, b);
  });
}

}  // namespace rubato::dist
