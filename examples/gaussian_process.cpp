// Gaussian-process regression: compares length scales by the log-likelihood and its gradient, and
// then predicts means and variances.
#include <mpi.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numbers>
#include <optional>
#include <rubato/rubato.hpp>
#include <vector>

namespace {

using rubato::Index;
using rubato::Norm;
using rubato::Op;
using rubato::Uplo;
using Matrix = rubato::Matrix<double>;

constexpr Index samples = 1000;
constexpr Index queries = 50;
constexpr double noise = 0.1;

double truth(double x) { return std::sin(3 * x) + x / 4; }
double place(Index i, Index count) { return 10 * (i + 0.5) / count; }

// With an error that is as good as random, and the same on every rank.
double observed(Index i) {
  return truth(place(i, samples)) + noise * std::sqrt(2) * std::sin(1e3 * i * i);
}

// Returns f(r) between `count` evenly spaced places and the samples, where r is distance / length.
Matrix tabulate(const rubato::Context& context, Index count, double length, double (*f)(double)) {
  Matrix table(context, count, samples);
  table.fill([&](Index i, Index j) { return f((place(i, count) - place(j, samples)) / length); });
  return table;
}

double covariance(double r) { return std::exp(-r * r / 2); }
// This is the derivative of the covariance by log(length).
double covariance_slope(double r) { return r * r * covariance(r); }

struct Model {
  double length;
  Matrix factor;   // K = L L^T
  Matrix weights;  // w = inv(K) y
  double log_likelihood;
  double by_length;  // These are its derivatives by log(length) and log(noise).
  double by_noise;
};

Model fit(const rubato::Context& context, double length) {
  const Matrix k = tabulate(context, samples, length, covariance);
  shift_diagonal(k, noise * noise);
  const Matrix y(context, samples, 1);
  y.fill([](Index i, Index) { return observed(i); });

  const auto factors = rubato::cholesky(k);
  const Matrix weights = y.clone();
  factors.solve(weights);
  const double constant = samples * std::log(2 * std::numbers::pi);
  const double log_likelihood = -(dot(y, weights) + factors.log_abs_det() + constant) / 2;
  const Matrix factor = k.clone();

  // A change dK adds trace(G dK) / 2 to the log-likelihood, where G = w w^T - inv(K) overwrites K.
  factors.invert();
  syrk(Uplo::lower, Op::none, 1, weights, -1, k);
  mirror(Uplo::lower, k);
  const double by_length = dot(k, tabulate(context, samples, length, covariance_slope)) / 2;
  return {length, factor, weights, log_likelihood, by_length, trace(k) * noise * noise};
}

struct Prediction {
  double largest_error;
  std::vector<double> variances;
};

Prediction predict(const rubato::Context& context, const Model& model) {
  // With the covariances C between queries and samples, the means are C w.
  const Matrix c = tabulate(context, queries, model.length, covariance);
  const Matrix error(context, queries, 1);
  error.fill([](Index i, Index) { return truth(place(i, queries)); });
  gemm(Op::none, Op::none, 1, c, model.weights, -1, error);

  // The variance of query j is 1 - |v_j|^2, where V = inv(L) C^T.
  const Matrix v = c.transposed();
  trsm(rubato::Side::left, Uplo::lower, Op::none, rubato::Diag::non_unit, model.factor, v);
  std::vector<double> variances = column_norms(v);
  std::ranges::transform(variances, variances.begin(), [](double size) { return 1 - size * size; });
  return {norm(Norm::max, error), variances};
}

}  // namespace

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  const rubato::Context context(MPI_COMM_WORLD);
  std::optional<Model> best;
  for (const double length : {0.05, 0.2, 0.8, 3.2}) {
    const Model model = fit(context, length);
    if (context.rank() == 0) {
      std::printf("length %.2f: log-likelihood %.4f, gradient %.4f %.4f\n", length,
                  model.log_likelihood, model.by_length, model.by_noise);
    }
    if (!best || model.log_likelihood > best->log_likelihood) best = model;
  }
  const auto [error, variances] = predict(context, *best);
  if (context.rank() == 0) {
    std::printf("length %.2f errs by %.3f at most\n", best->length, error);
    std::printf("variances %.6e at the edge and %.6e in the middle\n", variances.front(),
                variances[queries / 2]);
  }
  MPI_Finalize();
  return error < noise ? 0 : 1;
}
