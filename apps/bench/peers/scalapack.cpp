// The peer that calls ScaLAPACK, with the grid and block size of the matrix that it is given.
// Linked behind librubato_scalapack, the same code makes the module that times the drop-in.
#include <array>
#include <cstddef>
#include <optional>
#include <vector>

#include "bench/peers/blas_threads.hpp"
#include "bench/peers/peer.hpp"
#include "bench/peers/work_array.hpp"
#include "local/memory/block.hpp"
#include "support/narrow.hpp"

// Fortran takes every argument by reference, and the length of each string after the last one.
extern "C" {
using Descriptor = std::array<int, 9>;
using Ppotrf = void(const char* uplo, const int& n, void* a, const int& i, const int& j,
                    const Descriptor&, int& info, std::size_t);
using Pgetrf = void(const int& m, const int& n, void* a, const int& i, const int& j,
                    const Descriptor&, int* pivots, int& info);
using Ppotrs = void(const char* uplo, const int& n, const int& nrhs, const void* a, const int& ia,
                    const int& ja, const Descriptor&, void* b, const int& ib, const int& jb,
                    const Descriptor&, int& info, std::size_t);
using Pgetrs = void(const char* op, const int& n, const int& nrhs, const void* a, const int& ia,
                    const int& ja, const Descriptor&, int* pivots, void* b, const int& ib,
                    const int& jb, const Descriptor&, int& info, std::size_t);
using Pgels = void(const char* op, const int& m, const int& n, const int& nrhs, void* a,
                   const int& ia, const int& ja, const Descriptor&, void* b, const int& ib,
                   const int& jb, const Descriptor&, void* work, const int& work_size, int& info,
                   std::size_t);
using Pgeqrf = void(const int& m, const int& n, void* a, const int& i, const int& j,
                    const Descriptor&, void* tau, void* work, const int& work_size, int& info);
using RealPgeqpf = void(const int& m, const int& n, void* a, const int& i, const int& j,
                        const Descriptor&, int* columns, void* tau, void* work,
                        const int& work_size, int& info);
using ComplexPgeqpf = void(const int& m, const int& n, void* a, const int& i, const int& j,
                           const Descriptor&, int* columns, void* tau, void* work,
                           const int& work_size, void* real_work, const int& real_work_size,
                           int& info);
using Pgemm = void(const char* op_a, const char* op_b, const int& m, const int& n, const int& k,
                   const void* alpha, const void* a, const int& ia, const int& ja,
                   const Descriptor&, const void* b, const int& ib, const int& jb,
                   const Descriptor&, const void* beta, void* c, const int& ic, const int& jc,
                   const Descriptor&);
using Phemm = void(const char* side, const char* uplo, const int& m, const int& n,
                   const void* alpha, const void* a, const int& ia, const int& ja,
                   const Descriptor&, const void* b, const int& ib, const int& jb,
                   const Descriptor&, const void* beta, void* c, const int& ic, const int& jc,
                   const Descriptor&);
using Pherk = void(const char* uplo, const char* op, const int& n, const int& k, const void* alpha,
                   const void* a, const int& ia, const int& ja, const Descriptor&, const void* beta,
                   void* c, const int& ic, const int& jc, const Descriptor&);
using Ptrsm = void(const char* side, const char* uplo, const char* op, const char* diag,
                   const int& m, const int& n, const void* alpha, const void* a, const int& ia,
                   const int& ja, const Descriptor&, void* b, const int& ib, const int& jb,
                   const Descriptor&);
using Phegst = void(const int& pencil, const char* uplo, const int& n, void* a, const int& ia,
                    const int& ja, const Descriptor&, const void* b, const int& ib, const int& jb,
                    const Descriptor&, void* scale, int& info, std::size_t);
using Psyevd = void(const char* job, const char* uplo, const int& n, void* a, const int& ia,
                    const int& ja, const Descriptor&, void* values, void* z, const int& iz,
                    const int& jz, const Descriptor&, void* work, const int& work_size,
                    int* integer_work, const int& integer_work_size, int& info, std::size_t,
                    std::size_t);
using Pheevd = void(const char* job, const char* uplo, const int& n, void* a, const int& ia,
                    const int& ja, const Descriptor&, void* values, void* z, const int& iz,
                    const int& jz, const Descriptor&, void* work, const int& work_size,
                    void* real_work, const int& real_work_size, int* integer_work,
                    const int& integer_work_size, int& info, std::size_t, std::size_t);
using RealPgesvd = void(const char* job_u, const char* job_vt, const int& m, const int& n, void* a,
                        const int& ia, const int& ja, const Descriptor&, void* values, void* u,
                        const int& iu, const int& ju, const Descriptor&, void* vt, const int& ivt,
                        const int& jvt, const Descriptor&, void* work, const int& work_size,
                        int& info, std::size_t, std::size_t);
using ComplexPgesvd = void(const char* job_u, const char* job_vt, const int& m, const int& n,
                           void* a, const int& ia, const int& ja, const Descriptor&, void* values,
                           void* u, const int& iu, const int& ju, const Descriptor&, void* vt,
                           const int& ivt, const int& jvt, const Descriptor&, void* work,
                           const int& work_size, void* real_work, int& info, std::size_t,
                           std::size_t);
RealPgesvd psgesvd_, pdgesvd_;
ComplexPgesvd pcgesvd_, pzgesvd_;
Psyevd pssyevd_, pdsyevd_;
Pheevd pcheevd_, pzheevd_;
Ppotrf pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_;
Ppotrf pspotri_, pdpotri_, pcpotri_, pzpotri_;
Ppotrs pspotrs_, pdpotrs_, pcpotrs_, pzpotrs_;
Pgetrs psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_;
Pgels psgels_, pdgels_, pcgels_, pzgels_;
Pgetrf psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_;
Pgeqrf psgeqrf_, pdgeqrf_, pcgeqrf_, pzgeqrf_;
RealPgeqpf psgeqpf_, pdgeqpf_;
ComplexPgeqpf pcgeqpf_, pzgeqpf_;
Pgemm psgemm_, pdgemm_, pcgemm_, pzgemm_;
Phemm pssymm_, pdsymm_, pchemm_, pzhemm_;
Pherk pssyrk_, pdsyrk_, pcherk_, pzherk_;
Ptrsm pstrmm_, pdtrmm_, pctrmm_, pztrmm_;
Ptrsm pstrsm_, pdtrsm_, pctrsm_, pztrsm_;
Phegst pssygst_, pdsygst_, pchegst_, pzhegst_;

void Cblacs_get(int context, int what, int* value);
void Cblacs_gridinit(int* context, const char* order, int rows, int cols);
void Cblacs_barrier(int context, const char* scope);
void Cblacs_gridexit(int context);
}

