// The C interface's calls that compute factors, or wrap existing ones.
#include <chrono>

#include "bindings/c/options.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// Fills the handle with `factor(options, A, arguments...)`, and measures that call.
template <class Factor, class... Arguments>
rubato_status make_factors(rubato_matrix matrix, const rubato_factor_options* options,
                           rubato_factors* handle, Factor factor, const Arguments&... arguments) {
  using Clock = std::chrono::steady_clock;
  clear(handle);
  return with_matrix(matrix, [&]<class T>(const Matrix<T>& a) {
    const Context& context = a.context();
    const dist::Runtime& runtime = runtime_of(context);
    const auto checked = check_on_all_ranks(context, [&] {
      non_null(handle, "factors");
      return std::pair(FactorSettings(or_zeros(options)),
                       std::tuple{a, arguments.template as<T>()...});
    });
    const FactorOptions& chosen = checked.first.options();
    const PowerMode power = chosen.power.value_or(runtime.options().power.value_or(PowerMode::off));
    // Ranks that disagree about the mode must still get as far as the factorization's own check.
    std::optional<EnergyMeter> meter;
    if (runtime.comm().all(power != PowerMode::off)) meter.emplace(context);
    const Clock::time_point began = Clock::now();
    const auto factors = std::apply(std::bind_front(factor, chosen), checked.second);
    const std::chrono::duration<double> elapsed = Clock::now() - began;
    hand_over({context, AnyMethod<T>(factors), runtime.comm().largest(elapsed.count()),
               meter ? std::optional(meter->read()) : std::nullopt, checked.first.spent()},
              handle);
  });
}

/// Fills the handle with `wrap(A, check(T{}))`.
template <class Check, class Wrap>
rubato_status wrap_factors(rubato_matrix matrix, rubato_factors* handle, Check check, Wrap wrap) {
  clear(handle);
  return with_matrix(matrix, [&]<class T>(const Matrix<T>& a) {
    const auto checked = check_on_all_ranks(a.context(), [&] {
      non_null(handle, "factors");
      return check(T{});
    });
    hand_over({a.context(), AnyMethod<T>(wrap(a, checked))}, handle);
  });
}

struct RankArgument {
  const rubato_rank_options* options;
  template <Scalar>
  RankOptions as() const {
    return rank_options_from(or_zeros(options));
  }
};

Adoption adoption_from(const rubato_adoption* adoption) {
  const rubato_adoption requested = or_zeros(adoption);
  return {unless_zero(requested.block), requested.skip_diagonal_check == 0};
}

}  // namespace

rubato_status rubato_cholesky_with(rubato_matrix a, int uplo, const rubato_factor_options* options,
                                   rubato_factors* factors) {
  return make_factors(
      a, options, factors,
      [](const auto& chosen, const auto&... all) { return cholesky(all..., chosen); },
      Constant<Uplo>{uplo});
}

rubato_status rubato_lu_with(rubato_matrix a, const rubato_factor_options* options,
                             rubato_factors* factors) {
  return make_factors(a, options, factors,
                      [](const auto& chosen, const auto& matrix) { return lu(matrix, chosen); });
}

rubato_status rubato_qr_with(rubato_matrix a, const rubato_factor_options* options,
                             rubato_factors* factors) {
  return make_factors(a, options, factors,
                      [](const auto& chosen, const auto& matrix) { return qr(matrix, chosen); });
}

rubato_status rubato_ldl_with(rubato_matrix a, int uplo, int symmetry,
                              const rubato_factor_options* options, rubato_factors* factors) {
  return make_factors(
      a, options, factors,
      [](const auto& chosen, const auto&... all) { return ldl(all..., chosen); },
      Constant<Uplo>{uplo}, Constant<Symmetry>{symmetry});
}

rubato_status rubato_least_squares_with(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                        const rubato_factor_options* options,
                                        rubato_factors* factors) {
  return make_factors(
      a, options, factors,
      [](const auto& chosen, const auto&... all) { return least_squares(all..., chosen); },
      MatrixArgument{b, "B"}, MatrixArgument{x, "X"});
}

rubato_status rubato_qrcp_with(rubato_matrix a, const rubato_rank_options* rank,
                               const rubato_factor_options* options, rubato_factors* factors) {
  return make_factors(
      a, options, factors,
      [](const auto& chosen, const auto&... all) { return qrcp(all..., chosen); },
      RankArgument{rank});
}

rubato_status rubato_cholesky(rubato_matrix a, int uplo, rubato_factors* factors) {
  return rubato_cholesky_with(a, uplo, nullptr, factors);
}

rubato_status rubato_lu(rubato_matrix a, rubato_factors* factors) {
  return rubato_lu_with(a, nullptr, factors);
}

rubato_status rubato_qr(rubato_matrix a, rubato_factors* factors) {
  return rubato_qr_with(a, nullptr, factors);
}

rubato_status rubato_ldl(rubato_matrix a, int uplo, int symmetry, rubato_factors* factors) {
  return rubato_ldl_with(a, uplo, symmetry, nullptr, factors);
}

rubato_status rubato_least_squares(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                   rubato_factors* factors) {
  return rubato_least_squares_with(a, b, x, nullptr, factors);
}

rubato_status rubato_qrcp(rubato_matrix a, const rubato_rank_options* options,
                          rubato_factors* factors) {
  return rubato_qrcp_with(a, options, nullptr, factors);
}

rubato_status rubato_cholesky_from_factors(rubato_matrix a, int uplo,
                                           const rubato_adoption* adoption,
                                           rubato_factors* factors) {
  return wrap_factors(
      a, factors, [&](auto /*tag*/) { return enum_from<Uplo>(uplo); },
      [&]<class T>(const Matrix<T>& matrix, Uplo triangle) {
        return Cholesky<T>::from_factors(matrix, triangle, adoption_from(adoption));
      });
}

rubato_status rubato_lu_from_factors(rubato_matrix a, const int64_t* pivots, int64_t count,
                                     const rubato_adoption* adoption, rubato_factors* factors) {
  return wrap_factors(
      a, factors, [&](auto /*tag*/) { return copy_in(pivots, count, "pivots"); },
      [&]<class T>(const Matrix<T>& matrix, const std::vector<Index>& rows) {
        return LU<T>::from_factors(matrix, rows, adoption_from(adoption));
      });
}

rubato_status rubato_qr_from_factors(rubato_matrix a, int type, const void* tau, int64_t count,
                                     const rubato_adoption* adoption, rubato_factors* factors) {
  return wrap_factors(
      a, factors, [&]<class T>(T /*tag*/) { return scalars_in<T>(type, tau, count, "tau"); },
      [&]<class T>(const Matrix<T>& matrix, const std::vector<T>& scalars) {
        return QR<T>::from_factors(matrix, scalars, adoption_from(adoption));
      });
}

rubato_status rubato_qrcp_from_factors(rubato_matrix a, const int64_t* columns, int64_t n, int type,
                                       const void* tau, int64_t count, int64_t rank,
                                       rubato_factors* factors) {
  return wrap_factors(
      a, factors,
      [&]<class T>(T /*tag*/) {
        return std::pair(copy_in(columns, n, "columns"), scalars_in<T>(type, tau, count, "tau"));
      },
      [&]<class T>(const Matrix<T>& matrix, const auto& lists) {
        return PivotedQR<T>::from_factors(matrix, lists.first, lists.second, rank);
      });
}
