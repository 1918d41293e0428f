// CUDA's status codes as exceptions, its handles, and the context that calls are made in.
#pragma once

#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <cusolverDn.h>
#include <dlfcn.h>

#include <memory>

#include "local/text.hpp"

namespace rubato::local::cuda {

inline void check(cudaError_t status) {
  if (status == cudaSuccess) return;
  cudaGetLastError();  // Or the caller's next check would find it.
  throw DeviceError(concat("CUDA failed: ", cudaGetErrorString(status)));
}

inline void check(cublasStatus_t status) {
  if (status == CUBLAS_STATUS_SUCCESS) return;
  throw DeviceError(concat("cuBLAS failed: ", cublasGetStatusString(status)));
}

inline void check(cusolverStatus_t status) {
  if (status == CUSOLVER_STATUS_SUCCESS) return;
  throw DeviceError(concat("cuSOLVER failed with status ", static_cast<int>(status)));
}

/// Owns one of CUDA's opaque handles.
template <class Handle, auto destroy>
using Owned = std::unique_ptr<std::remove_pointer_t<Handle>,
                              std::integral_constant<decltype(destroy), destroy>>;

template <class Owner, class Create>
Owner create(Create make) {
  typename Owner::pointer handle = nullptr;
  check(make(&handle));
  return Owner(handle);
}

template <class Function>
Function load_symbol(void* library, const char* name) {
  void* symbol = library != nullptr ? dlsym(library, name) : nullptr;
  if (symbol == nullptr) throw DeviceError(concat("cannot load ", name));
  return reinterpret_cast<Function>(symbol);
}

/// Makes a context current for its lifetime. It goes through the driver because restoring with
/// cudaSetDevice would start a context on a GPU that the caller may never have used.
class ContextScope {
 public:
  explicit ContextScope(CUcontext context) : previous_(current()) { driver().set(context); }
  ContextScope(const ContextScope&) = delete;
  ContextScope& operator=(const ContextScope&) = delete;
  ~ContextScope() { driver().set(previous_); }

  static CUcontext current() {
    CUcontext context = nullptr;
    driver().get(&context);
    return context;
  }

 private:
  struct Driver {
    void* library = dlopen("libcuda.so.1", RTLD_NOW);
    decltype(&cuCtxGetCurrent) get = load_symbol<decltype(get)>(library, "cuCtxGetCurrent");
    decltype(&cuCtxSetCurrent) set = load_symbol<decltype(set)>(library, "cuCtxSetCurrent");
  };

  static const Driver& driver() {
    static const Driver functions;
    return functions;
  }

  CUcontext previous_;
};

}  // namespace rubato::local::cuda
