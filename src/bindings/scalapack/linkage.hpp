// Finds what the front end needs among the loaded libraries: BLACS, the program's own ScaLAPACK,
// and the engine.
#pragma once

#include <atomic>
#include <span>

#include "bindings/scalapack/request.hpp"

namespace rubato::scalapack {

/// One of the symbols that the drop-in exports.
class Symbol {
 public:
  /// The name has no trailing underscore, as in "pdgetrf".
  explicit constexpr Symbol(const char* name) : name_(name) {}

  const char* name() const { return name_; }
  /// Returns the same routine in the program's own library, or null if there is none.
  void* own_routine();

 private:
  const char* name_;
  std::atomic<void*> own_ = nullptr;
  std::atomic<bool> is_resolved_ = false;
};

/// Returns true if the program has BLACS with 32-bit integers. This must be called first, and if it
/// returns false, only `explain_fallback` may follow.
bool has_usable_blacs();

BlacsGrid grid_of(int context);

/// Returns false if the program's BLACS, being static, lacks what `minimize` calls.
bool can_minimize();
/// Collective. Replaces each value with its minimum over the grid. No value may be negative.
void minimize(int context, std::span<int> values);

/// Returns true if Rubato was built with CUDA and NVIDIA's driver is installed. It starts nothing.
bool has_cuda_driver();

/// Loads the engine on the first call. Returns null if Rubato cannot serve the program.
Serve* engine();

/// Warns once that Rubato cannot serve the program, or aborts if no other library has the routine.
void explain_fallback(Symbol& symbol, const Descriptor& descriptor);

/// Passes a negative `info` to PXERBLA, or to PBLAS's error handler, which ends the job.
void report_bad_argument(const Symbol& symbol, const Request& request, int info);

}  // namespace rubato::scalapack
