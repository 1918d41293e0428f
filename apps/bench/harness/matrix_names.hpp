// The names of the matrices that the benchmark uses, and their entries.
#pragma once

#include <fmt/core.h>

#include <string>

#include "rubato/io.hpp"
#include "rubato/operations.hpp"

namespace rubato::bench {

inline std::string random_matrix(Index m, Index n) { return fmt::format("gen:random:{}x{}", m, n); }
inline std::string definite_matrix(Index /*m*/, Index n) { return fmt::format("gen:spd:{}", n); }
inline std::string kernel_matrix(Index /*m*/, Index n) { return fmt::format("gen:kernel:{}", n); }
inline std::string indefinite_matrix(Index /*m*/, Index n) {
  return fmt::format("indefinite:{}", n);
}
inline std::string saddle_matrix(Index /*m*/, Index n) { return fmt::format("saddle:{}", n); }

/// Collective. Fills A with the named matrix. The indefinite one is the lower triangle of the
/// random one, made Hermitian. The saddle-point matrix is that with a last diagonal block of zeros.
template <Scalar T>
void generate(const std::string& name, const Matrix<T>& a) {
  if (name.starts_with("gen:")) return read_matrix(name, a);
  const Index n = a.cols();
  read_matrix(random_matrix(n, n), a);
  mirror(Uplo::lower, a);
  const Index zeros = name == saddle_matrix(n, n) ? n / 3 : 0;
  scale(0, a.submatrix(n - zeros, n - zeros, zeros, zeros));
}

}  // namespace rubato::bench
