// Times whole commands that solve from .npy files: `rubato solve`, and a NumPy or CuPy script.
#pragma once

#include <fmt/core.h>

#include "bench/harness/implementation.hpp"
#include "bench/harness/matrices.hpp"
#include "bench/survey/process.hpp"

namespace rubato::bench {

/// Each call times a fresh process from its start to its exit, so it includes the factorization.
/// The first call writes A and B to the folder, which therefore serves only one system.
template <Scalar T>
class Command : public Implementation<T> {
 public:
  /// `package` is numpy or cupy, or it is empty for `rubato solve`.
  Command(const WorkFolder& folder, std::string python, std::string package = "")
      : folder_(folder), python_(std::move(python)), package_(std::move(package)) {}

  void cholesky_solve(const Matrix<T>& a, Uplo /*uplo*/, const Matrix<T>& b,
                      Stopwatch& watch) override {
    lu_solve(a, b, watch);
  }

  void lu_solve(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    copy(least_squares(a, b, watch), b);
  }

  Matrix<T> least_squares(const Matrix<T>& a, const Matrix<T>& b, Stopwatch& watch) override {
    const std::string a_file = input_file("A.npy", a);
    const std::string b_file = input_file("b.npy", b);
    const std::string x_file = folder_.file("x.npy");
    std::filesystem::remove(x_file);
    std::vector<std::string> command{rubato_program(), "solve", a_file, b_file, "-o", x_file};
    if (!package_.empty()) command = {python_, "-c", script(a), a_file, b_file, x_file};
    watch.time([&] { folder_.run(command); });
    Matrix<T> x = zeros_like(a, a.cols(), b.cols());
    read_matrix(x_file, x);
    return x;
  }

 private:
  std::string script(const Matrix<T>& a) const {
    return fmt::format(
        "import sys, {} as xp; a, b = map(xp.load, sys.argv[1:3]); "
        "xp.save(sys.argv[3], xp.linalg.{})",
        package_, a.rows() == a.cols() ? "solve(a, b)" : "lstsq(a, b, rcond=-1)[0]");
  }

  // Rubato writes Fortran order, so NumPy rewrites the file in the C order that its users have.
  std::string input_file(const std::string& name, const Matrix<T>& matrix) const {
    std::string path = folder_.file(name);
    if (std::filesystem::exists(path)) return path;
    write_matrix(path, matrix);
    folder_.run({python_, "-c",
                 "import sys, numpy; numpy.save(sys.argv[1], numpy.load(sys.argv[1]).copy('C'))",
                 path});
    return path;
  }

  const WorkFolder& folder_;
  std::string python_;
  std::string package_;
};

}  // namespace rubato::bench
