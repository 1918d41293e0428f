// The peer that calls cuSOLVER's 64-bit routines and cuBLAS on one GPU. Handles and workspace are
// created before the timing starts. Copies of a host matrix are timed, as they are for Rubato.
#include <cstddef>

#include "bench/peers/cuda_libraries.hpp"
#include "bench/peers/cusolver_refining.hpp"
#include "bench/peers/peer.hpp"
#include "local/memory/block.hpp"

namespace rubato::bench {

namespace {

struct Sizes {
  std::size_t device = 0;
  std::size_t host = 0;
};

// These are the last arguments of each cuSOLVER factorization.
struct Workspace {
  explicit Workspace(Sizes sizes) : device(sizes.device), host(sizes.host) {}

  DeviceArray<std::byte> device;
  std::vector<std::byte> host;
  DeviceArray<int> info{1};
};

cublasFillMode_t fill_mode(Uplo uplo) {
  return uplo == Uplo::lower ? CUBLAS_FILL_MODE_LOWER : CUBLAS_FILL_MODE_UPPER;
}

/// Timed work that follows a routine, in place of copying A back to the host.
using Epilogue = std::function<void()>;

template <Scalar T, class Call>
void time_routine(const char* name, const OnDevice<T>& a, Sizes sizes, Stopwatch& watch,
                  const Epilogue& epilogue, Call call) {
  Workspace work(sizes);
  wait_for_device();
  watch.start();
  a.upload();
  check(call(work), name);
  epilogue ? epilogue() : a.download();
  wait_for_device();
  watch.stop();
  require_success(name, work.info.download().front());
}

/// Times a cuBLAS call, with the upload of its inputs and the download of its output.
template <Scalar T, class Call>
void time_blas(const char* name, std::initializer_list<const OnDevice<T>*> inputs,
               const OnDevice<T>& output, Stopwatch& watch, Call call) {
  wait_for_device();
  watch.start();
  for (const OnDevice<T>* input : inputs) input->upload();
  check(call(), name);
  output.download();
  wait_for_device();
  watch.stop();
}

template <class Value>
std::vector<double> first_values(const DeviceArray<Value>& values, Index count) {
  const std::vector<Value> all = values.download();
  return {all.begin(), all.begin() + count};
}

template <Scalar T>
class Cusolver : public Implementation<T> {
 public:
  explicit Cusolver(const Context& ours) {
    use_device_of(ours);
    blas_ = make_handle(cublasCreate, cublasDestroy);
    solver_ = make_handle(cusolverDnCreate, cusolverDnDestroy);
    params_ = make_handle(cusolverDnCreateParams, cusolverDnDestroyParams);
  }

  Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    potrf(OnDevice(a), a.rows(), uplo, watch);
    return Cholesky<T>::from_factors(a, uplo);
  }

  LU<T> lu(const Matrix<T>& a, Stopwatch& watch) override {
    const DeviceArray<Index> pivots(diagonal_size(a));
    getrf(OnDevice(a), a.rows(), a.cols(), pivots.data(), watch);
    return LU<T>::from_factors(a, pivots.download());
  }

  QR<T> qr(const Matrix<T>& a, Stopwatch& watch) override {
    const OnDevice matrix(a);
    const DeviceArray<T> tau(diagonal_size(a));
    const Sizes sizes = geqrf_sizes(a.rows(), a.cols(), matrix.data(), matrix.ld(), tau.data());
    time_routine("cusolverDnXgeqrf", matrix, sizes, watch, {}, [&](Workspace& work) {
      return geqrf(a.rows(), a.cols(), matrix.data(), matrix.ld(), tau.data(), work);
    });
    return QR<T>::from_factors(a, tau.download());
  }

  /// cuSOLVER has no pivoted QR, so this times its plain QR.
  PivotedQR<T> qrcp(const Matrix<T>& a, Stopwatch& watch) override {
    return as_pivoted(qr(a, watch));
  }

  /// cuSOLVER has no hetrf, so a complex matrix gets its LU.
  void ldl(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    if constexpr (is_complex<T>) {
      Implementation<T>::ldl(a, uplo, b, watch);
    } else {
      const OnDevice factors(a);
      sytrs(factors, uplo, sytrf(factors, uplo, watch), OnDevice(b));
    }
  }

