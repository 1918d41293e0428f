// Wraps the CUDA runtime for a GPU peer: checked calls, device arrays and device matrices.
#pragma once

#include <cuda_runtime_api.h>
#include <fmt/core.h>

#include <memory>
#include <vector>

#include "rubato/error.hpp"
#include "rubato/matrix.hpp"

namespace rubato::bench {

inline void check(cudaError_t status, const char* call) {
  if (status == cudaSuccess) return;
  throw DeviceError(fmt::format("{}: {}", call, cudaGetErrorString(status)));
}

inline void wait_for_device() { check(cudaDeviceSynchronize(), "cudaDeviceSynchronize"); }

/// Makes current the GPU that Rubato chose.
inline void use_device_of(const Context& context) {
  const Matrix<float> probe(context, 1, 1, Memory::device);
  cudaPointerAttributes attributes{};
  check(cudaPointerGetAttributes(&attributes, probe.data()), "cudaPointerGetAttributes");
  check(cudaSetDevice(attributes.device), "cudaSetDevice");
}

/// Owns an array in device memory, which starts as zeros.
template <class Element>
class DeviceArray {
 public:
  explicit DeviceArray(std::size_t size) : size_(size) {
    if (size == 0) return;
    void* pointer = nullptr;
    const cudaError_t status = cudaMalloc(&pointer, bytes());
    if (status == cudaErrorMemoryAllocation) {
      cudaGetLastError();  // Clear the error, or the next kernel launch would report it.
      throw OutOfMemory(
          fmt::format("the peer needs {} bytes more than its matrix on the GPU", bytes()));
    }
    check(status, "cudaMalloc");
    data_.reset(pointer);
    check(cudaMemset(pointer, 0, bytes()), "cudaMemset");
  }

  Element* data() const { return static_cast<Element*>(data_.get()); }
  std::size_t bytes() const { return size_ * sizeof(Element); }

  void upload(const std::vector<Element>& host) const {
    check(cudaMemcpy(data(), host.data(), bytes(), cudaMemcpyHostToDevice), "cudaMemcpy");
  }

  std::vector<Element> download() const {
    std::vector<Element> host(size_);
    check(cudaMemcpy(host.data(), data(), bytes(), cudaMemcpyDeviceToHost), "cudaMemcpy");
    return host;
  }

 private:
  std::size_t size_;
  std::unique_ptr<void, cudaError_t (*)(void*)> data_{nullptr, cudaFree};
};

/// Gives the GPU access to a one-rank matrix. A device matrix is used in place, and any other is
/// staged through a buffer.
template <Scalar T>
class OnDevice {
 public:
  explicit OnDevice(const Matrix<T>& a) : a_(a), buffer_(staged() ? a.rows() * a.cols() : 0) {}

  T* data() const { return staged() ? buffer_.data() : a_.data(); }
  Index rows() const { return a_.rows(); }
  Index cols() const { return a_.cols(); }
  Index ld() const { return staged() ? a_.rows() : a_.ld(); }

  void upload() const { transfer(data(), ld(), a_.data(), a_.ld(), cudaMemcpyHostToDevice); }
  void download() const { transfer(a_.data(), a_.ld(), data(), ld(), cudaMemcpyDeviceToHost); }

 private:
  bool staged() const { return a_.memory() != Memory::device; }

  void transfer(T* to, Index to_ld, const T* from, Index from_ld, cudaMemcpyKind kind) const {
    if (!staged()) return;
    check(cudaMemcpy2D(to, to_ld * sizeof(T), from, from_ld * sizeof(T), a_.rows() * sizeof(T),
                       a_.cols(), kind),
          "cudaMemcpy2D");
  }

  Matrix<T> a_;
  DeviceArray<T> buffer_;
};

}  // namespace rubato::bench
