// Runs a kernel with the widest vectors that the processor has, whatever the compiler's flags.
#pragma once

#include <cstring>

#include "rubato/types.hpp"

namespace rubato::local::cpu {

/// Vectors are never passed by value, because that calling convention depends on the target.
template <class R, int bytes>
struct Simd {
  using Vector [[gnu::vector_size(bytes)]] = R;
  static constexpr Index lanes = bytes / sizeof(R);

  static void load(Vector& to, const R* from) { std::memcpy(&to, from, bytes); }
  static void store(R* to, const Vector& from) { std::memcpy(to, &from, bytes); }

  static R sum(const Vector& vector) {
    if constexpr (lanes == 1) {
      return vector[0];
    } else {
      using Half = Simd<R, bytes / 2>;
      typename Half::Vector halves[2];
      std::memcpy(&halves, &vector, bytes);
      halves[0] += halves[1];
      return Half::sum(halves[0]);
    }
  }
};

/// Calls `body<Simd, count>(first)` for chunks of `count` vectors that cover [first, end). Nearly
/// all chunks have `most` vectors, and the last entries are taken singly.
template <class R, int bytes, int most, class Body>
void for_each_chunk(Index first, Index end, const Body& body) {
  constexpr Index size = most * Simd<R, bytes>::lanes;
  for (; first + size <= end; first += size) body.template operator()<Simd<R, bytes>, most>(first);
  if constexpr (most > 1) {
    for_each_chunk<R, bytes, most - 1>(first, end, body);
  } else if constexpr (size > 1) {
    for_each_chunk<R, sizeof(R), 1>(first, end, body);
  }
}

#ifdef __x86_64__
template <class Kernel>
[[gnu::target("avx512f,avx512vl,avx2,fma"), gnu::flatten]] void with_avx512(const Kernel& kernel) {
  kernel.template operator()<64>();
}

template <class Kernel>
[[gnu::target("avx2,fma"), gnu::flatten]] void with_avx2(const Kernel& kernel) {
  kernel.template operator()<32>();
}

template <class Loop>
[[gnu::target("avx2"), gnu::flatten]] void with_avx2_alone(const Loop& loop) {
  loop();
}
#endif

/// Calls a loop, compiled for AVX2 if the processor has it. FMA is left out, because LU would then
/// miss some exact zero pivots, such as that of [1 2; 3 6].
template <class Loop>
void with_unfused_vectors(const Loop& loop) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return with_avx2_alone(loop);
#endif
  loop();
}

/// Calls `kernel<bytes>()`, compiled with all that it calls for vectors of that size.
template <class Kernel>
void with_widest_vectors(const Kernel& kernel) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx512vl")) return with_avx512(kernel);
  if (__builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma")) return with_avx2(kernel);
#endif
  kernel.template operator()<16>();
}

}  // namespace rubato::local::cpu
