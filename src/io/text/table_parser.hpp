// Parses delimited text on one rank, one entry at a time.
#pragma once

#include <optional>
#include <vector>

#include "io/entry.hpp"
#include "io/text/fields.hpp"
#include "io/text/line_reader.hpp"
#include "io/text/table_layout.hpp"

namespace rubato::io {

class TableParser {
 public:
  TableParser(const std::string& path, TableLayout layout);

  const MatrixInfo& info() const { return layout_.info; }
  const LineReader& lines() const { return lines_; }
  static EntryOrder order() { return EntryOrder::by_rows; }

  /// Returns the entries row by row. Returns nothing after checking that the file ends
  /// where it should.
  std::optional<Entry<Value>> next();

 private:
  /// Records where a decimal mark was first seen, for error messages.
  struct FirstOccurrence {
    char mark;
    Index line;
    std::string number;
  };

  /// Describes the entries so far that are written as a pair, such as "(1,2)".
  struct PairSummary {
    Index count = 0;
    Index first_line = 0;
    std::string first;
    bool may_be_negative = true;  ///< Every pair could also be one negative number.
    bool all_have_thousands = true;
  };

  bool begin_row();
  bool try_plain_row(std::string_view content);
  Value parse(const Field& field);
  void record_pair(std::string_view text);
  std::string_view normalize_decimal_mark(std::string_view text);
  std::string_view commas_to_points(std::string_view text);
  bool is_mark_ambiguous() const;
  void finish() const;
  [[noreturn]] void fail_as_ragged(Index count) const;

  LineReader lines_;
  TableLayout layout_;
  FieldSplitter fields_;
  Index row_ = -1;
  Index col_;
  bool is_plain_ = false;  ///< The fast path has parsed the current row into `plain_row_`.
  std::vector<double> plain_row_;

  std::string converted_;  ///< The buffer of `commas_to_points`.
  std::optional<FirstOccurrence> first_mark_;
  bool may_group_thousands_ = true;  ///< Every mark so far could be a separator of thousands.
  PairSummary pairs_;
};

}  // namespace rubato::io
