// The peer that calls LAPACK, with a threaded BLAS, on one rank.
#include <vector>

#include "bench/peers/blas_threads.hpp"
#include "bench/peers/lapack_routines.hpp"
#include "bench/peers/peer.hpp"
#include "bench/peers/work_array.hpp"
#include "local/memory/block.hpp"
#include "support/narrow.hpp"

namespace rubato::bench {

namespace {

template <Scalar T>
class Lapack : public Implementation<T> {
 public:
  explicit Lapack(const Context& ours) : threads_(threads_of_this_rank(ours)) {}

  Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    const auto potrf = local::pick<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_);
    const BlasThreads threads(threads_);
    int info = 0;
    watch.start();
    potrf(letter_of(uplo), narrow(a.rows()), a.data(), narrow(a.ld()), info, 1);
    watch.stop();
    require_success("potrf", info);
    return Cholesky<T>::from_factors(a, uplo);
  }

  LU<T> lu(const Matrix<T>& a, Stopwatch& watch) override {
    const auto getrf = local::pick<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_);
    const BlasThreads threads(threads_);
    std::vector<int> pivots(diagonal_size(a));
    int info = 0;
    watch.start();
    getrf(narrow(a.rows()), narrow(a.cols()), a.data(), narrow(a.ld()), pivots.data(), info);
    watch.stop();
    require_success("getrf", info);
    return LU<T>::from_factors(a, {pivots.begin(), pivots.end()});
  }

  QR<T> qr(const Matrix<T>& a, Stopwatch& watch) override {
    const BlasThreads threads(threads_);
    std::vector<T> tau(diagonal_size(a));
    int info = 0;
    const auto geqrf = [&](T* work, int work_size) {
      local::pick<T>(sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_)(narrow(a.rows()), narrow(a.cols()),
                                                         a.data(), narrow(a.ld()), tau.data(), work,
                                                         work_size, info);
    };
    time_with_workspace<T>(watch, geqrf);
    require_success("geqrf", info);
    return QR<T>::from_factors(a, tau);
  }

  PivotedQR<T> qrcp(const Matrix<T>& a, Stopwatch& watch) override {
    const BlasThreads threads(threads_);
    std::vector<T> tau(diagonal_size(a));
    std::vector<int> columns(a.cols());
    std::vector<Real<T>> norms(2 * a.cols());
    int info = 0;
    const auto geqp3 = [&](T* work, int work_size) {
      with_real_work<T>(norms, [&](auto... real_work) {
        local::pick<T>(sgeqp3_, dgeqp3_, cgeqp3_, zgeqp3_)(
            narrow(a.rows()), narrow(a.cols()), a.data(), narrow(a.ld()), columns.data(),
            tau.data(), work, work_size, real_work..., info);
      });
    };
    time_with_workspace<T>(watch, geqp3);
    require_success("geqp3", info);
    for (int& column : columns) --column;
    return PivotedQR<T>::from_factors(a, {columns.begin(), columns.end()}, tau, diagonal_size(a));
  }

  void ldl(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    const auto sytrf = local::pick<T>(ssytrf_, dsytrf_, chetrf_, zhetrf_);
    const auto sytrs = local::pick<T>(ssytrs_, dsytrs_, chetrs_, zhetrs_);
    const BlasThreads threads(threads_);
    const int n = narrow(a.rows());
    std::vector<int> pivots(n);
    int info = 0;
    time_with_workspace<T>(watch, [&](T* work, int work_size) {
      sytrf(letter_of(uplo), n, a.data(), narrow(a.ld()), pivots.data(), work, work_size, info, 1);
    });
    require_success("sytrf", info);
    sytrs(letter_of(uplo), n, narrow(b.cols()), a.data(), narrow(a.ld()), pivots.data(), b.data(),
          narrow(b.ld()), info, 1);
    require_success("sytrs", info);
  }

  void cholesky_solve(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                      Stopwatch& watch) override {
    const auto potrs = local::pick<T>(spotrs_, dpotrs_, cpotrs_, zpotrs_);
    Stopwatch untimed;
    cholesky(a, uplo, untimed);
    const BlasThreads threads(threads_);
    int info = 0;
    watch.time([&] {
      potrs(letter_of(uplo), narrow(a.rows()), narrow(b.cols()), a.data(), narrow(a.ld()), b.data(),
            narrow(b.ld()), info, 1);
    });
    require_success("potrs", info);
  }

  void lu_solve(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const auto getrs = local::pick<T>(sgetrs_, dgetrs_, cgetrs_, zgetrs_);
    Stopwatch untimed;
    const LU<T> factors = lu(a, untimed);
    const std::vector<int> pivots(factors.pivots().begin(), factors.pivots().end());
    const BlasThreads threads(threads_);
    int info = 0;
    watch.time([&] {
      getrs("N", narrow(a.rows()), narrow(b.cols()), a.data(), narrow(a.ld()), pivots.data(),
            b.data(), narrow(b.ld()), info, 1);
    });
    require_success("getrs", info);
  }

  void cholesky_inverse(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    const auto potri = local::pick<T>(spotri_, dpotri_, cpotri_, zpotri_);
    Stopwatch untimed;
    cholesky(a, uplo, untimed);
    const BlasThreads threads(threads_);
    int info = 0;
    watch.time(
        [&] { potri(letter_of(uplo), narrow(a.rows()), a.data(), narrow(a.ld()), info, 1); });
    require_success("potri", info);
  }

  Matrix<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const auto gels = local::pick<T>(sgels_, dgels_, cgels_, zgels_);
    const Matrix<T> x = gels_array(a, b);
    const BlasThreads threads(threads_);
    int info = 0;
    time_with_workspace<T>(watch, [&](T* work, int work_size) {
      gels("N", narrow(a.rows()), narrow(a.cols()), narrow(x.cols()), a.data(), narrow(a.ld()),
           x.data(), narrow(x.ld()), work, work_size, info, 1);
    });
    require_success("gels", info);
    return x.submatrix(0, 0, a.cols(), x.cols());
  }

  std::vector<double> eig(const Matrix<T>& a, Index vectors, Stopwatch& watch) override {
    return timed_eig("syevd", a.rows(), vectors > 0, watch, [&](auto&&... rest) {
      local::pick<T>(ssyevd_, dsyevd_, cheevd_, zheevd_)(
          vectors > 0 ? "V" : "N", "L", narrow(a.rows()), a.data(), narrow(a.ld()), rest..., 1, 1);
    });
  }

  std::vector<double> eig_pair(const Matrix<T>& a, const Matrix<T>& b, Index /*vectors*/,
                               Stopwatch& watch) override {
    return timed_eig("sygvd", a.rows(), true, watch, [&](auto&&... rest) {
      local::pick<T>(ssygvd_, dsygvd_, chegvd_, zhegvd_)(1, "V", "L", narrow(a.rows()), a.data(),
                                                         narrow(a.ld()), b.data(), narrow(b.ld()),
                                                         rest..., 1, 1);
    });
  }

  std::vector<double> svd(const Matrix<T>& a, const Matrix<T>& u, const Matrix<T>& v,
                          Stopwatch& watch) override {
    const Index k = diagonal_size(a);
    const Index longer = std::max(a.rows(), a.cols());
    const Matrix<T> vt = zeros_like(a, k, a.cols());
    const BlasThreads threads(threads_);
    std::vector<Real<T>> values(k);
    std::vector<Real<T>> real_work(is_complex<T> ? k * std::max(5 * k + 7, 2 * (longer + k) + 1)
                                                 : 0);
    std::vector<int> integer_work(8 * k);
    int info = 0;
    time_with_workspace<T>(watch, [&](T* work, int work_size) {
      with_real_work<T>(real_work, [&](auto... real_array) {
        local::pick<T>(sgesdd_, dgesdd_, cgesdd_, zgesdd_)(
            "S", narrow(a.rows()), narrow(a.cols()), a.data(), narrow(a.ld()), values.data(),
            u.data(), narrow(u.ld()), vt.data(), narrow(vt.ld()), work, work_size, real_array...,
            integer_work.data(), info, 1);
      });
    });
    require_success("gesdd", info);
    copy(vt, v, Op::adjoint);
    return {values.begin(), values.end()};
  }

  void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Stopwatch& watch) override {
    const auto multiply = local::pick<T>(sgemm_, dgemm_, cgemm_, zgemm_);
    const BlasThreads threads(threads_);
    watch.time([&] {
      multiply("N", "N", narrow(c.rows()), narrow(c.cols()), narrow(a.cols()), &one, a.data(),
               narrow(a.ld()), b.data(), narrow(b.ld()), &zero, c.data(), narrow(c.ld()), 1, 1);
    });
  }

  void hemm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, const Matrix<T>& c,
            Stopwatch& watch) override {
    const auto multiply = local::pick<T>(ssymm_, dsymm_, chemm_, zhemm_);
    const BlasThreads threads(threads_);
    watch.time([&] {
      multiply("L", letter_of(uplo), narrow(c.rows()), narrow(c.cols()), &one, a.data(),
               narrow(a.ld()), b.data(), narrow(b.ld()), &zero, c.data(), narrow(c.ld()), 1, 1);
    });
  }

  void herk(const Matrix<T>& b, Uplo uplo, const Matrix<T>& c, Stopwatch& watch) override {
    const auto update = local::pick<T>(ssyrk_, dsyrk_, cherk_, zherk_);
    const BlasThreads threads(threads_);
    watch.time([&] {
      update(letter_of(uplo), "N", narrow(b.rows()), narrow(b.cols()), &one, b.data(),
             narrow(b.ld()), &zero, c.data(), narrow(c.ld()), 1, 1);
    });
  }

  void trmm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    time_triangular(local::pick<T>(strmm_, dtrmm_, ctrmm_, ztrmm_), a, uplo, b, watch);
  }

  void trsm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    time_triangular(local::pick<T>(strsm_, dtrsm_, ctrsm_, ztrsm_), a, uplo, b, watch);
  }

 private:
  // herk reads only the real parts of these.
  static constexpr T one{1};
  static constexpr T zero{0};

  void time_triangular(Trsm* routine, const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                       Stopwatch& watch) const {
    const BlasThreads threads(threads_);
    watch.time([&] {
      routine("L", letter_of(uplo), "N", "N", narrow(b.rows()), narrow(b.cols()), &one, a.data(),
              narrow(a.ld()), b.data(), narrow(b.ld()), 1, 1, 1, 1);
    });
  }

  // Times `solve(values, work arrays..., info)`, which finds all eigenvalues by divide and conquer.
  template <class Solve>
  std::vector<double> timed_eig(const char* name, Index n, bool with_vectors, Stopwatch& watch,
                                Solve solve) const {
    const BlasThreads threads(threads_);
    std::vector<Real<T>> values(n);
    // The workspace query leaves no room for a blocked back-transformation, which takes up to 64
    // more columns and a 65 x 64 triangular factor.
    const Index squares = with_vectors ? 2 * n * n : 0;
    std::vector<T> work(squares + 70 * n + Index{65} * 64);
    std::vector<Real<T>> real_work(is_complex<T> ? squares + 5 * n + 1 : 0);
    std::vector<int> integer_work(5 * n + 3);
    int info = 0;
    const auto call = [&](auto... real_arrays) {
      solve(values.data(), work.data(), narrow(work.size()), real_arrays..., integer_work.data(),
            narrow(integer_work.size()), info);
    };
    watch.start();
    if constexpr (is_complex<T>) {
      call(real_work.data(), narrow(real_work.size()));
    } else {
      call();
    }
    watch.stop();
    require_success(name, info);
    return {values.begin(), values.end()};
  }

  int threads_;
};

}  // namespace

extern "C" const Peer rubato_bench_peer = Peer::of<Lapack>(PeerKind::one_host);

}  // namespace rubato::bench
