/* The C interface, for C99 and later. It mirrors the C++ interface, whose headers give the details.
 *
 * Calls are collective over the context's communicator unless they are marked as local. A
 * collective call returns the same status on every rank. No call throws. Indices count from 0.
 */
#ifndef RUBATO_H
#define RUBATO_H

#include <mpi.h>
#include <stdint.h>

#include "rubato/export.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum {
  RUBATO_SUCCESS = 0,
  RUBATO_INVALID_ARGUMENT = 1, /* Nothing was changed. */
  RUBATO_NUMERICAL_ERROR = 2,  /* The matrix is singular, or not positive definite. */
  RUBATO_OUT_OF_MEMORY = 3,
  RUBATO_DEVICE_ERROR = 4,
  RUBATO_IO_ERROR = 5,
  RUBATO_COMMUNICATION_ERROR = 6, /* This error may reach only some ranks. */
  RUBATO_OTHER_ERROR = 7,
  RUBATO_STOPPED = 8 /* A factorization has written a checkpoint and stopped, as it was asked to. */
} rubato_status;

/* Local. Returns the message of this thread's latest failed call. The text is valid until another
 * call fails. */
RUBATO_API const char* rubato_last_error(void);
RUBATO_API const char* rubato_version(void);

/* These are the values of the `int` arguments named type, memory, op, uplo, side, kind, method,
 * diag, symmetry, pencil and use. All are distinct, so a constant that is passed in the wrong place
 * is rejected. */
enum { RUBATO_FLOAT = 10, RUBATO_DOUBLE, RUBATO_COMPLEX_FLOAT, RUBATO_COMPLEX_DOUBLE };
enum { RUBATO_HOST = 20, RUBATO_PINNED, RUBATO_DEVICE, RUBATO_SCRATCH };
enum { RUBATO_NO_TRANSPOSE = 30, RUBATO_TRANSPOSE, RUBATO_ADJOINT };
enum { RUBATO_LOWER = 40, RUBATO_UPPER };
enum { RUBATO_LEFT = 50, RUBATO_RIGHT };
enum { RUBATO_ONE_NORM = 60, RUBATO_INFINITY_NORM, RUBATO_FROBENIUS_NORM, RUBATO_MAX_NORM };
enum { RUBATO_BY_CHOLESKY = 70, RUBATO_BY_LU, RUBATO_BY_QR, RUBATO_BY_QRCP, RUBATO_BY_LDL };
enum { RUBATO_NON_UNIT = 80, RUBATO_UNIT };
enum { RUBATO_HERMITIAN = 90, RUBATO_SYMMETRIC };
enum { RUBATO_A_AND_B = 100, RUBATO_A_TIMES_B, RUBATO_B_TIMES_A }; /* LAPACK's ITYPE 1, 2 and 3. */
enum { RUBATO_READ = 110, RUBATO_OVERWRITE, RUBATO_UPDATE };

/* A result that may be complex. It has the layout of C99's `double complex`. */
typedef struct {
  double re, im;
} rubato_complex;

/* Handles. A handle that is {0} is empty, and a failed call leaves its result empty. Handles may be
 * destroyed in any order, even after MPI_Finalize, and destroying one empties it. If a call's first
 * handle is empty, the call fails on that rank alone, because it cannot reach the others. */
typedef struct {
  struct rubato_options_state* state;
} rubato_options;
typedef struct {
  struct rubato_context_state* state;
} rubato_context;
typedef struct {
  struct rubato_matrix_state* state;
} rubato_matrix;
typedef struct {
  struct rubato_factors_state* state;
} rubato_factors;
typedef struct {
  struct rubato_solution_state* state;
} rubato_solution;
typedef struct {
  struct rubato_summary_state* state;
} rubato_summary;
typedef struct {
  struct rubato_checkpoint_state* state;
} rubato_checkpoint;
typedef struct {
  struct rubato_trace_state* state;
} rubato_trace;
typedef struct {
  struct rubato_meter_state* state;
} rubato_meter;

