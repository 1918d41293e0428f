// The C interface's factorizations, their solves and their report.
#include <chrono>
#include <cmath>

#include "api/access.hpp"
#include "bindings/c/handles.hpp"
#include "dist/sweep/factors.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// Rebuilds the report, because in mixed precision any call may replace the factors.
Report& current_report(rubato_factors_state& state) {
  const auto describe = [&]<class T>(const Factorization<T>& factors) {
    const dist::Factors& internals = internals_of(factors);
    const Index m = factors.factors().rows();
    const Index n = factors.factors().cols();
    SolveReport report{.method = internals.method,
                       .plan = internals.plan,
                       .info = internals.info,
                       .mixed = internals.mixed.refinement,
                       .bytes_moved = internals.run.bytes_moved,
                       .emulated_share = internals.run.emulated_share,
                       .power = internals.run.power,
                       .energy = state.energy,
                       .seconds = {.factor = state.seconds}};
    Index factored = std::min(m, n);
    if (internals.method == Method::qrcp) {
      report.rank = internals.search.rank;
      report.rank_tolerance = internals.search.tolerance;
      factored = internals.search.factored;
    }
    report.gflops =
        operation_count(internals.method, m, n, is_complex<T>, factored) / state.seconds / 1e9;
    state.report.describe(state.context, m, n, report);
    state.report.set("factored", factored);
  };
  std::visit([&](const auto& any_method) { std::visit(describe, any_method); }, state.factors);
  return state.report;
}

/// Fills the handle with `factor(a, check(a))`, and measures the factorization's time and energy.
template <class Check, class Factor>
rubato_status make_factors(rubato_matrix matrix, rubato_factors* handle, Check check,
                           Factor factor) {
  using Clock = std::chrono::steady_clock;
  clear(handle);
  return with_matrix(matrix, [&]<class T>(const Matrix<T>& a) {
    const Context& context = a.context();
    const auto checked = check_on_all_ranks(context, [&] {
      non_null(handle, "factors");
      return check(a);
    });
    std::optional<EnergyMeter> meter;
    if (runtime_of(context).options().power.value_or(PowerMode::off) != PowerMode::off)
      meter.emplace(context);
    const Clock::time_point began = Clock::now();
    const auto factors = factor(a, checked);
    const std::chrono::duration<double> elapsed = Clock::now() - began;
    const double seconds = runtime_of(context).comm().largest(elapsed.count());
    handle->state = new rubato_factors_state{context, AnyMethod<T>(factors), seconds,
                                             meter ? std::optional(meter->read()) : std::nullopt};
    internals_of(factors).require_ok();
  });
}

constexpr auto no_check = [](const auto& /*a*/) { return 0; };

/// Calls `work(factors, T{})`. The constraints on `work` select the methods that the call accepts.
template <class Work>
rubato_status with_factors(rubato_factors handle, const char* name, Work work) {
  const auto call = [&]<template <class> class Kind, class T>(const Kind<T>& factors) {
    if constexpr (std::invocable<Work, const Kind<T>&, T>) {
      work(factors, T{});
    } else {
      throw InvalidArgument(concat(name, " is not for ", to_string(internals_of(factors).method)));
    }
  };
  return guarded([&] {
    std::visit([&](const auto& any_method) { std::visit(call, any_method); },
               state_of(handle, "the factors").factors);
  });
}

template <class Factored>
concept Invertible = requires(Factored factors) {
  factors.invert();
};

template <class Factored>
concept Orthogonal = requires(Factored factors) {
  factors.tau();
}
|| requires(Factored factors) { factors.qr(); };

template <Scalar T>
QR<T> q_part(const QR<T>& factors) {
  return factors;
}
template <Scalar T>
QR<T> q_part(const PivotedQR<T>& factors) {
  return factors.qr();
}

RankOptions rank_options_from(const rubato_rank_options& options) {
  RankOptions rank{.complete = options.complete != 0,
                   .seed = static_cast<std::uint64_t>(options.seed)};
  if (options.tolerance != 0) rank.tolerance = options.tolerance;
  if (options.max_rank != 0) rank.max_rank = options.max_rank;
  require(options.leading_count >= 0, "the count of leading columns is negative");
  if (options.leading_count > 0)
    rank.leading.assign(non_null(options.leading, "leading"),
                        options.leading + options.leading_count);
  return rank;
}

template <class Value, class Out>
void copy_out(const std::vector<Value>& values, Out* out, int64_t capacity) {
  require(capacity >= std::ssize(values), "there is room for ", capacity,
          " entries, but there are ", values.size());
  if (!values.empty()) std::ranges::copy(values, non_null(out, "the array"));
}

}  // namespace

void rubato_factors_destroy(rubato_factors* factors) { destroy(factors); }

rubato_status rubato_cholesky(rubato_matrix a, int uplo, rubato_factors* factors) {
  return make_factors(
      a, factors,
      [&](const auto&) { return enum_from<Uplo>(uplo, RUBATO_LOWER, RUBATO_UPPER, "a triangle"); },
      [](const auto& matrix, Uplo triangle) { return cholesky(matrix, triangle); });
}

rubato_status rubato_lu(rubato_matrix a, rubato_factors* factors) {
  return make_factors(a, factors, no_check, [](const auto& matrix, int) { return lu(matrix); });
}

