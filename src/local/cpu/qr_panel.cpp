// Householder QR of a panel on the host, and the reconstruction of reflectors from an explicit Q.
#include <cmath>
#include <limits>

#include "local/cpu/lapack.hpp"
#include "local/cpu/small_blas.hpp"

namespace rubato::local::cpu {

namespace {

constexpr Index least_qr_rows = 256;
constexpr Index lapack_inner_block = 32;

/// With wider blocks, forming T costs more than the larger GEMMs save.
constexpr Index inner_block = 64;

/// The layout of the scratch memory, which all threads use.
struct QrWorkspace {
  QrWorkspace(const Block& scratch, Type type, Index cols, int workers) {
    const Block buffer = scratch.retyped(type);
    Index used = 0;
    const auto take = [&](Index m, Index n) {
      return buffer.shaped(m, n, std::exchange(used, used + m * n));
    };
    r = take(inner_block, inner_block);
    t = take(inner_block, inner_block);
    weights = take(inner_block, cols);
    products = take(inner_block * cols, workers * Worker::most_pieces_each);
    norms = take(workers + 1, 2);
  }

  static Index size(Index cols, int workers) {
    return inner_block * (2 * inner_block + cols * (workers * Worker::most_pieces_each + 1)) +
           2 * Index{workers + 1};
  }

  Block r;         ///< R of the current block, while A holds V with its explicit ones and zeros.
  Block t;         ///< T of the current block.
  Block weights;   ///< T^H V^H C
  Block products;  ///< A column for each piece's part of V^H C.
  /// Each thread's partial norm, then the diagonal entry. Steps alternate between two columns.
  Block norms;
};

/// One thread's part of Elmroth and Gustavson's recursive QR. A thread keeps the same rows
/// throughout, so they stay in its cache.
template <Scalar T>
class RecursiveQr {
 public:
  RecursiveQr(const Geqrf& op, const Worker& worker)
      : a_(op.a),
        tau_(op.tau),
        worker_(worker),
        rows_(worker.range_of({0, op.a.rows})),
        work_(op.scratch, op.a.type, op.a.cols, worker.count()) {}

  void factor() {
    for (const Range block : pieces_of({0, a_.cols}, inner_block)) {
      block_ = block;
      factor(block);
      reflect(block, {block.end, a_.cols});
      // Put R back into the upper triangle of the block.
      for (Index j = block.begin; j < block.end; ++j) {
        const Range above = common(rows_, {block.begin, j + 1});
        for (Index i = above.begin; i < above.end; ++i) at<T>(a_, i, j) = r(i, j);
      }
      worker_.barrier();
    }
  }

 private:
  using R = Real<T>;

  T& r(Index i, Index j) const { return at<T>(work_.r, i - block_.begin, j - block_.begin); }

  Block t(Range rows, Range cols) const {
    return work_.t.sub(rows.begin - block_.begin, cols.begin - block_.begin, rows.size(),
                       cols.size());
  }

  void factor(Range columns) {
    if (columns.size() == 1) return factor_column(columns.begin, 1);
    const Range left{columns.begin, columns.begin + columns.size() / 2};
    const Range right{left.end, columns.end};
    // A1 = Q1 R1, then A2 = Q1^H A2, then factor A2 below the rows of R1.
    factor(left);
    reflect(left, right);
    factor(right);

    // T12 = -T11 V1^H V2 T22
    const Range own_columns = sum_products(right.begin, left, right);
    const Block weights = work_.weights.shaped(left.size(), right.size());
    multiply<T>(1, t(left, left), product(0, weights).col_range(own_columns),
                weights.col_range(own_columns));
    worker_.barrier();
    multiply<T>(-1, weights, t(right, right).col_range(own_columns),
                t(left, right).col_range(own_columns));
    run(Fill{t(right, left).row_range(own_columns), Part::all, 0});
  }

  /// C = (I - V T^H V^H) C
  void reflect(Range reflectors, Range columns) const {
    const Block weights = work_.weights.shaped(reflectors.size(), columns.size());
    const Range own_columns = sum_products(reflectors.begin, reflectors, columns);
    inner_products<T>(t(reflectors, reflectors), product(0, weights).col_range(own_columns),
                      weights.col_range(own_columns));
    subtract_product<T>(worker_, reflectors.begin, a_.col_range(reflectors), weights,
                        a_.col_range(columns));
  }

  Block product(int piece, const Block& shape) const {
    return work_.products.col_range(piece, piece + 1).shaped_like(shape);
  }

  /// Computes V^H C over the rows from `first` into product 0. The order of summation does not
  /// depend on which thread took which piece. Returns the columns that this thread has summed.
  Range sum_products(Index first, Range v, Range c) const {
    const Block shape = shape_only(a_.type, v.size(), c.size());
    const auto multiply_piece = [&](int piece, Range rows) {
      const Block part = a_.row_range(common(rows, {first, a_.rows}));
      inner_products<T>(part.col_range(v), part.col_range(c), product(piece, shape));
    };
    const int each = worker_.pieces_each(a_.rows, shape.size());
    if (each > 1) {
      worker_.run_balanced(a_.rows, each, multiply_piece);
    } else {
      multiply_piece(worker_.index(), rows_);
      worker_.barrier();
    }
    const Range own_columns = worker_.range_of({0, shape.cols});
    const Block sum = product(0, shape).col_range(own_columns);
    for (int piece = 1; piece < each * worker_.count(); ++piece) {
      const T* part = product(piece, shape).col_range(own_columns).template as<T>();
      for (Index i = 0; i < sum.size(); ++i) sum.as<T>()[i] += part[i];
    }
    return own_columns;
  }

