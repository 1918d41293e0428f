// BLAS and LAPACK routines selected by scalar type. They use the Fortran symbols, which every
// implementation exports.
#pragma once

#include <complex>
#include <cstddef>

#include "local/memory/block.hpp"

namespace rubato::local::cpu::fortran {

using Char = const char&;
using Int = const int&;
using Length = std::size_t;  // The hidden length of a character argument, which is passed last.
using C = std::complex<float>;
using Z = std::complex<double>;

inline char letter(Op op) { return op == Op::none ? 'N' : op == Op::transpose ? 'T' : 'C'; }
inline char letter(Uplo uplo) { return uplo == Uplo::lower ? 'L' : 'U'; }
inline char letter(Side side) { return side == Side::left ? 'L' : 'R'; }
inline char letter(Diag diag) { return diag == Diag::unit ? 'U' : 'N'; }

// clang-format off
template <class T> using Gemm = void(Char, Char, Int, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*, Int, Length, Length);
template <class T> using Gemv = void(Char, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*, Int, Length);
template <class T> using Herk = void(Char, Char, Int, Int, const Real<T>&, const T*, Int, const Real<T>&, T*, Int, Length, Length);
template <class T> using Hemm = void(Char, Char, Int, Int, const T&, const T*, Int, const T*, Int, const T&, T*, Int, Length, Length);
template <class T> using Hemv = void(Char, Int, const T&, const T*, Int, const T*, Int, const T&, T*, Int, Length);
template <class T> using Trsm = void(Char, Char, Char, Char, Int, Int, const T&, const T*, Int, T*, Int, Length, Length, Length, Length);
template <class T> using Potrf = void(Char, Int, T*, Int, int&, Length);
template <class T> using Hetrd = void(Char, Int, T*, Int, Real<T>*, Real<T>*, T*, T*, Int, int&, Length);
template <class T> using Sytrf = void(Char, Int, T*, Int, T*, int*, T*, Int, int&, Length);
template <class T> using Getrf = void(Int, Int, T*, Int, int*, int&);
template <class T> using Geqrt = void(Int, Int, Int, T*, Int, T*, Int, T*, int&);
template <class T> using RealGeqp3 = void(Int, Int, T*, Int, int*, T*, T*, Int, int&);
template <class T> using ComplexGeqp3 = void(Int, Int, T*, Int, int*, T*, T*, Int, Real<T>*, int&);
template <class T> using Lassq = void(Int, const T*, Int, Real<T>&, Real<T>&);
template <class T> using SignedLu = void(Int, Int, T*, Int, T*, int&);
template <class T> using RealLacn2 = void(Int, T*, T*, int*, T&, int&, int*);
template <class T> using ComplexLacn2 = void(Int, T*, T*, Real<T>&, int&, int*);

extern "C" {
Gemm<float> sgemm_;   Gemm<double> dgemm_;   Gemm<C> cgemm_;   Gemm<Z> zgemm_;
Gemv<float> sgemv_;   Gemv<double> dgemv_;   Gemv<C> cgemv_;   Gemv<Z> zgemv_;
Herk<float> ssyrk_;   Herk<double> dsyrk_;   Herk<C> cherk_;   Herk<Z> zherk_;
Hemm<float> ssymm_;   Hemm<double> dsymm_;   Hemm<C> chemm_;   Hemm<Z> zhemm_;
Hemv<float> ssymv_;   Hemv<double> dsymv_;   Hemv<C> chemv_;   Hemv<Z> zhemv_;
Trsm<float> strmm_;   Trsm<double> dtrmm_;   Trsm<C> ctrmm_;   Trsm<Z> ztrmm_;
Trsm<float> strsm_;   Trsm<double> dtrsm_;   Trsm<C> ctrsm_;   Trsm<Z> ztrsm_;
Potrf<float> spotrf_; Potrf<double> dpotrf_; Potrf<C> cpotrf_; Potrf<Z> zpotrf_;
Hetrd<float> ssytrd_; Hetrd<double> dsytrd_; Hetrd<C> chetrd_; Hetrd<Z> zhetrd_;
Sytrf<float> ssytrf_rk_; Sytrf<double> dsytrf_rk_; Sytrf<C> csytrf_rk_, chetrf_rk_; Sytrf<Z> zsytrf_rk_, zhetrf_rk_;
Getrf<float> sgetrf_; Getrf<double> dgetrf_; Getrf<C> cgetrf_; Getrf<Z> zgetrf_;
Geqrt<float> sgeqrt_; Geqrt<double> dgeqrt_; Geqrt<C> cgeqrt_; Geqrt<Z> zgeqrt_;
RealGeqp3<float> sgeqp3_; RealGeqp3<double> dgeqp3_; ComplexGeqp3<C> cgeqp3_; ComplexGeqp3<Z> zgeqp3_;
Lassq<float> slassq_; Lassq<double> dlassq_; Lassq<C> classq_; Lassq<Z> zlassq_;
SignedLu<float> slaorhr_col_getrfnp_;  SignedLu<double> dlaorhr_col_getrfnp_;
SignedLu<C> claunhr_col_getrfnp_;      SignedLu<Z> zlaunhr_col_getrfnp_;
RealLacn2<float> slacn2_; RealLacn2<double> dlacn2_; ComplexLacn2<C> clacn2_; ComplexLacn2<Z> zlacn2_;
void dsteqr_(Char, Int, double*, double*, double*, Int, double*, int&, Length);
}
// clang-format on

template <Scalar T>
constexpr auto gemm = pick<T>(sgemm_, dgemm_, cgemm_, zgemm_);
template <Scalar T>
constexpr auto gemv = pick<T>(sgemv_, dgemv_, cgemv_, zgemv_);
template <Scalar T>
constexpr auto herk = pick<T>(ssyrk_, dsyrk_, cherk_, zherk_);
template <Scalar T>
constexpr auto hemm = pick<T>(ssymm_, dsymm_, chemm_, zhemm_);
template <Scalar T>
constexpr auto hemv = pick<T>(ssymv_, dsymv_, chemv_, zhemv_);
template <Scalar T>
constexpr auto hetrd = pick<T>(ssytrd_, dsytrd_, chetrd_, zhetrd_);
template <Scalar T>
constexpr auto trmm = pick<T>(strmm_, dtrmm_, ctrmm_, ztrmm_);
template <Scalar T>
constexpr auto trsm = pick<T>(strsm_, dtrsm_, ctrsm_, ztrsm_);
template <Scalar T>
constexpr auto potrf = pick<T>(spotrf_, dpotrf_, cpotrf_, zpotrf_);
template <Scalar T>
constexpr auto sytrf_rook = pick<T>(ssytrf_rk_, dsytrf_rk_, csytrf_rk_, zsytrf_rk_);
template <Scalar T>
constexpr auto hetrf_rook = pick<T>(ssytrf_rk_, dsytrf_rk_, chetrf_rk_, zhetrf_rk_);
template <Scalar T>
constexpr auto getrf = pick<T>(sgetrf_, dgetrf_, cgetrf_, zgetrf_);
template <Scalar T>
constexpr auto geqrt = pick<T>(sgeqrt_, dgeqrt_, cgeqrt_, zgeqrt_);
template <Scalar T>
constexpr auto geqp3 = pick<T>(sgeqp3_, dgeqp3_, cgeqp3_, zgeqp3_);
template <Scalar T>
constexpr auto lassq = pick<T>(slassq_, dlassq_, classq_, zlassq_);
template <Scalar T>
constexpr auto signed_lu = pick<T>(slaorhr_col_getrfnp_, dlaorhr_col_getrfnp_, claunhr_col_getrfnp_,
                                   zlaunhr_col_getrfnp_);
template <Scalar T>
constexpr auto lacn2 = pick<T>(slacn2_, dlacn2_, clacn2_, zlacn2_);

}  // namespace rubato::local::cpu::fortran
