// The C interface's matrices, their views and their files.
#include "bindings/c/arguments.hpp"

using namespace rubato;
using namespace rubato::c;

namespace {

/// Fills the handle with `make(context, T{}, memory)`, unless `check` throws on some rank.
template <class Check, class Make>
rubato_status make_matrix(rubato_context handle, int type, int memory, rubato_matrix* matrix,
                          Check check, Make make) {
  clear(matrix);
  return guarded([&] {
    const Context& context = state_of(handle, "the context").context;
    const auto [scalar, location] = check_on_all_ranks(context, [&] {
      non_null(matrix, "matrix");
      check(context);
      return std::pair(enum_from<ScalarType>(type), enum_from<Memory>(memory));
    });
    dist::require_same(runtime_of(context).comm(), "the type", std::to_string(type));
    local::with_scalar(local::type_of(scalar), [&, location = location](auto tag) {
      matrix->state = new rubato_matrix_state{make(context, tag, location)};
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

rubato_status write_in_shape(rubato_matrix matrix, const char* path, Shape shape) {
  return checked_call(
      matrix, [&](const char* name, const auto& a) { write_matrix(name, a, shape); },
      Pointer<const char>{path, "the path"}, MatrixArgument{matrix, "A"});
}

}  // namespace

void rubato_matrix_destroy(rubato_matrix* matrix) { destroy(matrix); }

rubato_status rubato_matrix_create(rubato_context context, int type, rubato_layout layout,
                                   int memory, rubato_matrix* matrix) {
  return make_matrix(
      context, type, memory, matrix, [](const Context&) {},
      [&]<class T>(const Context& cpp_context, T, Memory location) {
        return Matrix<T>(cpp_context, layout_from(layout), location);
      });
}

rubato_status rubato_matrix_view(rubato_context context, int type, rubato_layout layout, void* data,
                                 int64_t ld, int64_t cols, int memory, rubato_matrix* matrix) {
  const auto check = [&](const Context& cpp_context) {
    const Index local_cols = cpp_context.col_axis(layout_from(layout)).local_size();
    require(cols >= local_cols || cpp_context.row_axis(layout_from(layout)).local_size() == 0,
            "the array has ", cols, " columns, but this rank holds ", local_cols);
  };
  return make_matrix(context, type, memory, matrix, check,
                     [&]<class T>(const Context& cpp_context, T, Memory location) {
                       return Matrix<T>::view(cpp_context, layout_from(layout),
                                              static_cast<T*>(data), ld, location);
                     });
}

rubato_status rubato_read_matrix(rubato_context context, const char* name, int type, int memory,
                                 rubato_matrix* matrix) {
  return make_matrix(
      context, type, memory, matrix, [&](const Context&) { non_null(name, "the name"); },
      [&]<class T>(const Context& cpp_context, T, Memory location) {
        return read_matrix<T>(cpp_context, name, location);
      });
}

rubato_status rubato_submatrix(rubato_matrix matrix, int64_t i, int64_t j, int64_t m, int64_t n,
                               rubato_matrix* part) {
  clear(part);
  return with_matrix(matrix, [&](const auto& a) {
    const auto submatrix = check_on_all_ranks(a.context(), [&] {
      non_null(part, "part");
      return a.submatrix(i, j, m, n);
    });
    part->state = new rubato_matrix_state{submatrix};
  });
}

rubato_status rubato_transposed(rubato_matrix matrix, rubato_matrix* view) {
  clear(view);
  return checked_call(
      matrix,
      [](const auto& a, rubato_matrix* result) {
        result->state = new rubato_matrix_state{a.transposed()};
      },
      MatrixArgument{matrix, "A"}, Pointer<rubato_matrix>{view, "view"});
}

rubato_status rubato_clone(rubato_matrix matrix, int memory, rubato_matrix* clone) {
  clear(clone);
  return checked_call(
      matrix,
      [](const auto& a, Memory location, rubato_matrix* result) {
        result->state = new rubato_matrix_state{a.clone(location)};
      },
      MatrixArgument{matrix, "A"}, Constant<Memory>{memory},
      Pointer<rubato_matrix>{clone, "clone"});
}

rubato_status rubato_for_each_strip(rubato_matrix matrix, int use,
                                    int (*visit)(rubato_matrix strip, int64_t offset, void* user),
                                    void* user) {
  return with_matrix(matrix, [&]<class T>(const Matrix<T>& a) {
    const Use access = check_on_all_ranks(a.context(), [&] {
      non_null(visit, "visit");
      return enum_from<Use>(use);
    });
    a.for_each_strip(access, [&](const Matrix<T>& strip, Index offset) {
      rubato_matrix_state state{strip};
      require_callback_succeeded("visit", visit({&state}, offset, user));
    });
  });
}

int rubato_is_transposed(rubato_matrix matrix) {
  bool is_transposed = false;
  with_matrix(matrix, [&](const auto& a) { is_transposed = a.is_transposed(); });
  return static_cast<int>(is_transposed);
}

rubato_status rubato_matrix_describe(rubato_matrix matrix, rubato_matrix_info* info) {
  return with_matrix(matrix, [&](const auto& a) {
    *non_null(info, "info") = {RUBATO_FLOAT + static_cast<int>(matrix.state->matrix.index()),
                               constant_for(a.memory()),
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

rubato_status rubato_read_into(const char* name, rubato_matrix matrix) {
  return checked_call(
      matrix, [](const char* source, const auto& a) { read_matrix(source, a); },
      Pointer<const char>{name, "the name"}, MatrixArgument{matrix, "A"});
}

rubato_status rubato_write_matrix(rubato_matrix matrix, const char* path) {
  return write_in_shape(matrix, path, Shape::matrix);
}

rubato_status rubato_write_vector(rubato_matrix matrix, const char* path) {
  return write_in_shape(matrix, path, Shape::vector);
}

rubato_status rubato_describe_file(rubato_context context, const char* name,
                                   rubato_file_info* info) {
  return with_context(context, [&](const Context& cpp_context) {
    require_pointers(cpp_context, {{name, "the name"}, {info, "info"}});
    const MatrixInfo found = describe_matrix(runtime_of(cpp_context).comm().get(), name);
    *info = {constant_for(found.type), found.rows, found.cols,
             static_cast<int>(found.shape == Shape::vector)};
  });
}
