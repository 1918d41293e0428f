// The Fortran symbols of BLAS and LAPACK that the benchmarks call.
#pragma once

#include <cstddef>

namespace rubato::bench {

// Fortran takes every argument by reference, and the length of each string after the last one.
extern "C" {
using Potrf = void(const char* uplo, const int& n, void* a, const int& lda, int& info, std::size_t);
using Getrf = void(const int& m, const int& n, void* a, const int& lda, int* pivots, int& info);
using Potrs = void(const char* uplo, const int& n, const int& nrhs, const void* a, const int& lda,
                   void* b, const int& ldb, int& info, std::size_t);
using Getrs = void(const char* op, const int& n, const int& nrhs, const void* a, const int& lda,
                   const int* pivots, void* b, const int& ldb, int& info, std::size_t);
using Gels = void(const char* op, const int& m, const int& n, const int& nrhs, void* a,
                  const int& lda, void* b, const int& ldb, void* work, const int& work_size,
                  int& info, std::size_t);
using Syevd = void(const char* job, const char* uplo, const int& n, void* a, const int& lda,
                   void* values, void* work, const int& work_size, int* integer_work,
                   const int& integer_work_size, int& info, std::size_t, std::size_t);
using Heevd = void(const char* job, const char* uplo, const int& n, void* a, const int& lda,
                   void* values, void* work, const int& work_size, void* real_work,
                   const int& real_work_size, int* integer_work, const int& integer_work_size,
                   int& info, std::size_t, std::size_t);
using Sygvd = void(const int& pencil, const char* job, const char* uplo, const int& n, void* a,
                   const int& lda, void* b, const int& ldb, void* values, void* work,
                   const int& work_size, int* integer_work, const int& integer_work_size, int& info,
                   std::size_t, std::size_t);
using Hegvd = void(const int& pencil, const char* job, const char* uplo, const int& n, void* a,
                   const int& lda, void* b, const int& ldb, void* values, void* work,
                   const int& work_size, void* real_work, const int& real_work_size,
                   int* integer_work, const int& integer_work_size, int& info, std::size_t,
                   std::size_t);
using Sytrf = void(const char* uplo, const int& n, void* a, const int& lda, int* pivots, void* work,
                   const int& work_size, int& info, std::size_t);
using RealGesdd = void(const char* job, const int& m, const int& n, void* a, const int& lda,
                       void* values, void* u, const int& ldu, void* vt, const int& ldvt, void* work,
                       const int& work_size, int* integer_work, int& info, std::size_t);
using ComplexGesdd = void(const char* job, const int& m, const int& n, void* a, const int& lda,
                          void* values, void* u, const int& ldu, void* vt, const int& ldvt,
                          void* work, const int& work_size, void* real_work, int* integer_work,
                          int& info, std::size_t);
using Geqrf = void(const int& m, const int& n, void* a, const int& lda, void* tau, void* work,
                   const int& work_size, int& info);
using RealGeqp3 = void(const int& m, const int& n, void* a, const int& lda, int* columns, void* tau,
                       void* work, const int& work_size, int& info);
using ComplexGeqp3 = void(const int& m, const int& n, void* a, const int& lda, int* columns,
                          void* tau, void* work, const int& work_size, void* real_work, int& info);
using Gemm = void(const char* op_a, const char* op_b, const int& m, const int& n, const int& k,
                  const void* alpha, const void* a, const int& lda, const void* b, const int& ldb,
                  const void* beta, void* c, const int& ldc, std::size_t, std::size_t);
using Hemm = void(const char* side, const char* uplo, const int& m, const int& n, const void* alpha,
                  const void* a, const int& lda, const void* b, const int& ldb, const void* beta,
                  void* c, const int& ldc, std::size_t, std::size_t);
using Herk = void(const char* uplo, const char* op, const int& n, const int& k, const void* alpha,
                  const void* a, const int& lda, const void* beta, void* c, const int& ldc,
                  std::size_t, std::size_t);
using Trsm = void(const char* side, const char* uplo, const char* op, const char* diag,
                  const int& m, const int& n, const void* alpha, const void* a, const int& lda,
                  void* b, const int& ldb, std::size_t, std::size_t, std::size_t, std::size_t);
using Geqrt = void(const int& m, const int& n, const int& inner, void* a, const int& lda, void* t,
                   const int& ldt, void* work, int& info);
using Gemqrt = void(const char* side, const char* op, const int& m, const int& n, const int& k,
                    const int& inner, const void* v, const int& ldv, const void* t, const int& ldt,
                    void* c, const int& ldc, void* work, int& info, std::size_t, std::size_t);
using Laswp = void(const int& n, void* a, const int& lda, const int& first, const int& last,
                   const int* pivots, const int& stride);
using Swap = void(const int& n, void* x, const int& x_stride, void* y, const int& y_stride);
Potrf spotrf_, dpotrf_, cpotrf_, zpotrf_;
Potrf spotri_, dpotri_, cpotri_, zpotri_;
Potrs spotrs_, dpotrs_, cpotrs_, zpotrs_;
Getrs sgetrs_, dgetrs_, cgetrs_, zgetrs_;
Gels sgels_, dgels_, cgels_, zgels_;
Syevd ssyevd_, dsyevd_;
Heevd cheevd_, zheevd_;
Sygvd ssygvd_, dsygvd_;
Hegvd chegvd_, zhegvd_;
Getrf sgetrf_, dgetrf_, cgetrf_, zgetrf_;
Sytrf ssytrf_, dsytrf_, chetrf_, zhetrf_;
Getrs ssytrs_, dsytrs_, chetrs_, zhetrs_;  // These take UPLO in place of TRANS.
RealGesdd sgesdd_, dgesdd_;
ComplexGesdd cgesdd_, zgesdd_;
Geqrf sgeqrf_, dgeqrf_, cgeqrf_, zgeqrf_;
RealGeqp3 sgeqp3_, dgeqp3_;
ComplexGeqp3 cgeqp3_, zgeqp3_;
Gemm sgemm_, dgemm_, cgemm_, zgemm_;
Hemm ssymm_, dsymm_, chemm_, zhemm_;
Herk ssyrk_, dsyrk_, cherk_, zherk_;
Trsm strmm_, dtrmm_, ctrmm_, ztrmm_;
Trsm strsm_, dtrsm_, ctrsm_, ztrsm_;
Geqrt sgeqrt_, dgeqrt_, cgeqrt_, zgeqrt_;
Gemqrt sgemqrt_, dgemqrt_, cgemqrt_, zgemqrt_;
Laswp slaswp_, dlaswp_, claswp_, zlaswp_;
Swap sswap_, dswap_, cswap_, zswap_;
}

}  // namespace rubato::bench
