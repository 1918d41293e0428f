#include "io/npy/npy_types.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

namespace rubato::io {

namespace {

// An IEEE binary16 number, which is NumPy's float16.
struct Half {
  std::uint16_t bits;

  explicit operator double() const {
    const int exponent = (bits >> 10) & 0x1f;
    const int fraction = bits & 0x3ff;
    double magnitude = std::ldexp(exponent == 0 ? 2 * fraction : 1024 + fraction, exponent - 25);
    if (exponent == 0x1f) magnitude = fraction == 0 ? HUGE_VAL : NAN;
    return (bits & 0x8000) != 0 ? -magnitude : magnitude;
  }
};

template <class Stored>
double take(const std::byte*& from, bool swap_bytes) {
  std::array<std::byte, sizeof(Stored)> bytes{};
  std::memcpy(bytes.data(), from, bytes.size());
  from += bytes.size();
  if (swap_bytes) std::ranges::reverse(bytes);
  return static_cast<double>(std::bit_cast<Stored>(bytes));
}

template <class Stored, int parts>
void decode(const std::byte* from, bool swap_bytes, std::span<Value> to) {
  for (Value& value : to) {
    const double real = take<Stored>(from, swap_bytes);
    value = {real, parts == 2 ? take<Stored>(from, swap_bytes) : 0};
  }
}

template <class Stored, int parts = 1>
constexpr NpyType type(std::string_view code, ScalarType scalar = ScalarType::float64) {
  return {code, parts * sizeof(Stored), scalar, decode<Stored, parts>};
}

constexpr std::array types{type<Half>("f2", ScalarType::float32),
                           type<float>("f4", ScalarType::float32),
                           type<double>("f8"),
                           type<float, 2>("c8", ScalarType::complex64),
                           type<double, 2>("c16", ScalarType::complex128),
                           type<std::uint8_t>("b1"),
                           type<std::int8_t>("i1"),
                           type<std::int16_t>("i2"),
                           type<std::int32_t>("i4"),
                           type<std::int64_t>("i8"),
                           type<std::uint8_t>("u1"),
                           type<std::uint16_t>("u2"),
                           type<std::uint32_t>("u4"),
                           type<std::uint64_t>("u8")};

}  // namespace

std::span<const NpyType> npy_types() { return types; }

const NpyType& npy_type_of(ScalarType scalar) {
  constexpr std::array<std::string_view, 4> codes{"f4", "f8", "c8", "c16"};
  return *std::ranges::find(types, codes.at(static_cast<std::size_t>(scalar)), &NpyType::code);
}

}  // namespace rubato::io
