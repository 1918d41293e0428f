#include "io/words.hpp"

#include <algorithm>
#include <charconv>
#include <limits>

namespace rubato::io {

namespace {

// from_chars takes no plus sign.
std::string_view without_plus(std::string_view word) {
  if (word.starts_with('+') && !word.starts_with("+-")) word.remove_prefix(1);
  return word;
}

template <class Number>
std::errc parse_whole_word(std::string_view word, Number& value) {
  const char* const end = word.data() + word.size();
  const auto [stop, error] = std::from_chars(word.data(), end, value);
  return stop == end ? error : std::errc::invalid_argument;
}

}  // namespace

std::string lower_case(std::string_view word) {
  std::string text(word);
  for (char& c : text) {
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
  }
  return text;
}

std::string_view take_word(std::string_view& text) {
  const auto* const first = std::find_if_not(text.begin(), text.end(), is_blank);
  const auto* const last = std::find_if(first, text.end(), is_blank);
  text = {last, text.end()};
  return {first, last};
}

std::optional<Index> parse_count(std::string_view word) {
  if (word.starts_with('-')) return std::nullopt;
  Index value = std::numeric_limits<Index>::max();
  if (parse_whole_word(without_plus(word), value) == std::errc::invalid_argument) {
    return std::nullopt;
  }
  return value;
}

std::optional<double> parse_real(std::string_view word) {
  word = without_plus(word);
  double value = 0;
  if (parse_whole_word(word, value) == std::errc{}) return value;

  // The rare cases: Fortran's 1.5D+02, and overflow and underflow, which from_chars reports alike.
  std::string text(word);
  std::ranges::replace_if(
      text, [](char c) { return c == 'd' || c == 'D'; }, 'e');
  const std::errc error = parse_whole_word(text, value);
  if (error == std::errc{}) return value;
  long double wide = 0;
  if (parse_whole_word(text, wide) != std::errc{}) return std::nullopt;
  return static_cast<double>(wide);
}

std::optional<std::complex<double>> parse_complex(std::string_view word) {
  if (word.starts_with('(') && word.ends_with(')')) word = word.substr(1, word.size() - 2);
  if (!word.ends_with('i') && !word.ends_with('j')) return std::nullopt;
  word.remove_suffix(1);

  // The last sign that is not an exponent's starts the imaginary part.
  std::size_t sign = word.find_last_of("+-");
  if (sign != nowhere && sign > 1 && (word[sign - 1] == 'e' || word[sign - 1] == 'E'))
    sign = word.find_last_of("+-", sign - 2);
  if (sign == nowhere) sign = 0;
  const std::optional<double> real = sign == 0 ? 0 : parse_real(word.substr(0, sign));
  const std::optional<double> imaginary = parse_real(word.substr(sign));
  if (!real || !imaginary) return std::nullopt;
  return std::complex(*real, *imaginary);
}

bool has_imaginary_unit(std::string_view text) {
  for (const char unit : {'i', 'j'}) {
    for (auto at = text.find(unit, 1); at != nowhere; at = text.find(unit, at + 1)) {
      if (is_digit(text[at - 1]) || text[at - 1] == '.') return true;
    }
  }
  return false;
}

std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  constexpr std::string_view hex = "0123456789abcdef";
  std::string quoted = "\"";
  for (const unsigned char c : text.substr(0, longest)) {
    if (c == '\t' || (c >= ' ' && c <= '~')) {
      quoted += static_cast<char>(c);
    } else {
      quoted += {'\\', 'x', hex[c / 16], hex[c % 16]};
    }
  }
  return quoted + (text.size() > longest ? "...\"" : "\"");
}

}  // namespace rubato::io
