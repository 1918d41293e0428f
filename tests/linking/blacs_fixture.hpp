// A call with all of its arrays, which a test can send to ScaLAPACK or to the drop-in.
#pragma once

#include <mpi.h>

#include <array>
#include <string>

#include "fixtures/dense.hpp"
#include "rubato/layout.hpp"
#include "support/world.hpp"

namespace rubato::test {

enum class Library { scalapack, drop_in };

/// Creating a grid is collective over MPI_COMM_WORLD. `ranks` fill it row by row, and default to
/// the first ranks.
struct BlacsGrid {
  BlacsGrid(int row_count, int col_count, std::vector<int> ranks = {});
  BlacsGrid(const BlacsGrid&) = delete;
  ~BlacsGrid();

  bool is_member() const { return row >= 0; }

  int context = -1;
  int rows = -1, cols = -1;
  int row = -1, col = -1;
};

/// An array whose scalar type is s, d, c or z.
class Entries {
 public:
  Entries() = default;
  Entries(char type, Index count, Complex value);

  Index size() const { return count_; }
  Complex get(Index i) const;
  void set(Index i, Complex value);
  void* data() { return bytes_.empty() ? nullptr : bytes_.data(); }

 private:
  char type_ = 'd';
  Index count_ = 0;
  std::vector<std::byte> bytes_;
};

/// A sub-matrix within a larger one. The rest is NaN, as is the padding of its array.
struct Operand {
  Operand() = default;
  /// The sub-matrix starts at (top, left), from 0. The layout's sizes are the margins after it.
  Operand(const BlacsGrid& grid, char type, const Dense& values, Layout layout, int top = 0,
          int left = 0);

  /// Calls `visit(i, j, place in the array)` for this rank's entries of the sub-matrix.
  void for_each(const std::function<void(Index, Index, Index)>& visit) const;
  void assign(const Entry& entry);
  /// Returns the largest difference over this rank's entries, or NaN if any difference is NaN.
  double distance_to(const Entry& entry) const;

  Axis rows, cols;
  Index height = 0, width = 0;
  int row = 1, col = 1;
  std::array<int, 9> descriptor{};
  Entries entries;
};

struct Call {
  /// Calls a routine and returns `info`. The name is the real one without its prefix, as in
  /// "ormqr". A routine of PBLAS returns 0.
  int run(Library library, const std::string& routine);
  /// Runs with the workspace that a query asks for, and checks the guard values behind it.
  int run_with_workspace(Library library, const std::string& routine);

  char type = 'd';
  char side = 'L', uplo = 'L', trans = 'N';
  char trans_b = 'N', diag = 'N', job = 'V', job_vt = 'V', range = 'A';
  int pencil = 1;
  int m = 0, n = 0, k = 0, nrhs = 0;
  Complex alpha = 1, beta = 0;
  Operand a{}, b{}, c{};
  double low = 0, high = 0;  ///< VL and VU.
  int first = 0, last = 0;   ///< IL and IU.
  int value_count = -7, vector_count = -7;
  std::vector<int> failures = std::vector<int>(1300, -7);
  Entries scale{type, 1, -7};
  std::vector<int> pivots = std::vector<int>(1300, -7);
  Entries tau{type, 1300, -7};  ///< This also holds real eigenvalues or singular values.
  Entries work{type, 1, -7};
  int work_size = -1;
  std::vector<int> integer_work{-7};
  int integer_work_size = -1;
  Entries real_work{type, 1, -7};
  int real_work_size = -1;
};

/// Returns the line that RUBATO_VERBOSE prints for a call on rank 0, and "" on the other ranks.
std::string verbose_line(Call& call, const std::string& routine);

/// Returns what PXERBLA received in the latest call, as in "PDGETRF 4".
std::string last_pxerbla_message();

}  // namespace rubato::test