  void cholesky_solve(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                      Stopwatch& watch) override {
    const OnDevice factor(a);
    const OnDevice solution(b);
    Stopwatch untimed;
    potrf(factor, a.rows(), uplo, untimed);
    time_routine(
        "cusolverDnXpotrs", factor, {}, watch, [&] { solution.download(); },
        [&](Workspace& work) {
          solution.upload();
          return potrs(factor, uplo, solution, work.info.data());
        });
  }

  void lu_solve(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const OnDevice factors(a);
    const OnDevice solution(b);
    const DeviceArray<Index> pivots(a.cols());
    Stopwatch untimed;
    getrf(factors, a.rows(), a.cols(), pivots.data(), untimed);
    time_routine(
        "cusolverDnXgetrs", factors, {}, watch, [&] { solution.download(); },
        [&](Workspace& work) {
          solution.upload();
          return getrs(factors, pivots.data(), solution, work.info.data());
        });
  }

  void cholesky_inverse(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    const OnDevice factor(a);
    Stopwatch untimed;
    potrf(factor, a.rows(), uplo, untimed);
    const auto call = [&](auto routine, auto... rest) {
      return routine(solver_.get(), fill_mode(uplo), narrow(a.rows()), native(factor.data()),
                     narrow(factor.ld()), rest...);
    };
    int size = 0;
    check(call(local::pick<T>(cusolverDnSpotri_bufferSize, cusolverDnDpotri_bufferSize,
                              cusolverDnCpotri_bufferSize, cusolverDnZpotri_bufferSize),
               &size),
          "cusolverDn?potri_bufferSize");
    const DeviceArray<T> array(size);
    time_routine("cusolverDn?potri", factor, {}, watch, {}, [&](Workspace& work) {
      return call(
          local::pick<T>(cusolverDnSpotri, cusolverDnDpotri, cusolverDnCpotri, cusolverDnZpotri),
          native(array.data()), size, work.info.data());
    });
  }

  /// cuSOLVER's gels refines and takes no wide matrix, so this follows the steps of LAPACK's. With
  /// A = Q R, X = inv(R) Q^H B. If A is wide, A^H = Q R and X = Q inv(R^H) B.
  Matrix<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const bool is_wide = a.rows() < a.cols();
    const Matrix<T> x = gels_array(a, b);
    const Index m = x.rows();
    const Index n = diagonal_size(a);
    const OnDevice matrix(a);
    const OnDevice solution(x);
    const DeviceArray<T> transpose(is_wide ? m * n : 0);
    const DeviceArray<T> tau(n);
    T* const factors = is_wide ? transpose.data() : matrix.data();
    const Index ld = is_wide ? m : matrix.ld();

    const auto ormqr = [&](auto routine, auto... rest) {
      return routine(solver_.get(), CUBLAS_SIDE_LEFT, is_wide ? CUBLAS_OP_N : adjoint, narrow(m),
                     narrow(x.cols()), narrow(n), native(factors), narrow(ld), native(tau.data()),
                     native(solution.data()), narrow(solution.ld()), rest...);
    };
    const auto solve_with_r = [&] {
      check(
          solve_triangular(Uplo::upper, is_wide ? adjoint : CUBLAS_OP_N, n, factors, ld, solution),
          "cublas?trsm_64");
    };
    int size = 0;
    check(ormqr(local::pick<T>(cusolverDnSormqr_bufferSize, cusolverDnDormqr_bufferSize,
                               cusolverDnCunmqr_bufferSize, cusolverDnZunmqr_bufferSize),
                &size),
          "cusolverDn?ormqr_bufferSize");
    const DeviceArray<T> array(size);

    const auto finish = [&] {
      if (!is_wide) solve_with_r();
      solution.download();
    };
    const Sizes sizes = geqrf_sizes(m, n, factors, ld, tau.data());
    time_routine("cusolverDn?ormqr", matrix, sizes, watch, finish, [&](Workspace& work) {
      solution.upload();
      if (is_wide) copy_adjoint(matrix, factors);
      check(geqrf(m, n, factors, ld, tau.data(), work), "cusolverDnXgeqrf");
      if (is_wide) solve_with_r();
      return ormqr(
          local::pick<T>(cusolverDnSormqr, cusolverDnDormqr, cusolverDnCunmqr, cusolverDnZunmqr),
          native(array.data()), size, work.info.data());
    });
    return x.submatrix(0, 0, a.cols(), x.cols());
  }

