#include "bindings/scalapack/forward.hpp"

#include <array>
#include <bit>
#include <climits>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <tuple>

#include "bindings/scalapack/arguments.hpp"

namespace rubato::scalapack {

namespace {

thread_local int forwarding_depth = 0;

/// p?hegvx has 36 arguments, and Fortran expects the lengths of its three letters after them.
constexpr std::size_t max_words = 39;

/// ScaLAPACK rounds a workspace size to the nearest float, which may be too small.
void round_size_up(void* work) {
  auto* const size = static_cast<float*>(work);
  if (size != nullptr && *size >= 0x1p24F)
    *size = std::bit_cast<float>(std::bit_cast<std::uint32_t>(*size) + 1);
}

/// Collective. Returns the position from 1 of the first entry of the diagonal that is bad, or
/// INT_MAX.
template <Scalar T, class IsBad>
int first_on_diagonal(const LocalPart<T>& a, int context, IsBad is_bad) {
  int first = INT_MAX;
  a.for_diagonal([&](Index i, T entry) {
    if (is_bad(entry)) first = std::min(first, static_cast<int>(i) + 1);
  });
  minimize(context, {&first, 1});
  return first;
}

/// Collective.
template <Scalar T>
bool is_zero(const LocalPart<T>& a, int context) {
  int is_zero_here = 1;
  for (Index j = 0; j < a.width; ++j) {
    if (std::any_of(a.column(j), a.column(j) + a.height, [](T entry) { return entry != T{}; }))
      is_zero_here = 0;
  }
  minimize(context, {&is_zero_here, 1});
  return is_zero_here != 0;
}

/// Collective. Corrects the INFO of a call whose arguments were valid.
template <Scalar T>
int corrected_info(const Request& request, const BlacsGrid& grid) {
  const int info = *request.info;
  const auto first = [&](auto is_bad) {
    const LocalPart<T> a(request.a, place(request.a, shapes_of(request).a, grid));
    return first_on_diagonal(a, request.a.descriptor.context, is_bad);
  };
  if (request.routine == Routine::potrf || request.routine == Routine::posv) {
    // Some BLAS libraries let a NaN pivot pass, and it then stays on the factor's diagonal.
    const int nan = first([](T entry) { return std::isnan(std::real(entry)); });
    return nan == INT_MAX || (info > 0 && info < nan) ? info : nan;
  }
  // Of several zeros on the diagonal, ScaLAPACK's inverses may not name the first.
  const bool inverts = request.routine == Routine::getri || request.routine == Routine::potri ||
                       request.routine == Routine::trtri;
  return inverts && info > 0 ? first([](T entry) { return entry == T{}; }) : info;
}

/// ScaLAPACK's p?gels divides by a zero on R's diagonal. This reports the zero, and restores B. The
/// descriptors must be valid.
template <Scalar T>
int forward_gels(Symbol& symbol, std::initializer_list<const void*> arguments,
                 const Request& request, const BlacsGrid& grid) {
  const Shapes shapes = shapes_of(request);
  const LocalPart<T> a(request.a, place(request.a, shapes.a, grid));
  const LocalPart<T> b(request.b, place(request.b, shapes.b, grid));
  auto* const saved = static_cast<T*>(std::malloc(sizeof(T) * (b.height * b.width + 1)));
  if (saved == nullptr) {
    std::fprintf(stderr, "rubato: %s failed: not enough host memory for a copy of B\n",
                 symbol.name());
    std::_Exit(4);
  }
  b.pack(saved);
  call_own(symbol, arguments);
  int info = *request.info;
  if (info == 0 && request.nrhs > 0) {
    const int context = request.a.descriptor.context;
    const int first = first_on_diagonal(a, context, [](T entry) { return entry == T{}; });
    // If all of A is zero, X = 0 is the answer.
    if (first != INT_MAX && !is_zero(a, context)) {
      b.unpack(saved);
      info = first;
    }
  }
  std::free(saved);
  return info;
}

}  // namespace

void call_own(Symbol& symbol, std::initializer_list<const void*> arguments) {
  // The words after the arguments serve as the lengths of the letters, and the rest are ignored.
  std::array<std::uintptr_t, max_words> words{};
  words.fill(1);
  std::ranges::transform(arguments, words.begin(), [](const void* pointer) {
    return std::bit_cast<std::uintptr_t>(pointer);
  });
  void* const routine = symbol.own_routine();
  ++forwarding_depth;
  std::apply([&](auto... each) { reinterpret_cast<void (*)(decltype(each)...)>(routine)(each...); },
             words);
  --forwarding_depth;
}

bool is_forwarding() { return forwarding_depth > 0; }

int forward(Symbol& symbol, std::initializer_list<const void*> arguments, const Request& request,
            const BlacsGrid& grid) {
  const bool can_check = can_minimize() && grid.is_member() && !request.is_query();
  if (can_check && request.routine == Routine::gels &&
      !ArgumentCheck(request, grid).has_local_error()) {
    return with_type(request,
                     [&]<class T>(T) { return forward_gels<T>(symbol, arguments, request, grid); });
  }
  call_own(symbol, arguments);
  if (request.is_pblas()) return 0;
  if (can_check && *request.info >= 0)
    return with_type(request, [&]<class T>(T) { return corrected_info<T>(request, grid); });
  if (request.is_query() && *request.info == 0 && (request.type == 's' || request.type == 'c')) {
    round_size_up(request.work);
    round_size_up(request.real_work);
  }
  return *request.info;
}

}  // namespace rubato::scalapack
