// Scalars, indices and the small enumerations that the whole interface shares.
#pragma once

#include <complex>
#include <concepts>
#include <cstdint>

#include "rubato/export.h"

namespace rubato {

inline namespace internal {
/// Gives the library access to the private members of its public classes.
struct PrivateAccess;
}  // namespace internal

/// The type of every size, index and byte count. Indices count from 0 unless they are LAPACK's.
using Index = std::int64_t;

template <class T>
concept Scalar = std::same_as<T, float> || std::same_as<T, double> ||
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

template <Scalar T>
using Real = decltype(std::real(T{}));

template <class T>
inline constexpr bool is_complex =
    std::same_as<T, std::complex<float>> || std::same_as<T, std::complex<double>>;

// Factor files store the values of these two enumerations, so a new value must go at the end.
enum class ScalarType { float32, float64, complex64, complex128 };
enum class Method { cholesky, lu, qr, qrcp, ldl };

enum class Op { none, transpose, adjoint };
enum class Uplo { lower, upper };
enum class Side { left, right };
enum class Diag { non_unit, unit };
/// A = A^H or A = A^T. For a real matrix the two are the same.
enum class Symmetry { hermitian, symmetric };

/// The numbers of a Hermitian matrix's eigenvalues of each sign.
struct Inertia {
  Index positive = 0, negative = 0, zero = 0;

  bool operator==(const Inertia&) const = default;
};

/// The eigenproblems A z = lambda B z, A B z = lambda z and B A z = lambda z, which are LAPACK's
/// ITYPE 1, 2 and 3.
enum class Pencil { a_and_b, a_times_b, b_times_a };
enum class Norm { one, infinity, frobenius, max };

/// Where an array lives. `pinned` is page-locked host memory, which a GPU copies fastest. `scratch`
/// is a private file in the context's scratch folder, for a matrix larger than memory.
enum class Memory { host, pinned, device, scratch };

/// How a caller will access some entries.
enum class Use { read, overwrite, update };

/// Returns true if the host can use the entries of an array in place.
constexpr bool is_addressable(Memory memory) {
  return memory == Memory::host || memory == Memory::pinned;
}

}  // namespace rubato
