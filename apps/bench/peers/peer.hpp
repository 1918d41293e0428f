// A peer is another library that is timed against Rubato. Each peer is a loadable module.
#pragma once

#include <memory>
#include <string>
#include <tuple>

#include "bench/harness/implementation.hpp"
#include "bench/harness/matrices.hpp"
#include "bench/harness/module.hpp"
#include "local/cuda/context_scope.hpp"

namespace rubato::bench {

enum class PeerKind {
  one_gpu,      ///< Works on Rubato's own matrix, on one rank.
  one_host,     ///< Needs a host matrix, on one rank.
  distributed,  ///< Needs a host matrix, and works in that matrix's grid and block.
};

/// Creates a peer's Implementation for any scalar type. A module exports one as `extern "C" const
/// Peer rubato_bench_peer`.
class Peer {
 public:
  template <template <Scalar> class Library>
  static constexpr Peer of(PeerKind kind) {
    return Peer(kind,
                {create<float, Library>, create<double, Library>,
                 create<std::complex<float>, Library>, create<std::complex<double>, Library>});
  }

  /// Collective. Throws InvalidArgument if any rank cannot load the module.
  static const Peer& load(const std::string& name) {
    return *static_cast<const Peer*>(load_symbol(name, "rubato_bench_peer"));
  }

  PeerKind kind() const { return kind_; }

  /// Collective. The implementation uses the same GPU or thread count as the context `ours`.
  template <Scalar T>
  std::unique_ptr<Implementation<T>> implementation(const Context& ours) const {
    return std::get<Factory<T>>(factories_)(ours);
  }

 private:
  template <Scalar T>
  using Factory = std::unique_ptr<Implementation<T>> (*)(const Context&);
  using Factories = std::tuple<Factory<float>, Factory<double>, Factory<std::complex<float>>,
                               Factory<std::complex<double>>>;

  template <Scalar T, template <Scalar> class Library>
  static std::unique_ptr<Implementation<T>> create(const Context& ours) {
    return std::make_unique<Library<T>>(ours);
  }

  constexpr Peer(PeerKind kind, Factories factories)
      : kind_(kind), factories_(std::move(factories)) {}

  PeerKind kind_;
  Factories factories_;
};

inline const char* letter_of(Uplo uplo) { return uplo == Uplo::lower ? "L" : "U"; }

/// The generated matrices are far from singular, so a nonzero `info` means that the peer failed.
inline void require_success(const std::string& routine, int info) {
  if (info != 0) throw NumericalError(routine + " returned info = " + std::to_string(info));
}

}  // namespace rubato::bench
