// Parses a Matrix Market file on one rank, one entry at a time.
#pragma once

#include <optional>

#include "io/entry.hpp"
#include "io/text/line_reader.hpp"
#include "rubato/io.hpp"

namespace rubato::io {

class MarketParser {
 public:
  /// Reads the banner and the size line.
  explicit MarketParser(const std::string& path);

  const MatrixInfo& info() const { return info_; }
  const LineReader& lines() const { return lines_; }
  EntryOrder order() const {
    return coordinate_ || symmetry_ != Symmetry::general ? EntryOrder::any : EntryOrder::by_columns;
  }

  /// Returns the next entry, either stored or implied by symmetry. The caller must sum entries with
  /// the same indices. Returns nothing after checking that the file ends where it should.
  std::optional<Entry<Value>> next();

 private:
  enum class Field { real, complex, pattern };
  enum class Symmetry { general, symmetric, skew, hermitian };

  void parse_banner();
  void parse_size();
  Entry<Value> parse_entry();
  std::optional<Entry<Value>> mirror(const Entry<Value>& entry);
  Index first_stored_row(Index col) const;

  bool advance();
  Index take_count(const char* what);
  Index take_index(const char* what, Index size);
  double take_real(const char* what);
  void expect_end_of_line();
  [[noreturn]] void fail_to_find(const char* what, std::string_view found) const;

  LineReader lines_;
  std::string_view line_;
  std::string_view rest_;  ///< The part of the line that is not yet parsed.

  MatrixInfo info_;
  bool coordinate_ = false;
  Field field_ = Field::real;
  Symmetry symmetry_ = Symmetry::general;
  Index declared_ = 0;  ///< The number of entries that the size line implies.

  Index parsed_ = 0;
  Index row_ = 0;  ///< The position of the next value in an array file.
  Index col_ = 0;
  std::optional<bool> stores_lower_;  ///< The first entry off the diagonal sets this.
  /// The mirror image of the last entry, to be returned next.
  std::optional<Entry<Value>> implied_;
};

}  // namespace rubato::io
