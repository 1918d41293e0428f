#include "local/cuda/clock_emulator.hpp"
#include "local/cuda/status.hpp"

namespace rubato::local::cuda {

namespace {

using Nanoseconds = unsigned long long;

__device__ Nanoseconds paid_until;
__device__ Nanoseconds marks[ClockEmulator::most_queues];

__device__ Nanoseconds device_time() {
  Nanoseconds time;
  asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
  return time;
}

__global__ void mark_begin(int queue) { marks[queue] = device_time(); }

__global__ void mark_debt(int queue, const volatile double* share) {
  const double stretch = 1 / *share - 1;
  const Nanoseconds now = device_time();
  const Nanoseconds from = max(marks[queue], paid_until);
  marks[queue] = now + (now > from ? static_cast<Nanoseconds>((now - from) * stretch) : 0);
  atomicMax(&paid_until, marks[queue]);
}

__global__ void hold_until_paid(int queue) {
  while (threadIdx.x == 0 && device_time() < marks[queue]) __nanosleep(1000);
  __syncthreads();
}

}  // namespace

ClockEmulator::~ClockEmulator() {
  if (share_ != nullptr) pinned_->release(share_);
}

void ClockEmulator::set(std::optional<double> share) {
  if (share_ == nullptr) share_ = static_cast<double*>(pinned_->allocate(sizeof(double)));
  std::atomic_ref(*share_).store(share.value_or(1));
  is_on_ = share.has_value();
}

void ClockEmulator::before_work(cudaStream_t stream, int queue) {
  mark_begin<<<1, 1, 0, stream>>>(queue);
  check(cudaGetLastError());
}

void ClockEmulator::after_work(cudaStream_t stream, int queue, int multiprocessors) const {
  mark_debt<<<1, 1, 0, stream>>>(queue, share_);
  hold_until_paid<<<2 * multiprocessors, 1024, 0, stream>>>(queue);
  check(cudaGetLastError());
}

}  // namespace rubato::local::cuda
