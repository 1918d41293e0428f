// The C interface's level-3 BLAS, trtri and hegst.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

rubato_status rubato_gemm(int op_a, int op_b, const void* alpha, rubato_matrix a, rubato_matrix b,
                          const void* beta, rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::gemm(all...); }, Constant<Op>{op_a}, Constant<Op>{op_b},
      ScalarArgument{alpha}, MatrixArgument{a, "A"}, MatrixArgument{b, "B"}, ScalarArgument{beta},
      MatrixArgument{c, "C"});
}

rubato_status rubato_hemm(int side, int uplo, const void* alpha, rubato_matrix a, rubato_matrix b,
                          const void* beta, rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::hemm(all...); }, Constant<Side>{side},
      Constant<Uplo>{uplo}, ScalarArgument{alpha}, MatrixArgument{a, "A"}, MatrixArgument{b, "B"},
      ScalarArgument{beta}, MatrixArgument{c, "C"});
}

rubato_status rubato_symm(int side, int uplo, const void* alpha, rubato_matrix a, rubato_matrix b,
                          const void* beta, rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::symm(all...); }, Constant<Side>{side},
      Constant<Uplo>{uplo}, ScalarArgument{alpha}, MatrixArgument{a, "A"}, MatrixArgument{b, "B"},
      ScalarArgument{beta}, MatrixArgument{c, "C"});
}

rubato_status rubato_herk(int uplo, int op, double alpha, rubato_matrix a, double beta,
                          rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::herk(all...); }, Constant<Uplo>{uplo}, Constant<Op>{op},
      RealArgument{alpha}, MatrixArgument{a, "A"}, RealArgument{beta}, MatrixArgument{c, "C"});
}

rubato_status rubato_syrk(int uplo, int op, const void* alpha, rubato_matrix a, const void* beta,
                          rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::syrk(all...); }, Constant<Uplo>{uplo}, Constant<Op>{op},
      ScalarArgument{alpha}, MatrixArgument{a, "A"}, ScalarArgument{beta}, MatrixArgument{c, "C"});
}

rubato_status rubato_her2k(int uplo, int op, const void* alpha, rubato_matrix a, rubato_matrix b,
                           double beta, rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::her2k(all...); }, Constant<Uplo>{uplo}, Constant<Op>{op},
      ScalarArgument{alpha}, MatrixArgument{a, "A"}, MatrixArgument{b, "B"}, RealArgument{beta},
      MatrixArgument{c, "C"});
}

rubato_status rubato_syr2k(int uplo, int op, const void* alpha, rubato_matrix a, rubato_matrix b,
                           const void* beta, rubato_matrix c) {
  return checked_call(
      a, [](const auto&... all) { rubato::syr2k(all...); }, Constant<Uplo>{uplo}, Constant<Op>{op},
      ScalarArgument{alpha}, MatrixArgument{a, "A"}, MatrixArgument{b, "B"}, ScalarArgument{beta},
      MatrixArgument{c, "C"});
}

rubato_status rubato_trmm(int side, int uplo, int op, int diag, const void* alpha, rubato_matrix a,
                          rubato_matrix b) {
  return checked_call(
      a, [](const auto&... all) { rubato::trmm(all...); }, Constant<Side>{side},
      Constant<Uplo>{uplo}, Constant<Op>{op}, Constant<Diag>{diag}, ScalarArgument{alpha},
      MatrixArgument{a, "A"}, MatrixArgument{b, "B"});
}

rubato_status rubato_trsm(int side, int uplo, int op, int diag, const void* alpha, rubato_matrix a,
                          rubato_matrix b) {
  return checked_call(
      a, [](const auto&... all) { rubato::trsm(all...); }, Constant<Side>{side},
      Constant<Uplo>{uplo}, Constant<Op>{op}, Constant<Diag>{diag}, ScalarArgument{alpha},
      MatrixArgument{a, "A"}, MatrixArgument{b, "B"});
}

rubato_status rubato_hegst(int pencil, int uplo, rubato_matrix a, rubato_matrix factor) {
  return checked_call(
      a, [](const auto&... all) { rubato::hegst(all...); }, Constant<Pencil>{pencil},
      Constant<Uplo>{uplo}, MatrixArgument{a, "A"}, MatrixArgument{factor, "the factor"});
}

rubato_status rubato_trtri(int uplo, int diag, rubato_matrix a, int64_t* info) {
  const auto invert = [&](const auto&... all) {
    const Index zero = trtri(all...);
    if (info != nullptr) *info = zero;
    if (zero != 0)
      throw NumericalError(concat("trtri: diagonal entry ", zero, " is zero, so A is singular"));
  };
  return checked_call(a, invert, Constant<Uplo>{uplo}, Constant<Diag>{diag},
                      MatrixArgument{a, "A"});
}
