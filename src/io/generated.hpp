// Parses the names of the generated test matrices, and fills a matrix with one.
#pragma once

#include <string>

#include "dist/context/runtime.hpp"
#include "rubato/io.hpp"

namespace rubato::io {

class Generator {
 public:
  static bool is_named_by(const std::string& name) { return name.starts_with("gen:"); }

  /// Parses "gen:KIND:SIZE". Throws InvalidArgument.
  explicit Generator(const std::string& name);

  const MatrixInfo& info() const { return info_; }

  /// Collective. Each rank sets its own entries, on its GPU if they lie there.
  void fill(dist::Runtime& runtime, const dist::View& a) const;

 private:
  using Kind = local::Generate::Kind;

  Kind kind_ = Kind::random;
  MatrixInfo info_;
};

}  // namespace rubato::io
