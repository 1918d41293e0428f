// What the code that all factorizations share must know of each.
#pragma once

#include "rubato/types.hpp"

namespace rubato {

struct MethodTraits {
  bool is_hermitian =
      false;                ///< A is square, and the factor takes the place of its lower triangle.
  bool has_pivots = false;  ///< One interchange for each column.
  bool has_tau = false;     ///< And one reflector.
  bool swaps_late = false;  ///< A finished panel still lacks the interchanges of later ones.
  bool inverts = false;     ///< Its solves apply inv(A). So it has A's rcond, and mixed precision.
  bool can_be_saved = false;  ///< In a factor file or a checkpoint.
};

constexpr MethodTraits traits_of(Method method) {
  switch (method) {
    case Method::cholesky:
      return {.is_hermitian = true, .inverts = true, .can_be_saved = true};
    case Method::lu:
      return {.has_pivots = true, .swaps_late = true, .inverts = true, .can_be_saved = true};
    case Method::qr:
      return {.has_tau = true, .can_be_saved = true};
    case Method::qrcp:
      return {.has_pivots = true, .has_tau = true};
  }
  return {};
}

}  // namespace rubato
