// Checked calls and owned handles of cuBLAS and cuSOLVER.
#pragma once

#include <cublas_v2.h>
#include <cusolverDn.h>

#include "bench/harness/implementation.hpp"
#include "bench/peers/device_memory.hpp"

namespace rubato::bench {

inline void check(cublasStatus_t status, const char* call) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(fmt::format("{}: {}", call, cublasGetStatusString(status)));
}

inline void check(cusolverStatus_t status, const char* call) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  // This is also how cuSOLVER refuses sizes beyond its own limits.
  if (status == CUSOLVER_STATUS_INVALID_VALUE)
    throw Unsupported(fmt::format("{} refused its arguments as invalid", call));
  throw DeviceError(fmt::format("{} returned status {}", call, static_cast<int>(status)));
}

template <class Object, class Status>
std::shared_ptr<Object> make_handle(Status (*create)(Object**), Status (*destroy)(Object*)) {
  Object* handle = nullptr;
  check(create(&handle), "creating a handle");
  return {handle, destroy};
}

}  // namespace rubato::bench
