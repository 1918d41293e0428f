// One call, with all of its arrays, that can be made of ScaLAPACK or of the drop-in.
#pragma once

#include <mpi.h>

#include <array>
#include <string>

#include "core/dense.hpp"
#include "rubato/layout.hpp"
#include "support/world.hpp"

namespace rubato::test {

enum class Library { scalapack, drop_in };

/// Collective over the world. `ranks` fill it row by row; by default the first ones.
struct BlacsGrid {
  BlacsGrid(int row_count, int col_count, std::vector<int> ranks = {});
  BlacsGrid(const BlacsGrid&) = delete;
  ~BlacsGrid();

  bool is_member() const { return row >= 0; }

  int context = -1;
  int rows = -1, cols = -1;
  int row = -1, col = -1;
};

/// Entries of type s, d, c or z.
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
  /// It starts at (top, left), from 0, and the layout's sizes are added to fit it.
  Operand(const BlacsGrid& grid, char type, const Dense& values, Layout layout, int top = 0,
          int left = 0);

  /// Calls `visit(i, j, place in the array)` for this rank's entries of the sub-matrix.
  void for_each(const std::function<void(Index, Index, Index)>& visit) const;
  void assign(const Entry& entry);
  /// Of this rank's entries. It is NaN if one is.
  double distance_to(const Entry& entry) const;

  Axis rows, cols;
  Index height = 0, width = 0;
  int row = 1, col = 1;
  std::array<int, 9> descriptor{};
  Entries entries;
};

struct Call {
  /// By its real name without the prefix, as in "ormqr". Returns `info`.
  int run(Library library, const std::string& routine);
  /// With as much workspace as a query asks for, and guards behind it that must stay as they are.
  int run_with_workspace(Library library, const std::string& routine);

  char type = 'd';
  char side = 'L', uplo = 'L', trans = 'N';
  int m = 0, n = 0, k = 0, nrhs = 0;
  Operand a{}, b{};
  std::vector<int> pivots = std::vector<int>(1300, -7);
  Entries tau{type, 1300, -7};  ///< Or the eigenvalues, which are real.
  Entries work{type, 1, -7};
  int work_size = -1;
  std::vector<int> integer_work{-7};
  int integer_work_size = -1;
  Entries real_work{type, 1, -7};
  int real_work_size = -1;
};

/// What PXERBLA was told in the last call, as in "PDGETRF 4".
std::string last_complaint();

}  // namespace rubato::test
