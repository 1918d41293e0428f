// Copies, fills, row moves, column reductions and scaling on the host.
#include <array>
#include <cmath>
#include <cstring>

#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

namespace {

template <Scalar T>
void copy_entries(const Block& from, const Block& to) {
  // Tiles keep both sides of a transposition in cache.
  constexpr Index tile = 32;
  const bool conjugate = from.conjugated != to.conjugated;
  for (Index j0 = 0; j0 < to.cols; j0 += tile) {
    for (Index i0 = 0; i0 < to.rows; i0 += tile) {
      for (Index j = j0; j < std::min(j0 + tile, to.cols); ++j) {
        for (Index i = i0; i < std::min(i0 + tile, to.rows); ++i) {
          T value = at<T>(from, i, j);
          if constexpr (is_complex<T>) value = conjugate ? std::conj(value) : value;
          at<T>(to, i, j) = value;
        }
      }
    }
  }
}

template <Scalar T>
void move_rows(const MoveRows& op) {
  const Index count = op.count();
  const Index* from_rows = op.from_rows.as<Index>();
  const Index* to_rows = op.to_rows.as<Index>();
  const auto move = [&](Index i, Index j) {
    at<T>(op.to, to_rows != nullptr ? to_rows[i] : i, j) =
        at<T>(op.from, from_rows != nullptr ? from_rows[i] : i, j);
  };
  if (op.from.transposed && op.to.transposed) {
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < op.to.cols; ++j) move(i, j);
    }
    return;
  }
  // The hardware cannot predict scattered rows, so prefetch them two columns ahead.
  for (Index j = 0; j < op.to.cols; ++j) {
    const Index ahead = std::min(j + 2, op.to.cols - 1);
    for (Index i = 0; i < count; ++i) {
      if (from_rows != nullptr) __builtin_prefetch(&at<T>(op.from, from_rows[i], ahead));
      if (to_rows != nullptr) __builtin_prefetch(&at<T>(op.to, to_rows[i], ahead));
      move(i, j);
    }
  }
}

template <Measure measure>
double combine(double total, double magnitude) {
  if (measure == Measure::sum) return total + magnitude;
  if (measure == Measure::squares) return total + magnitude * magnitude;
  if (measure == Measure::exponent) return std::max(total, magnitude);
  const double larger = std::max(total, magnitude);
  return std::isnan(magnitude) ? magnitude : larger;
}

/// `magnitude(value, i, j)` gives the term of the entry in row i and column j of the view.
template <Scalar T, Measure measure, class Magnitude>
void reduce_columns(const ReduceColumns& op, Magnitude magnitude) {
  const Block a = op.a.stored();
  const Part part = op.a.transposed ? mirrored(op.part) : op.part;
  auto* totals = op.totals.as<double>();
  for (Index j = 0; j < a.cols; ++j) {
    const T* column = a.as<T>() + j * a.ld;
    const auto [begin, end] = RowSpan(part, j, a.rows);
    if (op.a.transposed) {
      for (Index i = begin; i < end; ++i)
        totals[i] = combine<measure>(totals[i], magnitude(column[i], j, i));
      continue;
    }
    // Independent partial totals keep each addition from waiting for the previous one.
    constexpr Index ways = 8;
    std::array<double, ways> partial{};
    Index i = begin;
    for (; i + ways <= end; i += ways) {
      for (Index k = 0; k < ways; ++k)
        partial[k] = combine<measure>(partial[k], magnitude(column[i + k], i + k, j));
    }
    for (; i < end; ++i) partial[0] = combine<measure>(partial[0], magnitude(column[i], i, j));
    constexpr Measure merge = is_maximum(measure) ? measure : Measure::sum;
    for (const double value : partial) totals[j] = combine<merge>(totals[j], value);
  }
}

template <Scalar T, Measure measure>
void reduce_columns(const ReduceColumns& op) {
  const auto reduce_with = [&](auto weight) {
    reduce_columns<T, measure>(op, [&, scale = op.scale](T value, Index i, Index j) -> double {
      if constexpr (measure == Measure::exponent) return biased_exponent(value, weight(i));
      if constexpr (measure == Measure::squares) return std::abs(value) / scale * weight(i);
      if constexpr (measure == Measure::ratio)
        return value == T(0) ? 0 : std::abs(value) / at<Real<T>>(op.divisors, i, j);
      return std::abs(value) * weight(i);
    });
  };
  if (op.weights.empty())
    return reduce_with([](Index) { return measure == Measure::exponent ? 0. : 1.; });
  reduce_with([weights = op.weights.as<double>()](Index i) { return weights[i]; });
}

template <Scalar T, Store store>
void scale_entries(const Scale& op) {
  const double* rows = op.row_exponents.empty() ? nullptr : op.row_exponents.as<double>();
  for (Index j = 0; j < op.to.cols; ++j) {
    const T* from = op.from.as<T>() + j * op.from.ld;
    auto* to = op.to.as<Stored<store, T>>() + j * op.to.ld;
    const double exponent = op.col_exponents.empty() ? 0 : op.col_exponents.as<double>()[j];
    const auto [begin, end] = RowSpan(op.part, j, op.to.rows);
    if (store == Store::add && exponent <= vanishing_exponent) continue;
    if (const Real<T> factor = times_power_of_two(Real<T>(1), exponent);
        rows == nullptr && std::isnormal(factor)) {
      for (Index i = begin; i < end; ++i) store_into<store>(to[i], from[i] * factor);
      continue;
    }
    for (Index i = begin; i < end; ++i)
      store_into<store>(to[i], times_power_of_two(from[i], exponent + (rows ? rows[i] : 0)));
  }
}

}  // namespace

void run(const Copy& op) {
  if (op.to.empty()) return;
  if (op.from.transposed != op.to.transposed || op.from.conjugated != op.to.conjugated) {
    return with_scalar(op.to.type, [&]<class T>(T) { copy_entries<T>(op.from, op.to); });
  }
  const Block from = op.from.stored();
  const Block to = op.to.stored();
  const Index size = size_of(to.type);
  for (Index j = 0; j < to.cols; ++j) {
    std::memcpy(to.as<std::byte>() + j * to.ld * size, from.as<std::byte>() + j * from.ld * size,
                to.rows * size);
  }
}

void run(const Fill& op) {
  if (op.a.empty()) return;
  with_scalar(op.a.type, [&]<class T>(T) {
    for (Index j = 0; j < op.a.cols; ++j) {
      T* column = op.a.as<T>() + j * op.a.ld;
      const auto [begin, end] = RowSpan(op.part, j, op.a.rows);
      std::fill(column + begin, column + end, number_as<T>(op.value));
    }
  });
}

void run(const MoveRows& op) {
  with_scalar(op.to.type, [&]<class T>(T) { move_rows<T>(op); });
}

void run(const ReduceColumns& op) {
  with_scalar(op.a.type, [&]<class T>(T) {
    if (op.measure == Measure::sum) reduce_columns<T, Measure::sum>(op);
    if (op.measure == Measure::max) reduce_columns<T, Measure::max>(op);
    if (op.measure == Measure::squares) reduce_columns<T, Measure::squares>(op);
    if (op.measure == Measure::exponent) reduce_columns<T, Measure::exponent>(op);
    if (op.measure == Measure::ratio) reduce_columns<T, Measure::ratio>(op);
  });
}

void run(const Scale& op) {
  with_scalar(op.from.type, [&]<class T>(T) {
    with_store(op.store, [&]<Store store>() { scale_entries<T, store>(op); });
  });
}

}  // namespace rubato::local::cpu
