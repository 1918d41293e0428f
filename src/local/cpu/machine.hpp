// What the operating system and the BLAS say of the host.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "rubato/types.hpp"

namespace rubato::local::cpu {

/// Under srun, the name that Slurm has for the node.
std::string host_name();

/// How many tasks srun started this process among, if it did.
std::optional<int> tasks_of_srun();

/// The cores that this process may run on, each named by its first hardware thread.
std::vector<int> allowed_cores();

/// The thread count that the user gave to the BLAS or to OpenMP through the environment.
std::optional<int> requested_threads();

std::string blas_description();

/// Sets the BLAS's thread count for its lifetime, where the BLAS has a way to.
class BlasThreads {
 public:
  explicit BlasThreads(int threads);
  BlasThreads(const BlasThreads&) = delete;
  BlasThreads& operator=(const BlasThreads&) = delete;
  ~BlasThreads();

 private:
  int previous_ = 0;  ///< 0 if nothing was changed.
};

}  // namespace rubato::local::cpu