RUBATO_API void rubato_options_destroy(rubato_options* options);
RUBATO_API void rubato_context_destroy(rubato_context* context);
RUBATO_API void rubato_matrix_destroy(rubato_matrix* matrix);
RUBATO_API void rubato_factors_destroy(rubato_factors* factors);
RUBATO_API void rubato_solution_destroy(rubato_solution* solution);
RUBATO_API void rubato_summary_destroy(rubato_summary* summary);
RUBATO_API void rubato_checkpoint_destroy(rubato_checkpoint* checkpoint);
RUBATO_API void rubato_trace_destroy(rubato_trace* trace);
RUBATO_API void rubato_meter_destroy(rubato_meter* meter);

/* A summary holds numbers and texts by name. These three calls are local. A number that was not
 * measured is NaN, and a text is valid as long as the handle. The error for an unknown name lists
 * the names that there are. */
RUBATO_API rubato_status rubato_summary_number(rubato_summary summary, const char* name,
                                               double* number);
RUBATO_API rubato_status rubato_summary_text(rubato_summary summary, const char* name,
                                             const char** text);
RUBATO_API rubato_status rubato_build_info(rubato_summary* summary);

/* Options. These calls are local, and create the options if the handle is empty. A setting that is
 * not given comes from its RUBATO_* environment variable. After a setting has been rejected,
 * rubato_context_create fails too, on every rank. */

/* Takes the names and values of the command line, such as "device-memory" and "8G". */
RUBATO_API rubato_status rubato_options_set(rubato_options* options, const char* name,
                                            const char* value);
/* Rank 0 will call `log` with each warning. The library itself never prints. */
RUBATO_API rubato_status rubato_options_set_log(rubato_options* options,
                                                void (*log)(const char* warning, void* user),
                                                void* user);

/* Contexts. Rank r is in row r / cols and column r % cols of the grid, unless the context was
 * created for a problem. */

typedef struct {
  int rows, cols;
  int row, col; /* This rank's position in the grid, or -1 if it was left out. */
} rubato_grid;

/* The global fields of a ScaLAPACK descriptor. */
typedef struct {
  int64_t rows, cols;
  int64_t row_block, col_block;
  int row_source, col_source;
} rubato_layout;

/* The size of this rank's local part of a matrix, which is a column-major `rows` x `cols` array. */
typedef struct {
  int64_t rows, cols;
} rubato_share;

/* `options` may be empty. */
RUBATO_API rubato_status rubato_context_create(MPI_Comm comm, rubato_options options,
                                               rubato_context* context);
RUBATO_API rubato_status rubato_context_create_f(MPI_Fint comm, rubato_options options,
                                                 rubato_context* context);

/* Describes a matrix that has not been created yet. */
typedef struct {
  int type;
  int64_t rows, cols;
  int methods[4]; /* The plan is for the first, and has memory for any. A 0 ends the list. */
  int transposed; /* Nonzero means that the transpose will be factored. */
  int64_t other_host_bytes; /* This rank's part of other matrices still to be created. */
} rubato_problem;

/* These choose the grid that suits a problem, which may leave ranks out. `problem` may be null. */
RUBATO_API rubato_status rubato_context_create_for(MPI_Comm comm, rubato_options options,
                                                   const rubato_problem* problem,
                                                   rubato_context* context);
RUBATO_API rubato_status rubato_context_create_for_f(MPI_Fint comm, rubato_options options,
                                                     const rubato_problem* problem,
                                                     rubato_context* context);

/* Describes the context and one of its ranks. Each rank may ask about another one. */
RUBATO_API rubato_status rubato_context_describe(rubato_context context, int rank,
                                                 rubato_summary* summary);

/* Local. Gives the grid that makes the local parts of an m x n matrix as square as possible. */
RUBATO_API rubato_status rubato_suggest_grid(int ranks, int64_t m, int64_t n, int* rows, int* cols);

/* These three calls are local. rubato_context_layout chooses blocks that suit the grid and back
 * end, and rubato_context_share gives the size of this rank's local part. */
RUBATO_API rubato_status rubato_context_grid(rubato_context context, rubato_grid* grid);
RUBATO_API rubato_status rubato_context_layout(rubato_context context, int64_t rows, int64_t cols,
                                               rubato_layout* layout);
RUBATO_API rubato_status rubato_context_share(rubato_context context, rubato_layout layout,
                                              rubato_share* share);

