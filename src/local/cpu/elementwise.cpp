// Copies, fills, row moves, column reductions and scaling on the host.
#include <array>
#include <cmath>
#include <cstring>

#include "local/cpu/complex_arithmetic.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::local::cpu {

namespace {

/// Copies a transposed or conjugated view. `to` must not be a transposed view.
template <Scalar T, bool conjugates>
void copy_entries(const Block& from, const Block& to) {
  const auto copy = [&](Range rows, Index j, auto stride) {
    const T* source = &at<T>(from, 0, j);
    T* target = &at<T>(to, 0, j);
    for (Index i = rows.begin; i < rows.end; ++i)
      target[i] = conj_if(conjugates, source[i * stride]);
  };
  if (!from.transposed) {
    for (Index j = 0; j < to.cols; ++j) copy({0, to.rows}, j, std::integral_constant<Index, 1>());
    return;
  }
  // Tiles keep both sides of a transposition in cache.
  constexpr Index tile = 32;
  for (Index j0 = 0; j0 < to.cols; j0 += tile) {
    for (Index i0 = 0; i0 < to.rows; i0 += tile) {
      for (Index j = j0; j < std::min(j0 + tile, to.cols); ++j)
        copy({i0, std::min(i0 + tile, to.rows)}, j, from.ld);
    }
  }
}

/// `from_row(i)` and `to_row(i)` give the rows of move i.
template <Scalar T>
void move_rows(const MoveRows& op, auto from_row, auto to_row) {
  const Index count = op.count();
  const Index cols = op.to.cols;
  const T* const from = op.from.as<T>();
  T* const to = op.to.as<T>();
  const Index from_ld = op.from.ld;
  const Index to_ld = op.to.ld;
  if (op.from.transposed && op.to.transposed) {
    for (Index i = 0; i < count; ++i)
      std::copy_n(from + from_row(i) * from_ld, cols, to + to_row(i) * to_ld);
    return;
  }
  if (op.from.transposed || op.to.transposed) {
    for (Index i = 0; i < count; ++i) {
      for (Index j = 0; j < cols; ++j) at<T>(op.to, to_row(i), j) = at<T>(op.from, from_row(i), j);
    }
    return;
  }
  // If few of a column's rows move, the hardware cannot predict which, so prefetch them two columns
  // ahead.
  const bool prefetches = std::max(op.from.rows, op.to.rows) > 4 * count;
  for (Index j = 0; j < cols; ++j) {
    for (Index i = 0; i < count && prefetches && j + 2 < cols; ++i) {
      __builtin_prefetch(from + from_row(i) + (j + 2) * from_ld);
      __builtin_prefetch(to + to_row(i) + (j + 2) * to_ld);
    }
    for (Index i = 0; i < count; ++i) to[to_row(i) + j * to_ld] = from[from_row(i) + j * from_ld];
  }
}

/// Calls `body` with a function that returns the entries of a list of MoveRows.
void with_rows(const Block& list, const auto& body) {
  if (list.empty()) return body([](Index i) { return i; });
  body([rows = list.as<Index>()](Index i) { return rows[i]; });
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
      if constexpr (measure == Measure::squares) return modulus(value) / scale * weight(i);
      if constexpr (measure == Measure::ratio)
        return value == T(0) ? 0 : modulus(value) / at<Real<T>>(op.divisors, i, j);
      return modulus(value) * weight(i);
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
  if (op.to.transposed) return run(Copy{op.from.t(), op.to.t()});
  if (const bool conjugates = op.from.conjugated != op.to.conjugated;
      conjugates || op.from.transposed) {
    return with_scalar(op.to.type, [&]<class T>(T) {
      (conjugates ? copy_entries<T, is_complex<T>> : copy_entries<T, false>)(op.from, op.to);
    });
  }
  const auto& [from, to] = op;
  const Index size = size_of(to.type);
  if (from.ld == to.rows && to.ld == to.rows)
    return void(std::memcpy(to.data, from.data, to.bytes()));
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
      if (op.value == 0) {
        std::memset(static_cast<void*>(column + begin), 0, (end - begin) * sizeof(T));
      } else {
        std::fill(column + begin, column + end, number_as<T>(op.value));
      }
    }
  });
}

void run(const MoveRows& op) {
  with_rows(op.from_rows, [&](auto from_row) {
    with_rows(op.to_rows, [&](auto to_row) {
      with_scalar(op.to.type, [&]<class T>(T) { move_rows<T>(op, from_row, to_row); });
    });
  });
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
