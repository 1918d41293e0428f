// Every operation on host memory.
#pragma once

#include "local/operation.hpp"

namespace rubato::local::cpu {

void execute(const Operation& operation);
Index scratch_bytes(const Operation& operation);

// Data movement and measurement, in elementwise.cpp. These take any views.
void run(const Copy& op);
void run(const Fill& op);
void run(const MoveRows& op);
void run(const Magnitudes& op);

/// The entry of a host block, whatever its scalar type.
Number entry(const Block& a, Index i, Index j);

}  // namespace rubato::local::cpu
