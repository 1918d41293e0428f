#include "local/cuda/conditional.hpp"

namespace rubato::local::cuda {

#if CUDART_VERSION >= 12040
namespace {

__global__ void set_condition(cudaGraphConditionalHandle condition, const double* flag,
                              double value) {
  cudaGraphSetConditional(condition, *flag == value ? 1 : 0);
}

/// Adds a kernel that reads the flag, and a node that depends on it. Returns that node's body.
cudaGraph_t add_if(cudaGraph_t graph, const double* flag, double value) {
  cudaGraphNodeParams branch{cudaGraphNodeTypeConditional};
  branch.conditional.type = cudaGraphCondTypeIf;
  branch.conditional.size = 1;
  check(cudaGraphConditionalHandleCreate(&branch.conditional.handle, graph));
  void* arguments[] = {&branch.conditional.handle, &flag, &value};
  const cudaKernelNodeParams kernel{reinterpret_cast<void*>(set_condition), 1, 1, 0, arguments};
  cudaGraphNode_t nodes[2];
  check(cudaGraphAddKernelNode(&nodes[0], graph, nullptr, 0, &kernel));
#if CUDART_VERSION >= 13000
  check(cudaGraphAddNode(&nodes[1], graph, nodes, nullptr, 1, &branch));
#else
  check(cudaGraphAddNode(&nodes[1], graph, nodes, 1, &branch));
#endif
  return branch.conditional.phGraph_out[0];
}

void capture_into(cudaGraph_t body, cudaStream_t stream, const std::function<void()>& enqueue) {
  check(cudaStreamBeginCaptureToGraph(stream, body, nullptr, nullptr, 0,
                                      cudaStreamCaptureModeRelaxed));
  try {
    enqueue();
  } catch (...) {
    cudaStreamEndCapture(stream, &body);
    throw;
  }
  check(cudaStreamEndCapture(stream, &body));
}

}  // namespace

bool Conditional::is_supported() {
  int driver = 0;
  check(cudaDriverGetVersion(&driver));
  return driver >= 12040;
}

void Conditional::launch_if(cudaStream_t stream, const double* flag, double value,
                            const std::function<void()>& enqueue) {
  const auto graph = create<Owned<cudaGraph_t, cudaGraphDestroy>>(
      [](cudaGraph_t* made) { return cudaGraphCreate(made, 0); });
  capture_into(add_if(graph.get(), flag, value), stream, enqueue);
  for (const auto& executable : executables_) {
    cudaGraphExecUpdateResultInfo result;
    if (cudaGraphExecUpdate(executable.get(), graph.get(), &result) == cudaSuccess)
      return check(cudaGraphLaunch(executable.get(), stream));
    cudaGetLastError();
  }
  executables_.push_back(create<decltype(executables_)::value_type>(
      [&](cudaGraphExec_t* made) { return cudaGraphInstantiate(made, graph.get(), 0); }));
  check(cudaGraphLaunch(executables_.back().get(), stream));
}
#else
bool Conditional::is_supported() { return false; }

void Conditional::launch_if(cudaStream_t, const double*, double, const std::function<void()>&) {
  throw DeviceError("this build of CUDA has no conditional graph nodes");
}
#endif

}  // namespace rubato::local::cuda
