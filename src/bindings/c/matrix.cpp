// Matrices and the operations on them in C.
#include "api/access.hpp"
#include "bindings/c/handles.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// Fills the handle with `make(context, T{}, memory)`, if no rank's `check` refuses.
template <class Check, class Make>
rubato_status make_matrix(rubato_context handle, int type, int memory, rubato_matrix* matrix,
                          Check check, Make make) {
  clear(matrix);
  return guarded([&] {
    const Context& context = state_of(handle, "the context").context;
    const auto [scalar, place] = agreed(context, [&] {
      given(matrix, "matrix");
      check(context);
      return std::pair(type_from(type),
                       constant<Memory>(memory, RUBATO_HOST, RUBATO_SCRATCH, "a memory"));
    });
    dist::require_same(runtime_of(context).comm(), "the type", std::to_string(type));
    local::with_scalar(local::type_of(scalar), [&, place = place](auto tag) {
      matrix->state = new rubato_matrix_state{make(context, tag, place)};
    });
  });
}

template <class AxisOf>
int64_t global_index(rubato_matrix matrix, int64_t local, AxisOf axis_of) {
  int64_t global = -1;
  with_matrix(matrix, [&](const auto& a) {
    const Axis axis = axis_of(a);
    if (local >= 0 && local < axis.local_size()) global = axis.global(local);
  });
  return global;
}

}  // namespace

void rubato_matrix_destroy(rubato_matrix* matrix) { destroy(matrix); }

rubato_status rubato_matrix_create(rubato_context context, int type, rubato_layout layout,
                                   int memory, rubato_matrix* matrix) {
  return make_matrix(
      context, type, memory, matrix, [](const Context&) {},
      [&]<class T>(const Context& its, T, Memory place) {
        return Matrix<T>(its, layout_from(layout), place);
      });
}

rubato_status rubato_matrix_view(rubato_context context, int type, rubato_layout layout, void* data,
                                 int64_t ld, int64_t cols, int memory, rubato_matrix* matrix) {
  const auto check = [&](const Context& its) {
    const Index held = its.col_axis(layout_from(layout)).local_size();
    require(cols >= held || its.row_axis(layout_from(layout)).local_size() == 0, "the array has ",
            cols, " columns, but this rank holds ", held);
  };
  return make_matrix(
      context, type, memory, matrix, check, [&]<class T>(const Context& its, T, Memory place) {
        return Matrix<T>::view(its, layout_from(layout), static_cast<T*>(data), ld, place);
      });
}

rubato_status rubato_read_matrix(rubato_context context, const char* name, int type, int memory,
                                 rubato_matrix* matrix) {
  return make_matrix(
      context, type, memory, matrix, [&](const Context&) { given(name, "the name"); },
      [&]<class T>(const Context& its, T, Memory place) {
        return read_matrix<T>(its, name, place);
      });
}

rubato_status rubato_submatrix(rubato_matrix matrix, int64_t i, int64_t j, int64_t m, int64_t n,
                               rubato_matrix* part) {
  clear(part);
  return with_matrix(matrix, [&](const auto& a) {
    const auto inside = agreed(a.context(), [&] {
      given(part, "part");
      return a.submatrix(i, j, m, n);
    });
    part->state = new rubato_matrix_state{inside};
  });
}

rubato_status rubato_matrix_describe(rubato_matrix matrix, rubato_matrix_info* info) {
  return with_matrix(matrix, [&](const auto& a) {
    *given(info, "info") = {RUBATO_FLOAT + static_cast<int>(matrix.state->matrix.index()),
                            RUBATO_HOST + static_cast<int>(a.memory()),
                            a.rows(),
                            a.cols(),
                            {a.local_rows(), a.local_cols()},
                            a.data(),
                            a.ld()};
  });
}

int64_t rubato_global_row(rubato_matrix matrix, int64_t local_row) {
  return global_index(matrix, local_row, [](const auto& a) { return a.row_axis(); });
}

int64_t rubato_global_col(rubato_matrix matrix, int64_t local_col) {
  return global_index(matrix, local_col, [](const auto& a) { return a.col_axis(); });
}

rubato_status rubato_write_matrix(rubato_matrix matrix, const char* path) {
  return with_matrix(matrix, [&](const auto& a) {
    write_matrix(agreed(a.context(), [&] { return given(path, "the path"); }), a);
  });
}

rubato_status rubato_copy(rubato_matrix from, rubato_matrix to, int op) {
  return with_matrix(from, [&]<class T>(const Matrix<T>& source) {
    const auto [target, how] = agreed(
        source.context(), [&] { return std::pair(matrix_of<T>(to, "the target"), op_from(op)); });
    copy(source, target, how);
  });
}

rubato_status rubato_norm(rubato_matrix matrix, int kind, double* norm) {
  return with_matrix(matrix, [&](const auto& a) {
    const Norm which = agreed(a.context(), [&] {
      given(norm, "norm");
      return constant<Norm>(kind, RUBATO_ONE_NORM, RUBATO_MAX_NORM, "a norm");
    });
    *norm = rubato::norm(which, a);
  });
}

rubato_status rubato_gemm(int op_a, int op_b, const void* alpha, rubato_matrix a, rubato_matrix b,
                          const void* beta, rubato_matrix c) {
  return with_matrix(a, [&]<class T>(const Matrix<T>& left) {
    const auto scalar = [](const void* value) {
      return *static_cast<const T*>(given(value, "a scalar"));
    };
    const auto arguments = agreed(left.context(), [&] {
      return std::tuple(op_from(op_a), op_from(op_b), scalar(alpha), left, matrix_of<T>(b, "B"),
                        scalar(beta), matrix_of<T>(c, "C"));
    });
    std::apply(gemm<T>, arguments);
  });
}
