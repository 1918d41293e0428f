#include "hermitian.hpp"

#include <gtest/gtest.h>

#include "rubato/io.hpp"

namespace rubato::app {
namespace {

using Complex = std::complex<double>;

class Hermitian : public testing::Test {
 protected:
  Hermitian() { read_matrix("gen:spd:700", a_); }

  void add(Index i, Index j, Complex change) const {
    if (!a_.row_axis().is_mine(i) || !a_.col_axis().is_mine(j)) return;
    a_.local(a_.row_axis().local(i), a_.col_axis().local(j)) += change;
  }

  std::pair<Index, Index> found(double tolerance = 0) const {
    const Position position = find_non_hermitian_entry(a_, tolerance).value_or(Position{-1, -1});
    return {position.row, position.col};
  }

  static constexpr std::pair<Index, Index> nothing{-1, -1};

 private:
  Context context_{MPI_COMM_WORLD, {.backend = Backend::cpu}};
  Matrix<Complex> a_{context_, Layout{700, 700, 9, 20}};
};

TEST_F(Hermitian, OneEntryIsFoundInAnyPanel) {
  EXPECT_EQ(found(), nothing);
  add(699, 699, {0, 1e-300});
  EXPECT_EQ(found(), std::pair(Index{699}, Index{699}));
  add(333, 650, 1e-15);
  EXPECT_EQ(found(), std::pair(Index{650}, Index{333}));
  add(699, 0, 1);
  EXPECT_EQ(found(), std::pair(Index{699}, Index{0}));
}

// The diagonal is near 26, and a large entry elsewhere on it must not loosen the test.
TEST_F(Hermitian, TheToleranceFollowsTheTwoDiagonalEntries) {
  add(0, 0, 1e20);
  add(600, 400, 1e-8);
  EXPECT_EQ(found(1e-9), nothing);
  EXPECT_EQ(found(1e-10), std::pair(Index{600}, Index{400}));
}

}  // namespace
}  // namespace rubato::app
