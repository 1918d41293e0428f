// Reads B when saved factors force a narrower type on it than its file has.
#pragma once

#include <fmt/core.h>

#include "common/scalar_type.hpp"
#include "job.hpp"

namespace rubato::app {

/// Collective. Rounds B to the job's type, but refuses an entry that underflows, unless --type has
/// asked for that type.
template <Scalar T>
void read_right_hand_sides(const Job& job, const Matrix<T>& b) {
  const Request& request = job.request;
  if (request.type || !is_single_type(job.type) || is_single_type(job.b.type))
    return read_input(job.input_b, b);
  const std::string letter = type_letter(job.type);
  read_input(
      job.input_b, b,
      fmt::format("; B is double (type {}) and the factors in {} are float (type {}), so scale B "
                  "or factor with --type {}, or give --type {} to let small entries underflow",
                  type_letter(job.b.type), request.factors, letter,
                  type_letter(common_type(job.type, job.b.type)), letter));
}

}  // namespace rubato::app