rubato_status rubato_qr(rubato_matrix a, rubato_factors* factors) {
  return make_factors(a, factors, no_check, [](const auto& matrix, int) { return qr(matrix); });
}

rubato_status rubato_qrcp(rubato_matrix a, const rubato_rank_options* options,
                          rubato_factors* factors) {
  return make_factors(
      a, factors,
      [&](const auto&) { return options != nullptr ? rank_options_from(*options) : RankOptions{}; },
      [](const auto& matrix, const RankOptions& rank) { return qrcp(matrix, rank); });
}

rubato_status rubato_least_squares(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                   rubato_factors* factors) {
  return make_factors(
      a, factors,
      [&]<class T>(const Matrix<T>&) {
        return std::pair(matrix_of<T>(b, "B"), matrix_of<T>(x, "X"));
      },
      [](const auto& matrix, const auto& b_and_x) {
        return least_squares(matrix, b_and_x.first, b_and_x.second);
      });
}

rubato_status rubato_solve(rubato_factors factors, int op, rubato_matrix b) {
  return with_factors(factors, "rubato_solve", [&]<class T>(const Invertible auto& factored, T) {
    const auto [rhs, operation] = check_on_all_ranks(
        factors.state->context, [&] { return std::pair(matrix_of<T>(b, "B"), op_from(op)); });
    factored.solve(rhs, operation);
  });
}

rubato_status rubato_invert(rubato_factors factors) {
  return with_factors(factors, "rubato_invert",
                      [](const Invertible auto& factored, auto) { factored.invert(); });
}

rubato_status rubato_qr_solve(rubato_factors factors, int op, rubato_matrix b, rubato_matrix x) {
  return with_factors(factors, "rubato_qr_solve", [&]<class T>(const Orthogonal auto& factored, T) {
    const auto [rhs, solution, operation] = check_on_all_ranks(factors.state->context, [&] {
      return std::tuple(matrix_of<T>(b, "B"), matrix_of<T>(x, "X"), op_from(op));
    });
    if constexpr (requires { factored.rank(); }) {
      check_on_all_ranks(factors.state->context,
                         [&] { require(op == RUBATO_NO_TRANSPOSE, "qrcp solves with no op"); });
      factored.solve(rhs, solution);
    } else {
      factored.solve(rhs, solution, operation);
    }
  });
}

rubato_status rubato_apply_q(rubato_factors factors, int side, int op, rubato_matrix c) {
  return with_factors(factors, "rubato_apply_q", [&]<class T>(const Orthogonal auto& factored, T) {
    const auto [target, operation, from] = check_on_all_ranks(factors.state->context, [&] {
      return std::tuple(matrix_of<T>(c, "C"), op_from(op),
                        enum_from<Side>(side, RUBATO_LEFT, RUBATO_RIGHT, "a side"));
    });
    q_part(factored).apply_q(target, operation, from);
  });
}

rubato_status rubato_form_q(rubato_factors factors, rubato_matrix q) {
  return with_factors(factors, "rubato_form_q", [&]<class T>(const Orthogonal auto& factored, T) {
    q_part(factored).form_q(
        check_on_all_ranks(factors.state->context, [&] { return matrix_of<T>(q, "Q"); }));
  });
}

rubato_status rubato_rcond(rubato_factors factors, double* rcond) {
  return with_factors(factors, "rubato_rcond", [&](const auto& factored, auto) {
    check_on_all_ranks(factors.state->context, [&] { non_null(rcond, "rcond"); });
    *rcond = factored.rcond();
  });
}

rubato_status rubato_log_abs_det(rubato_factors factors, double* log_abs_det) {
  return with_factors(factors, "rubato_log_abs_det", [&](const auto& factored, auto) {
    check_on_all_ranks(factors.state->context, [&] { non_null(log_abs_det, "log_abs_det"); });
    *log_abs_det = factored.log_abs_det();
  });
}

rubato_status rubato_pivots(rubato_factors factors, int64_t* pivots, int64_t room) {
  return with_factors(factors, "rubato_pivots", [&]<class T>(const LU<T>& factored, T) {
    copy_out(factored.pivots(), pivots, room);
  });
}

rubato_status rubato_tau(rubato_factors factors, int type, void* tau, int64_t room) {
  return with_factors(factors, "rubato_tau", [&]<class T>(const Orthogonal auto& factored, T) {
    require(local::type_of(type_from(type)) == local::type_of<T>(),
            "tau has another scalar type than the factors");
    copy_out(q_part(factored).tau(), static_cast<T*>(tau), room);
  });
}

rubato_status rubato_permutation(rubato_factors factors, int64_t* columns, int64_t room) {
  return with_factors(factors, "rubato_permutation", [&]<class T>(const PivotedQR<T>& factored, T) {
    copy_out(factored.permutation(), columns, room);
  });
}

rubato_status rubato_report_number(rubato_factors factors, const char* name, double* number) {
  return guarded([&] {
    *non_null(number, "number") = current_report(state_of(factors, "the factors")).number(name);
  });
}

rubato_status rubato_report_text(rubato_factors factors, const char* name, const char** text) {
  return guarded([&] {
    *non_null(text, "text") = current_report(state_of(factors, "the factors")).text(name);
  });
}