/* These two calls are local. By default, a call that takes a matrix in device or pinned memory
 * first waits for all of the caller's work on this rank's GPU. Once a cudaStream_t has been set, it
 * waits only for that stream. */
RUBATO_API rubato_status rubato_context_set_stream(rubato_context context, void* stream);
RUBATO_API rubato_status rubato_context_unset_stream(rubato_context context);

/* Matrices. */

typedef struct {
  int type, memory;
  int64_t rows, cols;
  rubato_share share;
  void* data; /* The host must not read this if the memory is RUBATO_DEVICE or RUBATO_SCRATCH. */
  int64_t ld;
} rubato_matrix_info;

/* Creates a matrix of zeros. */
RUBATO_API rubato_status rubato_matrix_create(rubato_context context, int type,
                                              rubato_layout layout, int memory,
                                              rubato_matrix* matrix);
/* Wraps the caller's array without a copy. The array must hold `cols` columns that are `ld` entries
 * apart, and must stay allocated while the matrix is in use. */
RUBATO_API rubato_status rubato_matrix_view(rubato_context context, int type, rubato_layout layout,
                                            void* data, int64_t ld, int64_t cols, int memory,
                                            rubato_matrix* matrix);
/* Makes `part` refer to the m x n entries that start at (i, j), without a copy. */
RUBATO_API rubato_status rubato_submatrix(rubato_matrix matrix, int64_t i, int64_t j, int64_t m,
                                          int64_t n, rubato_matrix* part);
/* Makes `view` refer to the transpose, without a copy. */
RUBATO_API rubato_status rubato_transposed(rubato_matrix matrix, rubato_matrix* view);
/* Creates a matrix with the same entries on the same ranks. */
RUBATO_API rubato_status rubato_clone(rubato_matrix matrix, int memory, rubato_matrix* clone);

/* Calls `visit` for successive strips of columns, wherever the matrix lies. Each strip is in memory
 * that the host can address, has `offset` columns of the matrix before it, and is valid only during
 * the call. If `visit` returns nonzero on any rank, all ranks get RUBATO_OTHER_ERROR. */
RUBATO_API rubato_status rubato_for_each_strip(rubato_matrix matrix, int use,
                                               int (*visit)(rubato_matrix strip, int64_t offset,
                                                            void* user),
                                               void* user);

/* Local. Returns nonzero for a transposed view, whose local entry (i, j) is data[j + i * ld]. */
RUBATO_API int rubato_is_transposed(rubato_matrix matrix);

/* These three calls are local. The global index is -1 if this rank has no such row or column. */
RUBATO_API rubato_status rubato_matrix_describe(rubato_matrix matrix, rubato_matrix_info* info);
RUBATO_API int64_t rubato_global_row(rubato_matrix matrix, int64_t local_row);
RUBATO_API int64_t rubato_global_col(rubato_matrix matrix, int64_t local_col);

/* `name` is a file or a generated matrix, such as "gen:spd:1000". */
RUBATO_API rubato_status rubato_read_matrix(rubato_context context, const char* name, int type,
                                            int memory, rubato_matrix* matrix);
/* Reads into an existing matrix of the same size, in any layout and memory. */
RUBATO_API rubato_status rubato_read_into(const char* name, rubato_matrix matrix);
RUBATO_API rubato_status rubato_write_matrix(rubato_matrix matrix, const char* path);
/* Writes a matrix of one column as an array of one dimension. */
RUBATO_API rubato_status rubato_write_vector(rubato_matrix matrix, const char* path);

typedef struct {
  int type;
  int64_t rows, cols;
  int is_vector; /* The file's array has one dimension. */
} rubato_file_info;

RUBATO_API rubato_status rubato_describe_file(rubato_context context, const char* name,
                                              rubato_file_info* info);

/* Operations on entries. The matrices of a call may have any layouts and memories, but an output
 * must not overlap an input. A `const void*` coefficient points to a host value of the matrices'
 * type, and `type` must be theirs too. Every rank gets the same results. `room` is the capacity of
 * an output array, in entries. */

