#include "io/dense_array.hpp"

#include <array>
#include <bit>
#include <mutex>

#include "api/arguments.hpp"
#include "dist/comm/agreement.hpp"

namespace rubato::io {

namespace {

/// Returns the largest magnitude of any real or imaginary part, or infinity if one is not finite.
/// It compares the bits, which have the same order.
template <Scalar T>
double largest_part(std::span<const T> entries) {
  using Bits = std::conditional_t<sizeof(Real<T>) == 4, std::uint32_t, std::uint64_t>;
  Bits most = 0;
  for (const T entry : entries) {
    most = std::max(most, std::bit_cast<Bits>(std::abs(std::real(entry))));
    if constexpr (is_complex<T>) most = std::max(most, std::bit_cast<Bits>(std::abs(entry.imag())));
  }
  const auto largest = std::bit_cast<Real<T>>(most);
  return std::isfinite(largest) ? largest : HUGE_VAL;
}

template <Scalar T>
class ChunkReader {
 public:
  ChunkReader(const DenseArray& array, const RangeCheck& range, local::cpu::ThreadPool& pool)
      : array_(array),
        range_(range),
        pool_(pool),
        is_stored_as_t_(!array.swap_bytes &&
                        &array.type == &npy_type_of(scalar_type_of(local::type_of<T>()))) {}

  void read(const FileChunk& chunk, std::span<T> to) {
    stored_.resize(is_stored_as_t_ ? 0 : to.size() * array_.type.bytes);
    const std::span<std::byte> bytes = is_stored_as_t_ ? std::as_writable_bytes(to) : stored_;
    array_.fetch(chunk, bytes);
    std::mutex mutex;
    pool_.run(pool_.workers_for(chunk.size(), 1 << 16), [&](const local::cpu::Worker& worker) {
      const local::Range mine = worker.range_of({0, chunk.size()});
      const double largest = is_stored_as_t_ ? largest_part<T>(to.subspan(mine.begin, mine.size()))
                                             : convert(bytes, to, mine);
      const std::scoped_lock lock(mutex);
      largest_ = std::max(largest_, largest);
    });
    if (largest_ == HUGE_VAL) refuse_first(chunk, bytes);
  }

  double largest() const { return largest_; }

 private:
  /// Returns the largest part, or infinity if an entry is refused.
  double convert(std::span<const std::byte> bytes, std::span<T> to, local::Range entries) const {
    std::array<Value, 256> values;
    double largest = 0;
    for (Index first = entries.begin; first < entries.end; first += values.size()) {
      const Index count = std::min<Index>(values.size(), entries.end - first);
      array_.type.decode(&bytes[first * array_.type.bytes], array_.swap_bytes,
                         std::span(values).first(count));
      for (Index k = 0; k < count; ++k) {
        to[first + k] = to_scalar<T>(values[k]);
        if (!range_.admits(values[k], to[first + k])) return HUGE_VAL;
        largest = std::max(largest, max_abs_part(values[k]));
      }
    }
    return largest;
  }

  void refuse_first(const FileChunk& chunk, std::span<const std::byte> bytes) const {
    for (Index k = 0; k < chunk.size(); ++k) {
      Entry<Value> entry{chunk.row + k % chunk.rows, chunk.col + k / chunk.rows};
      array_.type.decode(&bytes[k * array_.type.bytes], array_.swap_bytes, {&entry.value, 1});
      const T rounded = to_scalar<T>(entry.value);
      if (range_.admits(entry.value, rounded)) continue;
      if (array_.row_major) std::swap(entry.row, entry.col);
      throw InvalidArgument(concat(array_.name, ": ", range_.cause(entry, rounded),
                                   " (counting from 1)", range_.advice_on(entry.value)));
    }
  }

  const DenseArray& array_;
  const RangeCheck& range_;
  local::cpu::ThreadPool& pool_;
  bool is_stored_as_t_;
  std::vector<std::byte> stored_;
  double largest_ = 0;
};

}  // namespace

template <Scalar T>
double read_dense(const DenseArray& array, const Matrix<T>& into, const RangeCheck& range) {
  dist::Runtime& runtime = runtime_of(into.context());
  ChunkReader<T> reader(array, range, runtime.pool());
  const dist::View a = api::view_of(into);
  store_chunks(runtime, array.row_major ? a.t() : a,
               [&](const FileChunk& chunk, std::span<std::byte> entries) {
                 dist::agree_on(runtime.comm(), [&] {
                   if (chunk.size() > 0)
                     reader.read(chunk,
                                 std::span(reinterpret_cast<T*>(entries.data()), chunk.size()));
                 });
               });
  return reader.largest();
}

#define RUBATO_INSTANTIATE(T) \
  template double read_dense(const DenseArray&, const Matrix<T>&, const RangeCheck&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato::io
