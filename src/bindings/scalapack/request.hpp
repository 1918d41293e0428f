// One ScaLAPACK call, as the entry points hand it to the engine.
#pragma once

namespace rubato::scalapack {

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
  syevd
};

/// ScaLAPACK's array of nine.
struct Descriptor {
  int kind, context;
  int rows, cols;
  int row_block, col_block;
  int row_source, col_source;
  int ld;
};

/// The part of a matrix that starts at a row and column, which count from 1.
struct Operand {
  void* data = nullptr;
  int row = 1;
  int col = 1;
  Descriptor descriptor{};
};

/// What a routine does not take stays as it is here. Letters are capitals.
struct Request {
  Routine routine;
  char type;  ///< One of s, d, c and z.
  char job = 0;
  char side = 0;
  char uplo = 0;
  char trans = 0;
  int m = 0;
  int n = 0;
  int k = 0;
  int nrhs = 0;
  Operand a{};
  Operand b{};  ///< Or C, or Z.
  int* pivots = nullptr;
  void* tau = nullptr;
  void* values = nullptr;
  void* work = nullptr;
  int work_size = 0;
  void* integer_work = nullptr;
  int integer_work_size = 0;
  void* real_work = nullptr;
  int real_work_size = 0;

  bool is_complex() const { return type == 'c' || type == 'z'; }
  bool is_query() const {
    return work_size == -1 || integer_work_size == -1 || real_work_size == -1;
  }
};

/// A's BLACS grid. All is -1 on a rank that is not in it.
struct BlacsGrid {
  int rows = -1;
  int cols = -1;
  int row = -1;
  int col = -1;
  int communicator = -1;  ///< As Fortran has it.
};

/// The `info` of a failure that ScaLAPACK has no code for, if the job is not to end for it.
inline constexpr int other_failure = -9999;

/// The engine's one function, which returns `info`.
using Serve = int(const char* name, const Request& request, const BlacsGrid& grid);

}  // namespace rubato::scalapack
