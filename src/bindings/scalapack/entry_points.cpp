// ScaLAPACK's symbols. They never read Fortran's hidden string lengths, so C callers may omit them.
#include <cctype>
#include <climits>

#include "bindings/scalapack/front.hpp"

using namespace rubato::scalapack;

namespace {

using Int = const int*;
using Letter = const char*;
using Number = const void*;

char upcase(Letter letter) { return static_cast<char>(std::toupper(*letter & 0x7f)); }

Operand operand(void* data, Int row, Int col, Int fields) {
  return {data,
          *row,
          *col,
          {fields[0], fields[1], fields[2], fields[3], fields[4], fields[5], fields[6], fields[7],
           fields[8]}};
}

/// PBLAS also takes a descriptor of eleven integers.
Operand pblas_operand(void* data, Int row, Int col, Int fields) {
  if (fields[0] != 2) return operand(data, row, col, fields);
  return {data,
          *row,
          *col,
          {fields[0], fields[1], fields[2], fields[3], fields[6], fields[7], fields[8], fields[9],
           fields[10], fields[4], fields[5]}};
}

/// Unless the job asks for vectors, the caller may pass anything for their array and descriptor.
Operand vectors_for(Letter job, void* data, Int row, Int col, Int fields) {
  return upcase(job) == 'V' ? operand(data, row, col, fields) : Operand{};
}

/// Adds the bounds to the outputs in `subset`. It reads only those that RANGE refers to.
Subset with_bounds(Subset subset, char type, Letter range, Number vl, Number vu, Int il, Int iu) {
  const auto real = [&](Number value) -> double {
    if (type == 's' || type == 'c') return *static_cast<const float*>(value);
    return *static_cast<const double*>(value);
  };
  subset.range = upcase(range);
  if (subset.range == 'V') {
    subset.low = real(vl);
    subset.high = real(vu);
  } else if (subset.range == 'I') {
    subset.first = *il;
    subset.last = *iu;
  }
  return subset;
}

}  // namespace

// clang-format off
// NOLINTBEGIN(bugprone-macro-parentheses)

// Each group of arguments has three macros. They declare it, list it, and put it in the request.
#define MATRIX(x) void* x, Int i##x, Int j##x, Int desc##x
#define MATRIX_LIST(x) x, i##x, j##x, desc##x
#define OPERAND(x) operand(MATRIX_LIST(x))
#define PBLAS_OPERAND(x) .x = pblas_operand(MATRIX_LIST(x))

#define WORK void* work, Int lwork
#define WORK_LIST work, lwork
#define WORK_FIELDS .work = work, .work_size = *lwork

#define BOTH_WORKS WORK, void* rwork, Int lrwork
#define BOTH_WORKS_LIST WORK_LIST, rwork, lrwork
#define BOTH_WORKS_FIELDS WORK_FIELDS, .real_work = rwork, .real_work_size = *lrwork

// The RWORK of p?gesvd has no length to check.
#define UNSIZED_WORKS WORK, void* rwork
#define UNSIZED_WORKS_LIST WORK_LIST, rwork
#define UNSIZED_WORKS_FIELDS WORK_FIELDS, .real_work = rwork, .real_work_size = INT_MAX

#define IWORK int* iwork, Int liwork
#define IWORK_LIST iwork, liwork
#define IWORK_FIELDS .integer_work = iwork, .integer_work_size = *liwork

