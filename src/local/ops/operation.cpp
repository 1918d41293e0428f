#include "local/ops/operation.hpp"

namespace rubato::local {

Gemm in_storage_order(const Gemm& op) {
  return op.c.transposed ? Gemm{op.alpha, op.b.t(), op.a.t(), op.beta, op.c.t()} : op;
}

Herk in_storage_order(const Herk& op) {
  return op.c.transposed ? Herk{opposite(op.uplo), op.alpha, op.a.conj(), op.beta, op.c.t()} : op;
}

Trsm in_storage_order(const Trsm& op) {
  return op.b.transposed ? Trsm{opposite(op.side), opposite(op.uplo), op.diag, op.a.t(), op.b.t()}
                         : op;
}

Trmm in_storage_order(const Trmm& op) {
  if (!op.b.transposed) return op;
  return {opposite(op.side), opposite(op.uplo), op.diag, op.alpha, op.a.t(), op.b.t()};
}

Scale in_storage_order(const Scale& op) {
  if (!op.to.transposed) return op;
  return {op.from.t(), op.col_exponents, op.row_exponents, op.to.t(), op.store, mirrored(op.part)};
}

ResidueGemm in_storage_order(const ResidueGemm& op) {
  if (!op.c.transposed) return op;
  const std::optional<Uplo> uplo = op.uplo ? std::optional(opposite(*op.uplo)) : std::nullopt;
  return {op.alpha, op.b,     op.a, op.right,    op.left,
          op.beta,  op.c.t(), uplo, op.products, op.verdict};
}

Operands operands(Operation& operation) {
  return std::visit([](auto& op) { return op.operands(); }, operation);
}

KernelCall call_of(const Operation& operation) {
  return std::visit([](const auto& op) { return op.call(); }, operation);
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
