// Checks the sizes of the inputs, and names the likely cause of a mismatch.
#pragma once

#include <string>

#include "internal/inputs.hpp"

namespace rubato::app {

/// Throws InvalidArgument, with the likely cause and its remedy, unless B has as many rows as A.
void require_same_rows(const Input& a, const Input& b);

/// Throws InvalidArgument, with the likely cause, unless A is square. `required_by` names what
/// needs a square matrix, such as "--method lu".
void require_square(const Input& a, const std::string& required_by);

}  // namespace rubato::app
