#include "io/text/market_parser.hpp"

#include <charconv>
#include <initializer_list>
#include <utility>

#include "io/limits.hpp"
#include "io/text/words.hpp"

namespace rubato::io {

namespace {

template <class Meaning>
Meaning keyword(const LineReader& lines, std::string_view word,
                std::initializer_list<std::pair<std::string_view, Meaning>> choices) {
  std::string names;
  for (const auto& [name, meaning] : choices) {
    if (lower_case(word) == name) return meaning;
    names += concat(names.empty() ? "" : ", ", name);
  }
  lines.fail("the banner has ", word.empty() ? "nothing" : quote(word),
             " in place of one of: ", names);
}

bool is_blank_or_comment(std::string_view text) {
  const std::size_t first = text.find_first_not_of(" \t");
  return first == std::string_view::npos || text[first] == '%';
}

}  // namespace

MarketParser::MarketParser(const std::string& path) : lines_(path) {
  parse_banner();
  parse_size();
  row_ = first_stored_row(0);
}

void MarketParser::parse_banner() {
  std::string tag;
  while (tag.empty()) {
    const auto line = lines_.next();
    require(line.has_value(), lines_.file().path(), ": the file is empty");
    line_ = rest_ = *line;
    tag = lower_case(take_word(rest_));
  }
  if (tag != "%%matrixmarket" && tag != "%matrixmarket") {
    lines_.fail("expected a banner such as \"%%MatrixMarket matrix array real general\", found ",
                quote(line_));
  }
  info_.shape = keyword<Shape>(lines_, take_word(rest_),
                               {{"matrix", Shape::matrix}, {"vector", Shape::vector}});
  coordinate_ = keyword<bool>(lines_, take_word(rest_), {{"array", false}, {"coordinate", true}});
  field_ = keyword<Field>(lines_, take_word(rest_),
                          {{"real", Field::real},
                           {"double", Field::real},
                           {"integer", Field::real},
                           {"unsigned-integer", Field::real},
                           {"complex", Field::complex},
                           {"pattern", Field::pattern}});
  symmetry_ = keyword<Symmetry>(lines_, take_word(rest_),
                                {{"general", Symmetry::general},
                                 {"symmetric", Symmetry::symmetric},
                                 {"skew-symmetric", Symmetry::skew},
                                 {"hermitian", Symmetry::hermitian}});
  expect_end_of_line();
  if (field_ == Field::pattern && !coordinate_) lines_.fail("an array cannot be a pattern");
  info_.type = field_ == Field::complex ? ScalarType::complex128 : ScalarType::float64;
}

void MarketParser::parse_size() {
  if (!advance()) lines_.fail("the file is cut off before its size line");
  const Index m = info_.rows = take_count("the size line's number of rows");
  const Index n = info_.cols =
      info_.shape == Shape::vector ? 1 : take_count("the size line's number of columns");
  if (coordinate_) declared_ = take_count("the size line's number of entries");
  expect_end_of_line();

  if (!is_plausible_size(m, n) || declared_ > max_entries) {
    lines_.fail("the size ", quote(line_), ' ', implausible_size);
  }
  if (symmetry_ != Symmetry::general && m != n) {
    lines_.fail("the banner declares a symmetry, but a ", m, " x ", n, " matrix is not square");
  }
  if (!coordinate_) {
    const Index order = n - first_stored_row(0);
    declared_ = symmetry_ == Symmetry::general ? m * n : order * (order + 1) / 2;
  }
  // Every entry takes at least a digit and a line ending.
  if (const InputFile& file = lines_.file(); declared_ > file.max_readable_bytes() / 2) {
    lines_.fail("the file is cut off: its ", file.stored_bytes(), " bytes cannot hold ", declared_,
                " entries");
  }
}

std::optional<Entry<Value>> MarketParser::next() {
  if (implied_) return std::exchange(implied_, std::nullopt);
  if (!advance()) {
    if (parsed_ == declared_) return std::nullopt;
    lines_.fail("the file is cut off after ", parsed_, " of its ", declared_, " entries");
  }
  if (parsed_++ == declared_) {
    lines_.fail("more entries than the ", declared_,
                " that the size line declares: ", quote(line_));
  }
  const Entry<Value> entry = parse_entry();
  if (symmetry_ != Symmetry::general) implied_ = mirror(entry);
  return entry;
}

inline Entry<Value> MarketParser::parse_entry() {
  Entry<Value> entry{row_, col_};
  if (coordinate_) {
    entry.row = take_index("a row index", info_.rows);
    entry.col = info_.shape == Shape::vector ? 0 : take_index("a column index", info_.cols);
  } else if (++row_ == info_.rows) {
    row_ = first_stored_row(++col_);
  }
  const double real = field_ == Field::pattern ? 1 : take_real("a number");
  entry.value = {real, field_ == Field::complex ? take_real("an imaginary part") : 0};
  expect_end_of_line();
  if (!is_finite(entry.value)) lines_.fail(why_not_finite(entry));
  return entry;
}

// Returns the entry across the diagonal that the symmetry implies, if there is one.
std::optional<Entry<Value>> MarketParser::mirror(const Entry<Value>& entry) {
  const auto [row, col, value] = entry;
  Value mirrored = value;
  if (symmetry_ == Symmetry::skew) mirrored = -value;
  if (symmetry_ == Symmetry::hermitian) mirrored = std::conj(value);

  if (row == col) {
    if (mirrored == value) return std::nullopt;
    lines_.fail(
        entry_name(row, col), " contradicts the banner: the diagonal of a ",
        symmetry_ == Symmetry::skew ? "skew-symmetric matrix is zero" : "Hermitian matrix is real");
  }
  // Only one triangle may be stored. A full matrix under a symmetric banner would come out doubled.
  if (stores_lower_.value_or(row > col) != (row > col)) {
    lines_.fail(entry_name(row, col), " lies across the diagonal from those before it; store one ",
                "triangle, or make the banner \"general\"");
  }
  stores_lower_ = row > col;
  return Entry<Value>{col, row, mirrored};
}

Index MarketParser::first_stored_row(Index col) const {
  if (symmetry_ == Symmetry::general) return 0;
  return symmetry_ == Symmetry::skew ? col + 1 : col;
}

// Moves to the next line that holds data. Returns false at the end of the file.
bool MarketParser::advance() {
  while (const auto line = lines_.next()) {
    line_ = rest_ = *line;
    if (!is_blank_or_comment(line_)) return true;
  }
  return false;
}

Index MarketParser::take_count(const char* what) {
  const std::string_view word = take_word(rest_);
  const std::optional<Index> count = parse_count(word);
  if (!count) fail_to_find(what, word);
  return *count;
}

Index MarketParser::take_index(const char* what, Index size) {
  const Index index = take_count(what);
  if (index < 1 || index > size) {
    lines_.fail(quote(line_), " has ", what, " outside the range 1 to ", size);
  }
  return index - 1;
}

double MarketParser::take_real(const char* what) {
  // A number as C prints it needs no separate search for its end.
  const std::string_view rest = trimmed(rest_);
  double plain = 0;
  const auto [stop, error] = std::from_chars(rest.data(), rest.data() + rest.size(), plain);
  if (error == std::errc{} && (stop == rest.end() || is_blank(*stop))) {
    rest_ = {stop, rest.end()};
    return plain;
  }
  const std::string_view word = take_word(rest_);
  const std::optional<double> value = parse_real(word);
  if (!value) fail_to_find(what, word);
  return *value;
}

void MarketParser::expect_end_of_line() {
  if (!is_blank_or_comment(rest_)) fail_to_find("the end of the line", take_word(rest_));
}

void MarketParser::fail_to_find(const char* what, std::string_view found) const {
  const bool cut_off = lines_.ended_mid_line() && (found.empty() || parsed_ < declared_);
  lines_.fail(cut_off ? "the file is cut off: " : "", "expected ", what, ", found ",
              found.empty() ? "nothing" : quote(found),
              found == line_ ? "" : " in " + quote(line_));
}

}  // namespace rubato::io
