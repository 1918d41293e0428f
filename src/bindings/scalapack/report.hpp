// RUBATO_VERBOSE, which prints a line for each call, or a summary when the process exits.
#pragma once

#include <cstdint>

#include "bindings/scalapack/request.hpp"

namespace rubato::scalapack {

/// Times one call on the grid's first rank.
class Report {
 public:
  /// `name` must live as long as the process.
  Report(const char* name, const Request& request, const BlacsGrid& grid);

  void finish(const Outcome& outcome) const;

 private:
  const char* name_;
  const Request& request_;
  const BlacsGrid& grid_;
  bool is_wanted_;
  std::int64_t began_;
};

}  // namespace rubato::scalapack