  void solve(Method method, const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x,
             Stopwatch& watch) override {
    copy(b, x);
    const OnDevice matrix(a);
    const OnDevice solution(x);
    if (route_ != "direct")
      return solve_by_refining(solver_.get(), route_, matrix, OnDevice(b), solution, a.rows(),
                               watch);
    const DeviceArray<Index> pivots(a.cols());
    const DeviceArray<int> info(1);
    const auto substitute = [&] {
      solution.upload();
      check(method == Method::lu ? getrs(matrix, pivots.data(), solution, info.data())
                                 : potrs(matrix, Uplo::lower, solution, info.data()),
            "cuSOLVER's solve");
      solution.download();
    };
    if (method == Method::lu)
      return getrf(matrix, a.rows(), a.cols(), pivots.data(), watch, substitute);
    potrf(matrix, a.rows(), Uplo::lower, watch, substitute);
  }

  std::vector<std::string> routes(Index n) const override {
    // cuSOLVER's mixed-precision solver uses 32-bit sizes, and fails at order 65536.
    if (n * n > std::numeric_limits<int>::max()) return {"direct"};
    return {"direct", "fp32", "tf32", "fp16"};
  }

  void select_route(const std::string& route) override { route_ = route; }

  std::vector<double> eig(const Matrix<T>& a, Index vectors, Stopwatch& watch) override {
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    const auto job = vectors > 0 ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
    const Index n = a.rows();
    const OnDevice matrix(a);
    const DeviceArray<Real<T>> values(n);
    Real<T> no_bound = 0;
    Index found = n;
    const auto call = [&](auto for_all, auto for_lowest, auto... rest) {
      if (vectors == 0 || vectors == n)
        return for_all(solver_.get(), params_.get(), job, lower, n, type, matrix.data(),
                       matrix.ld(), real, values.data(), type, rest...);
      return for_lowest(solver_.get(), params_.get(), job, CUSOLVER_EIG_RANGE_I, lower, n, type,
                        matrix.data(), matrix.ld(), &no_bound, &no_bound, 1, vectors, &found, real,
                        values.data(), type, rest...);
    };
    Sizes sizes;
    check(
        call(cusolverDnXsyevd_bufferSize, cusolverDnXsyevdx_bufferSize, &sizes.device, &sizes.host),
        "cusolverDnXsyevd_bufferSize");
    time_routine(
        "cusolverDnXsyevd", matrix, sizes, watch, vectors > 0 ? Epilogue{} : [] {},
        [&](Workspace& work) {
          return call(cusolverDnXsyevd, cusolverDnXsyevdx, work.device.data(), sizes.device,
                      work.host.data(), sizes.host, work.info.data());
        });
    return first_values(values, found);
  }

  std::vector<double> eig_pair(const Matrix<T>& a, const Matrix<T>& b, Index vectors,
                               Stopwatch& watch) override {
    constexpr auto lower = CUBLAS_FILL_MODE_LOWER;
    constexpr auto job = CUSOLVER_EIG_MODE_VECTOR;
    const int n = narrow(a.rows());
    const OnDevice matrix(a);
    const OnDevice definite(b);
    const DeviceArray<Real<T>> values(n);
    int found = n;
    const auto call = [&](auto for_all, auto for_lowest, auto... rest) {
      if (vectors == n)
        return for_all(solver_.get(), CUSOLVER_EIG_TYPE_1, job, lower, n, native(matrix.data()),
                       narrow(matrix.ld()), native(definite.data()), narrow(definite.ld()),
                       values.data(), rest...);
      return for_lowest(solver_.get(), CUSOLVER_EIG_TYPE_1, job, CUSOLVER_EIG_RANGE_I, lower, n,
                        native(matrix.data()), narrow(matrix.ld()), native(definite.data()),
                        narrow(definite.ld()), 0, 0, 1, narrow(vectors), &found, values.data(),
                        rest...);
    };
    int size = 0;
    check(call(local::pick<T>(cusolverDnSsygvd_bufferSize, cusolverDnDsygvd_bufferSize,
                              cusolverDnChegvd_bufferSize, cusolverDnZhegvd_bufferSize),
               local::pick<T>(cusolverDnSsygvdx_bufferSize, cusolverDnDsygvdx_bufferSize,
                              cusolverDnChegvdx_bufferSize, cusolverDnZhegvdx_bufferSize),
               &size),
          "cusolverDn?sygvd_bufferSize");
    const DeviceArray<T> array(size);
    time_routine("cusolverDn?sygvd", matrix, {}, watch, {}, [&](Workspace& work) {
      definite.upload();
      return call(
          local::pick<T>(cusolverDnSsygvd, cusolverDnDsygvd, cusolverDnChegvd, cusolverDnZhegvd),
          local::pick<T>(cusolverDnSsygvdx, cusolverDnDsygvdx, cusolverDnChegvdx,
                         cusolverDnZhegvdx),
          native(array.data()), size, work.info.data());
    });
    return first_values(values, found);
  }

