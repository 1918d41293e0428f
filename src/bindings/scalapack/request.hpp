// One ScaLAPACK call, as the front end passes it to the engine, and the engine's answer.
#pragma once

namespace rubato::scalapack {

/// Each routine has a row in the table in routines.cpp, in this order. A routine whose complex form
/// has another name goes by the real one.
enum class Routine {
  potrf,
  potrs,
  posv,
  potri,
  getrf,
  getrs,
  gesv,
  getri,
  geqrf,
  geqpf,
  ormqr,
  orgqr,
  gels,
  trtri,
  trtrs,
  sygst,
  syngst,
  syevd,
  syev,
  syevx,
  syevr,
  sygvx,
  gesvd,
  gemm,
  symm,
  hemm,
  syrk,
  herk,
  syr2k,
  her2k,
  trmm,
  trsm,
  count  ///< The number of routines.
};

/// An array descriptor. ScaLAPACK's, of kind 1, has the first nine fields. PBLAS also takes kind 2,
/// which gives the first block a size of its own. There, a source of -1 means that every process
/// row or column holds a copy.
struct Descriptor {
  int kind, context;
  int rows, cols;
  int row_block, col_block;
  int row_source, col_source;
  int ld;
  int first_row_block = row_block;
  int first_col_block = col_block;
};

/// The sub-matrix that starts at (row, col). These are IA and JA, which count from 1.
struct Operand {
  void* data = nullptr;
  int row = 1;
  int col = 1;
  Descriptor descriptor{};
};

/// The part of the spectrum that an eigensolver is asked for, and the outputs that describe it.
struct Subset {
  char range = 'A';
  double low = 0, high = 0;     ///< VL and VU.
  int first = 0, last = 0;      ///< IL and IU.
  int* value_count = nullptr;   ///< M.
  int* vector_count = nullptr;  ///< NZ.
  int* failures = nullptr;      ///< IFAIL.
  int* clusters = nullptr;      ///< ICLUSTR.
  void* gaps = nullptr;         ///< GAP.
};

/// The arguments of a call. Those that the routine does not take keep their defaults, and all
/// option letters are in upper case.
struct Request {
  Routine routine;
  char type;       ///< One of s, d, c and z.
  int pencil = 1;  ///< IBTYPE.
  char job = 0;    ///< JOBZ or JOBU.
  char job_vt = 0;
  char side = 0;
  char uplo = 0;
  char trans = 0;
  char trans_b = 0;
  char diag = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  int nrhs = 0;
  const void* alpha = nullptr;
  const void* beta = nullptr;
  Operand a{};
  Operand b{};  ///< The second matrix, which ScaLAPACK calls B, C, Z or U.
  Operand c{};  ///< The C of PBLAS, the Z of p?sygvx, or VT.
  int* pivots = nullptr;
  void* tau = nullptr;
  void* values = nullptr;
  void* scale = nullptr;
  Subset subset{};
  void* work = nullptr;
  int work_size = 0;
  void* real_work = nullptr;
  int real_work_size = 0;
  void* integer_work = nullptr;
  int integer_work_size = 0;
  int* info = nullptr;

  bool is_pblas() const { return routine >= Routine::gemm; }
  bool is_complex() const { return type == 'c' || type == 'z'; }
  bool is_query() const {
    return work_size == -1 || integer_work_size == -1 || real_work_size == -1;
  }
};

/// The BLACS grid of A. All fields are -1 on a rank that is not in the grid.
struct BlacsGrid {
  int rows = -1;
  int cols = -1;
  int row = -1;
  int col = -1;
  int communicator = -1;  ///< The Fortran handle of the grid's MPI communicator.

  bool is_member() const { return rows > 0; }
  bool is_root() const { return row == 0 && col == 0; }
};

/// What the front end has decided about a call that it gives to the engine.
struct Route {
  bool suits_gpus = false;   ///< The call is large enough for GPUs.
  bool needs_gpus = false;   ///< Without GPUs, the call is to be forwarded.
  bool has_library = false;  ///< The program's own library can take what Rubato cannot serve.
  bool may_forward = false;  ///< That library may also report bad arguments.
};

/// How a call has ended. `forwarded` from the engine means that it has changed no matrix, and that
/// the front end is to forward the call.
enum class Path { forwarded, one_rank, cpu, cuda, query, refused, failed, count };

/// The `info` of a failure that ScaLAPACK has no code for. The caller sees it only with
/// RUBATO_RETURN_FAILURES, because such a failure otherwise aborts the job.
inline constexpr int other_failure = -9999;

struct Outcome {
  Path path;
  int info = 0;
  int iterations = -1;  ///< This is -1 unless the call has refined a solution.
  bool fell_back = false;
};

/// The type of the only function that the engine exports.
using Serve = Outcome(const char* name, const Request& request, const BlacsGrid& grid,
                      const Route& route);

}  // namespace rubato::scalapack
