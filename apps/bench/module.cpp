#include "bench/peer.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

namespace rubato::bench {

namespace {

std::filesystem::path library_folder() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<const void*>(&build_info), &library) == 0) return {};
  return std::filesystem::path(library.dli_fname).parent_path();
}

}  // namespace

const Peer& Peer::load(const std::string& name) {
  const auto path = library_folder() / fmt::format("librubato_bench_{}.so", name);
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  const void* peer = module != nullptr ? dlsym(module, "rubato_bench_peer") : nullptr;
  const std::string reason = peer == nullptr ? dlerror() : "another rank could not load it";

  int loaded = peer != nullptr ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &loaded, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (loaded == 0) {
    throw InvalidArgument(fmt::format("the peer '{}' is not available: {}", name, reason));
  }
  return *static_cast<const Peer*>(peer);
}

}  // namespace rubato::bench