namespace rubato::bench {

namespace {

class BlacsGrid {
 public:
  explicit BlacsGrid(GridShape shape) : shape_(shape) {
    Cblacs_get(-1, 0, &context_);
    Cblacs_gridinit(&context_, "Row", shape.rows, shape.cols);
    // The first message of a communicator connects it, which should not be timed.
    for (const char* scope : {"Row", "Column", "All"}) Cblacs_barrier(context_, scope);
  }

  ~BlacsGrid() { Cblacs_gridexit(context_); }
  BlacsGrid(const BlacsGrid&) = delete;
  BlacsGrid& operator=(const BlacsGrid&) = delete;

  GridShape shape() const { return shape_; }

  template <Scalar T>
  Descriptor describe(const Matrix<T>& a) const {
    const Axis& rows = a.row_axis();
    const Axis& cols = a.col_axis();
    // ScaLAPACK indexes a rank's local part with an int. Every rank checks the largest local part,
    // so that all of them throw together.
    narrow(rows.seen_from(rows.source).local_size() * cols.seen_from(cols.source).local_size());
    constexpr int dense = 1;
    return {dense,
            context_,
            narrow(rows.size),
            narrow(cols.size),
            narrow(rows.block),
            narrow(cols.block),
            rows.source,
            cols.source,
            narrow(a.ld())};
  }

