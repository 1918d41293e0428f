#include "io/line_reader.hpp"

#include <algorithm>
#include <cstring>

#include "io/limits.hpp"

namespace rubato::io {

LineReader::LineReader(const std::string& path)
    : file_(path), buffer_(max_line_bytes), unread_(buffer_.data(), buffer_.data()) {
  refill();
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (unread_.starts_with(byte_order_mark)) unread_.remove_prefix(byte_order_mark.size());
}

std::optional<std::string_view> LineReader::next() {
  if (unread_.empty() && !refill()) return std::nullopt;
  if (after_cr_ && unread_.starts_with('\n')) unread_.remove_prefix(1);
  after_cr_ = false;
  if (unread_.empty() && !refill()) return std::nullopt;

  ++number_;
  const auto is_ending = [](char c) { return c == '\n' || c == '\r'; };
  std::size_t length = 0;
  do {
    length = std::find_if(unread_.begin() + length, unread_.end(), is_ending) - unread_.begin();
    if (length == buffer_.size()) fail("the line is longer than ", byte_text(max_line_bytes));
  } while (length == unread_.size() && refill());

  const std::string_view line = unread_.substr(0, length);
  ended_mid_line_ = length == unread_.size();
  after_cr_ = !ended_mid_line_ && unread_[length] == '\r';
  unread_.remove_prefix(ended_mid_line_ ? length : length + 1);
  return line;
}

// Moves what is unread to the front and reads on behind it. False if there was no more.
bool LineReader::refill() {
  const std::size_t kept = unread_.size();
  std::memmove(buffer_.data(), unread_.data(), kept);
  const std::size_t added = file_.read(std::span(buffer_).subspan(kept));
  unread_ = {buffer_.data(), kept + added};
  return added > 0;
}

}  // namespace rubato::io
