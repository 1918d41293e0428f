// Times the kernel that applies the Q of the eigensolver's bulge chasing.
#include "api/arguments.hpp"
#include "bench/harness/interleave.hpp"
#include "bench/harness/matrix_names.hpp"
#include "bench/kernels/kernels.hpp"
#include "bench/report/tables.hpp"
#include "common/accuracy.hpp"
#include "common/scalar_type.hpp"
#include "dist/eigen/bulge_reflectors.hpp"
#include "dist/eigen/eigenvectors.hpp"

namespace rubato::bench {

namespace {

/// Returns y = B x for a Hermitian band B on the host, whose column j starts on the diagonal.
template <Scalar T>
Matrix<T> band_product(const Matrix<T>& band, const Matrix<T>& x) {
  Matrix<T> y(x.context(), x.rows(), 1);
  for (Index j = 0; j < x.rows(); ++j) {
    y.local(j, 0) += band.local(0, j) * x.local(j, 0);
    for (Index d = 1; d < std::min(band.rows(), x.rows() - j); ++d) {
      y.local(j + d, 0) += band.local(d, j) * x.local(j, 0);
      y.local(j, 0) += local::conjugated(band.local(d, j)) * x.local(j + d, 0);
    }
  }
  return y;
}

template <Scalar T>
class QTrial {
 public:
  QTrial(Fixture& fixture, const local::Diamonds& diamonds)
      : context_(fixture.context()),
        n_(diamonds.order),
        runner_(context_, fixture.has_gpu()),
        reflectors_(dist::make_chase_in_turns(runner_.executor(), runner_.workspace(),
                                              local::type_of<T>(), diamonds, true)),
        band_(read_matrix<T>(context_, random_matrix(diamonds.band + 1, n_))),
        tridiagonal_(context_, 2, n_),
        q_(context_, n_, n_, fixture.working_memory()),
        probe_(app::probe_vector(q_)),
        vectors_(runner_.executor(), runner_.workspace(), api::view_of(q_), n_) {
    for (Index j = 0; j < n_; ++j) {
      band_.local(0, j) = std::real(band_.local(0, j));
      for (Index d = n_ - j; d < band_.rows(); ++d) band_.local(d, j) = 0;
    }
    const Matrix<T> resident = band_.clone(fixture.working_memory());
    const Matrix<Real<T>> columns(context_, n_, 2, fixture.working_memory());
    runner_.time([&](Lane&) { reflectors_->chase(block_of(resident), block_of(columns)); });
    const Matrix<Real<T>> on_host = columns.clone(Memory::host);
    tridiagonal_.fill([&](Index i, Index j) { return on_host.local(j, i); });
  }

  /// Applies Q to the identity and checks B Q = Q T, where B is the band and T is tridiagonal.
  Sample apply() {
    KernelRunner runner(context_, q_.memory() == Memory::device);
    dist::BulgeQ q(runner.executor(), runner.workspace(), *reflectors_, vectors_.transposed());
    runner.time([&](Lane& lane) {
      lane.fill(vectors_.transposed(), 0);
      lane.fill(vectors_.part(0).diagonal(), 1);
    });
    const double seconds = runner.time([&](Lane&) { q.apply([](double) {}); });
    runner.time([&](Lane& lane) {
      vectors_.distribute();
      lane.copy(vectors_.distributed().local, block_of(q_));
    });
    return {seconds, app::distance(band_product(band_, app::product(q_, probe_)),
                                   app::product(q_, band_product(tridiagonal_, probe_)))};
  }

 private:
  template <Scalar Any>
  static Block block_of(const Matrix<Any>& a) {
    return api::view_of(a).local;
  }

  const Context& context_;
  Index n_;
  KernelRunner runner_;
  std::unique_ptr<dist::BulgeReflectors> reflectors_;
  Matrix<T> band_, tridiagonal_, q_, probe_;
  dist::Eigenvectors vectors_;
};

template <Scalar T>
void time_q(Fixture& fixture, const local::Diamonds& diamonds) {
  const Index n = diamonds.order;
  std::vector<Result> results{
      {{.routine = "apply-q",
        .rows = n,
        .cols = n,
        .operations = (is_complex<T> ? 8 : 2) * std::pow(static_cast<double>(n), 3),
        .residual_limit = fixture.residual_limit(n, n),
        .block = diamonds.band},
       "left"}};
  QTrial<T> trial(fixture, diamonds);
  run_interleaved({{results[0], [&] { return trial.apply(); }}}, fixture.request().repeats);
  fixture.report().print(variant_rows(results));
  fixture.report().add(results);
}

}  // namespace

void run_apply_q(Fixture& fixture) {
  const Request& request = fixture.request();
  const local::Tuning& tuning = runtime_of(fixture.context()).tuning();
  fixture.report().print(variant_heading());
  for (const Index n : request.sizes) {
    for (const Index band :
         request.inner_blocks.empty() ? std::vector{tuning.eigen.band} : request.inner_blocks) {
      const dist::EigenSizes sizes(tuning, fixture.type(), n, {}, band, {});
      app::with_scalar_type(request.type, [&]<Scalar T>() { time_q<T>(fixture, sizes.diamonds); });
    }
  }
}

}  // namespace rubato::bench