 private:
  GridShape shape_;
  int context_ = 0;
};

// Gathers on every rank a vector that is distributed along `axis`. Only the ranks that set
// `contributes` supply entries.
template <class Whole, class Part>
std::vector<Whole> gather(const std::vector<Part>& part, const Axis& axis, bool contributes) {
  std::vector<Whole> whole(axis.size);
  if (contributes) {
    for (Index i = 0; i < axis.local_size(); ++i) whole[axis.global(i)] = part[i];
  }
  MPI_Allreduce(MPI_IN_PLACE, whole.data(), narrow(whole.size() * sizeof(Whole)), MPI_BYTE, MPI_BOR,
                MPI_COMM_WORLD);
  return whole;
}

template <Scalar T>
std::vector<T> gather_tau(const Matrix<T>& a, const std::vector<T>& tau) {
  return gather<T>(tau, a.col_axis().slice(0, diagonal_size(a)), a.context().grid_row() == 0);
}

void require_success_everywhere(const char* routine, int info) {
  std::array<int, 2> extremes{info, -info};
  MPI_Allreduce(MPI_IN_PLACE, extremes.data(), 2, MPI_INT, MPI_MAX, MPI_COMM_WORLD);
  require_success(routine, extremes[0] > 0 ? extremes[0] : -extremes[1]);
}

template <Scalar T>
class Scalapack : public Implementation<T> {
 public:
  explicit Scalapack(const Context& ours) : threads_(threads_of_this_rank(ours)) {}