  std::vector<double> svd(const Matrix<T>& a, const Matrix<T>& u, const Matrix<T>& v,
                          Stopwatch& watch) override {
    constexpr int thin = 1;
    const OnDevice matrix(a);
    const OnDevice left(u);
    const OnDevice right(v);
    const DeviceArray<Real<T>> values(diagonal_size(a));
    const auto call = [&](auto routine, auto... rest) {
      return routine(solver_.get(), params_.get(), CUSOLVER_EIG_MODE_VECTOR, thin, a.rows(),
                     a.cols(), type, matrix.data(), matrix.ld(), real, values.data(), type,
                     left.data(), left.ld(), type, right.data(), right.ld(), type, rest...);
    };
    Sizes sizes;
    check(call(cusolverDnXgesvdp_bufferSize, &sizes.device, &sizes.host),
          "cusolverDnXgesvdp_bufferSize");
    const auto download = [&] {
      left.download();
      right.download();
    };
    double perturbation = 0;
    time_routine("cusolverDnXgesvdp", matrix, sizes, watch, download, [&](Workspace& work) {
      return call(cusolverDnXgesvdp, work.device.data(), sizes.device, work.host.data(), sizes.host,
                  work.info.data(), &perturbation);
    });
    return first_values(values, diagonal_size(a));
  }

