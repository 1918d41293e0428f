#include "bindings/scalapack/front.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <cctype>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// Naming them makes a program that is linked to a static ScaLAPACK export its own.
extern "C" {
[[gnu::weak]] void blacs_gridinfo_(const int* context, int* rows, int* cols, int* row, int* col);
[[gnu::weak]] void blacs_get_(const int* context, const int* what, int* value);
[[gnu::weak]] void pxerbla_(const int* context, const char* name, const int* argument,
                            std::size_t length);
}

namespace rubato::scalapack {

namespace {

struct Parts {
  decltype(&blacs_gridinfo_) grid_info;
  decltype(&blacs_get_) get;
  decltype(&pxerbla_) report_argument;
  Serve* engine;
  std::array<char, 512> obstacle;
};

Parts parts;
pthread_once_t parts_found = PTHREAD_ONCE_INIT;

/// An interpreter loads ScaLAPACK later than this library, and into a scope of its own.
template <class Function>
Function* find(Function* linked, const char* name) {
  if (linked != nullptr) return linked;
  const link_map* library = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &library);
  for (; library != nullptr; library = library->l_next) {
    void* const handle = dlopen(library->l_name, RTLD_LAZY | RTLD_NOLOAD);
    if (handle == nullptr) continue;
    if (void* const symbol = dlsym(handle, name)) return reinterpret_cast<Function*>(symbol);
    dlclose(handle);
  }
  return nullptr;
}

void find_parts() {
  const auto give_up = [](const char* reason) {
    std::snprintf(parts.obstacle.data(), parts.obstacle.size(), "%s", reason);
  };
  parts.grid_info = find(&blacs_gridinfo_, "blacs_gridinfo_");
  parts.get = find(&blacs_get_, "blacs_get_");
  parts.report_argument = find(&pxerbla_, "pxerbla_");
  if (parts.grid_info == nullptr || parts.get == nullptr) {
    return give_up(
        "the program has no BLACS; link a static one with -u blacs_get_ -u blacs_gridinfo_");
  }
  // The engine lies beside this library, which a site may have preloaded through a link.
  Dl_info self{};
  std::array<char, PATH_MAX + sizeof RUBATO_ENGINE> path{};
  dladdr(&parts, &self);
  if (realpath(self.dli_fname, path.data()) == nullptr) return give_up("its own file is gone");
  std::memcpy(std::strrchr(path.data(), '/') + 1, RUBATO_ENGINE, sizeof RUBATO_ENGINE);
  void* const engine = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = engine != nullptr ? dlsym(engine, "rubato_scalapack_serve") : nullptr;
  if (entry == nullptr) return give_up(dlerror());
  parts.engine = reinterpret_cast<Serve*>(entry);
}

BlacsGrid grid_of(int context) {
  constexpr int its_communicator = 10;
  BlacsGrid grid;
  parts.grid_info(&context, &grid.rows, &grid.cols, &grid.row, &grid.col);
  if (grid.rows > 0) parts.get(&context, &its_communicator, &grid.communicator);
  return grid;
}

}  // namespace

int serve(const char* symbol, const Request& request) {
  std::array<char, 8> name{};
  const std::size_t length = std::strlen(symbol) - 1;
  std::memcpy(name.data(), symbol, length);
  pthread_once(&parts_found, find_parts);
  if (parts.engine == nullptr) {
    std::fprintf(stderr, "rubato: %s failed: %s\n", name.data(), parts.obstacle.data());
    std::abort();
  }

  const int context = request.a.descriptor.context;
  const int info = parts.engine(name.data(), request, grid_of(context));
  if (info < 0 && info != other_failure && parts.report_argument != nullptr) {
    for (char& letter : name) letter = static_cast<char>(std::toupper(letter));
    const int argument = -info;
    parts.report_argument(&context, name.data(), &argument, length);
  }
  return info;
}

}  // namespace rubato::scalapack
