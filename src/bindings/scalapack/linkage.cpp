#include "bindings/scalapack/linkage.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>

#include <array>
#include <atomic>
#include <cctype>
#include <climits>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// These weak references make a program that links ScaLAPACK statically export its definitions.
extern "C" {
[[gnu::weak]] void blacs_gridinfo_(const int* context, int* rows, int* cols, int* row, int* col);
[[gnu::weak]] void blacs_get_(const int* context, const int* what, int* value);
[[gnu::weak]] void pxerbla_(const int* context, const char* name, const int* argument,
                            std::size_t length);
[[gnu::weak]] void igamn2d_(const int* context, const char* scope, const char* topology,
                            const int* m, const int* n, int* values, const int* ld, int* rows,
                            int* cols, const int* places_ld, const int* to_row, const int* to_col,
                            std::size_t scope_length, std::size_t topology_length);
// NOLINTNEXTLINE(readability-identifier-naming): PBLAS has named it.
[[gnu::weak]] void PB_Cabort(int context, const char* name, int info);
}

namespace rubato::scalapack {

namespace {

/// What is known about the program and the engine.
struct Linkage {
  decltype(&blacs_gridinfo_) grid_info;
  decltype(&blacs_get_) get;
  decltype(&pxerbla_) report_argument;
  decltype(&igamn2d_) minimize;
  decltype(&PB_Cabort) abort_pblas;
  Serve* engine;
  std::array<char, 512> fallback_reason;  ///< The reason why Rubato cannot serve the program.
  bool all_ranks_fall_back;
  bool has_64_bit_integers;
};

Linkage linkage;
pthread_once_t linkage_resolved = PTHREAD_ONCE_INIT;
pthread_once_t engine_loaded = PTHREAD_ONCE_INIT;
std::atomic_flag has_warned;

bool is_in_this_library(const void* address) {
  Dl_info self{};
  Dl_info other{};
  return dladdr(&linkage, &self) != 0 && dladdr(address, &other) != 0 &&
         self.dli_fbase == other.dli_fbase;
}

/// Searches a loaded library and its dependencies. A library that has the symbol stays loaded.
void* find_in(const char* library, const char* name) {
  void* const handle = dlopen(library, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) return nullptr;
  void* const symbol = dlsym(handle, name);
  if (symbol != nullptr && !is_in_this_library(symbol)) return symbol;
  dlclose(handle);
  return nullptr;
}

/// Searches all loaded libraries. An interpreter loads ScaLAPACK later than this library, and into
/// a private scope that an ordinary lookup does not reach.
void* find_in_any_library(const char* name) {
  const link_map* library = nullptr;
  dlinfo(dlopen(nullptr, RTLD_LAZY), RTLD_DI_LINKMAP, &library);
  for (; library != nullptr; library = library->l_next) {
    if (void* const symbol = find_in(library->l_name, name)) return symbol;
  }
  return nullptr;
}

template <class Function>
Function* find(Function* linked, const char* name) {
  return linked != nullptr ? linked : reinterpret_cast<Function*>(find_in_any_library(name));
}

/// This function's address identifies an MPI library. Profilers replace MPI_Comm_rank, but not it.
constexpr const char* mpi_function = "PMPI_Comm_rank";

/// Searches in the order in which the dynamic linker binds the calls that BLACS makes.
void* find_mpi_of_blacs() {
  if (void* const global = dlsym(RTLD_DEFAULT, mpi_function)) return global;
  Dl_info blacs{};
  dladdr(reinterpret_cast<void*>(linkage.grid_info), &blacs);
  void* const needed = find_in(blacs.dli_fname, mpi_function);
  return needed != nullptr ? needed : find_in_any_library(mpi_function);
}

/// BLACS returns -1 for the grid of context -1. That value fills two ints only if BLACS
/// has 64-bit integers.
bool has_64_bit_integers() {
  alignas(std::int64_t) const std::array context{-1, -1};
  constexpr int unwritten = INT_MAX;
  alignas(std::int64_t) std::array<int, 8> grid{0, unwritten};
  linkage.grid_info(context.data(), grid.data(), &grid[2], &grid[4], &grid[6]);
  return grid[1] != unwritten;
}

void set_fallback_reason(const char* reason) {
  std::snprintf(linkage.fallback_reason.data(), linkage.fallback_reason.size(), "%s", reason);
}

void load_engine() {
  // Find the program's MPI first, because loading the engine adds Rubato's MPI to the search.
  const void* const programs_mpi = find_mpi_of_blacs();
  // The engine is in this library's folder. A site may have preloaded a symbolic link to it.
  Dl_info self{};
  std::array<char, PATH_MAX + sizeof RUBATO_ENGINE> path{};
  dladdr(&linkage, &self);
  if (realpath(self.dli_fname, path.data()) == nullptr)
    return set_fallback_reason("the file of librubato_scalapack is gone");
  std::memcpy(std::strrchr(path.data(), '/') + 1, RUBATO_ENGINE, sizeof RUBATO_ENGINE);
  void* const engine = dlopen(path.data(), RTLD_NOW | RTLD_LOCAL);
  void* const entry = engine != nullptr ? dlsym(engine, "rubato_scalapack_serve") : nullptr;
  if (entry == nullptr) return set_fallback_reason(dlerror());
  if (dlsym(engine, mpi_function) != programs_mpi) {
    linkage.all_ranks_fall_back = true;
    return set_fallback_reason("the program uses another MPI library than Rubato was built with");
  }
  linkage.engine = reinterpret_cast<Serve*>(entry);
}

void resolve_linkage() {
  linkage.grid_info = find(&blacs_gridinfo_, "blacs_gridinfo_");
  linkage.get = find(&blacs_get_, "blacs_get_");
  linkage.report_argument = find(&pxerbla_, "pxerbla_");
  linkage.minimize = find(&igamn2d_, "igamn2d_");
  linkage.abort_pblas = find(&PB_Cabort, "PB_Cabort");
  if (linkage.grid_info == nullptr || linkage.get == nullptr) {
    return set_fallback_reason(
        "the program has no BLACS; link a static one with -u blacs_get_ -u blacs_gridinfo_");
  }
  linkage.has_64_bit_integers = has_64_bit_integers();
  if (!linkage.has_64_bit_integers) return;
  linkage.all_ranks_fall_back = true;
  set_fallback_reason(
      "the program has 64-bit integers, and Rubato's ScaLAPACK routines take 32-bit ones");
}

bool is_first_in_grid(const Descriptor& descriptor) {
  // The context is the second integer. Zero has the same bytes in either width.
  alignas(std::int64_t) std::array context{descriptor.context, 0};
  if (linkage.has_64_bit_integers) context = {descriptor.rows, descriptor.cols};
  std::array<std::int64_t, 4> grid{};
  auto& [rows, cols, row, col] = grid;
  const auto as_int = [](std::int64_t& value) { return reinterpret_cast<int*>(&value); };
  linkage.grid_info(context.data(), as_int(rows), as_int(cols), as_int(row), as_int(col));
  return row == 0 && col == 0;
}

}  // namespace

void* Symbol::own_routine() {
  if (is_resolved_.load(std::memory_order_acquire)) return own_;
  std::array<char, 16> symbol{};
  std::snprintf(symbol.data(), symbol.size(), "%s_", name_);
  void* const next = dlsym(RTLD_NEXT, symbol.data());
  own_ = next != nullptr ? next : find_in_any_library(symbol.data());
  is_resolved_.store(true, std::memory_order_release);
  return own_;
}

bool has_usable_blacs() {
  pthread_once(&linkage_resolved, resolve_linkage);
  return linkage.grid_info != nullptr && linkage.get != nullptr && !linkage.has_64_bit_integers;
}

BlacsGrid grid_of(int context) {
  constexpr int query_communicator = 10;
  BlacsGrid grid;
  linkage.grid_info(&context, &grid.rows, &grid.cols, &grid.row, &grid.col);
  if (grid.is_member()) linkage.get(&context, &query_communicator, &grid.communicator);
  return grid;
}

bool can_minimize() { return linkage.minimize != nullptr; }

void minimize(int context, std::span<int> values) {
  const auto count = static_cast<int>(values.size());
  constexpr int one = 1;
  constexpr int none = -1;  // No rank is told where a minimum lies, and all get its value.
  int unused = 0;
  linkage.minimize(&context, "A", " ", &count, &one, values.data(), &count, &unused, &unused, &none,
                   &none, &none, 1, 1);
}

bool has_cuda_driver() {
  return RUBATO_HAS_CUDA != 0 && dlopen("libcuda.so.1", RTLD_LAZY | RTLD_LOCAL) != nullptr;
}

Serve* engine() {
  pthread_once(&engine_loaded, load_engine);
  return linkage.engine;
}

void explain_fallback(Symbol& symbol, const Descriptor& descriptor) {
  if (symbol.own_routine() == nullptr) {
    std::fprintf(stderr, "rubato: %s failed: %s; no other ScaLAPACK has the routine\n",
                 symbol.name(), linkage.fallback_reason.data());
    std::abort();
  }
  const bool warns = !linkage.all_ranks_fall_back || is_first_in_grid(descriptor);
  if (warns && !has_warned.test_and_set()) {
    std::fprintf(stderr, "rubato: warning: %s; all calls go to the program's own ScaLAPACK\n",
                 linkage.fallback_reason.data());
  }
}

void report_bad_argument(const Symbol& symbol, const Request& request, int info) {
  std::array<char, 16> name{};
  const std::size_t length = std::strlen(symbol.name());
  for (std::size_t i = 0; i < length; ++i)
    name[i] = static_cast<char>(std::toupper(symbol.name()[i]));
  const int context = request.a.descriptor.context;
  const int argument = -info;
  if (!request.is_pblas()) {
    if (linkage.report_argument != nullptr)
      linkage.report_argument(&context, name.data(), &argument, length);
  } else if (linkage.abort_pblas != nullptr) {
    linkage.abort_pblas(context, name.data(), info);
  } else {
    std::fprintf(stderr, "rubato: %s failed: argument %d has an illegal value\n", symbol.name(),
                 argument);
    std::abort();
  }
}

}  // namespace rubato::scalapack