/* Computes to = op(from). */
RUBATO_API rubato_status rubato_copy(rubato_matrix from, rubato_matrix to, int op);
/* These copy all of A to or from an array of `cols` columns on the rank `root`. The other ranks'
 * `array`, `ld` and `cols` are ignored. */
RUBATO_API rubato_status rubato_gather(rubato_matrix a, int root, int type, void* array, int64_t ld,
                                       int64_t cols, int memory);
RUBATO_API rubato_status rubato_scatter(rubato_matrix a, int root, int type, const void* array,
                                        int64_t ld, int64_t cols, int memory);

/* Computes B = alpha op(A) + beta B. */
RUBATO_API rubato_status rubato_add(int op, const void* alpha, rubato_matrix a, const void* beta,
                                    rubato_matrix b);
RUBATO_API rubato_status rubato_scale(const void* alpha, rubato_matrix a);
/* These set the entries outside the triangle to 0, or fill them from the triangle. */
RUBATO_API rubato_status rubato_keep_triangle(int uplo, rubato_matrix a);
RUBATO_API rubato_status rubato_mirror(int uplo, rubato_matrix a, int symmetry);

RUBATO_API rubato_status rubato_diagonal(rubato_matrix a, int type, void* diagonal, int64_t room);
/* Computes A = A + diag(shifts). `count` is min(m, n), or 1 to add one shift to every entry. */
RUBATO_API rubato_status rubato_shift_diagonal(rubato_matrix a, int type, const void* shifts,
                                               int64_t count);

RUBATO_API rubato_status rubato_matrix_trace(rubato_matrix a, rubato_complex* trace);
/* Gives the sum of conj(a_ij) b_ij. */
RUBATO_API rubato_status rubato_dot(rubato_matrix a, rubato_matrix b, rubato_complex* dot);
RUBATO_API rubato_status rubato_norm(rubato_matrix matrix, int kind, double* norm);
RUBATO_API rubato_status rubato_column_norms(rubato_matrix a, double* norms, int64_t room);

/* The level-3 BLAS, under the same rules. The arguments are in the order of the BLAS, and
 * rubato/blas.hpp gives the formulas. For a real type, the Hermitian routines are the symmetric
 * ones. */

RUBATO_API rubato_status rubato_gemm(int op_a, int op_b, const void* alpha, rubato_matrix a,
                                     rubato_matrix b, const void* beta, rubato_matrix c);
RUBATO_API rubato_status rubato_hemm(int side, int uplo, const void* alpha, rubato_matrix a,
                                     rubato_matrix b, const void* beta, rubato_matrix c);
RUBATO_API rubato_status rubato_symm(int side, int uplo, const void* alpha, rubato_matrix a,
                                     rubato_matrix b, const void* beta, rubato_matrix c);
RUBATO_API rubato_status rubato_herk(int uplo, int op, double alpha, rubato_matrix a, double beta,
                                     rubato_matrix c);
RUBATO_API rubato_status rubato_syrk(int uplo, int op, const void* alpha, rubato_matrix a,
                                     const void* beta, rubato_matrix c);
RUBATO_API rubato_status rubato_her2k(int uplo, int op, const void* alpha, rubato_matrix a,
                                      rubato_matrix b, double beta, rubato_matrix c);
RUBATO_API rubato_status rubato_syr2k(int uplo, int op, const void* alpha, rubato_matrix a,
                                      rubato_matrix b, const void* beta, rubato_matrix c);
RUBATO_API rubato_status rubato_trmm(int side, int uplo, int op, int diag, const void* alpha,
                                     rubato_matrix a, rubato_matrix b);
RUBATO_API rubato_status rubato_trsm(int side, int uplo, int op, int diag, const void* alpha,
                                     rubato_matrix a, rubato_matrix b);
/* A zero on the diagonal gives RUBATO_NUMERICAL_ERROR, and leaves A unchanged. Unless `info` is
 * null, it gets 0, or the index from 1 of the first zero. */
RUBATO_API rubato_status rubato_trtri(int uplo, int diag, rubato_matrix a, int64_t* info);
RUBATO_API rubato_status rubato_hegst(int pencil, int uplo, rubato_matrix a, rubato_matrix factor);

