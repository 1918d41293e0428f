// Allocates the array that a LAPACK workspace query asks for.
#pragma once

#include <cmath>
#include <limits>
#include <vector>

#include "bench/harness/stopwatch.hpp"
#include "rubato/types.hpp"
#include "support/narrow.hpp"

namespace rubato::bench {

/// The size comes as a floating-point number, which single precision may have rounded down.
template <Scalar T>
std::vector<T> work_array(T answer) {
  const Real<T> size = std::nextafter(std::real(answer), std::numeric_limits<Real<T>>::max());
  return std::vector<T>(static_cast<std::size_t>(std::ceil(size)));
}

/// Times `call(work, work_size)`, after a first call that queries the size of the workspace.
template <Scalar T, class Call>
void time_with_workspace(Stopwatch& watch, Call call) {
  T size{};
  call(&size, -1);
  std::vector<T> work = work_array(size);
  watch.time([&] { call(work.data(), narrow(work.size())); });
}

/// Calls `call(RWORK)` for a complex type, and `call()` for a real one, whose routine has no RWORK.
template <Scalar T, class Call>
void with_real_work(std::vector<Real<T>>& real_work, Call call) {
  if constexpr (is_complex<T>) {
    call(real_work.data());
  } else {
    call();
  }
}

}  // namespace rubato::bench