  Cholesky<T> cholesky(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    const auto potrf = local::pick<T>(pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    const Descriptor descriptor = grid.describe(a);
    int info = 0;
    watch.start();
    potrf(letter_of(uplo), narrow(a.rows()), a.data(), 1, 1, descriptor, info, 1);
    watch.stop();
    require_success_everywhere("p?potrf", info);
    return Cholesky<T>::from_factors(a, uplo);
  }

  LU<T> lu(const Matrix<T>& a, Stopwatch& watch) override {
    const Axis diagonal = a.row_axis().slice(0, diagonal_size(a));
    return LU<T>::from_factors(
        a, gather<Index>(getrf(a, watch), diagonal, a.context().grid_col() == 0));
  }

  QR<T> qr(const Matrix<T>& a, Stopwatch& watch) override {
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    const Descriptor descriptor = grid.describe(a);
    std::vector<T> tau(a.local_cols() + 1);
    int info = 0;
    const auto geqrf = [&](T* work, int work_size) {
      local::pick<T>(psgeqrf_, pdgeqrf_, pcgeqrf_, pzgeqrf_)(narrow(a.rows()), narrow(a.cols()),
                                                             a.data(), 1, 1, descriptor, tau.data(),
                                                             work, work_size, info);
    };
    time_with_workspace<T>(watch, geqrf);
    require_success_everywhere("p?geqrf", info);
    return QR<T>::from_factors(a, gather_tau(a, tau));
  }

  PivotedQR<T> qrcp(const Matrix<T>& a, Stopwatch& watch) override {
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    std::vector<T> tau(a.local_cols() + 1);
    std::vector<int> columns(a.local_cols() + 1);
    std::vector<T> work(a.local_rows() + 3 * a.local_cols() + 3);
    std::vector<Real<T>> norms(2 * a.local_cols() + 1);
    int info = 0;
    const auto geqpf = [&, descriptor = grid.describe(a)](auto... real_work) {
      local::pick<T>(psgeqpf_, pdgeqpf_, pcgeqpf_, pzgeqpf_)(
          narrow(a.rows()), narrow(a.cols()), a.data(), 1, 1, descriptor, columns.data(),
          tau.data(), work.data(), narrow(work.size()), real_work..., info);
    };
    watch.start();
    if constexpr (is_complex<T>) {
      geqpf(norms.data(), narrow(norms.size()));
    } else {
      geqpf();
    }
    watch.stop();
    require_success_everywhere("p?geqpf", info);
    for (int& column : columns) --column;
    return PivotedQR<T>::from_factors(
        a, gather<Index>(columns, a.col_axis(), a.context().grid_row() == 0), gather_tau(a, tau),
        diagonal_size(a));
  }

  void cholesky_solve(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                      Stopwatch& watch) override {
    const auto potrs = local::pick<T>(pspotrs_, pdpotrs_, pcpotrs_, pzpotrs_);
    Stopwatch untimed;
    cholesky(a, uplo, untimed);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    int info = 0;
    watch.time([&] {
      potrs(letter_of(uplo), narrow(a.rows()), narrow(b.cols()), a.data(), 1, 1, grid.describe(a),
            b.data(), 1, 1, grid.describe(b), info, 1);
    });
    require_success_everywhere("p?potrs", info);
  }

  void lu_solve(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const auto getrs = local::pick<T>(psgetrs_, pdgetrs_, pcgetrs_, pzgetrs_);
    Stopwatch untimed;
    std::vector<int> pivots = getrf(a, untimed);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    int info = 0;
    watch.time([&] {
      getrs("N", narrow(a.rows()), narrow(b.cols()), a.data(), 1, 1, grid.describe(a),
            pivots.data(), b.data(), 1, 1, grid.describe(b), info, 1);
    });
    require_success_everywhere("p?getrs", info);
  }

  void cholesky_inverse(const Matrix<T>& a, Uplo uplo, Stopwatch& watch) override {
    const auto potri = local::pick<T>(pspotri_, pdpotri_, pcpotri_, pzpotri_);
    Stopwatch untimed;
    cholesky(a, uplo, untimed);
    const BlasThreads threads(threads_);
    const Descriptor descriptor = grid_of(a).describe(a);
    int info = 0;
    watch.time(
        [&] { potri(letter_of(uplo), narrow(a.rows()), a.data(), 1, 1, descriptor, info, 1); });
    require_success_everywhere("p?potri", info);
  }

  Matrix<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const auto gels = local::pick<T>(psgels_, pdgels_, pcgels_, pzgels_);
    const Matrix<T> x = gels_array(a, b);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    int info = 0;
    time_with_workspace<T>(watch, [&](T* work, int work_size) {
      gels("N", narrow(a.rows()), narrow(a.cols()), narrow(x.cols()), a.data(), 1, 1,
           grid.describe(a), x.data(), 1, 1, grid.describe(x), work, work_size, info, 1);
    });
    require_success_everywhere("p?gels", info);
    return x.submatrix(0, 0, a.cols(), x.cols());
  }

  std::vector<double> eig(const Matrix<T>& a, Index vectors, Stopwatch& watch) override {
    if (vectors == 0) throw Unsupported("p?syevd without vectors");
    return timed_eig(
        a, watch, [] {}, [](const Matrix<T>& /*z*/) {});
  }

  /// With B = L L^H, this solves inv(L) A inv(L^H) y = lambda y, and z = inv(L^H) y.
  std::vector<double> eig_pair(const Matrix<T>& a, const Matrix<T>& b, Index vectors,
                               Stopwatch& watch) override {
    const BlacsGrid& grid = grid_of(a);
    const int n = narrow(a.rows());
    int potrf_info = 0;
    int hegst_info = 0;
    const auto reduce = [&] {
      Real<T> scale = 1;  // ScaLAPACK never sets another value.
      local::pick<T>(pspotrf_, pdpotrf_, pcpotrf_, pzpotrf_)("L", n, b.data(), 1, 1,
                                                             grid.describe(b), potrf_info, 1);
      local::pick<T>(pssygst_, pdsygst_, pchegst_, pzhegst_)(
          1, "L", n, a.data(), 1, 1, grid.describe(a), b.data(), 1, 1, grid.describe(b), &scale,
          hegst_info, 1);
    };
    std::vector<double> values = timed_eig(a, watch, reduce, [&](const Matrix<T>& z) {
      local::pick<T>(pstrsm_, pdtrsm_, pctrsm_, pztrsm_)("L", "L", "C", "N", n, narrow(vectors),
                                                         &one, b.data(), 1, 1, grid.describe(b),
                                                         z.data(), 1, 1, grid.describe(z));
    });
    require_success_everywhere("p?potrf", potrf_info);
    require_success_everywhere("p?sygst", hegst_info);
    return values;
  }