/* What follows the progress of one call. Any field may be 0. */
typedef struct {
  rubato_trace trace;
  /* Each working rank calls this with the events of rubato/observer.hpp. The summary is valid only
   * during the call. If it returns nonzero on any rank, all ranks get RUBATO_OTHER_ERROR. */
  int (*on_event)(rubato_summary event, void* user);
  void* user;
  int wants_activities; /* Nonzero adds an event for each task. */
  int account_time;     /* Nonzero measures "idle_seconds", "panel_seconds" and "update_seconds". */
} rubato_observers;

/* The options of one factorization. A field that is 0 takes its default. */
typedef struct {
  /* Its block, panel, pivoting, precision, arithmetic and power replace the context's. */
  rubato_options settings;
  rubato_checkpoint checkpoint;
  rubato_observers observers;
  int skip_look_ahead;
} rubato_factor_options;

/* The options of QR with column pivoting. A field that is 0 takes its default. */
typedef struct {
  double tolerance;
  int64_t max_rank;
  const int64_t* leading; /* These columns come first, in this order. */
  int64_t leading_count;
  int complete; /* Nonzero continues the factorization after the rank is known. */
  int64_t seed;
} rubato_rank_options;

/* A field that is 0 takes its default. */
typedef struct {
  int method;       /* By default A's entries decide. A named method is never replaced. */
  int skip_check;   /* Nonzero skips the refinement and the condition and error estimates. */
  int64_t max_rank; /* This applies only to RUBATO_BY_QRCP. */
} rubato_solve_options;

/* Solves A X = B. If A is not square or lacks full rank, X is the least-squares solution of minimum
 * norm. The call equilibrates, checks and refines, and changes only X. `options` and `solution` may
 * be null. After RUBATO_NUMERICAL_ERROR, X is unchanged and `solution` describes the last method
 * that was tried. */
RUBATO_API rubato_status rubato_solve_system(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                             const rubato_solve_options* options,
                                             rubato_solution* solution);

/* All the options of the checked solver. A field that is 0 takes its default. */
typedef struct {
  int method, skip_check; /* These are as in rubato_solve_options. */
  int meter_energy;
  rubato_rank_options rank;
  rubato_factor_options factor;
  /* If this is set, A may be factored in place when memory is short. All ranks call it when they
   * need A's entries restored, and it returns 0 if it succeeds. */
  int (*restore)(void* user);
  void (*before_factoring)(int method, void* user);
  void* user;
} rubato_solver_options;

RUBATO_API rubato_status rubato_solve_system_with(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                                  const rubato_solver_options* options,
                                                  rubato_solution* solution);
/* These are the checked solver in two steps, with a factor file between them. The second has no A
 * to refine with, and `check` requests its condition estimate. */
RUBATO_API rubato_status rubato_factor_to_file(rubato_matrix a, const char* path,
                                               const rubato_solver_options* options,
                                               rubato_solution* solution);
RUBATO_API rubato_status rubato_solve_from_file(const char* path, rubato_matrix b, rubato_matrix x,
                                                int check, rubato_solution* solution);

/* These two calls are local. They read the solution's report, as rubato_report_number and
 * rubato_report_text read that of a factorization. */
RUBATO_API rubato_status rubato_solution_number(rubato_solution solution, const char* name,
                                                double* number);
RUBATO_API rubato_status rubato_solution_text(rubato_solution solution, const char* name,
                                              const char** text);

/* Factorizations. They work in place and use LAPACK's storage. After RUBATO_NUMERICAL_ERROR they
 * still return a handle, whose report has LAPACK's "info". If the option "precision" is "mixed",
 * Cholesky and LU leave A unchanged until they fall back to full precision, and the report has
 * "iterations" and "fell_back". */

RUBATO_API rubato_status rubato_cholesky(rubato_matrix a, int uplo, rubato_factors* factors);
RUBATO_API rubato_status rubato_lu(rubato_matrix a, rubato_factors* factors);
RUBATO_API rubato_status rubato_qr(rubato_matrix a, rubato_factors* factors);
/* Computes P A P^T = L D L^H, or L D L^T for RUBATO_SYMMETRIC, in core. A need not be definite. The
 * storage is that of rubato/ldl.hpp, and not LAPACK's. */
