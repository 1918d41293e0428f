#include "original.hpp"

#include <gtest/gtest.h>

namespace rubato::app {
namespace {

class OriginalMatrix : public testing::Test {
 protected:
  void overwrite() const {
    a_.fill([](Index, Index) { return 0.0; });
  }

  Context context_{MPI_COMM_WORLD, {.backend = Backend::cpu}};
  Matrix<double> a_ = read_matrix<double>(context_, "gen:minij:4");
};

TEST_F(OriginalMatrix, ACopySparesBothTheFileAndTheFactors) {
  const Original<double> original("no such file", a_, true);
  overwrite();
  EXPECT_EQ(norm(Norm::one, original.get()), 10);
  EXPECT_EQ(norm(Norm::one, a_), 0);
}

TEST_F(OriginalMatrix, IsReadAgainWithoutACopy) {
  const Original<double> original("gen:minij:4", a_, false);
  overwrite();
  EXPECT_EQ(norm(Norm::one, original.get()), 10);
}

}  // namespace
}  // namespace rubato::app
