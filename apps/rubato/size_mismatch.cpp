#include "size_mismatch.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "rubato/error.hpp"

namespace rubato::app {

namespace {

/// Returns a hint if the first line may be why the file does not have `rows` rows, or else "".
std::string first_line_as_cause(const Input& input, Index rows) {
  const FirstRow& first = input.first_row;
  const std::string line = fmt::format("line {} of {}", first.line, input.name);
  const bool has_one_more = input.matrix.rows == rows + 1;
  if (first.entry_list_rows == rows) {
    return fmt::format(
        "; if {} gives the size of a list of entries, begin the file with the line "
        "\"%%MatrixMarket matrix coordinate real general\"",
        line);
  }
  if (first.given_rows == rows) {
    return fmt::format("; if {} gives the size, put # before it{}", line,
                       has_one_more ? "" : ", and write each row on one line");
  }
  if (first.line == 0 || !has_one_more) return "";
  return fmt::format("; if {} holds the names of the columns, put # before it", line);
}

std::string likely_cause(const Input& a, const Input& b) {
  const MatrixInfo& of_a = a.matrix;
  const MatrixInfo& of_b = b.matrix;
  if (of_b.rows == 1 && of_b.cols == of_a.rows)
    return fmt::format("; {} is one row, so save it as a column", b.name);
  // B too may start with its size. A square A probably has no extra line, unless it lists entries.
  for (const Index rows : {of_b.rows, b.first_row.given_rows}) {
    if (rows <= 0 || (of_a.rows == of_a.cols && a.first_row.entry_list_rows != rows)) continue;
    if (std::string cause = first_line_as_cause(a, rows); !cause.empty()) return cause;
  }
  if (std::string cause = first_line_as_cause(b, of_a.rows); !cause.empty()) return cause;
  if (of_b.cols == of_a.rows)
    return fmt::format("; if each row of {} is a right-hand side, save its transpose", b.name);
  if (of_b.rows == of_a.cols)
    return fmt::format("; if each column of {} is an equation, save its transpose", a.name);
  const Index line = b.first_row.line;
  if (line == 0 || of_b.rows > of_a.rows) return "";
  return fmt::format(
      "; the numbers of {} start in line {}, and empty lines do not count, so write 0 in an empty "
      "cell",
      b.name, line);
}

}  // namespace

void require_same_rows(const Input& a, const Input& b) {
  const MatrixInfo& of_a = a.matrix;
  const MatrixInfo& of_b = b.matrix;
  if (of_a.rows != of_b.rows) {
    throw InvalidArgument(fmt::format("{} is {} x {}, so {} must have {} rows, and it is {} x {}{}",
                                      a.name, of_a.rows, of_a.cols, b.name, of_a.rows, of_b.rows,
                                      of_b.cols, likely_cause(a, b)));
  }
  // If both files begin with their sizes, the counts of rows agree and are both wrong.
  const FirstRow& in_a = a.first_row;
  const FirstRow& in_b = b.first_row;
  if (in_a.given_rows != of_a.rows - 1 || in_b.given_rows != of_b.rows - 1 || of_a.rows < 3) return;
  throw InvalidArgument(fmt::format(
      "line {0} of {1} and line {2} of {3} may give the sizes; put # before both if they do, or "
      "else write {4}.0 for {4} in one",
      in_a.line, a.name, in_b.line, b.name, in_a.given_rows));
}

void require_square(const Input& a, const std::string& required_by) {
  const MatrixInfo& info = a.matrix;
  if (info.rows == info.cols) return;
  const FirstRow& first = a.first_row;
  const Index given = std::max(first.given_rows, first.entry_list_rows);
  std::string cause = first_line_as_cause(a, info.cols);
  if (cause.empty() && given > 0) cause = first_line_as_cause(a, given);
  throw InvalidArgument(fmt::format("{} is {} x {}, and {} needs a square matrix{}", a.name,
                                    info.rows, info.cols, required_by, cause));
}

}  // namespace rubato::app