RUBATO_API rubato_status rubato_ldl(rubato_matrix a, int uplo, int symmetry,
                                    rubato_factors* factors);
/* This is LAPACK's gels: A must have full rank, and X is not checked. X minimises |A X - B| if A is
 * tall. If A is wide, its transpose is factored and X is the solution of minimum norm.
 * rubato_solve_system is the checked call for any rank. */
RUBATO_API rubato_status rubato_least_squares(rubato_matrix a, rubato_matrix b, rubato_matrix x,
                                              rubato_factors* factors);

/* `options` may be null. The report has "rank", "rank_tolerance" and "factored", which is the
 * number of columns that have reflectors. */
RUBATO_API rubato_status rubato_qrcp(rubato_matrix a, const rubato_rank_options* options,
                                     rubato_factors* factors);

/* These are the same calls with options, which may be null. */
RUBATO_API rubato_status rubato_cholesky_with(rubato_matrix a, int uplo,
                                              const rubato_factor_options* options,
                                              rubato_factors* factors);
RUBATO_API rubato_status rubato_lu_with(rubato_matrix a, const rubato_factor_options* options,
                                        rubato_factors* factors);
RUBATO_API rubato_status rubato_qr_with(rubato_matrix a, const rubato_factor_options* options,
                                        rubato_factors* factors);
RUBATO_API rubato_status rubato_ldl_with(rubato_matrix a, int uplo, int symmetry,
                                         const rubato_factor_options* options,
                                         rubato_factors* factors);
RUBATO_API rubato_status rubato_least_squares_with(rubato_matrix a, rubato_matrix b,
                                                   rubato_matrix x,
                                                   const rubato_factor_options* options,
                                                   rubato_factors* factors);
RUBATO_API rubato_status rubato_qrcp_with(rubato_matrix a, const rubato_rank_options* rank,
                                          const rubato_factor_options* options,
                                          rubato_factors* factors);

/* How existing factors are wrapped. A field that is 0 takes its default. */
typedef struct {
  int64_t block;           /* The matrix's own square block size avoids a copy. */
  int skip_diagonal_check; /* Nonzero lets solves divide by a zero on the diagonal. */
} rubato_adoption;

/* These wrap factors that LAPACK or ScaLAPACK left in A. Every rank passes all `count` = min(m, n)
 * pivots, which count from 1, or entries of tau, and all n `columns`. `adoption` may be null. */
RUBATO_API rubato_status rubato_cholesky_from_factors(rubato_matrix a, int uplo,
                                                      const rubato_adoption* adoption,
                                                      rubato_factors* factors);
RUBATO_API rubato_status rubato_lu_from_factors(rubato_matrix a, const int64_t* pivots,
                                                int64_t count, const rubato_adoption* adoption,
                                                rubato_factors* factors);
RUBATO_API rubato_status rubato_qr_from_factors(rubato_matrix a, int type, const void* tau,
                                                int64_t count, const rubato_adoption* adoption,
                                                rubato_factors* factors);
RUBATO_API rubato_status rubato_qrcp_from_factors(rubato_matrix a, const int64_t* columns,
                                                  int64_t n, int type, const void* tau,
                                                  int64_t count, int64_t rank,
                                                  rubato_factors* factors);

/* Overwrites B with the solution of op(A) X = B, given Cholesky, LU or LDL factors. */
RUBATO_API rubato_status rubato_solve(rubato_factors factors, int op, rubato_matrix b);
/* Overwrites Cholesky or LU factors with inv(A). */
RUBATO_API rubato_status rubato_invert(rubato_factors factors);

/* These take QR factors. After rubato_qrcp, the solve requires RUBATO_NO_TRANSPOSE, and gives the X
 * of minimum norm. */
RUBATO_API rubato_status rubato_qr_solve(rubato_factors factors, int op, rubato_matrix b,
                                         rubato_matrix x);
RUBATO_API rubato_status rubato_apply_q(rubato_factors factors, int side, int op, rubato_matrix c);
RUBATO_API rubato_status rubato_form_q(rubato_factors factors, rubato_matrix q);
/* Overwrites B with the solution of op(R) X = B. */
RUBATO_API rubato_status rubato_solve_r(rubato_factors factors, int op, rubato_matrix b);

