// The C interface's copies, sums, norms and other operations on entries.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// Collective. Checks an array that holds all of A on the root, and returns its memory.
template <Scalar T>
Memory check_whole_array(const Matrix<T>& a, int root, int type, int64_t cols, int memory) {
  return check_on_all_ranks(a.context(), [&] {
    require_type<T>(type, "the array");
    require(a.context().rank() != root || a.rows() == 0 || cols >= a.cols(), "the array has ", cols,
            " columns, but the matrix has ", a.cols());
    return enum_from<Memory>(memory);
  });
}

}  // namespace

rubato_status rubato_copy(rubato_matrix from, rubato_matrix to, int op) {
  return checked_call(
      from, [](const auto&... all) { rubato::copy(all...); }, MatrixArgument{from, "the source"},
      MatrixArgument{to, "the target"}, Constant<Op>{op});
}

rubato_status rubato_gather(rubato_matrix a, int root, int type, void* array, int64_t ld,
                            int64_t cols, int memory) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    gather(matrix, root, static_cast<T*>(array), ld,
           check_whole_array(matrix, root, type, cols, memory));
  });
}

rubato_status rubato_scatter(rubato_matrix a, int root, int type, const void* array, int64_t ld,
                             int64_t cols, int memory) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    scatter(matrix, root, static_cast<const T*>(array), ld,
            check_whole_array(matrix, root, type, cols, memory));
  });
}

rubato_status rubato_add(int op, const void* alpha, rubato_matrix a, const void* beta,
                         rubato_matrix b) {
  return checked_call(
      a, [](const auto&... all) { rubato::add(all...); }, Constant<Op>{op}, ScalarArgument{alpha},
      MatrixArgument{a, "A"}, ScalarArgument{beta}, MatrixArgument{b, "B"});
}

rubato_status rubato_scale(const void* alpha, rubato_matrix a) {
  return checked_call(
      a, [](const auto&... all) { rubato::scale(all...); }, ScalarArgument{alpha},
      MatrixArgument{a, "A"});
}

rubato_status rubato_keep_triangle(int uplo, rubato_matrix a) {
  return checked_call(
      a, [](const auto&... all) { rubato::keep_triangle(all...); }, Constant<Uplo>{uplo},
      MatrixArgument{a, "A"});
}

rubato_status rubato_mirror(int uplo, rubato_matrix a, int symmetry) {
  return checked_call(
      a, [](const auto&... all) { rubato::mirror(all...); }, Constant<Uplo>{uplo},
      MatrixArgument{a, "A"}, Constant<Symmetry>{symmetry});
}

rubato_status rubato_diagonal(rubato_matrix a, int type, void* diagonal, int64_t room) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    check_on_all_ranks(matrix.context(), [&] {
      require_type<T>(type, "the array");
      require_room(diagonal, room, std::min(matrix.rows(), matrix.cols()));
    });
    std::ranges::copy(rubato::diagonal(matrix), static_cast<T*>(diagonal));
  });
}

rubato_status rubato_shift_diagonal(rubato_matrix a, int type, const void* shifts, int64_t count) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    const std::vector<T> values = check_on_all_ranks(
        matrix.context(), [&] { return scalars_in<T>(type, shifts, count, "shifts"); });
    if (count == 1) return shift_diagonal(matrix, values.front());
    shift_diagonal(matrix, values);
  });
}

rubato_status rubato_matrix_trace(rubato_matrix a, rubato_complex* trace) {
  return checked_call(
      a, [](const auto& matrix, rubato_complex* sum) { *sum = complex_for(rubato::trace(matrix)); },
      MatrixArgument{a, "A"}, Pointer<rubato_complex>{trace, "trace"});
}

rubato_status rubato_dot(rubato_matrix a, rubato_matrix b, rubato_complex* dot) {
  return checked_call(
      a,
      [](const auto& x, const auto& y, rubato_complex* sum) {
        *sum = complex_for(rubato::dot(x, y));
      },
      MatrixArgument{a, "A"}, MatrixArgument{b, "B"}, Pointer<rubato_complex>{dot, "dot"});
}

rubato_status rubato_norm(rubato_matrix matrix, int kind, double* norm) {
  return checked_call(
      matrix, [](const auto& a, Norm which, double* result) { *result = rubato::norm(which, a); },
      MatrixArgument{matrix, "A"}, Constant<Norm>{kind}, Pointer<double>{norm, "norm"});
}

rubato_status rubato_column_norms(rubato_matrix a, double* norms, int64_t room) {
  return with_matrix(a, [&](const auto& matrix) {
    check_on_all_ranks(matrix.context(), [&] { require_room(norms, room, matrix.cols()); });
    std::ranges::copy(column_norms(matrix), norms);
  });
}