  std::vector<double> svd(const Matrix<T>& a, const Matrix<T>& u, const Matrix<T>& v,
                          Stopwatch& watch) override {
    const Matrix<T> vt = zeros_like(a, diagonal_size(a), a.cols());
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    // A Matrix shortens a block that exceeds its size, but p?gesvd needs A's blocks in U and VT.
    const auto describe_thin = [&](const Matrix<T>& vectors) {
      constexpr int row_block = 4;
      Descriptor descriptor = grid.describe(vectors);
      descriptor[row_block] = descriptor[row_block + 1] = grid.describe(a)[row_block];
      return descriptor;
    };
    std::vector<Real<T>> values(diagonal_size(a));
    std::vector<Real<T>> real_work(1 + 4 * std::max(a.rows(), a.cols()));
    int info = 0;
    time_with_workspace<T>(watch, [&](T* work, int work_size) {
      with_real_work<T>(real_work, [&](auto... real_array) {
        local::pick<T>(psgesvd_, pdgesvd_, pcgesvd_, pzgesvd_)(
            "V", "V", narrow(a.rows()), narrow(a.cols()), a.data(), 1, 1, grid.describe(a),
            values.data(), u.data(), 1, 1, describe_thin(u), vt.data(), 1, 1, describe_thin(vt),
            work, work_size, real_array..., info, 1, 1);
      });
    });
    // A rank that gets no part of U or VT rounds the values otherwise, which gives this INFO.
    require_success_everywhere("p?gesvd", info == diagonal_size(a) + 1 ? 0 : info);
    copy(vt, v, Op::adjoint);
    return {values.begin(), values.end()};
  }

  void gemm(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& c, Stopwatch& watch) override {
    const auto multiply = local::pick<T>(psgemm_, pdgemm_, pcgemm_, pzgemm_);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    watch.start();
    multiply("N", "N", narrow(c.rows()), narrow(c.cols()), narrow(a.cols()), &one, a.data(), 1, 1,
             grid.describe(a), b.data(), 1, 1, grid.describe(b), &zero, c.data(), 1, 1,
             grid.describe(c));
    watch.stop();
  }

  void hemm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, const Matrix<T>& c,
            Stopwatch& watch) override {
    const auto multiply = local::pick<T>(pssymm_, pdsymm_, pchemm_, pzhemm_);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    watch.time([&] {
      multiply("L", letter_of(uplo), narrow(c.rows()), narrow(c.cols()), &one, a.data(), 1, 1,
               grid.describe(a), b.data(), 1, 1, grid.describe(b), &zero, c.data(), 1, 1,
               grid.describe(c));
    });
  }

  void herk(const Matrix<T>& b, Uplo uplo, const Matrix<T>& c, Stopwatch& watch) override {
    const auto update = local::pick<T>(pssyrk_, pdsyrk_, pcherk_, pzherk_);
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(c);
    watch.time([&] {
      update(letter_of(uplo), "N", narrow(b.rows()), narrow(b.cols()), &one, b.data(), 1, 1,
             grid.describe(b), &zero, c.data(), 1, 1, grid.describe(c));
    });
  }

  void trmm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    time_triangular(local::pick<T>(pstrmm_, pdtrmm_, pctrmm_, pztrmm_), a, uplo, b, watch);
  }