RUBATO_API rubato_status rubato_rcond(rubato_factors factors, double* rcond);
RUBATO_API rubato_status rubato_log_abs_det(rubato_factors factors, double* log_abs_det);
/* Gives det A / |det A|, or 0 if A is singular. */
RUBATO_API rubato_status rubato_det_sign(rubato_factors factors, rubato_complex* sign);
/* Wrapped Cholesky and LU factors need A's 1-norm for the estimate. */
RUBATO_API rubato_status rubato_rcond_with_norm(rubato_factors factors, double norm_of_a,
                                                double* rcond);

/* Factor files, which can be read with any grid, block size and memory. */

typedef struct {
  int method, type;
  int64_t rows, cols; /* The size of the matrix that holds the factors. */
  int of_transpose;   /* The problem's transpose was factored, as for wide least squares. */
  int is_scaled;      /* The checked solver equilibrated the matrix. */
} rubato_factors_info;

RUBATO_API rubato_status rubato_save_factors(rubato_factors factors, const char* path,
                                             int of_transpose);
RUBATO_API rubato_status rubato_describe_factors(rubato_context context, const char* path,
                                                 rubato_factors_info* info);
/* Reads the factors of any method into a matrix of their size and type. */
RUBATO_API rubato_status rubato_load_factors(const char* path, rubato_matrix into,
                                             rubato_factors* factors);

/* Checkpoints. A factorization that has one in its options saves its progress after each `seconds`
 * of work, and resumes from any checkpoint in the folder, so it must get the same matrix again. The
 * folder is locked until the handle is destroyed. */

RUBATO_API rubato_status rubato_checkpoint_create(rubato_context context, const char* folder,
                                                  double seconds, rubato_checkpoint* checkpoint);
/* If the folder holds no checkpoint, all fields become 0. */
RUBATO_API rubato_status rubato_checkpoint_contents(rubato_checkpoint checkpoint,
                                                    rubato_factors_info* info);
/* Local. Makes the factorization write a checkpoint soon and return RUBATO_STOPPED. A call on one
 * working rank is enough, and may come from any thread or from a signal handler. */
RUBATO_API void rubato_checkpoint_request_stop(rubato_checkpoint checkpoint);
/* If a stop has been requested since the factorization ended, this saves the finished factors as
 * the checkpoint and returns RUBATO_STOPPED. */
RUBATO_API rubato_status rubato_checkpoint_stop_if_asked(rubato_checkpoint checkpoint,
                                                         rubato_factors factors);
RUBATO_API rubato_status rubato_checkpoint_discard(rubato_checkpoint checkpoint);

/* Plans. They say how a factorization would run now, and the memory that it needs, without reading
 * A. If no plan fits, the status is RUBATO_OUT_OF_MEMORY. `options` may be null. */

RUBATO_API rubato_status rubato_plan(int method, rubato_matrix a,
                                     const rubato_factor_options* options, rubato_summary* plan);
/* Also gives the layout and the memory in which to create the problem's matrix. */
RUBATO_API rubato_status rubato_forecast(rubato_context context, const rubato_problem* problem,
                                         const rubato_factor_options* options,
                                         rubato_layout* layout, int* memory, rubato_summary* plan);

/* A trace records the calls that have it in their options, as a Chrome trace. */
RUBATO_API rubato_status rubato_trace_create(rubato_context context, rubato_trace* trace);
RUBATO_API rubato_status rubato_trace_write(rubato_trace trace, const char* path);

/* A meter measures the energy since its creation, or since the latest restart, which is local. */
RUBATO_API rubato_status rubato_meter_create(rubato_context context, rubato_meter* meter);
RUBATO_API rubato_status rubato_meter_restart(rubato_meter meter);
RUBATO_API rubato_status rubato_meter_read(rubato_meter meter, rubato_summary* energy);

/* The options of the Hermitian eigensolver. A field that is 0 takes its default. */
typedef struct {
  int uplo;      /* The triangle that holds A. By default all of A is read and checked. */
  int64_t first; /* The index of the first wanted eigenvalue, in ascending order. */
  int64_t count;
  int64_t band;
} rubato_eig_options;

