// Applies the reflectors of bulge chasing on the host. A thread takes a few hundred rows of A down
// all positions. At each, it applies the diamonds of all groups while those rows stay in its cache,
// so A is read from memory once for all groups.
#include "local/cpu/kernels.hpp"
#include "local/cpu/level2.hpp"

namespace rubato::local::cpu {

namespace {

/// Consecutive reflectors of a diamond, as a real block reflector I - V T V^T. V has so few columns
/// that its product with three vectors of A stays in registers.
template <Scalar T>
class NarrowReflector {
 public:
  using R = Real<T>;
  static constexpr Index width = 4;
  static constexpr Index parts = is_complex<T> ? 2 : 1;
  static constexpr Index reflectors = width / parts;

  explicit NarrowReflector(Index band) : band_(band), ld_(parts * band + width), v_(ld_ * width) {}

  /// Takes the stored columns of the reflectors. The first row of V is zero.
  template <int bytes>
  void form(const T* stored) {
    for (Index j = 0; j < reflectors; ++j) {
      T* v = reinterpret_cast<T*>(column(parts * j)) + 1 + j;
      std::copy_n(stored + j * band_, band_, v);
      v[0] = 1;
      for (Index i = 0; i < band_ && is_complex<T>; ++i)
        v[ld_ / parts + i] = -Level2<T, bytes>::times_minus_i(v[i]);
    }
    // T(:, j) = (I(:, j) - T(:, 0:j) V(:, 0:j)^T V(:, j)) tau_j. For a complex reflector, j stands
    // for two columns, and tau_j is the matrix [Re, -Im; Im, Re].
    for (Index j = 0; j < width; j += parts) {
      R rest[parts][width]{};
      for (Index q = 0; q < parts; ++q) {
        rest[q][j + q] = 1;
        for (Index k = 0; k < j; ++k) {
          const R gram = Level2<R, bytes>::dot(column(k), column(j + q), ld_);
          for (Index i = 0; i < width; ++i) rest[q][i] -= t_[k][i] * gram;
        }
      }
      const T tau = stored[j / parts * band_];
      for (Index i = 0; i < width; ++i) {
        if constexpr (is_complex<T>) {
          t_[j][i] = rest[0][i] * tau.real() + rest[1][i] * tau.imag();
          t_[j + 1][i] = rest[1][i] * tau.real() - rest[0][i] * tau.imag();
        } else {
          t_[j][i] = rest[0][i] * tau;
        }
      }
    }
  }

  /// A = A - ((A V) T^T) V^T, for `count` vectors in each of the first `cols` columns of A.
  template <class S, int count>
  void apply(R* a, Index ld, Index cols) const {
    using Vector = typename S::Vector;
    const Index end = std::min(ld_, cols);
    const R* v = v_.data();
    const Index stride = ld_;
    Vector products[width][count]{};
    // Both loops over the columns hold one entry of V at a time, so that AVX2's 16 registers
    // suffice.
    for (Index i = parts; i < end; ++i) {
      Vector entries[count];
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) S::load(entries[k], a + i * ld + k * S::lanes);
#pragma GCC unroll 16
      for (Index each = 0; each < width * count; ++each)
        products[each / count][each % count] +=
            entries[each % count] * v[i + each / count * stride];
    }
    Vector weights[width][count]{};
#pragma GCC unroll 16
    for (Index each = 0; each < width * width; ++each) {
      const Index i = each % width;
      const Index j = each / width;
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) {
        if (i / parts <= j / parts) weights[i][k] += products[j][k] * t_[j][i];
      }
    }
    for (Index i = parts; i < end; ++i) {
      Vector entries[count];
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) S::load(entries[k], a + i * ld + k * S::lanes);
#pragma GCC unroll 16
      for (Index each = 0; each < width * count; ++each)
        entries[each % count] -= weights[each / count][each % count] * v[i + each / count * stride];
#pragma GCC unroll 4
      for (int k = 0; k < count; ++k) S::store(a + i * ld + k * S::lanes, entries[k]);
    }
  }

 private:
  R* column(Index j) { return &v_[j * ld_]; }

  Index band_, ld_;
  std::vector<R> v_;
  R t_[width][width]{};  ///< It is indexed as [column][row].
};

/// Reflectors at one position apply from the last sweep to the first, across the groups too.
template <Scalar T, int bytes>
void apply_diamonds(const ApplyDiamonds& op, const Block& a, std::span<NarrowReflector<T>> formed) {
  using Narrow = NarrowReflector<T>;
  const Diamonds& diamonds = op.diamonds;
  const Index first_sweep = op.groups.begin * diamonds.band;
  for (Index position = 0; position < diamonds.diamonds_in(op.groups.begin); ++position) {
    const Index groups =
        std::min(op.groups.size(), diamonds.diamonds_in(op.groups.begin) - position);
    const Index count = groups * diamonds.band / Narrow::reflectors;
    for (Index k = 0; k < count; ++k) {
      const Index sweep = first_sweep + k * Narrow::reflectors;
      formed[k].template form<bytes>(
          &at<T>(op.stored, 0, diamonds.column_of(sweep, position, op.groups.begin)));
    }
    const Index first = Narrow::parts * (first_sweep + position * diamonds.band);
    for_each_chunk<Real<T>, bytes, 3>(0, a.rows, [&]<class S, int vectors>(Index row) {
      for (Index k = std::min(count, ceil_div(a.cols - first, Narrow::width)) - 1; k >= 0; --k) {
        const Index column = first + k * Narrow::width;
        // The next reflector starts `width` columns earlier.
        for (Index j = column - Narrow::width; j < column && k > 0; ++j) {
          for (int v = 0; v < vectors; ++v)
            __builtin_prefetch(&at<Real<T>>(a, row + v * S::lanes, j + Narrow::parts));
        }
        formed[k].template apply<S, vectors>(&at<Real<T>>(a, row, column), a.ld, a.cols - column);
      }
    });
  }
}

}  // namespace

void run(const ApplyDiamonds& op, ThreadPool& pool) {
  constexpr Index unit = ApplyDiamonds::row_multiple;
  constexpr Index most_rows = 24 * unit;
  with_scalar(op.stored.type, [&]<class T>(T) {
    using Narrow = NarrowReflector<T>;
    pool.run(pool.workers_for(op.a.rows, 3 * unit), [&](const Worker& worker) {
      std::vector<Narrow> formed(op.groups.size() * op.diamonds.band / Narrow::reflectors,
                                 Narrow(op.diamonds.band));
      const Range units = worker.range_of({0, op.a.rows / unit});
      const Index pieces = ceil_div(units.size() * unit, most_rows);
      for (Index piece = 0; piece < pieces; ++piece) {
        const Range some = part_of(units, piece, pieces);
        const Block rows = op.a.row_range(some.begin * unit, some.end * unit);
        with_widest_vectors([&]<int bytes>() { apply_diamonds<T, bytes>(op, rows, formed); });
      }
    });
  });
}

}  // namespace rubato::local::cpu
