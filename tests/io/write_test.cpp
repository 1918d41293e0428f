// Tests writing matrices, and that a failed write leaves the old file in place.
#include <gmock/gmock.h>
#include <sys/resource.h>

#include <csignal>
#include <cstdlib>

#include "files.hpp"
#include "internal/outputs.hpp"

namespace rubato::testing_io {
namespace {

namespace fs = std::filesystem;
using testing::ElementsAre;
using testing::HasSubstr;

// Makes this rank's writes fail beyond an offset, as a full disk would.
class FileSizeLimit {
 public:
  explicit FileSizeLimit(rlim_t bytes) : handler_(std::signal(SIGXFSZ, SIG_IGN)) {
    ::getrlimit(RLIMIT_FSIZE, &before_);
    const rlimit limit{std::min(bytes, before_.rlim_cur), before_.rlim_max};
    ::setrlimit(RLIMIT_FSIZE, &limit);
  }

  ~FileSizeLimit() {
    ::setrlimit(RLIMIT_FSIZE, &before_);
    std::signal(SIGXFSZ, handler_);
  }

 private:
  void (*handler_)(int);
  rlimit before_{};
};

class Write : public Files {
 protected:
  template <Scalar T>
  void expect_round_trip(const std::string& name, Index m, Index n) const {
    const auto entry = [](Index i, Index j) {
      const Complex value(static_cast<double>(i) / 3, -1e-20 * static_cast<double>(j));
      if constexpr (is_complex<T>) {
        return T(value);
      } else {
        return T(value.real() + static_cast<double>(j) / 7);
      }
    };
    const Matrix<T> whole(context_, Layout{n + 3, m + 1, 5, 8, context_.grid().rows - 1, 0});
    const Matrix<T> view = whole.submatrix(3, 1, n, m).transposed();
    view.fill(entry);
    write_matrix(path(name), view);
    const Matrix<T> again = read_matrix<T>(context_, path(name));
    EXPECT_EQ(again.rows(), m);
    EXPECT_EQ(again.cols(), n);
    expect_entries(again, entry);
  }

  const Matrix<double> small_ = read_matrix<double>(context_, "gen:minij:2");
};

TEST_F(Write, EveryTypeComesBackExactly) {
  for (const char* name : {"x.npy", "x.mtx"}) {
    expect_round_trip<float>(name, 19, 11);
    expect_round_trip<double>(name, 1, 1);
    expect_round_trip<double>(name, 0, 4);
    expect_round_trip<std::complex<float>>(name, 3, 40);
    expect_round_trip<Complex>(name, 19, 11);
  }
  EXPECT_THAT(listing(), ElementsAre("x.mtx", "x.npy"));
}

TEST_F(Write, ManyChunksLandInOrder) {
  expect_round_trip<double>("x.npy", 1500, 1300);
  expect_round_trip<double>("x.npy", 600000, 2);
  expect_round_trip<double>("x.mtx", 800, 700);
}

TEST_F(Write, AFileOfMoreThanTwoGiB) {
  if (std::getenv("RUBATO_LONG_TESTS") == nullptr) GTEST_SKIP() << "RUBATO_LONG_TESTS is not set";
  expect_round_trip<double>("x.npy", 16500, 16400);
}

TEST_F(Write, TheTextIsAsTheFormatsDefineIt) {
  write_matrix(path("x.mtx"), small_);
  EXPECT_EQ(content("x.mtx"), "%%MatrixMarket matrix array real general\n2 2\n1\n1\n1\n2\n");
  write_matrix(path("x.npy"), small_.submatrix(0, 1, 2, 1), Shape::vector);
  EXPECT_THAT(content("x.npy"), HasSubstr("f8', 'fortran_order': True, 'shape': (2,), }"));
  EXPECT_THAT(message_of([&] { write_matrix(path("x.npy"), small_, Shape::vector); }),
              HasSubstr("2 columns cannot be written as a vector"));
}

TEST_F(Write, AFailureOnOneRankLeavesTheOlderFile) {
  create("x.npy", "older");
  const Matrix<double> matrix(context_, 1000, 1000);
  const FileSizeLimit limit(context_.rank() == std::min(1, context_.size() - 1) ? 1 << 20
                                                                                : RLIM_INFINITY);
  EXPECT_THAT(message_of<IoError>([&] { write_matrix(path("x.npy"), matrix); }),
              HasSubstr("x.npy: cannot write"));
  EXPECT_EQ(content("x.npy"), "older");
  EXPECT_THAT(listing(), ElementsAre("x.npy"));
}

TEST_F(Write, LinksAndPermissionsSurvive) {
  constexpr fs::perms private_file = fs::perms::owner_read | fs::perms::owner_write;
  create("target", "older");
  on_root([&] {
    fs::permissions(path("target"), private_file);
    fs::create_symlink("target", path("link"));
  });
  write_text(MPI_COMM_WORLD, path("link"), "newer");
  EXPECT_EQ(content("target"), "newer");
  EXPECT_TRUE(fs::is_symlink(path("link")));
  EXPECT_EQ(fs::status(path("target")).permissions(), private_file);
}

TEST_F(Write, ALongPathOrOneWithAColonWorks) {
  const std::string folder = std::string(200, 'd') + '/' + std::string(200, 'd');
  on_root([&] { fs::create_directories(path(folder)); });
  expect_round_trip<double>(folder + "/x.npy", 3, 2);
  expect_round_trip<double>("12:30.npy", 3, 2);
}

TEST_F(Write, ABadPathIsRefusedAndAGoodOneLeavesNoTrace) {
  const auto refusal = [&](const char* name) {
    return message_of([&] { check_matrix_path(MPI_COMM_WORLD, path(name)); });
  };
  on_root([&] { fs::create_directory(path("folder.npy")); });
  EXPECT_THAT(refusal("x.xlsx"), HasSubstr("must end in .npy, .mtx, .csv or .h5"));
  EXPECT_THAT(refusal("missing/x.npy"), HasSubstr("cannot write: No such file or directory"));
  EXPECT_THAT(refusal("folder.npy"), HasSubstr("not a regular file"));
  check_matrix_path(MPI_COMM_WORLD, path("x.npy"));
  EXPECT_THAT(listing(), ElementsAre("folder.npy"));
}

}  // namespace
}  // namespace rubato::testing_io
