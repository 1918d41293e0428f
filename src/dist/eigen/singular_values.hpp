// The singular value decomposition, from the eigensolver and QR. For a square A of norm s:
//
//   A^H A = V diag(lambda) V^H    in descending order
//   A V = Q R
//
// The eigenvectors have errors of eps s^2 in A^H A. So the columns of A V are orthogonal to that
// accuracy, and beyond its diagonal, row i of R is about eps s^2 / sigma_i. Where that is within
// the rounding errors of the original matrix, the row is finished: sigma_i = |r_ii|, and column i
// of Q is the left vector. The other rows form a smaller matrix of a smaller norm, which is
// decomposed in the same way.
//
// With the original norm as 1, a pass finishes the values from s^2 / 4 up. The norms of the passes
// are then at most 1, 2^-2, 2^-6, 2^-14 and 2^-30, so five suffice in double precision. U and V are
// products of unitary matrices, whatever the rank.
#pragma once

#include "dist/redistribute/working.hpp"

namespace rubato::dist {

struct Svd {
  std::vector<double> values;
  Working u{}, v{};  ///< They are in the back end's memory, if they are wanted.
};

struct WantedVectors {
  bool left = false, right = false;
};

/// A must not be empty, and is only read. The call is collective over the context.
Svd decompose(Runtime& runtime, const View& a, WantedVectors wanted);

}  // namespace rubato::dist
