#include "io/table_layout.hpp"

#include <algorithm>

#include "io/fields.hpp"
#include "io/limits.hpp"
#include "io/line_reader.hpp"
#include "io/words.hpp"

namespace rubato::io {

namespace {

constexpr std::size_t most_headings = 16;

bool is_number(std::string_view text) {
  std::string pointed(text);
  std::ranges::replace(pointed, ',', '.');
  return parse_real(pointed) || parse_complex(pointed);
}

/// Neither a number, nor a mistyped or missing one.
bool is_words(std::string_view text) {
  if (text.empty() || is_number(text) || text.starts_with('#')) return false;
  for (const std::string_view gap : {"NA", "N/A", "n/a", "NULL", "null", "None", "?"}) {
    if (text == gap) return false;
  }
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  const auto letters = std::ranges::count_if(text, is_letter);
  const auto digits = std::ranges::count_if(text, is_digit);
  return digits == 0 || is_letter(text.front()) || letters > digits;
}

/// What a line holds, in short, since it may hold millions of fields.
struct Outline {
  Outline(std::string_view content, char separator) {
    for (Fields fields(content, separator); fields.has_more(); ++count) {
      const Field field = fields.next();
      if (count < 2) (count == 0 ? first : second) = field;
      if (is_number(field.text)) ++numbers;
      const Index place = has_empty_corner() ? count - 1 : count;
      if (place >= 0 && field.text != std::to_string(place)) counts_from_zero = false;
    }
  }

  bool has_empty_corner() const { return first.text.empty(); }

  Index count = 0;
  Index numbers = 0;
  Field first, second;
  bool counts_from_zero = true;  ///< As pandas names columns.
};

bool is_heading(std::string_view content) {
  const Outline line(content, content.starts_with('\t') ? '\t' : separator_in(content));
  if (line.has_empty_corner())
    return line.first.is_quoted || line.counts_from_zero || is_words(line.second.text);
  // A title may begin with a number, but it is then mostly words.
  return is_words(line.first.text) ||
         (2 * line.numbers < line.count && is_words(content) && is_words(line.second.text));
}

/// R and pandas put an empty name over the rows' names, or none at all over quoted ones.
bool names_its_row(const Outline& header, const Outline& row) {
  if (row.count < 2 || row.has_empty_corner() || is_words(row.second.text)) return false;
  if (header.has_empty_corner()) return header.count == row.count;
  return header.count + 1 == row.count && header.first.is_quoted && row.first.is_quoted &&
         !row.second.is_quoted;
}

/// Watches for lines such as "1,5", which are two whole numbers or one with a decimal comma.
class CommaWatch {
 public:
  void see(std::string_view content) {
    if (!fits_one_column_) return;
    const std::string_view text = trimmed(content);
    const std::size_t comma = text.find(',');
    fits_one_column_ = text.find_first_of(". \t\"") == nowhere && is_number(text);
    if (!fits_one_column_ || comma == nowhere) return;
    const std::string_view fraction = text.substr(comma + 1);
    fits_one_column_ = comma > 0 && !fraction.empty() && is_digit(fraction.front());
    has_comma_ = true;
    // No whole number is written with a zero before it.
    if (fraction.size() > 1 && fraction[0] == '0' && is_digit(fraction[1])) is_sure_ = true;
  }

  bool fits_one_column() const { return fits_one_column_ && has_comma_; }
  bool is_sure() const { return is_sure_; }

 private:
  bool fits_one_column_ = true;
  bool has_comma_ = false;
  bool is_sure_ = false;
};

class Survey {
 public:
  explicit Survey(const std::string& path) : lines_(path) {}

  TableLayout run() {
    std::optional<std::string_view> row = find_first_row();
    for (; row; row = next_content()) see_row(*row);
    settle_commas();
    refuse_doubtful_names();
    note_what_is_skipped();
    if (layout_.info.cols == 1) layout_.info.shape = Shape::vector;
    return layout_;
  }

 private:
  struct Heading {
    Index line;
    std::string content;
  };

  std::optional<std::string_view> next_content() {
    while (const auto line = lines_.next()) {
      // Excel's way to name the separator.
      if (lines_.number() == 1 && line->size() == 5 && line->starts_with("sep=")) {
        declared_ = line->back();
      } else if (const std::string_view content = content_of(*line); !content.empty()) {
        return content;
      }
    }
    return std::nullopt;
  }

  std::string_view find_first_row() {
    while (const auto content = next_content()) {
      layout_.separator = declared_.value_or(separator_in(*content));
      const Outline row(*content, layout_.separator);
      layout_.has_row_names = !headings_.empty() && names_its_row(outline(headings_.back()), row);
      if (layout_.has_row_names || !is_heading(*content)) {
        begin_with(row);
        return *content;
      }
      if (headings_.size() == most_headings || content->size() > max_heading_bytes) break;
      headings_.push_back({lines_.number(), std::string(*content)});
    }
    require(!headings_.empty(), path(), ": the file is empty, or holds no numbers");
    const Heading& last = headings_.back();
    const bool has_numbers = Outline(last.content, separator_in(last.content)).numbers > 0;
    const Heading& culprit = has_numbers ? last : headings_.front();
    lines_.fail_at(culprit.line, "expected a row of numbers, found ", quote(culprit.content),
                   has_numbers ? "; save the table without the names of its rows" : "");
  }

