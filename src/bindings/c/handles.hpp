// The state behind the C interface's handles, and the calls that turn exceptions into statuses.
#pragma once

#include <variant>

#include "api/access.hpp"
#include "bindings/c/report.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/runtime.hpp"
#include "dist/sweep/factors.hpp"
#include "rubato.h"
#include "rubato/rubato.hpp"

namespace rubato::c {

/// The alternatives are in the order of ScalarType.
template <template <class> class Of>
using AnyType =
    std::variant<Of<float>, Of<double>, Of<std::complex<float>>, Of<std::complex<double>>>;

template <Scalar T>
using AnyMethod = std::variant<Cholesky<T>, LU<T>, QR<T>, PivotedQR<T>, LDL<T>>;

}  // namespace rubato::c

struct rubato_options_state {
  rubato::Options options;
  std::exception_ptr error;
};

struct rubato_context_state {
  rubato::Context context;
};

struct rubato_matrix_state {
  rubato::c::AnyType<rubato::Matrix> matrix;
};

struct rubato_factors_state {
  rubato::Context context;
  rubato::c::AnyType<rubato::c::AnyMethod> factors;
  /// These three measure the call that computed the factors, if there was one.
  std::optional<double> seconds{};
  std::optional<rubato::Energy> energy{};
  std::optional<rubato::TimeSpent> spent{};
  rubato::c::Report report{};
};

struct rubato_summary_state {
  rubato::c::Report report;
};

struct rubato_checkpoint_state {
  rubato::Context context;
  rubato::Checkpoint checkpoint;
};

struct rubato_trace_state {
  rubato::Context context;
  rubato::Trace trace;
};

namespace rubato::c {

/// Returns the status for the exception that is being handled, and stores its message.
rubato_status status_of_exception() noexcept;

/// Runs `work`, and turns any exception into a status.
template <class Work>
rubato_status guarded(Work work) noexcept {
  try {
    work();
    return RUBATO_SUCCESS;
  } catch (...) {
    return status_of_exception();
  }
}

/// Collective. Returns the result of `check`. If that throws on any rank, all ranks throw.
template <class Check>
auto check_on_all_ranks(const Context& context, Check check) {
  dist::require_mpi();
  return dist::agree_on(runtime_of(context).comm(), check);
}

template <class Handle>
auto& state_of(Handle handle, const char* name) {
  require(handle.state != nullptr, "the handle of ", name, " is empty");
  return *handle.state;
}

template <class T>
T* non_null(T* pointer, const char* name) {
  require(pointer != nullptr, name, " is a null pointer");
  return pointer;
}

/// Empties the handle that a call is to fill, so that it can be destroyed whatever happens.
template <class Handle>
void clear(Handle* result) {
  if (result != nullptr) *result = {};
}

template <class Handle>
void destroy(Handle* handle) {
  if (handle != nullptr) delete std::exchange(handle->state, nullptr);
}

/// Gives the handle an empty summary, and returns that.
inline Report& new_report(rubato_summary* summary) {
  summary->state = new rubato_summary_state;
  return summary->state->report;
}

/// Throws if a caller's function has returned anything but 0.
inline void require_callback_succeeded(const char* name, int result) {
  if (result != 0) throw Error(concat(name, " returned ", result));
}

/// Calls `work` with the typed matrix.
template <class Work>
rubato_status with_matrix(rubato_matrix handle, Work work) {
  return guarded([&] { std::visit(work, state_of(handle, "the matrix").matrix); });
}

/// Calls `work` with the context.
template <class Work>
rubato_status with_context(rubato_context handle, Work work) {
  return guarded([&] { work(state_of(handle, "the context").context); });
}

/// Calls `work` with the factors, in the class of their method and type.
template <class Work>
void visit_factors(const rubato_factors_state& state, Work work) {
  std::visit([&](const auto& any_method) { std::visit(work, any_method); }, state.factors);
}

/// Calls `work(factors, T{})`. The constraints on `work` select the methods that the call accepts.
template <class Work>
rubato_status with_factors(rubato_factors handle, const char* name, Work work) {
  const auto call = [&]<template <class> class Kind, class T>(const Kind<T>& factors) {
    if constexpr (std::invocable<Work, const Kind<T>&, T>) {
      work(factors, T{});
    } else {
      throw InvalidArgument(concat(name, " is not for ", to_string(internals_of(factors).method)));
    }
  };
  return guarded([&] { visit_factors(state_of(handle, "the factors"), call); });
}

/// Fills the handle, and then throws NumericalError if the factors have a failed pivot.
void hand_over(rubato_factors_state state, rubato_factors* handle);

}  // namespace rubato::c