  void trsm(const Matrix<T>& a, Uplo uplo, const Matrix<T>& b, Stopwatch& watch) override {
    time_triangular(local::pick<T>(pstrsm_, pdtrsm_, pctrsm_, pztrsm_), a, uplo, b, watch);
  }

 private:
  // p?herk reads only the real parts of these.
  static constexpr T one{1};
  static constexpr T zero{0};

  void time_triangular(Ptrsm* routine, const Matrix<T>& a, Uplo uplo, const Matrix<T>& b,
                       Stopwatch& watch) {
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    watch.time([&] {
      routine("L", letter_of(uplo), "N", "N", narrow(b.rows()), narrow(b.cols()), &one, a.data(), 1,
              1, grid.describe(a), b.data(), 1, 1, grid.describe(b));
    });
  }

  // Times `before()`, p?syevd and `after(Z)`, and then overwrites A with Z.
  template <class Before, class After>
  std::vector<double> timed_eig(const Matrix<T>& a, Stopwatch& watch, Before before, After after) {
    const BlasThreads threads(threads_);
    const BlacsGrid& grid = grid_of(a);
    const Matrix<T> z = a.clone();
    const Index n = a.rows();
    const Index block = a.col_axis().block;
    std::vector<Real<T>> values(n);
    // The workspace query asks for too little for the back-transformation, so these
    // sizes are larger.
    const Index lines = (a.local_rows() + a.local_cols() + 4 * block) * block + 10 * n;
    const Index squares = 3 * (a.local_rows() + block) * (a.local_cols() + block);
    std::vector<T> work(lines + (is_complex<T> ? 0 : squares));
    std::vector<Real<T>> real_work(is_complex<T> ? lines + squares : 0);
    std::vector<int> integer_work(7 * n + 8 * a.context().size() + 2);
    int info = 0;
    const auto syevd = [&, descriptor = grid.describe(a)](auto... real_arrays) {
      local::pick<T>(pssyevd_, pdsyevd_, pcheevd_, pzheevd_)(
          "V", "L", narrow(n), a.data(), 1, 1, descriptor, values.data(), z.data(), 1, 1,
          grid.describe(z), work.data(), narrow(work.size()), real_arrays..., integer_work.data(),
          narrow(integer_work.size()), info, 1, 1);
    };
    watch.start();
    before();
    if constexpr (is_complex<T>) {
      syevd(real_work.data(), narrow(real_work.size()));
    } else {
      syevd();
    }
    after(z);
    watch.stop();
    require_success_everywhere("p?syevd", info);
    // If A is a single block, only its owner gets the eigenvalues.
    MPI_Bcast(values.data(), narrow(n * sizeof(Real<T>)), MPI_BYTE, 0, MPI_COMM_WORLD);
    copy(z, a);
    return {values.begin(), values.end()};
  }

  // The grid outlives a call, as in a program, because the drop-in keeps its threads with the grid.
  const BlacsGrid& grid_of(const Matrix<T>& a) {
    const GridShape shape = a.context().grid();
    return grid_ && grid_->shape() == shape ? *grid_ : grid_.emplace(shape);
  }

  // Returns this rank's part of IPIV.
  std::vector<int> getrf(const Matrix<T>& a, Stopwatch& watch) {
    const auto factor = local::pick<T>(psgetrf_, pdgetrf_, pcgetrf_, pzgetrf_);
    const BlasThreads threads(threads_);
    const Descriptor descriptor = grid_of(a).describe(a);
    std::vector<int> pivots(a.local_rows() + a.row_axis().block);
    int info = 0;
    watch.time([&] {
      factor(narrow(a.rows()), narrow(a.cols()), a.data(), 1, 1, descriptor, pivots.data(), info);
    });
    require_success_everywhere("p?getrf", info);
    return pivots;
  }

  int threads_;
  std::optional<BlacsGrid> grid_;
};

}  // namespace

extern "C" const Peer rubato_bench_peer = Peer::of<Scalapack>(PeerKind::distributed);

}  // namespace rubato::bench