  void begin_with(const Outline& row) {
    layout_.first_line = lines_.number();
    if (layout_.separator == ';') layout_.usual_mark = ',';
    layout_.info.cols = row.count - (layout_.has_row_names ? 1 : 0);
    first_row_counts_ = row.counts_from_zero && row.count > 1 && headings_.empty();
    is_first_column_apart_ = row.count > 1 && row.first.is_quoted && !row.second.is_quoted;
    for (const Heading& heading : headings_) {
      const Outline above = outline(heading);
      if (above.count + 1 == row.count) is_first_column_apart_ = true;
      // A blank after the comma suggests a sentence.
      if (above.count == 2 && layout_.separator == ',' && heading.content.find(", ") == nowhere)
        has_two_names_ = true;
      if (above.count != row.count || above.numbers == 0 || above.has_empty_corner()) continue;
      lines_.fail_at(heading.line, quote(heading.content), " has both words and numbers; mend it ",
                     "if it is a row, or put # before it if it is a heading");
    }
  }

  void see_row(std::string_view content) {
    MatrixInfo& info = layout_.info;
    if (!is_plausible_size(++info.rows, info.cols)) lines_.fail("the table ", implausible_size);
    commas_.see(content);
    Fields fields(content, layout_.separator);
    if (layout_.has_row_names) {
      const std::string_view name = fields.next().text;
      content.remove_prefix(name.data() + name.size() - content.data());
    } else if (first_column_counts_) {
      first_column_counts_ = fields.next().text == std::to_string(info.rows);
    }
    // Or words below the table would first show as a wrong size.
    if (info.cols > 1 && !content.empty() && !is_digit(content.back()) && is_words(content) &&
        Outline(content, layout_.separator).numbers == 0) {
      lines_.fail("expected a row of numbers, found ", quote(content));
    }
    // Or a long first row over many short ones could ask for any amount of memory.
    if (std::ssize(content) < info.cols - 1) {
      lines_.fail(unlike_the_first(Outline(content, layout_.separator).count, layout_));
    }
    if (has_imaginary_unit(content)) info.type = ScalarType::complex128;
    if (layout_.separator == ';' || (layout_.separator != ',' && content.find(',') != nowhere)) {
      layout_.commas.suggests_decimals = true;
    }
  }

  void settle_commas() {
    if (declared_ || layout_.has_row_names || !commas_.fits_one_column()) return;
    if (has_two_names_ && !commas_.is_sure()) return;
    // "1,000" is no pair, but it may be a thousand.
    if (commas_.is_sure() && !has_two_names_) return layout_.take_as_one_column('.');
    layout_.separator = ',';
    layout_.info.cols = 2;
    layout_.commas = {.may_be_one_column = true};
  }

  void refuse_doubtful_names() const {
    const MatrixInfo& info = layout_.info;
    if (layout_.has_row_names || info.rows < 2 || info.cols < 2) return;
    // Under a row of names, what is left of a square table would not be square.
    if (first_row_counts_ && info.rows != info.cols) {
      lines_.fail_at(layout_.first_line, "0, 1 and so on may be a row, or the columns' names; ",
                     "write 0.0 for the first if it is a row, or else put # before it");
    }
    if (first_column_counts_ && is_first_column_apart_) {
      lines_.fail_at(layout_.first_line, "the first column counts 1, 2 and so on, and may be the ",
                     "rows' names; write 1.0 for the first if it is not, or else save it without");
    }
  }

  void note_what_is_skipped() {
    for (const auto& [line, content] : headings_)
      layout_.notes.push_back(
          concat(path(), ", line ", line, ": skipped the heading ", quote(content)));
    if (layout_.has_row_names)
      layout_.notes.push_back(concat(path(), ": skipped the first column, which names the rows"));
  }

  Outline outline(const Heading& heading) const { return {heading.content, layout_.separator}; }
  const std::string& path() const { return lines_.file().path(); }

  LineReader lines_;
  TableLayout layout_;
  std::optional<char> declared_;
  std::vector<Heading> headings_;
  CommaWatch commas_;
  bool has_two_names_ = false;
  bool first_row_counts_ = false;
  bool first_column_counts_ = true;
  bool is_first_column_apart_ = false;  ///< By its quotes, or by having no name.
};

}  // namespace

void TableLayout::take_as_one_column(char usual) {
  separator = ';';
  usual_mark = usual;
  info.cols = 1;
  commas = {.suggests_decimals = true};
}

std::string unlike_the_first(Index count, const TableLayout& layout) {
  return concat("the row has ", count, count == 1 ? " number" : " numbers",
                ", and the first, in line ", layout.first_line, ", has ", layout.info.cols);
}

TableLayout survey_table(const std::string& path) { return Survey(path).run(); }

}  // namespace rubato::io
