// The C interface's eigensolver.
#include "bindings/c/options.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

EigenOptions eigen_options_from(const rubato_eigensolver_options& requested) {
  EigenOptions options{.first = requested.basic.first,
                       .count = unless_zero(requested.basic.count),
                       .band = unless_zero(requested.basic.band),
                       .resolve_small = requested.skip_resolve_small == 0};
  if (requested.basic.uplo != 0) options.uplo = enum_from<Uplo>(requested.basic.uplo);
  if (requested.between != 0) options.between = {requested.low, requested.high};
  return options;
}

void describe_spectrum(const Spectrum& spectrum, Report& report) {
  report.describe(spectrum.plan);
  report.set("count", spectrum.values.size());
  report.set("first", spectrum.first);
  report.set("band", spectrum.band);
  report.set("rcond_of_b", spectrum.rcond_of_b);
  report.set("reciprocal_problems", spectrum.reciprocal_problems);
  std::vector<std::string> stages;
  for (const auto& [stage, seconds] : spectrum.seconds)
    stages.push_back(concat(stage, ": ", seconds));
  report.set_text("stages", as_lines(stages));
}

template <Scalar T>
struct EigenArguments {
  EigenArguments(const Matrix<T>& a, rubato_factors b_handle,
                 const rubato_eigensolver_options& requested, const double* values,
                 int64_t capacity, rubato_matrix z_handle)
      : observers(requested.observers), options(eigen_options_from(requested)) {
    options.observers = observers.list();
    if (z_handle.state != nullptr) z = matrix_of<T>(z_handle, "Z");
    const Index count =
        options.count.value_or(a.rows() - std::clamp<Index>(options.first, 0, a.rows()));
    require_room(values, capacity, options.between && z ? std::min(count, z->cols()) : count);
    if (b_handle.state == nullptr) return;
    const auto* typed = std::get_if<AnyMethod<T>>(&b_handle.state->factors);
    b = typed != nullptr ? std::get_if<Cholesky<T>>(typed) : nullptr;
    require(b != nullptr, "B is not a Cholesky factor of A's scalar type");
  }

  Spectrum solve(const Matrix<T>& a) const {
    if (b != nullptr) return z ? eig(a, *b, *z, options) : eigenvalues(a, *b, options);
    return z ? eig(a, *z, options) : eigenvalues(a, options);
  }

  Observers observers;
  EigenOptions options;
  std::optional<Matrix<T>> z;
  const Cholesky<T>* b = nullptr;
};

}  // namespace

rubato_status rubato_eig(rubato_matrix a, rubato_factors b, const rubato_eig_options* options,
                         double* values, int64_t room, rubato_matrix z) {
  return rubato_eig_with_errors(a, b, options, values, nullptr, room, z);
}

rubato_status rubato_eig_with_errors(rubato_matrix a, rubato_factors b,
                                     const rubato_eig_options* options, double* values,
                                     double* errors, int64_t room, rubato_matrix z) {
  rubato_eigensolver_options all{};
  all.basic = or_zeros(options);
  return rubato_eig_with(a, b, &all, values, errors, room, z, nullptr);
}

rubato_status rubato_eig_with(rubato_matrix a, rubato_factors b,
                              const rubato_eigensolver_options* options, double* values,
                              double* errors, int64_t room, rubato_matrix z,
                              rubato_summary* summary) {
  clear(summary);
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    const auto arguments = check_on_all_ranks(matrix.context(), [&] {
      return EigenArguments<T>(matrix, b, or_zeros(options), values, room, z);
    });
    const Spectrum spectrum = arguments.solve(matrix);
    std::ranges::copy(spectrum.values, values);
    if (errors != nullptr) std::ranges::copy(spectrum.errors, errors);
    if (summary == nullptr) return;
    Report& report = new_report(summary);
    describe_spectrum(spectrum, report);
    report.describe(arguments.observers.spent());
  });
}

rubato_status rubato_plan_eig(rubato_matrix a, int with_vectors,
                              const rubato_eigensolver_options* options, rubato_summary* plan) {
  clear(plan);
  return with_matrix(a, [&](const auto& matrix) {
    const EigenOptions chosen = check_on_all_ranks(matrix.context(), [&] {
      non_null(plan, "plan");
      return eigen_options_from(or_zeros(options));
    });
    const Plan found = plan_eig(matrix, with_vectors != 0, chosen);
    new_report(plan).describe(found);
  });
}
