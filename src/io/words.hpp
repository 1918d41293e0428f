// Splitting a line into words and reading them as numbers, whatever the locale.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "rubato/types.hpp"

namespace rubato::io {

/// Removes the first word from `text`, and returns it; empty if there is none.
std::string_view take_word(std::string_view& text);

/// A whole number that is not negative. One too large for an Index gives the largest there is.
std::optional<Index> parse_count(std::string_view word);

/// A number as C or Fortran prints it. One beyond the range of double gives infinity or zero.
std::optional<double> parse_real(std::string_view word);

/// Text from a file, made short and printable enough for a message.
std::string quote(std::string_view text);

}  // namespace rubato::io