  /// Computes the reflector of column j as xLARFG does. The column has been
  /// multiplied by `scaling`.
  void factor_column(Index j, R scaling) {
    const Block tail = a_.col_range(j, j + 1).row_range(common(rows_, {j + 1, a_.rows}));
    const auto scale_tail = [&](T factor) { small::scale(factor, tail.as<T>(), tail.rows); };
    T* norms = &at<T>(work_.norms, 0, rounds_++ % 2);
    norms[worker_.index()] = norm_of(tail.as<T>(), tail.rows);
    if (rows_.contains(j)) norms[worker_.count()] = at<T>(a_, j, j);
    worker_.barrier();
    const R norm = norm_of(norms, worker_.count());
    const T alpha = norms[worker_.count()];

    T beta = alpha;
    T tau = 0;
    if (norm != 0 || std::imag(alpha) != 0) {
      const R length = std::hypot(std::abs(alpha), norm);
      constexpr R tiny = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon();
      if (length < tiny) {  // Underflow has cost digits, so scale up and retry.
        scale_tail(1 / tiny);
        if (rows_.contains(j)) at<T>(a_, j, j) /= tiny;
        return factor_column(j, scaling / tiny);
      }
      beta = -std::copysign(length, std::real(alpha));
      tau = (beta - alpha) / beta;
      scale_tail(T(1) / (alpha - beta));
    }

    const Range above = common(rows_, {block_.begin, j});
    for (Index i = above.begin; i < above.end; ++i) r(i, j) = std::exchange(at<T>(a_, i, j), T(0));
    if (!rows_.contains(j)) return;
    r(j, j) = beta / scaling;
    at<T>(a_, j, j) = 1;
    tau_.as<T>()[j] = at<T>(work_.t, j - block_.begin, j - block_.begin) = tau;
  }

  static R norm_of(const T* x, Index count) {
    // The unscaled sum of squares is accurate unless it is close to overflow or underflow.
    const R plain = std::real(small::dot(x, x, count));
    if (std::isnormal(plain * std::numeric_limits<R>::epsilon() *
                      std::numeric_limits<R>::epsilon()))
      return std::sqrt(plain);
    R scale = 0;
    R squares = 1;
    fortran::lassq<T>(narrow(count), x, 1, scale, squares);
    return scale * std::sqrt(squares);
  }

  Block a_;
  Block tau_;
  const Worker& worker_;
  Range rows_;
  QrWorkspace work_;
  Range block_;
  Index rounds_ = 0;
};

/// Uses GEQRT because it is recursive. GEQRF would factor a narrow panel one column at a time.
template <Scalar T>
void factor_with_lapack(const Geqrf& op) {
  const Index count = std::min(op.a.rows, op.a.cols);
  const int inner = narrow(std::min(lapack_inner_block, count));
  T* t = op.scratch.as<T>();
  int info = 0;
  fortran::geqrt<T>(narrow(op.a.rows), narrow(op.a.cols), inner, op.a.as<T>(), ld(op.a), t, inner,
                    t + inner * count, info);
  for (Index j = 0; j < count; ++j) op.tau.as<T>()[j] = t[j % inner + j * inner];
}

template <Scalar T>
void reconstruct(const Reconstruct& op) {
  const int n = narrow(op.q.rows);
  T* signs = op.tau.as<T>();
  int info = 0;
  // Q - S = V U
  fortran::signed_lu<T>(n, n, op.q.as<T>(), ld(op.q), signs, info);
  for (Index j = 0; j < n; ++j) {
    T* q = op.q.as<T>() + j * op.q.ld;
    T* r = op.r.as<T>() + j * op.r.ld;
    for (Index i = 0; i <= j; ++i) r[i] = std::exchange(q[i], signs[i] * r[i]);
  }
  // tau_j = -s_j u_jj
  for (Index j = 0; j < n; ++j) op.tau.as<T>()[j] = -signs[j] * op.r.as<T>()[j * (op.r.ld + 1)];
}

int workers_for(const Geqrf& op, const ThreadPool& pool) {
  return op.a.rows < op.a.cols ? 1 : pool.workers_for(op.a.rows, least_qr_rows);
}

/// On one thread, LAPACK is quicker unless the panel's products suit `run_tall_product`.
bool suits_lapack(const Geqrf& op, int workers) {
  return workers == 1 &&
         (has_imaginary_part(op.a.type) || op.a.rows < std::max(op.a.cols, 4 * least_qr_rows));
}

}  // namespace

Index scratch_for(const Geqrf& op, const ThreadPool& pool) {
  const int workers = workers_for(op, pool);
  return size_of(op.a.type) * (suits_lapack(op, workers) ? 2 * lapack_inner_block * op.a.cols
                                                         : QrWorkspace::size(op.a.cols, workers));
}

void run(const Geqrf& op, ThreadPool& pool) {
  const int workers = workers_for(op, pool);
  with_scalar(op.a.type, [&]<class T>(T) {
    if (suits_lapack(op, workers)) return factor_with_lapack<T>(op);
    pool.run(workers, [&](const Worker& worker) { RecursiveQr<T>(op, worker).factor(); });
  });
}

void run(const Reconstruct& op) {
  with_scalar(op.q.type, [&]<class T>(T) { reconstruct<T>(op); });
}

}  // namespace rubato::local::cpu
