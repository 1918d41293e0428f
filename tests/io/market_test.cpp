// Tests reading Matrix Market files, and the errors for bad files and other formats.
#include <gmock/gmock.h>
#include <sys/stat.h>

#include "files.hpp"

namespace rubato::testing_io {
namespace {

using namespace std::complex_literals;

class MatrixMarket : public Files {
 protected:
  /// `text` starts in the middle of the banner.
  std::string file(const std::string& text) const {
    return create("a.mtx", "%%MatrixMarket matrix " + text);
  }
};

TEST_F(MatrixMarket, ArraysAreColumnMajorAndStoreTheLowerTriangle) {
  expect_matrix(file("array integer general\n2 3\n1\n2\n3\n4\n5\n6\n"), {{1, 3, 5}, {2, 4, 6}});
  expect_matrix(file("array real symmetric\n3 3\n1\n2\n3\n4\n5\n6\n"),
                {{1, 2, 3}, {2, 4, 5}, {3, 5, 6}});
  expect_matrix(file("array real skew-symmetric\n3 3\n1\n2\n3\n"),
                {{0, -1, -2}, {1, 0, -3}, {2, 3, 0}});
  expect_matrix(file("array complex hermitian\n2 2\n1 0\n2 3\n4 0\n"),
                {{1, 2. - 3i}, {2. + 3i, 4}});
  expect_matrix(file("array complex symmetric\n2 2\n0 1\n2 3\n4 0\n"),
                {{1i, 2. + 3i}, {2. + 3i, 4}});
}

TEST_F(MatrixMarket, CoordinatesAreSummedAndMirrored) {
  expect_matrix(file("coordinate real general\n2 3 3\n2 3 1\n1 2 7\n2 3 0.5\n"),
                {{0, 7, 0}, {0, 0, 1.5}});
  expect_matrix(file("coordinate pattern symmetric\n2 2 2\n2 1\n2 2\n"), {{0, 1}, {1, 1}});
  expect_matrix(file("coordinate complex hermitian\n2 2 1\n1 2 0 1\n"), {{0, 1i}, {-1i, 0}});
  expect_matrix(file("coordinate real skew-symmetric\n2 2 2\n1 1 0\n2 1 3\n"), {{0, -3}, {3, 0}});
  expect_matrix(file("coordinate real general\n1 2 0\n"), {{0, 0}});
}

TEST_F(MatrixMarket, AVectorIsOneColumn) {
  expect_matrix(create("v", "%%MatrixMarket vector array real general\n2\n5\n6\n"), {{5}, {6}});
  expect_matrix(create("v", "%%MatrixMarket vector coordinate real general\n2 1\n2 6\n"),
                {{0}, {6}});
  EXPECT_EQ(describe_matrix(MPI_COMM_WORLD, path("v")).shape, Shape::vector);
}

TEST_F(MatrixMarket, SpellingIsFree) {
  expect_matrix(create("a",
                       "\xef\xbb\xbf\r\n %matrixmarket MATRIX Array Double General\r"
                       "% note\r\n\r\n\t5  1 \n1.5D+02\n% note\n+.5 % note\n\n4.E0\r-2\r1e-400"),
                {{150}, {0.5}, {4}, {-2}, {0}});
}

// The file is long enough for many batches, and for a CRLF to straddle a refill of the buffer.
TEST_F(MatrixMarket, ALongFileReachesATransposedSubmatrix) {
  constexpr Index m = 700;
  constexpr Index n = 600;
  std::string text = "array real general\r\n700 600\r\n";
  for (Index k = 0; k < m * n; ++k) text += std::to_string(k + 1) + "\r\n";
  const Matrix<float> whole(context_, Layout{n + 5, m + 9, 7, 16, context_.grid().rows - 1, 0});
  read_matrix(file(text), whole.submatrix(5, 9, n, m).transposed());
  expect_entries(whole, [](Index i, Index j) { return i < 5 || j < 9 ? 0 : (i - 5) * m + j - 8; });
  expect_refusal(file(text + "1\r\n"), "line 420003: more entries than the 420000");
}

// The first file is dense enough for the widest tiles, and the second takes many of the narrowest.
TEST_F(MatrixMarket, CoordinatesInAnyOrderReachAScratchFile) {
  constexpr Index n = 1100;
  for (const Index count : {n * 10, n / 10}) {
    std::string text = "coordinate real general\n1100 1100 " + std::to_string(count) + "\n";
    std::vector<double> sums(n * n);
    for (Index k = 0; k < count; ++k) {
      const Index i = k * 701 % n;
      const Index j = k * k % 1093;
      text += std::to_string(i + 1) + ' ' + std::to_string(j + 1) + ' ' + std::to_string(k) + '\n';
      sums[i + j * n] += static_cast<double>(k);
    }
    expect_entries(read_matrix<double>(context_, file(text), Memory::scratch).clone(Memory::host),
                   [&](Index i, Index j) { return sums[i + j * n]; });
  }
}

TEST_F(MatrixMarket, ABadHeaderIsNamed) {
  expect_refusal(create("a.mtx", "1 2\n3 4\n"), "line 1: expected a banner");
  expect_refusal(file("array quaternion general\n1 1\n1\n"),
                 "line 1: the banner has \"quaternion\"");
  expect_refusal(file("array real\n1 1\n1\n"), "line 1: the banner has nothing");
  expect_refusal(file("array pattern general\n1 1\n"), "line 1: an array cannot be a pattern");
  expect_refusal(file("array real general\n%\n"), "line 2: the file is cut off before its size");
  expect_refusal(file("array real general\n%\nx\n1 1\n1\n"), "line 3: expected the size line's");
  expect_refusal(file("array real general\n-1 1\n"), "line 2: expected the size line's");
  expect_refusal(file("array real general\n1 1 1\n1\n"), "line 2: expected the end of the line");
  expect_refusal(file("array real symmetric\n2 1\n1\n2\n"), "2 x 1 matrix is not square");
}

TEST_F(MatrixMarket, AnAbsurdSizeIsRefusedBeforeAnythingIsAllocated) {
  expect_refusal(file("coordinate real general\n99999999999999999999 1 0\n"), "beyond the limits");
  expect_refusal(file("coordinate real general\n2000000000 2000000000 0\n"), "beyond the limits");
  expect_refusal(file("array real general\n1000000 1000000\n1\n"), "line 2: the file is cut off");
  expect_refusal(file(std::string(17 << 20, 'x')), "line 1: the line is longer than 16.0 MiB");
}

TEST_F(MatrixMarket, ABadEntryIsNamed) {
  const auto entries = [&](const std::string& text) {
    return file("coordinate real general\n2 3 2\n1 1 1e308\n" + text);
  };
  expect_refusal(entries(""), "line 3: the file is cut off after 1 of its 2 entries");
  expect_refusal(entries("2 2"), "line 4: the file is cut off: expected a number");
  expect_refusal(entries("2 2 1\n1 2 1\n"), "line 5: more entries than the 2");
  expect_refusal(entries("3 1 1\n"), "line 4: \"3 1 1\" has a row index outside the range 1 to 2");
  expect_refusal(entries("1 0 1\n"), "a column index outside the range 1 to 3");
  expect_refusal(entries("1.5 1 1\n"), "line 4: expected a row index, found \"1.5\"");
  expect_refusal(entries("2 2 1,5\n"), "line 4: expected a number, found \"1,5\"");
  expect_refusal(entries("2 2 +-1\n"), "line 4: expected a number");
  expect_refusal(entries("2 2 1 2\n"), "line 4: expected the end of the line, found \"2\"");
  expect_refusal(entries("2 3 NaN\n"), "line 4: entry (2, 3) is NaN");
  expect_refusal(entries("2 3 -inf\n"), "line 4: entry (2, 3) is infinite");
  expect_refusal(entries("2 3 1e999\n"), "line 4: entry (2, 3) is infinite");
  expect_refusal(entries("1 1 1e308\n"), "entry (1, 1) overflow when summed");
}

TEST_F(MatrixMarket, EntriesMustAgreeWithTheBanner) {
  expect_refusal(file("coordinate real skew-symmetric\n2 2 1\n2 2 1\n"),
                 "line 3: entry (2, 2) contradicts the banner");
  expect_refusal(file("array complex hermitian\n1 1\n1 1\n"),
                 "entry (1, 1) contradicts the banner");
  expect_refusal(file("coordinate real symmetric\n2 2 2\n2 1 5\n1 2 5\n"),
                 "line 4: entry (1, 2) lies across the diagonal");
}

TEST_F(MatrixMarket, TheTypeMustHoldTheValues) {
  expect_refusal<double>(file("array complex general\n1 1\n1 2\n"), "holds complex numbers");
  expect_refusal<float>(file("array real general\n2 1\n1\n1e39\n"),
                        "line 4: entry (2, 1) has magnitude 1e+39, which overflows");
  expect_refusal<float>(file("array real general\n2 1\n0\n1e-50\n"), "underflows");
  expect_entries(read<float>(file("array real general\n2 1\n1e-50\n1\n")),
                 [](Index i, Index) { return i; });
}

TEST_F(MatrixMarket, TheSizeMustBeThatOfTheMatrix) {
  const std::string name = file("array real general\n2 1\n1\n2\n");
  EXPECT_THAT(message_of([&] { read_matrix(name, Matrix<double>(context_, 1, 2)); }),
              testing::HasSubstr("is 2 x 1, and the matrix to read it into is 1 x 2"));
}

TEST_F(MatrixMarket, OtherThingsAreCalledWhatTheyAre) {
  on_root([&] { ::mkfifo(path("pipe").c_str(), 0600); });
  expect_refusal(path("pipe"), "is a pipe");
  expect_refusal(path("."), "is a folder");
  expect_refusal(path("missing.mtx"), "No such file");
  expect_refusal(create("a.mtx", ""), "the file is empty");
  expect_refusal(create("a.mtx", " \n\n"), "the file is empty");
  expect_refusal(create("a.mtx", std::string(257, '\0') + "ustar"), "is a tar archive");
  expect_refusal(create("a.mtx", "PK\x03\x04"), "is a zip archive, such as .npz");
  expect_refusal(create("a.mtx", "MATLAB 5.0 MAT-file, Platform"), "MATLAB file");
  expect_refusal(create("a", "Title\n 3 1 1 1\nRSA 1 1 1 0\n(16I5) (16I5) (5E16.8)\n"),
                 "is in Harwell-Boeing");
  expect_refusal(create("a.mtx", std::string(9, '\0')), "is neither text nor");
}

TEST_F(MatrixMarket, TheRanksMustNameOneFile) {
  if (context_.size() == 1) GTEST_SKIP() << "needs two ranks";
  const std::string name = context_.rank() == 1 ? "gen:minij:1" : path("a.mtx");
  EXPECT_THAT(message_of([&] { read_matrix(name, Matrix<double>(context_, 1, 1)); }),
              testing::HasSubstr("the ranks disagree"));
}

}  // namespace
}  // namespace rubato::testing_io
