#include "local/operation.hpp"

namespace rubato::local {

namespace {

using Operands = std::vector<Operand>;

Operand in(Block& block) { return {&block, false}; }
Operand out(Block& block) { return {&block, true}; }

Operands of(Copy& op) { return {out(op.to), in(op.from)}; }
Operands of(Fill& op) { return {out(op.a)}; }
Operands of(MoveRows& op) { return {out(op.to), in(op.from), in(op.from_rows), in(op.to_rows)}; }
Operands of(Gemm& op) { return {out(op.c), in(op.a), in(op.b)}; }
Operands of(Herk& op) { return {out(op.c), in(op.a)}; }
Operands of(Trsm& op) { return {out(op.b), in(op.a)}; }
Operands of(Potrf& op) { return {out(op.a), out(op.info), out(op.scratch)}; }
Operands of(Getrf& op) { return {out(op.a), out(op.pivots), out(op.scratch)}; }
Operands of(Geqrf& op) { return {out(op.a), out(op.tau), out(op.scratch)}; }
Operands of(Reconstruct& op) { return {out(op.q), out(op.r), out(op.tau)}; }
Operands of(Magnitudes& op) { return {in(op.a), out(op.totals)}; }

}  // namespace

std::vector<Operand> operands(Operation& operation) {
  return std::visit([](auto& op) { return of(op); }, operation);
}

Block* scratch_of(Operation& operation) {
  return std::visit(
      [](auto& op) -> Block* {
        if constexpr (requires { op.scratch; }) return &op.scratch;
        return nullptr;
      },
      operation);
}

}  // namespace rubato::local