#define BOUNDS Number vl, Number vu, Int il, Int iu
#define BOUNDS_LIST vl, vu, il, iu
#define SUBSET(t, ...) \
  .subset = with_bounds({.value_count = m, __VA_ARGS__}, *#t, range, BOUNDS_LIST)

#define CLUSTERS int* ifail, int* iclustr, void* gap
#define CLUSTERS_LIST ifail, iclustr, gap
#define CLUSTERS_FIELDS .failures = ifail, .clusters = iclustr, .gaps = gap

#define SQUARE .m = *n, .n = *n
#define EXPAND(...) __VA_ARGS__

/// Defines the symbol p<t><name>_. The parameters and their list are each in parentheses, and the
/// fields of the request follow.
#define ENTRY(t, name, which, parameters, list, ...)                                               \
  void p##t##name##_ parameters {                                                                  \
    static constinit Symbol symbol("p" #t #name);                                                  \
    handle(symbol, {EXPAND list}, {.routine = Routine::which, .type = *#t, __VA_ARGS__});          \
  }
/// Does the same for a routine whose last argument is INFO.
#define DRIVER(t, name, which, parameters, list, ...)                                              \
  ENTRY(t, name, which, (EXPAND parameters, int* info), (EXPAND list, info), __VA_ARGS__,          \
        .info = info)

#define CHOLESKY(t, name)                                                                          \
  DRIVER(t, name, name, (Letter uplo, Int n, MATRIX(a)), (uplo, n, MATRIX_LIST(a)),                \
         .uplo = upcase(uplo), SQUARE, .a = OPERAND(a))
#define CHOLESKY_SOLVE(t, name)                                                                    \
  DRIVER(t, name, name, (Letter uplo, Int n, Int nrhs, MATRIX(a), MATRIX(b)),                      \
         (uplo, n, nrhs, MATRIX_LIST(a), MATRIX_LIST(b)),                                          \
         .uplo = upcase(uplo), SQUARE, .nrhs = *nrhs, .a = OPERAND(a), .b = OPERAND(b))

#define LU(t)                                                                                      \
  DRIVER(t, getrf, getrf, (Int m, Int n, MATRIX(a), int* ipiv), (m, n, MATRIX_LIST(a), ipiv),      \
         .m = *m, .n = *n, .a = OPERAND(a), .pivots = ipiv)                                        \
  DRIVER(t, getrs, getrs, (Letter trans, Int n, Int nrhs, MATRIX(a), int* ipiv, MATRIX(b)),        \
         (trans, n, nrhs, MATRIX_LIST(a), ipiv, MATRIX_LIST(b)),                                   \
         .trans = upcase(trans), SQUARE, .nrhs = *nrhs, .a = OPERAND(a), .b = OPERAND(b),          \
         .pivots = ipiv)                                                                           \
  DRIVER(t, gesv, gesv, (Int n, Int nrhs, MATRIX(a), int* ipiv, MATRIX(b)),                        \
         (n, nrhs, MATRIX_LIST(a), ipiv, MATRIX_LIST(b)),                                          \
         SQUARE, .nrhs = *nrhs, .a = OPERAND(a), .b = OPERAND(b), .pivots = ipiv)                  \
  DRIVER(t, getri, getri, (Int n, MATRIX(a), int* ipiv, WORK, IWORK),                              \
         (n, MATRIX_LIST(a), ipiv, WORK_LIST, IWORK_LIST),                                         \
         SQUARE, .a = OPERAND(a), .pivots = ipiv, WORK_FIELDS, IWORK_FIELDS)

/// `mqr` and `gqr` are the names of p?ormqr and p?orgqr. `WORKS` is WORK or BOTH_WORKS.
#define QR(t, mqr, gqr, WORKS)                                                                     \
  DRIVER(t, geqrf, geqrf, (Int m, Int n, MATRIX(a), void* tau, WORK),                              \
         (m, n, MATRIX_LIST(a), tau, WORK_LIST),                                                   \
         .m = *m, .n = *n, .a = OPERAND(a), .tau = tau, WORK_FIELDS)                               \
  DRIVER(t, geqpf, geqpf, (Int m, Int n, MATRIX(a), int* ipiv, void* tau, WORKS),                  \
         (m, n, MATRIX_LIST(a), ipiv, tau, WORKS##_LIST),                                          \
         .m = *m, .n = *n, .a = OPERAND(a), .pivots = ipiv, .tau = tau, WORKS##_FIELDS)            \
  DRIVER(t, mqr, ormqr,                                                                            \
         (Letter side, Letter trans, Int m, Int n, Int k, MATRIX(a), void* tau, MATRIX(c), WORK),  \
         (side, trans, m, n, k, MATRIX_LIST(a), tau, MATRIX_LIST(c), WORK_LIST),                   \
         .side = upcase(side), .trans = upcase(trans), .m = *m, .n = *n, .k = *k,                  \
         .a = OPERAND(a), .b = OPERAND(c), .tau = tau, WORK_FIELDS)                                \
  DRIVER(t, gqr, orgqr, (Int m, Int n, Int k, MATRIX(a), void* tau, WORK),                         \
         (m, n, k, MATRIX_LIST(a), tau, WORK_LIST),                                                \
         .m = *m, .n = *n, .k = *k, .a = OPERAND(a), .tau = tau, WORK_FIELDS)                      \
  DRIVER(t, gels, gels, (Letter trans, Int m, Int n, Int nrhs, MATRIX(a), MATRIX(b), WORK),        \
         (trans, m, n, nrhs, MATRIX_LIST(a), MATRIX_LIST(b), WORK_LIST),                           \
         .trans = upcase(trans), .m = *m, .n = *n, .nrhs = *nrhs, .a = OPERAND(a),                 \
         .b = OPERAND(b), WORK_FIELDS)

#define TRIANGULAR(t)                                                                              \
  DRIVER(t, trtri, trtri, (Letter uplo, Letter diag, Int n, MATRIX(a)),                            \
         (uplo, diag, n, MATRIX_LIST(a)),                                                          \
         .uplo = upcase(uplo), .diag = upcase(diag), SQUARE, .a = OPERAND(a))                      \
  DRIVER(t, trtrs, trtrs,                                                                          \
         (Letter uplo, Letter trans, Letter diag, Int n, Int nrhs, MATRIX(a), MATRIX(b)),          \
         (uplo, trans, diag, n, nrhs, MATRIX_LIST(a), MATRIX_LIST(b)),                             \
         .uplo = upcase(uplo), .trans = upcase(trans), .diag = upcase(diag), SQUARE,               \
         .nrhs = *nrhs, .a = OPERAND(a), .b = OPERAND(b))

/// `sy` is sy or he.
#define EIGENPROBLEMS(t, sy, WORKS)                                                                \
  DRIVER(t, sy##gst, sygst, (Int ibtype, Letter uplo, Int n, MATRIX(a), MATRIX(b), void* scale),   \
         (ibtype, uplo, n, MATRIX_LIST(a), MATRIX_LIST(b), scale),                                 \
         .pencil = *ibtype, .uplo = upcase(uplo), SQUARE, .a = OPERAND(a), .b = OPERAND(b),        \
         .scale = scale)                                                                           \
  DRIVER(t, sy##ngst, syngst,                                                                      \
         (Int ibtype, Letter uplo, Int n, MATRIX(a), MATRIX(b), void* scale, WORK),                \
         (ibtype, uplo, n, MATRIX_LIST(a), MATRIX_LIST(b), scale, WORK_LIST),                      \
         .pencil = *ibtype, .uplo = upcase(uplo), SQUARE, .a = OPERAND(a), .b = OPERAND(b),        \
         .scale = scale, WORK_FIELDS)                                                              \
  DRIVER(t, sy##evd, syevd,                                                                        \
         (Letter job, Letter uplo, Int n, MATRIX(a), void* w, MATRIX(z), WORKS, IWORK),            \
         (job, uplo, n, MATRIX_LIST(a), w, MATRIX_LIST(z), WORKS##_LIST, IWORK_LIST),              \
         .job = upcase(job), .uplo = upcase(uplo), SQUARE, .nrhs = *n, .a = OPERAND(a),            \
         .b = OPERAND(z), .values = w, WORKS##_FIELDS, IWORK_FIELDS)                               \
  DRIVER(t, sy##ev, syev, (Letter job, Letter uplo, Int n, MATRIX(a), void* w, MATRIX(z), WORKS),  \
         (job, uplo, n, MATRIX_LIST(a), w, MATRIX_LIST(z), WORKS##_LIST),                          \
         .job = upcase(job), .uplo = upcase(uplo), SQUARE, .a = OPERAND(a),                        \
         .b = vectors_for(job, MATRIX_LIST(z)), .values = w, WORKS##_FIELDS)                      \
  DRIVER(t, sy##evx, syevx,                                                                        \
         (Letter job, Letter range, Letter uplo, Int n, MATRIX(a), BOUNDS, Number abstol, int* m,  \
          int* nz, void* w, Number orfac, MATRIX(z), WORKS, IWORK, CLUSTERS),                      \
         (job, range, uplo, n, MATRIX_LIST(a), BOUNDS_LIST, abstol, m, nz, w, orfac,               \
          MATRIX_LIST(z), WORKS##_LIST, IWORK_LIST, CLUSTERS_LIST),                                \
         .job = upcase(job), .uplo = upcase(uplo), SQUARE, .a = OPERAND(a),                        \
         .b = vectors_for(job, MATRIX_LIST(z)), .values = w,                                      \
         SUBSET(t, .vector_count = nz, CLUSTERS_FIELDS), WORKS##_FIELDS, IWORK_FIELDS)             \
  DRIVER(t, sy##evr, syevr,                                                                        \
         (Letter job, Letter range, Letter uplo, Int n, MATRIX(a), BOUNDS, int* m, int* nz,        \
          void* w, MATRIX(z), WORKS, IWORK),                                                       \
         (job, range, uplo, n, MATRIX_LIST(a), BOUNDS_LIST, m, nz, w, MATRIX_LIST(z),              \
          WORKS##_LIST, IWORK_LIST),                                                               \
         .job = upcase(job), .uplo = upcase(uplo), SQUARE, .a = OPERAND(a),                        \
         .b = vectors_for(job, MATRIX_LIST(z)), .values = w, SUBSET(t, .vector_count = nz),       \
         WORKS##_FIELDS, IWORK_FIELDS)                                                             \
  DRIVER(t, sy##gvx, sygvx,                                                                        \
         (Int ibtype, Letter job, Letter range, Letter uplo, Int n, MATRIX(a), MATRIX(b), BOUNDS,  \
          Number abstol, int* m, int* nz, void* w, Number orfac, MATRIX(z), WORKS, IWORK,          \
          CLUSTERS),                                                                               \
         (ibtype, job, range, uplo, n, MATRIX_LIST(a), MATRIX_LIST(b), BOUNDS_LIST, abstol, m, nz, \
          w, orfac, MATRIX_LIST(z), WORKS##_LIST, IWORK_LIST, CLUSTERS_LIST),                      \
         .pencil = *ibtype, .job = upcase(job), .uplo = upcase(uplo), SQUARE, .a = OPERAND(a),     \
         .b = OPERAND(b), .c = OPERAND(z), .values = w,                                            \
         SUBSET(t, .vector_count = nz, CLUSTERS_FIELDS), WORKS##_FIELDS, IWORK_FIELDS)

#define SVD(t, WORKS)                                                                              \
  DRIVER(t, gesvd, gesvd,                                                                          \
         (Letter jobu, Letter jobvt, Int m, Int n, MATRIX(a), void* s, MATRIX(u), MATRIX(vt),      \
          WORKS),                                                                                  \
         (jobu, jobvt, m, n, MATRIX_LIST(a), s, MATRIX_LIST(u), MATRIX_LIST(vt), WORKS##_LIST),    \
         .job = upcase(jobu), .job_vt = upcase(jobvt), .m = *m, .n = *n, .a = OPERAND(a),          \
         .b = vectors_for(jobu, MATRIX_LIST(u)), .c = vectors_for(jobvt, MATRIX_LIST(vt)),         \
         .values = s, WORKS##_FIELDS)

#define GEMM(t)                                                                                    \
  ENTRY(t, gemm, gemm,                                                                             \
        (Letter transa, Letter transb, Int m, Int n, Int k, Number alpha, MATRIX(a), MATRIX(b),    \
         Number beta, MATRIX(c)),                                                                  \
        (transa, transb, m, n, k, alpha, MATRIX_LIST(a), MATRIX_LIST(b), beta, MATRIX_LIST(c)),    \
        .trans = upcase(transa), .trans_b = upcase(transb), .m = *m, .n = *n, .k = *k,             \
        .alpha = alpha, .beta = beta, PBLAS_OPERAND(a), PBLAS_OPERAND(b), PBLAS_OPERAND(c))

/// `sy` is sy or he.
#define SYMMETRIC_PRODUCTS(t, sy)                                                                  \
  ENTRY(t, sy##mm, sy##mm,                                                                         \
        (Letter side, Letter uplo, Int m, Int n, Number alpha, MATRIX(a), MATRIX(b), Number beta,  \
         MATRIX(c)),                                                                               \
        (side, uplo, m, n, alpha, MATRIX_LIST(a), MATRIX_LIST(b), beta, MATRIX_LIST(c)),           \
        .side = upcase(side), .uplo = upcase(uplo), .m = *m, .n = *n, .alpha = alpha,              \
        .beta = beta, PBLAS_OPERAND(a), PBLAS_OPERAND(b), PBLAS_OPERAND(c))                        \
  ENTRY(t, sy##rk, sy##rk,                                                                         \
        (Letter uplo, Letter trans, Int n, Int k, Number alpha, MATRIX(a), Number beta,            \
         MATRIX(c)),                                                                               \
        (uplo, trans, n, k, alpha, MATRIX_LIST(a), beta, MATRIX_LIST(c)),                          \
        .uplo = upcase(uplo), .trans = upcase(trans), SQUARE, .k = *k, .alpha = alpha,             \
        .beta = beta, PBLAS_OPERAND(a), PBLAS_OPERAND(c))                                          \
  ENTRY(t, sy##r2k, sy##r2k,                                                                       \
        (Letter uplo, Letter trans, Int n, Int k, Number alpha, MATRIX(a), MATRIX(b), Number beta, \
         MATRIX(c)),                                                                               \
        (uplo, trans, n, k, alpha, MATRIX_LIST(a), MATRIX_LIST(b), beta, MATRIX_LIST(c)),          \
        .uplo = upcase(uplo), .trans = upcase(trans), SQUARE, .k = *k, .alpha = alpha,             \
        .beta = beta, PBLAS_OPERAND(a), PBLAS_OPERAND(b), PBLAS_OPERAND(c))

#define TRIANGULAR_PRODUCT(t, name)                                                                \
  ENTRY(t, name, name,                                                                             \
        (Letter side, Letter uplo, Letter trans, Letter diag, Int m, Int n, Number alpha,          \
         MATRIX(a), MATRIX(b)),                                                                    \
        (side, uplo, trans, diag, m, n, alpha, MATRIX_LIST(a), MATRIX_LIST(b)),                    \
        .side = upcase(side), .uplo = upcase(uplo), .trans = upcase(trans), .diag = upcase(diag),  \
        .m = *m, .n = *n, .alpha = alpha, PBLAS_OPERAND(a), PBLAS_OPERAND(b))

#define ANY_TYPE(t)                                                                                \
  CHOLESKY(t, potrf) CHOLESKY(t, potri) CHOLESKY_SOLVE(t, potrs) CHOLESKY_SOLVE(t, posv) LU(t)     \
  TRIANGULAR(t) GEMM(t) SYMMETRIC_PRODUCTS(t, sy) TRIANGULAR_PRODUCT(t, trmm)                      \
  TRIANGULAR_PRODUCT(t, trsm)
#define REAL_TYPE(t) ANY_TYPE(t) QR(t, ormqr, orgqr, WORK) EIGENPROBLEMS(t, sy, WORK) SVD(t, WORK)
#define COMPLEX_TYPE(t)                                                                            \
  ANY_TYPE(t) QR(t, unmqr, ungqr, BOTH_WORKS) EIGENPROBLEMS(t, he, BOTH_WORKS)                     \
  SYMMETRIC_PRODUCTS(t, he) SVD(t, UNSIZED_WORKS)
// NOLINTEND(bugprone-macro-parentheses)

extern "C" {
REAL_TYPE(s)
REAL_TYPE(d)
COMPLEX_TYPE(c)
COMPLEX_TYPE(z)
}
// clang-format on
