// A job is a request together with the sizes, type and methods that follow from the headers of its
// files, before any entry is read.
#pragma once

#include "internal/inputs.hpp"
#include "request.hpp"
#include "rubato/plan.hpp"

namespace rubato::app {

struct Job {
  Request request;
  ScalarType type = ScalarType::float64;
  MatrixInfo a;
  MatrixInfo b;
  std::vector<Method> methods;  ///< The methods that the solver may choose, the likeliest first.
  Input input_a;
  Input input_b;

  /// QR factors the transpose of a wide matrix.
  bool is_transposed() const { return methods.front() == Method::qr && a.rows < a.cols; }
};

/// Collective over MPI_COMM_WORLD. Refuses files whose sizes or types do not match.
Job describe_job(const Request& request);

/// Collective. Chooses the memory and layout of A, so that A can be factored in place if a copy
/// does not fit. A binary or generated A goes straight to the GPUs if its copy fits there too.
/// Throws OutOfMemory if nothing fits.
Forecast plan_placement(const Context& context, const Job& job);

}  // namespace rubato::app
