// The eigensolver's small operations on the host.
#include <numeric>

#include "local/cpu/kernels.hpp"
#include "local/cpu/lapack.hpp"

namespace rubato::local::cpu {

namespace {

/// Independent partial results let the compiler vectorize the divisions.
struct ReduceInLanes {
  static constexpr Index lanes = 8;
  using Lanes = std::array<double, lanes>;

  template <class Visit>
  static void for_each(Index begin, Index end, const Visit& visit) {
    for (; begin + lanes <= end; begin += lanes) {
#pragma GCC unroll 1
      for (Index k = 0; k < lanes; ++k) visit(k, begin + k);
    }
    for (Index k = 0; begin + k < end; ++k) visit(k, begin + k);
  }

  template <class Term>
  static SecularSums sum(Index begin, Index end, const Term& term) {
    Lanes a{}, b{}, c{};
    for_each(begin, end, [&](Index k, Index i) {
      const SecularSums terms = term(i);
      a[k] += terms.a;
      b[k] += terms.b;
      c[k] += terms.c;
    });
    const auto total = [](const Lanes& sums) { return std::reduce(sums.begin(), sums.end()); };
    return {total(a), total(b), total(c)};
  }

  template <class Factor>
  static double product(Index begin, Index end, const Factor& factor) {
    Lanes products;
    products.fill(1);
    for_each(begin, end, [&](Index k, Index i) { products[k] *= factor(i); });
    return std::reduce(products.begin(), products.end(), 1.0, std::multiplies());
  }
};

constexpr Index hetrd_block = 32;

}  // namespace

Index scratch_for(const Hetrd& op, const ThreadPool& /*pool*/) {
  return op.a.rows * hetrd_block * size_of(op.a.type);
}

void run(const Hetrd& op) {
  with_scalar(op.a.type, [&]<class T>(T) {
    int info = 0;
    fortran::hetrd<T>('L', narrow(op.a.rows), op.a.as<T>(), ld(op.a),
                      &at<Real<T>>(op.tridiagonal, 0, 0), &at<Real<T>>(op.tridiagonal, 0, 1),
                      op.tau.as<T>(), op.scratch.as<T>(), narrow(op.a.rows * hetrd_block), info, 1);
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

/// The rows go to the threads in turn, because the deflated ones cost nothing.
void run(const Secular& op, ThreadPool& pool) {
  pool.run(pool.workers_for(op.rows.size() * op.order, 1 << 15), [&](const Worker& worker) {
    for (Index row = op.rows.begin + worker.index(); row < op.rows.end; row += worker.count())
      SecularRow<ReduceInLanes>(SecularTable(op.table), row).run(op.step);
  });
}

void run(const SecularVectors& op) {
  const SecularTable table(op.table);
  with_real(op.u.type, [&]<class R>(R) {
    for (Index j = 0; j < op.u.cols; ++j) {
      R* column = &at<R>(op.u, 0, j);
      for (Index r = 0; r < op.u.rows; ++r) {
        const Index root = op.roots.empty() ? r : op.roots.as<Index>()[r];
        column[r] = static_cast<R>(table.vector_entry(op.first_pole + j, root));
      }
    }
  });
}

}  // namespace rubato::local::cpu
