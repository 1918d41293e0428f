#include "bench/calibrate/eigen_rates.hpp"

#include "api/access.hpp"
#include "bench/harness/matrix_names.hpp"
#include "common/scalar_type.hpp"
#include "dist/comm/agreement.hpp"
#include "rubato/eigen.hpp"

namespace rubato::bench {

sim::EigenRates time_eigen_kernels(const Context& context, ScalarType type, Index extent) {
  dist::Runtime& runtime = runtime_of(context);
  const auto solve_alone = [&](Index n, bool with_vectors) {
    return agree_on(runtime.comm(), [&] {
      const Context alone(MPI_COMM_SELF, {.backend = context.backend(),
                                          .grid = GridShape{1, 1},
                                          .threads = runtime.resources().threads});
      return app::with_scalar_type(type, [&]<Scalar T>() {
        const Matrix<T> a = read_matrix<T>(alone, random_matrix(n, n), runtime.backend_memory());
        const EigenOptions options{.uplo = Uplo::lower,
                                   .band = std::max<Index>(runtime.tuning().eigen.band, 1)};
        return with_vectors ? eig(a, a, options) : eigenvalues(a, options);
      });
    });
  };
  const auto seconds_of = [&](const Spectrum& spectrum, std::string_view stage) {
    const auto found =
        std::ranges::find(spectrum.seconds, stage, &std::pair<std::string, double>::first);
    return runtime.comm().largest(found->second);
  };
  // A short band leaves most threads idle, and a long one does not.
  const Index small = extent / 4;
  const Index large = extent / 4 * 3;
  const Spectrum first = solve_alone(small, true);
  const Spectrum second = solve_alone(large, false);
  const auto n = static_cast<double>(small);
  const double entries = static_cast<double>(large) * static_cast<double>(large);
  return {.sweep_seconds = runtime.has_gpu() ? seconds_of(first, "bulges") / n : 0,
          .step_seconds =
              seconds_of(second, "bulges") / (entries / 2 / static_cast<double>(second.band)),
          .diamond_flops =
              (app::is_complex_type(type) ? 8 : 2) * n * n * n / seconds_of(first, "bulge_q"),
          // The merges of all levels have 2 n^2 pairs, and take three steps.
          .secular_seconds = seconds_of(second, "values") / (6 * entries)};
}

}  // namespace rubato::bench
