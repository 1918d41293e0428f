// The C interface's singular value and polar decompositions.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

rubato_status rubato_singular_values(rubato_matrix a, double* values, int64_t room) {
  return rubato_svd(a, values, room, {}, {});
}

rubato_status rubato_svd(rubato_matrix a, double* values, int64_t room, rubato_matrix u,
                         rubato_matrix v) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    const auto unless_empty = [](rubato_matrix handle, const char* name) {
      return handle.state != nullptr ? std::optional(matrix_of<T>(handle, name)) : std::nullopt;
    };
    const auto [left, right] = check_on_all_ranks(matrix.context(), [&] {
      require_room(values, room, std::min(matrix.rows(), matrix.cols()));
      return std::pair(unless_empty(u, "U"), unless_empty(v, "V"));
    });
    std::ranges::copy(svd<T>(matrix, left ? &*left : nullptr, right ? &*right : nullptr), values);
  });
}

rubato_status rubato_polar(rubato_matrix a, rubato_matrix w, rubato_matrix h, double* values,
                           int64_t room) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& matrix) {
    const auto [unitary, hermitian] = check_on_all_ranks(matrix.context(), [&] {
      if (values != nullptr) require_room(values, room, std::min(matrix.rows(), matrix.cols()));
      return std::pair(matrix_of<T>(w, "W"), matrix_of<T>(h, "H"));
    });
    const std::vector<double> found = polar(matrix, unitary, hermitian);
    if (values != nullptr) std::ranges::copy(found, values);
  });
}
