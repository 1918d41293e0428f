#include "io/text/line_summary.hpp"

#include <algorithm>

#include "io/text/complex_text.hpp"
#include "io/text/words.hpp"

namespace rubato::io {

std::string with_decimal_point(std::string_view text) {
  std::string converted(text);
  std::ranges::replace(converted, ',', '.');
  return converted;
}

bool is_number(std::string_view text) {
  if (parse_real(text)) return true;
  const std::string converted = with_decimal_point(text);
  return parse_real(converted) || parse_complex_sum(converted) || parse_complex_pair(text);
}

bool is_words(std::string_view text) {
  if (text.empty() || is_number(text) || text.starts_with('#')) return false;
  for (const std::string_view missing : {"NA", "N/A", "n/a", "NULL", "null", "None", "?"}) {
    if (text == missing) return false;
  }
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto letters = std::ranges::count_if(text, is_letter);
  const auto digits = std::ranges::count_if(text, is_digit);
  return digits == 0 || is_letter(text.front()) || letters > digits;
}

LineSummary::LineSummary(std::string_view content, char separator) {
  for (FieldSplitter fields(content, separator); fields.has_more(); ++count) {
    const Field field = fields.next();
    if (count < 3) (count == 0 ? first : count == 1 ? second : third) = field;
    if (is_number(field.text)) ++numbers;
    if (all_count_from_zero) all_count_from_zero = field.text == std::to_string(count);
    if (rest_count_from_zero && count > 0)
      rest_count_from_zero = field.text == std::to_string(count - 1);
  }
}

bool is_heading(std::string_view content) {
  const LineSummary line(content, content.starts_with('\t') ? '\t' : separator_in(content));
  if (line.has_empty_corner())
    return line.first.is_quoted || line.rest_count_from_zero || is_words(line.second.text);
  // A title may begin with a number, but it is then mostly words.
  return is_words(line.first.text) ||
         (2 * line.numbers < line.count && is_words(content) && is_words(line.second.text));
}

// R and pandas write an empty field above the row names, or no field at all if they are quoted.
bool has_row_name(const LineSummary& header, const LineSummary& row) {
  if (row.count < 2 || row.has_empty_corner() || is_words(row.second.text)) return false;
  if (header.has_unnamed_corner()) return header.count == row.count;
  return header.count + 1 == row.count && header.first.is_quoted && row.first.is_quoted &&
         !row.second.is_quoted;
}

}  // namespace rubato::io
