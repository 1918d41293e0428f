// The least workspace that ScaLAPACK documents for a call, in entries. Rubato touches none of it.
#pragma once

#include "bindings/scalapack/placing.hpp"

namespace rubato::scalapack {

Index least_work(const Request& request, const Placing& a, const Placing& b);
Index least_integer_work(const Request& request, const Placing& a);
Index least_real_work(const Request& request, const Placing& a);

}  // namespace rubato::scalapack