/* Every rank gets the eigenvalues in `values`, whose capacity is `room`. Z gets their vectors
 * unless it is empty. If `b` is not empty, it is the Cholesky factor of B in A z = lambda B z.
 * `options` may be null. A is not changed. */
RUBATO_API rubato_status rubato_eig(rubato_matrix a, rubato_factors b,
                                    const rubato_eig_options* options, double* values, int64_t room,
                                    rubato_matrix z);
/* Works as rubato_eig does. Unless `errors` is null, it gets a bound on the absolute error of each
 * eigenvalue. */
RUBATO_API rubato_status rubato_eig_with_errors(rubato_matrix a, rubato_factors b,
                                                const rubato_eig_options* options, double* values,
                                                double* errors, int64_t room, rubato_matrix z);

/* All the options of the eigensolver. A field that is 0 takes its default. */
typedef struct {
  rubato_eig_options basic;
  int skip_resolve_small; /* Nonzero never computes the small eigenvalues a second time. */
  /* Nonzero asks for the values in (low, high]. `room` must then be at least the columns of Z, or
   * without Z the order of A. */
  int between;
  double low, high;
  rubato_observers observers;
} rubato_eigensolver_options;

/* Works as rubato_eig_with_errors does. Unless `summary` is null, it gets the plan, the times, and
 * the "count" of the values that were found. Its "first" is the number of values below those. */
RUBATO_API rubato_status rubato_eig_with(rubato_matrix a, rubato_factors b,
                                         const rubato_eigensolver_options* options, double* values,
                                         double* errors, int64_t room, rubato_matrix z,
                                         rubato_summary* summary);
/* Gives the plan of a call without B. */
RUBATO_API rubato_status rubato_plan_eig(rubato_matrix a, int with_vectors,
                                         const rubato_eigensolver_options* options,
                                         rubato_summary* plan);

/* The singular value decomposition. A is m x n, and is not changed. Every rank gets its k = min(m,
 * n) singular values in descending order in `values`, whose capacity is `room`. */

RUBATO_API rubato_status rubato_singular_values(rubato_matrix a, double* values, int64_t room);
/* Computes A = U diag(values) V^H. U is m x k and V is n x k, and either may be empty. */
RUBATO_API rubato_status rubato_svd(rubato_matrix a, double* values, int64_t room, rubato_matrix u,
                                    rubato_matrix v);
/* Computes the polar decomposition A = W H. W is m x n, and H is n x n. `values` may be null. */
RUBATO_API rubato_status rubato_polar(rubato_matrix a, rubato_matrix w, rubato_matrix h,
                                      double* values, int64_t room);

/* The remaining calls are local. */

/* These copy out all of LAPACK's IPIV, which counts from 1, or all of TAU. `room` must be at least
 * min(m, n). After rubato_ldl, each pivot names the swap of both a row and a column. */
RUBATO_API rubato_status rubato_pivots(rubato_factors factors, int64_t* pivots, int64_t room);
RUBATO_API rubato_status rubato_tau(rubato_factors factors, int type, void* tau, int64_t room);
/* These take LDL factors. The first copies out D(i + 1, i) for each of the n values of i. The
 * second counts the positive, negative and zero eigenvalues of a Hermitian matrix. */
RUBATO_API rubato_status rubato_subdiagonal(rubato_factors factors, int type, void* subdiagonal,
                                            int64_t room);
RUBATO_API rubato_status rubato_inertia(rubato_factors factors, int64_t counts[3]);
/* Column j of A P is column `columns[j]` of A. `room` must be at least n. */
RUBATO_API rubato_status rubato_permutation(rubato_factors factors, int64_t* columns, int64_t room);

/* These read an entry of the report, such as "seconds" or "backend". A number that was not measured
 * is NaN. A text is valid as long as the handle. */
RUBATO_API rubato_status rubato_report_number(rubato_factors factors, const char* name,
                                              double* number);
RUBATO_API rubato_status rubato_report_text(rubato_factors factors, const char* name,
                                            const char** text);

#ifdef __cplusplus
}
#endif

#endif
