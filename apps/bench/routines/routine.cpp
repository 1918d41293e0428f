#include "bench/routines/routine.hpp"

#include <fmt/format.h>

#include <limits>
#include <vector>

#include "bench/routines/checked_calls.hpp"
#include "bench/routines/operations.hpp"

namespace rubato::bench {

namespace {

Index one_column(Index /*n*/) { return 1; }
Index n_columns(Index n) { return n; }

template <Scalar T>
constexpr Routine<T> indefinite(std::string_view name, std::string (*matrix)(Index, Index),
                                bool in_survey) {
  return {.name = name,
          .is_blocked = true,
          .in_survey = in_survey,
          .operation_cost = 2,
          .matrix = matrix,
          .operations = factor_operations<T, Method::ldl>,
          .call = call_ldl<T>};
}

template <Scalar T, Method method>
constexpr Routine<T> mixed(std::string_view name, std::string (*matrix)(Index, Index)) {
  return {.name = name,
          .is_blocked = true,
          .refines = true,
          .in_survey = false,
          .matrix = matrix,
          .operations = factor_operations<T, method>,
          .call = call_mixed<T, method>};
}

template <Scalar T, bool is_pair>
constexpr Routine<T> eigenproblem(std::string_view name) {
  return {.name = name,
          .counts_vectors = true,
          .is_blocked = true,
          .in_drop_in = true,
          .operation_cost = 3,
          .matrix = definite_matrix,
          .operations = is_pair ? eig_pair_operations<T> : eig_operations<T, true>,
          .call = call_eig<T, is_pair>};
}

template <Scalar T>
constexpr Routine<T> level_3(std::string_view name, double (*operations)(Dimensions),
                             decltype(Routine<T>::call) call) {
  return {.name = name,
          .default_nrhs = n_columns,
          .in_drop_in = true,
          .matrix = definite_matrix,
          .operations = operations,
          .call = call};
}

template <Scalar T>
constexpr Routine<T> routines[] = {
    {.name = "cholesky",
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = definite_matrix,
     .operations = factor_operations<T, Method::cholesky>,
     .call = call_cholesky<T>},
    {.name = "lu",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::lu>,
     .call = call_lu<T>},
    {.name = "qr",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::qr>,
     .call = call_qr<T>},
    {.name = "qrcp",
     .allows_rectangular = true,
     .is_blocked = true,
     .in_drop_in = true,
     .operation_cost = 8,
     .matrix = random_matrix,
     .operations = factor_operations<T, Method::qrcp>,
     .call = call_qrcp<T>},
    indefinite<T>("ldl", indefinite_matrix, true),
    indefinite<T>("ldl-saddle", saddle_matrix, false),
    {.name = "cholesky-solve",
     .default_nrhs = one_column,
     .untimed = Method::cholesky,
     .in_drop_in = true,
     .in_command = true,
     .matrix = definite_matrix,
     .operations = product_operations<T>,
     .call = call_substitute<T, Method::cholesky>},
    {.name = "lu-solve",
     .default_nrhs = one_column,
     .untimed = Method::lu,
     .in_drop_in = true,
     .in_command = true,
     .matrix = random_matrix,
     .operations = product_operations<T>,
     .call = call_substitute<T, Method::lu>},
    {.name = "least-squares",
     .allows_rectangular = true,
     .default_nrhs = one_column,
     .is_blocked = true,
     .in_drop_in = true,
     .in_command = true,
     .matrix = random_matrix,
     .operations = least_squares_operations<T>,
     .call = call_least_squares<T>},
    {.name = "cholesky-inverse",
     .untimed = Method::cholesky,
     .in_drop_in = true,
     .matrix = definite_matrix,
     .operations = inverse_operations<T>,
     .call = call_inverse<T>},
    mixed<T, Method::lu>("mixed-random", random_matrix),
    mixed<T, Method::cholesky>("mixed-spd", definite_matrix),
    mixed<T, Method::cholesky>("mixed-kernel", kernel_matrix),
    eigenproblem<T, false>("eig"),
    eigenproblem<T, true>("eig-pair"),
    {.name = "eigenvalues",
     .is_blocked = true,
     .in_survey = false,
     .matrix = definite_matrix,
     .operations = eig_operations<T, false>,
     .call = call_eigenvalues<T>},
    {.name = "svd",
     .allows_rectangular = true,
     .in_drop_in = true,
     .operation_cost = 6,
     .matrix = random_matrix,
     .operations = svd_operations<T>,
     .call = call_svd<T>},
    {.name = "solve",
     .follows_lu = true,
     .untimed = Method::lu,
     .in_survey = false,
     .matrix = random_matrix,
     .operations = solve_operations<T>,
     .call = call_solve<T>},
    {.name = "substitute",
     .follows_lu = true,
     .reads_once = true,
     .untimed = Method::lu,
     .in_survey = false,
     .matrix = random_matrix,
     .operations = solve_operations<T>,
     .call = call_substitute<T, Method::lu>},
    {.name = "gemm",
     .allows_rectangular = true,
     .default_nrhs = n_columns,
     .in_drop_in = true,
     .matrix = random_matrix,
     .operations = product_operations<T>,
     .call = call_gemm<T>},
    level_3<T>("hemm", product_operations<T>, call_hemm<T>),
    level_3<T>("herk", triangle_operations<T>, call_herk<T>),
    level_3<T>("trmm", triangle_operations<T>, call_triangular<T, false>),
    level_3<T>("trsm", triangle_operations<T>, call_triangular<T, true>),
};

}  // namespace

template <Scalar T>
Problem Routine<T>::problem(Index m, Index n, std::optional<Index> nrhs) const {
  if (default_nrhs != nullptr && !nrhs) nrhs = default_nrhs(n);
  // The checks' sums may run along any dimension.
  const Index longest = std::max({m, n, nrhs.value_or(0)});
  constexpr double epsilon = std::numeric_limits<Real<T>>::epsilon();
  Problem problem{
      std::string(name), m, n, operations({m, n, nrhs.value_or(0)}),
      std::max(residual_limit(m, n, epsilon), residual_limit(longest, longest, epsilon))};
  problem.nrhs = nrhs;
  if (reads_once) problem.bytes_moved = double(m) * double(n) * sizeof(T);
  return problem;
}

template <Scalar T>
Sample Routine<T>::run(Implementation<T>& implementation, Operands<T>& operands,
                       const Request& request) const {
  try {
    operands.restore();
    Stopwatch watch;
    if (request.energy) watch.meter(operands.work().context());
    const double residual = call(implementation, operands, request, watch);
    return {.seconds = watch.seconds(), .residual = residual, .joules = watch.joules()};
  } catch (const OutOfMemory&) {
    // A peer may need a workspace as large as the matrix, so free device memory and retry.
    if (!operands.move_master_to_host()) throw;
  }
  return run(implementation, operands, request);
}

template <Scalar T>
std::span<const Routine<T>> Routine<T>::all() {
  return routines<T>;
}

template <Scalar T>
const Routine<T>& Routine<T>::named(std::string_view name) {
  std::vector<std::string_view> names;
  for (const Routine& routine : routines<T>) {
    if (routine.name == name) return routine;
    names.push_back(routine.name);
  }
  throw InvalidArgument(
      fmt::format("there is no routine '{}'; there are {}, and the kernels in --help", name,
                  fmt::join(names, ", ")));
}

template struct Routine<float>;
template struct Routine<double>;
template struct Routine<std::complex<float>>;
template struct Routine<std::complex<double>>;

}  // namespace rubato::bench
