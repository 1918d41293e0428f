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

__global__ void mark_debt(int queue, double stretch) {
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

void ClockEmulator::before_work(cudaStream_t stream, int queue) {
  mark_begin<<<1, 1, 0, stream>>>(queue);
  check(cudaGetLastError());
}

void ClockEmulator::after_work(cudaStream_t stream, int queue, double share, int multiprocessors) {
  mark_debt<<<1, 1, 0, stream>>>(queue, 1 / share - 1);
  hold_until_paid<<<2 * multiprocessors, 1024, 0, stream>>>(queue);
  check(cudaGetLastError());
}

}  // namespace rubato::local::cuda