  void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Stopwatch& watch) override {
    constexpr auto compute = std::same_as<Real<T>, float> ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_64F;
    const OnDevice left(a);
    const OnDevice right(b);
    const OnDevice result(c);
    time_blas("cublasGemmEx_64", {&left, &right}, result, watch, [&] {
      return cublasGemmEx_64(blas_.get(), CUBLAS_OP_N, CUBLAS_OP_N, c.rows(), c.cols(), a.cols(),
                             &one, left.data(), type, left.ld(), right.data(), type, right.ld(),
                             &zero, result.data(), type, result.ld(), compute, CUBLAS_GEMM_DEFAULT);
    });
  }

  void hemm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, const Matrix<T>& c,
            Stopwatch& watch) override {
    const OnDevice left(a);
    const OnDevice right(b);
    const OnDevice result(c);
    time_blas("cublas?hemm_64", {&left, &right}, result, watch, [&] {
      return local::pick<T>(cublasSsymm_64, cublasDsymm_64, cublasChemm_64, cublasZhemm_64)(
          blas_.get(), CUBLAS_SIDE_LEFT, fill_mode(uplo), c.rows(), c.cols(), native(&one),
          native(left.data()), left.ld(), native(right.data()), right.ld(), native(&zero),
          native(result.data()), result.ld());
    });
  }

  void herk(const Matrix<T>& b, Uplo uplo, const Matrix<T>& c, Stopwatch& watch) override {
    const OnDevice columns(b);
    const OnDevice result(c);
    const Real<T> alpha = 1;
    const Real<T> beta = 0;
    time_blas("cublas?herk_64", {&columns}, result, watch, [&] {
      return local::pick<T>(cublasSsyrk_64, cublasDsyrk_64, cublasCherk_64, cublasZherk_64)(
          blas_.get(), fill_mode(uplo), CUBLAS_OP_N, b.rows(), b.cols(), &alpha,
          native(columns.data()), columns.ld(), &beta, native(result.data()), result.ld());
    });
  }

  /// cuBLAS's trmm has a separate output, which here is B itself, as in the BLAS.
  void trmm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    const OnDevice triangle(a);
    const OnDevice result(b);
    time_blas("cublas?trmm_64", {&triangle, &result}, result, watch, [&] {
      return local::pick<T>(cublasStrmm_64, cublasDtrmm_64, cublasCtrmm_64, cublasZtrmm_64)(
          blas_.get(), CUBLAS_SIDE_LEFT, fill_mode(uplo), CUBLAS_OP_N, CUBLAS_DIAG_NON_UNIT,
          b.rows(), b.cols(), native(&one), native(triangle.data()), triangle.ld(),
          native(result.data()), result.ld(), native(result.data()), result.ld());
    });
  }

  void trsm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    const OnDevice triangle(a);
    const OnDevice result(b);
    time_blas("cublas?trsm_64", {&triangle, &result}, result, watch, [&] {
      return solve_triangular(uplo, CUBLAS_OP_N, a.rows(), triangle.data(), triangle.ld(), result);
    });
  }

 private:
  static constexpr cudaDataType type =
      local::pick<T>(CUDA_R_32F, CUDA_R_64F, CUDA_C_32F, CUDA_C_64F);
  static constexpr cudaDataType real = sizeof(Real<T>) == 4 ? CUDA_R_32F : CUDA_R_64F;
  static constexpr cublasOperation_t adjoint = is_complex<T> ? CUBLAS_OP_C : CUBLAS_OP_T;
  // cuBLAS's complex types are aligned to their size, which std::complex is not.
  alignas(sizeof(T)) static constexpr T one{1};
  alignas(sizeof(T)) static constexpr T zero{0};

  // The typed routines take CUDA's own complex types.
  using Native = decltype(local::pick<T>(float{}, double{}, cuComplex{}, cuDoubleComplex{}));
  static Native* native(T* data) { return reinterpret_cast<Native*>(data); }
  static const Native* native(const T* data) { return reinterpret_cast<const Native*>(data); }

  void potrf(const OnDevice<T>& a, Index n, Uplo uplo, Stopwatch& watch,
             const Epilogue& epilogue = {}) {
    const auto fill = fill_mode(uplo);
    Sizes sizes;
    check(cusolverDnXpotrf_bufferSize(solver_.get(), params_.get(), fill, n, type, a.data(), a.ld(),
                                      type, &sizes.device, &sizes.host),
          "cusolverDnXpotrf_bufferSize");
    time_routine("cusolverDnXpotrf", a, sizes, watch, epilogue, [&](Workspace& work) {
      return cusolverDnXpotrf(solver_.get(), params_.get(), fill, n, type, a.data(), a.ld(), type,
                              work.device.data(), sizes.device, work.host.data(), sizes.host,
                              work.info.data());
    });
  }

  void getrf(const OnDevice<T>& a, Index m, Index n, Index* pivots, Stopwatch& watch,
             const Epilogue& epilogue = {}) {
    Sizes sizes;
    check(cusolverDnXgetrf_bufferSize(solver_.get(), params_.get(), m, n, type, a.data(), a.ld(),
                                      type, &sizes.device, &sizes.host),
          "cusolverDnXgetrf_bufferSize");
    time_routine("cusolverDnXgetrf", a, sizes, watch, epilogue, [&](Workspace& work) {
      return cusolverDnXgetrf(solver_.get(), params_.get(), m, n, type, a.data(), a.ld(), pivots,
                              type, work.device.data(), sizes.device, work.host.data(), sizes.host,
                              work.info.data());
    });
  }

  // Returns the pivots.
  std::vector<int> sytrf(const OnDevice<T>& a, Uplo uplo, Stopwatch& watch) {
    const int n = narrow(a.rows());
    int size = 0;
    check(local::pick<T>(cusolverDnSsytrf_bufferSize, cusolverDnDsytrf_bufferSize,
                         cusolverDnCsytrf_bufferSize, cusolverDnZsytrf_bufferSize)(
              solver_.get(), n, native(a.data()), narrow(a.ld()), &size),
          "cusolverDn?sytrf_bufferSize");
    const DeviceArray<T> array(size);
    const DeviceArray<int> pivots(n);
    time_routine("cusolverDn?sytrf", a, {}, watch, {}, [&](Workspace& work) {
      return local::pick<T>(cusolverDnSsytrf, cusolverDnDsytrf, cusolverDnCsytrf, cusolverDnZsytrf)(
          solver_.get(), fill_mode(uplo), n, native(a.data()), narrow(a.ld()), pivots.data(),
          native(array.data()), size, work.info.data());
    });
    return pivots.download();
  }

  // The solve takes pivots of 64 bits, although the factorization gives 32.
  void sytrs(const OnDevice<T>& a, Uplo uplo, const std::vector<int>& pivots,
             const OnDevice<T>& b) {
    const DeviceArray<Index> wide_pivots(pivots.size());
    wide_pivots.upload({pivots.begin(), pivots.end()});
    const auto call = [&](auto routine, auto... rest) {
      return routine(solver_.get(), fill_mode(uplo), b.rows(), b.cols(), type, a.data(), a.ld(),
                     wide_pivots.data(), type, b.data(), b.ld(), rest...);
    };
    Sizes sizes;
    check(call(cusolverDnXsytrs_bufferSize, &sizes.device, &sizes.host),
          "cusolverDnXsytrs_bufferSize");
    Stopwatch untimed;
    time_routine("cusolverDnXsytrs", b, sizes, untimed, {}, [&](Workspace& work) {
      return call(cusolverDnXsytrs, work.device.data(), sizes.device, work.host.data(), sizes.host,
                  work.info.data());
    });
  }

  cusolverStatus_t potrs(const OnDevice<T>& a, Uplo uplo, const OnDevice<T>& b, int* info) {
    return cusolverDnXpotrs(solver_.get(), params_.get(), fill_mode(uplo), b.rows(), b.cols(), type,
                            a.data(), a.ld(), type, b.data(), b.ld(), info);
  }

  cusolverStatus_t getrs(const OnDevice<T>& a, const Index* pivots, const OnDevice<T>& b,
                         int* info) {
    return cusolverDnXgetrs(solver_.get(), params_.get(), CUBLAS_OP_N, b.rows(), b.cols(), type,
                            a.data(), a.ld(), pivots, type, b.data(), b.ld(), info);
  }

  // Overwrites the first n rows of B with inv(op(A)) B.
  cublasStatus_t solve_triangular(Uplo uplo, cublasOperation_t op, Index n, const T* a, Index ld,
                                  const OnDevice<T>& b) {
    return local::pick<T>(cublasStrsm_64, cublasDtrsm_64, cublasCtrsm_64, cublasZtrsm_64)(
        blas_.get(), CUBLAS_SIDE_LEFT, fill_mode(uplo), op, CUBLAS_DIAG_NON_UNIT, n, b.cols(),
        native(&one), native(a), ld, native(b.data()), b.ld());
  }

  Sizes geqrf_sizes(Index m, Index n, const T* a, Index ld, const T* tau) {
    Sizes sizes;
    check(cusolverDnXgeqrf_bufferSize(solver_.get(), params_.get(), m, n, type, a, ld, type, tau,
                                      type, &sizes.device, &sizes.host),
          "cusolverDnXgeqrf_bufferSize");
    return sizes;
  }

  cusolverStatus_t geqrf(Index m, Index n, T* a, Index ld, T* tau, Workspace& work) {
    return cusolverDnXgeqrf(solver_.get(), params_.get(), m, n, type, a, ld, type, tau, type,
                            work.device.data(), work.device.bytes(), work.host.data(),
                            work.host.size(), work.info.data());
  }

  // Writes A^H to an array whose leading dimension is its number of rows.
  void copy_adjoint(const OnDevice<T>& a, T* to) {
    check(local::pick<T>(cublasSgeam_64, cublasDgeam_64, cublasCgeam_64, cublasZgeam_64)(
              blas_.get(), adjoint, CUBLAS_OP_N, a.cols(), a.rows(), native(&one), native(a.data()),
              a.ld(), native(&zero), native(to), a.cols(), native(to), a.cols()),
          "cublas?geam_64");
  }

  std::string route_ = "direct";
  std::shared_ptr<cublasContext> blas_;
  std::shared_ptr<cusolverDnContext> solver_;
  std::shared_ptr<cusolverDnParams> params_;
};

}  // namespace

extern "C" const Peer rubato_bench_peer = Peer::of<Cusolver>(PeerKind::one_gpu);

}  // namespace rubato::bench
