#include "bench/module.hpp"

#include <dlfcn.h>
#include <fmt/core.h>

#include <filesystem>

#include "local/cuda/context_scope.hpp"
#include "rubato/context.hpp"
#include "rubato/error.hpp"

namespace rubato::bench {

namespace {

std::filesystem::path library_folder() {
  Dl_info library{};
  if (dladdr(reinterpret_cast<const void*>(&build_info), &library) == 0) return {};
  return std::filesystem::path(library.dli_fname).parent_path();
}

}  // namespace

void* load_symbol(const std::string& peer, const char* symbol) {
  const auto path = library_folder() / fmt::format("librubato_bench_{}.so", peer);
  void* module = dlopen(path.c_str(), RTLD_NOW | RTLD_LOCAL);
  void* address = module != nullptr ? dlsym(module, symbol) : nullptr;
  const std::string reason = address == nullptr ? dlerror() : "another rank could not load it";

  int loaded = address != nullptr ? 1 : 0;
  MPI_Allreduce(MPI_IN_PLACE, &loaded, 1, MPI_INT, MPI_MIN, MPI_COMM_WORLD);
  if (loaded == 0) {
    throw InvalidArgument(fmt::format("the peer '{}' is not available: {}", peer, reason));
  }
  return address;
}

}  // namespace rubato::bench
