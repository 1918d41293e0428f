// The C interface's uses of factors: solves, estimates and the report.
#include "bindings/c/arguments.hpp"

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
                       .resumed_from_column = internals.run.resumed_from,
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
    if (internals.method == Method::ldl) report.inertia = internals.d.inertia();
    if (state.seconds && !report.resumed_from_column) {
      report.gflops =
          operation_count(internals.method, m, n, is_complex<T>, factored) / *state.seconds / 1e9;
    }
    state.report.describe(state.context, m, n, report);
    state.report.set("factored", factored);
    state.report.set("can_estimate_rcond", factors.can_estimate_rcond());
  };
  visit_factors(state, describe);
  state.report.describe(state.spent);
  return state.report;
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

template <class Factored>
concept SolvesInPlace = !Orthogonal<Factored>;

template <class Factored>
concept SwapsRows = requires(Factored factors) {
  factors.pivots();
};

template <Scalar T>
QR<T> q_part(const QR<T>& factors) {
  return factors;
}
template <Scalar T>
QR<T> q_part(const PivotedQR<T>& factors) {
  return factors.qr();
}

template <class Value, class Out>
void copy_out(const std::vector<Value>& values, Out* out, int64_t capacity) {
  require_room(out, capacity, std::ssize(values));
  std::ranges::copy(values, out);
}

/// Collective. Sets `*result` to `value_of(factors)`, for the factors of any method.
template <class Result, class ValueOf>
rubato_status compute(rubato_factors handle, const char* name, Result* result, ValueOf value_of) {
  return with_factors(handle, name, [&]<class T>(const Factorization<T>& factors, T /*tag*/) {
    require_pointers(handle.state->context, {{result, name}});
    *result = value_of(factors);
  });
}

}  // namespace

void rubato::c::hand_over(rubato_factors_state state, rubato_factors* handle) {
  handle->state = new rubato_factors_state(std::move(state));
  visit_factors(*handle->state, [](const auto& factors) { internals_of(factors).require_ok(); });
}

void rubato_factors_destroy(rubato_factors* factors) { destroy(factors); }

rubato_status rubato_solve(rubato_factors factors, int op, rubato_matrix b) {
  return with_factors(factors, "rubato_solve", [&]<class T>(const SolvesInPlace auto& factored, T) {
    const auto [rhs, operation] = check_on_all_ranks(
        factors.state->context, [&] { return std::pair(matrix_of<T>(b, "B"), enum_from<Op>(op)); });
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
      return std::tuple(matrix_of<T>(b, "B"), matrix_of<T>(x, "X"), enum_from<Op>(op));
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
      return std::tuple(matrix_of<T>(c, "C"), enum_from<Op>(op), enum_from<Side>(side));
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

rubato_status rubato_solve_r(rubato_factors factors, int op, rubato_matrix b) {
  return with_factors(factors, "rubato_solve_r", [&]<class T>(const Orthogonal auto& factored, T) {
    const auto [rhs, operation] =
        convert_on_all_ranks<T>(factors.state->context, MatrixArgument{b, "B"}, Constant<Op>{op});
    q_part(factored).solve_r(rhs, operation);
  });
}

rubato_status rubato_rcond(rubato_factors factors, double* rcond) {
  return compute(factors, "rcond", rcond, [](const auto& factored) { return factored.rcond(); });
}

rubato_status rubato_rcond_with_norm(rubato_factors factors, double norm_of_a, double* rcond) {
  return compute(factors, "rcond", rcond,
                 [&](const auto& factored) { return factored.rcond(norm_of_a); });
}

rubato_status rubato_log_abs_det(rubato_factors factors, double* log_abs_det) {
  return compute(factors, "log_abs_det", log_abs_det,
                 [](const auto& factored) { return factored.log_abs_det(); });
}

rubato_status rubato_det_sign(rubato_factors factors, rubato_complex* sign) {
  return compute(factors, "sign", sign,
                 [](const auto& factored) { return complex_for(factored.det_sign()); });
}

rubato_status rubato_pivots(rubato_factors factors, int64_t* pivots, int64_t room) {
  return with_factors(factors, "rubato_pivots", [&](const SwapsRows auto& factored, auto) {
    copy_out(factored.pivots(), pivots, room);
  });
}

rubato_status rubato_tau(rubato_factors factors, int type, void* tau, int64_t room) {
  return with_factors(factors, "rubato_tau", [&]<class T>(const Orthogonal auto& factored, T) {
    require_type<T>(type, "tau");
    copy_out(q_part(factored).tau(), static_cast<T*>(tau), room);
  });
}

rubato_status rubato_subdiagonal(rubato_factors factors, int type, void* subdiagonal,
                                 int64_t room) {
  return with_factors(factors, "rubato_subdiagonal", [&]<class T>(const LDL<T>& factored, T) {
    require_type<T>(type, "the subdiagonal");
    copy_out(factored.subdiagonal(), static_cast<T*>(subdiagonal), room);
  });
}

rubato_status rubato_inertia(rubato_factors factors, int64_t counts[3]) {
  return with_factors(factors, "rubato_inertia", [&]<class T>(const LDL<T>& factored, T) {
    const auto [positive, negative, zero] = factored.inertia();
    copy_out(std::vector{positive, negative, zero}, counts, 3);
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
