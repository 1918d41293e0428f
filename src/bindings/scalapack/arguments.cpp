#include "bindings/scalapack/arguments.hpp"

#include <string_view>

namespace rubato::scalapack {

ArgumentCheck::ArgumentCheck(const Request& request, const BlacsGrid& grid)
    : request_(request), grid_(grid), routine_(info_of(request.routine)), at_(routine_.positions) {
  if (!grid.is_member()) {
    error_.code = argument(at_.a) + context_field;
    return;
  }
  if (routine_.returns_if_empty && request.n == 0) return;
  expect_same_options();
  const Shapes shapes = shapes_of(request);
  const auto check = [&](const Operand& operand, int position, const OperandShape& shape) {
    if (!shape.is_used()) return;
    expect_same_operand(operand, position, shape);
    error_.code =
        std::min(error_.code, request.is_pblas() ? pblas_operand_error(operand, position, shape)
                                                 : operand_error(operand, position, shape));
  };
  check(request.a, at_.a, shapes.a);
  check(request.b, at_.b, shapes.b);
  check(request.c, at_.c, shapes.c);
  // PBLAS reports the first bad argument, and ScaLAPACK reports a bad descriptor before all else.
  if (request.is_pblas()) error_.code = std::min(error_.code, option_error());
  if (request.is_pblas() || has_local_error()) return;

  const Placement a = place(request.a, shapes.a, grid);
  const Placement b = place(request.b, shapes.b, grid);
  if (routine_.work_sizes != nullptr) minimum_ = routine_.work_sizes(request, a, b);
  error_.code = option_error();
  if (!has_local_error() && routine_.check != nullptr)
    error_.code = routine_.check(request, at_, a, b);
  if (!request.is_query()) check_workspace();
}

ArgumentCheck::Minima ArgumentCheck::local_minima() const {
  Minima minima{};
  for (int i = 0; i < max_global_values; ++i) {
    minima[2 * i] = global_values_[i];
    minima[2 * i + 1] = ~global_values_[i];
  }
  minima.back() = error_.code;
  return minima;
}

int ArgumentCheck::info(const Minima& minima) const {
  int code = minima.back();
  for (int i = 0; i < global_count_; ++i) {
    if (minima[2 * i] != ~minima[2 * i + 1]) code = std::min(code, global_codes_[i]);
  }
  return code == no_error ? 0 : code % 100 == 0 ? -code / 100 : -code;
}

void ArgumentCheck::expect_same(int value, int code) {
  global_values_[global_count_] = value;
  global_codes_[global_count_++] = code;
}

void ArgumentCheck::expect_same_options() {
  expect_same(request_.pencil, argument(at_.pencil));
  expect_same(request_.job, argument(at_.job));
  expect_same(request_.job_vt, argument(at_.job_vt));
  expect_same(request_.subset.range, argument(at_.range));
  expect_same(request_.side, argument(at_.side));
  expect_same(request_.uplo, argument(at_.uplo));
  expect_same(request_.trans, argument(at_.trans));
  expect_same(request_.trans_b, argument(at_.trans_b));
  expect_same(request_.diag, argument(at_.diag));
  expect_same(request_.k, argument(at_.k));
  expect_same(request_.subset.first, argument(at_.low + 2));
  expect_same(request_.subset.last, argument(at_.low + 3));
  expect_same(request_.is_query() ? 1 : 0, argument(at_.work_size));
}

void ArgumentCheck::expect_same_operand(const Operand& operand, int position,
                                        const OperandShape& shape) {
  const Descriptor& whole = operand.descriptor;
  const int field = argument(position);
  const int shift = request_.is_pblas() ? pblas_shift : 0;
  expect_same(shape.rows.size, argument(shape.rows.position));
  expect_same(shape.cols.size, argument(shape.cols.position));
  expect_same(operand.row, row_index(position));
  expect_same(operand.col, col_index(position));
  expect_same(whole.rows, field + rows_field);
  expect_same(whole.cols, field + cols_field);
  expect_same(whole.first_row_block, field + row_block_field);
  expect_same(whole.first_col_block, field + col_block_field);
  expect_same(whole.row_block, field + shift + row_block_field);
  expect_same(whole.col_block, field + shift + col_block_field);
  expect_same(whole.row_source, field + shift + row_source_field);
  expect_same(whole.col_source, field + shift + col_source_field);
}

int ArgumentCheck::operand_error(const Operand& operand, int position,
                                 const OperandShape& shape) const {
  const auto [m, m_position] = shape.rows;
  const auto [n, n_position] = shape.cols;
  const Descriptor& whole = operand.descriptor;
  const int field = argument(position);
  FirstError in_fields;
  in_fields.unless(whole.kind == 1, field + kind_field);
  in_fields.unless(m >= 0, argument(m_position));
  in_fields.unless(n >= 0, argument(n_position));
  in_fields.unless(operand.row >= 1, row_index(position));
  in_fields.unless(operand.col >= 1, col_index(position));
  in_fields.unless(whole.row_block >= 1, field + row_block_field);
  in_fields.unless(whole.col_block >= 1, field + col_block_field);
  in_fields.unless(whole.row_source >= 0 && whole.row_source < grid_.rows,
                   field + row_source_field);
  in_fields.unless(whole.col_source >= 0 && whole.col_source < grid_.cols,
                   field + col_source_field);
  in_fields.unless(whole.ld >= 1, field + ld_field);
  if (in_fields.code == no_error && whole.rows > 0 && whole.cols > 0) {
    const Placement all(whole, grid_);
    in_fields.unless(whole.ld >= all.all_rows.local_size() || all.all_cols.local_size() == 0,
                     field + ld_field);
  }

  FirstError in_sizes;
  const int min_size = m == 0 || n == 0 ? 0 : 1;
  in_sizes.unless(whole.rows >= min_size, field + rows_field);
  in_sizes.unless(whole.cols >= min_size, field + cols_field);
  if (min_size > 0) {
    in_sizes.unless(operand.row <= whole.rows, row_index(position));
    in_sizes.unless(operand.col <= whole.cols, col_index(position));
    in_sizes.unless(Index{operand.row} + m - 1 <= whole.rows, argument(m_position));
    in_sizes.unless(Index{operand.col} + n - 1 <= whole.cols, argument(n_position));
  }
  return std::min(in_fields.code, in_sizes.code);
}

int ArgumentCheck::pblas_operand_error(const Operand& operand, int position,
                                       const OperandShape& shape) const {
  const auto [m, m_position] = shape.rows;
  const auto [n, n_position] = shape.cols;
  const Descriptor& whole = operand.descriptor;
  const int field = argument(position);
  int code = no_error;
  const auto unless = [&](bool holds, int error) { code = holds ? code : std::min(code, error); };
  unless(m >= 0, argument(m_position));
  unless(n >= 0, argument(n_position));
  unless(operand.row >= 1, row_index(position));
  unless(operand.col >= 1, col_index(position));
  unless(whole.kind == 1 || whole.kind == 2, field + kind_field);
  unless(whole.context == request_.a.descriptor.context, field + context_field);
  if (code != no_error) return code;

  const int min_size = m == 0 || n == 0 ? 0 : 1;
  unless(whole.rows >= min_size, field + rows_field);
  unless(whole.cols >= min_size, field + cols_field);
  if (min_size > 0 && code == no_error) {
    unless(Index{operand.row} + m - 1 <= whole.rows, row_index(position));
    unless(Index{operand.col} + n - 1 <= whole.cols, col_index(position));
  }
  const int shifted = field + pblas_shift;
  unless(whole.first_row_block >= 1, field + row_block_field);
  unless(whole.first_col_block >= 1, field + col_block_field);
  unless(whole.row_block >= 1, shifted + row_block_field);
  unless(whole.col_block >= 1, shifted + col_block_field);
  unless(whole.row_source >= -1 && whole.row_source < grid_.rows, shifted + row_source_field);
  unless(whole.col_source >= -1 && whole.col_source < grid_.cols, shifted + col_source_field);
  unless(whole.ld >= 1, shifted + ld_field);
  if (min_size > 0 && code == no_error) {
    unless(whole.ld >= PblasAxis::rows_of(whole, grid_).local(whole.rows) ||
               PblasAxis::cols_of(whole, grid_).local(whole.cols) == 0,
           shifted + ld_field);
  }
  return code;
}

int ArgumentCheck::option_error() const {
  FirstError error;
  const auto need_one_of = [&](std::string_view letters, char letter, int position) {
    error.unless(position == 0 || letters.find(letter) != std::string_view::npos,
                 argument(position));
  };
  const Letters& letters = routine_.letters;
  const auto transposes = request_.is_complex() ? letters.complex_trans : letters.real_trans;
  error.unless(request_.pencil >= 1 && request_.pencil <= 3, argument(at_.pencil));
  need_one_of(letters.job, request_.job, at_.job);
  need_one_of(letters.job, request_.job_vt, at_.job_vt);
  need_one_of("AVI", request_.subset.range, at_.range);
  need_one_of("LR", request_.side, at_.side);
  need_one_of("LU", request_.uplo, at_.uplo);
  need_one_of(transposes, request_.trans, at_.trans);
  need_one_of(transposes, request_.trans_b, at_.trans_b);
  need_one_of("NU", request_.diag, at_.diag);
  return error.code;
}

void ArgumentCheck::check_workspace() {
  const bool has_real_work = request_.is_complex() && at_.real_work_size != 0;
  error_.unless(request_.work_size >= minimum_.work, argument(at_.work_size));
  error_.unless(request_.real_work_size >= minimum_.real_work, argument(at_.real_work_size));
  // p?heevd does not check the size of IWORK.
  if (has_real_work && request_.routine == Routine::syevd) return;
  error_.unless(request_.integer_work_size >= minimum_.integer_work,
                argument(at_.integer_work_size + (has_real_work ? 2 : 0)));
}

}  // namespace rubato::scalapack
