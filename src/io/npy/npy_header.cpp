#include "io/npy/npy_header.hpp"

#include <array>
#include <bit>
#include <vector>

#include "io/file/input_file.hpp"
#include "io/limits.hpp"
#include "io/text/words.hpp"

namespace rubato::io {

namespace {

constexpr char native_order = std::endian::native == std::endian::little ? '<' : '>';
constexpr char swapped_order = native_order == '<' ? '>' : '<';

// Looks up values in a header such as {'descr': '<f8', 'fortran_order': False, 'shape': (3, 4), }.
class Dictionary {
 public:
  Dictionary(std::string path, std::string text) : path_(std::move(path)), text_(std::move(text)) {
    std::erase_if(text_, [](char c) { return c == ' ' || c == '\t' || c == '\n'; });
    std::ranges::replace(text_, '"', '\'');
  }

  std::string_view string(std::string_view key) const {
    require(!value(key).starts_with('['), path_, ": holds records; save a plain array of numbers");
    return between(key, '\'', '\'');
  }

  bool boolean(std::string_view key) const {
    if (value(key).starts_with("True")) return true;
    if (value(key).starts_with("False")) return false;
    fail(key);
  }

  std::vector<Index> tuple(std::string_view key) const {
    // Python 2 wrote long integers as 3L.
    std::string items(between(key, '(', ')'));
    std::ranges::replace_if(
        items, [](char c) { return c == ',' || c == 'L'; }, ' ');
    std::vector<Index> counts;
    std::string_view rest = items;
    for (auto word = take_word(rest); !word.empty(); word = take_word(rest)) {
      const std::optional<Index> count = parse_count(word);
      if (!count) fail(key);
      counts.push_back(*count);
    }
    return counts;
  }

 private:
  // Returns the text from the start of a key's value to the end of the dictionary.
  std::string_view value(std::string_view key) const {
    const std::string label = concat('\'', key, "':");
    const std::size_t start = text_.find(label);
    if (start == std::string::npos || start != text_.rfind(label)) fail(key);
    return std::string_view(text_).substr(start + label.size());
  }

  std::string_view between(std::string_view key, char open, char close) const {
    const std::string_view text = value(key);
    const std::size_t end = text.find(close, 1);
    if (!text.starts_with(open) || end == std::string_view::npos) fail(key);
    return text.substr(1, end - 1);
  }

  [[noreturn]] void fail(std::string_view key) const {
    throw InvalidArgument(
        concat(path_, ": the .npy header has no valid '", key, "': ", quote(text_)));
  }

  std::string path_;
  std::string text_;
};

std::string read_exactly(InputFile& file, std::size_t bytes, Index& offset) {
  std::string text = file.read(bytes);
  require(text.size() == bytes, file.path(), ": the file is cut off inside its .npy header");
  offset += std::ssize(text);
  return text;
}

Dictionary read_dictionary(InputFile& file, Index& offset) {
  const std::string start = read_exactly(file, npy_magic.size() + 2, offset);
  const int version = static_cast<unsigned char>(start[npy_magic.size()]);
  require(version >= 1 && version <= 3, file.path(), ": .npy version ", version, " is not known");

  const std::string digits = read_exactly(file, version == 1 ? 2 : 4, offset);
  std::size_t length = 0;
  for (std::size_t k = 0; k < digits.size(); ++k) {
    length |= std::size_t{static_cast<unsigned char>(digits[k])} << (8 * k);
  }
  require(length <= max_heading_bytes, file.path(), ": the .npy header claims ", length, " bytes");
  return {file.path(), read_exactly(file, length, offset)};
}

void parse_type(const std::string& path, std::string_view description, NpyHeader& header) {
  header.swap_bytes = description.starts_with(swapped_order);
  const std::string_view code = description.substr(description.find_first_of("<>|=") == 0 ? 1 : 0);
  const auto type = std::ranges::find(npy_types(), code, &NpyType::code);
  require(type != npy_types().end(), path, ": cannot read elements of type ", quote(description),
          "; save it as float64 or complex128");
  header.type_index = type - npy_types().begin();
  header.info.type = type->scalar;
}

void parse_shape(const std::string& path, const std::vector<Index>& shape, MatrixInfo& info) {
  require(shape.size() == 1 || shape.size() == 2, path, ": the array has ", shape.size(),
          " dimensions, and a matrix has 1 or 2");
  info.shape = shape.size() == 1 ? Shape::vector : Shape::matrix;
  info.rows = shape[0];
  info.cols = shape.size() == 1 ? 1 : shape[1];
  require(is_plausible_size(info.rows, info.cols), path, ": the size ", info.rows, " x ", info.cols,
          ' ', implausible_size);
}

}  // namespace

NpyHeader read_npy_header(const std::string& path) {
  InputFile file(path);
  NpyHeader header;
  const Dictionary dictionary = read_dictionary(file, header.data_offset);
  parse_type(path, dictionary.string("descr"), header);
  parse_shape(path, dictionary.tuple("shape"), header.info);
  header.row_major = !dictionary.boolean("fortran_order") && header.info.cols > 1;

  const Index declared = header.info.rows * header.info.cols * Index(header.type().bytes);
  const Index stored = file.stored_bytes() - header.data_offset;
  require(stored == declared, path, ": the file is ", stored < declared ? "cut off" : "too long",
          ": its header declares ", declared, " bytes of data, and there are ", stored);
  return header;
}

std::string format_npy_header(const MatrixInfo& info) {
  const std::string cols =
      info.shape == Shape::vector ? "" : concat(' ', std::to_string(info.cols));
  std::string dictionary =
      concat("{'descr': '", native_order, npy_type_of(info.type).code,
             "', 'fortran_order': True, 'shape': (", std::to_string(info.rows), ',', cols, "), }");
  // The data must start on a multiple of 64 bytes, and the longest dictionary ends before byte 128.
  constexpr char length = 128 - npy_magic.size() - 4;
  dictionary.resize(length - 1, ' ');
  return concat(npy_magic, '\1', '\0', length, '\0', dictionary, '\n');
}

}  // namespace rubato::io
