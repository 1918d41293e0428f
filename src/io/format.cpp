#include "io/format.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <string_view>

#include "io/file/input_file.hpp"
#include "io/npy/npy_header.hpp"
#include "io/text/words.hpp"
#include "support/text.hpp"

namespace rubato::io {

namespace {

/// A format that is recognized by its signature only so that the error can say how to convert it.
struct UnsupportedFormat {
  std::size_t offset;
  std::string_view signature;
  std::string_view advice;
};

constexpr std::array unsupported_formats{
    UnsupportedFormat{257, "ustar",
                      "a tar archive; unpack it with tar -xf and name the matrix inside"},
    UnsupportedFormat{
        0, "PK\x03\x04",
        "a zip archive, such as .npz or .xlsx; unzip an .npz and name the .npy inside, and "
        "save a spreadsheet as CSV"},
    UnsupportedFormat{0, "\xd0\xcf\x11\xe0", "an Excel workbook; save it as CSV"},
    UnsupportedFormat{0, "\x89RUBATO", "a file of factors, not a matrix; name it with --factors"},
    UnsupportedFormat{0, "BZh", "compressed with bzip2; run bunzip2"},
    UnsupportedFormat{1, "7zXZ", "compressed with xz; run unxz"},
    UnsupportedFormat{0, "\x28\xb5\x2f\xfd", "compressed with zstd; run unzstd"},
    UnsupportedFormat{0, "\xff\xfe", "UTF-16 text; save it as ASCII or UTF-8"},
    UnsupportedFormat{0, "\xfe\xff", "UTF-16 text; save it as ASCII or UTF-8"}};

/// In a Harwell-Boeing file, line 3 starts with a type such as RUA, and line 4 with
/// a Fortran format.
bool is_harwell_boeing(const std::string& head) {
  std::istringstream text(lower_case(head));
  std::array<std::string, 4> lines;
  for (std::string& line : lines) std::getline(text, line);
  const auto is_among = [&](std::size_t position, std::string_view letters) {
    return position < lines[2].size() && letters.find(lines[2][position]) != std::string_view::npos;
  };
  return is_among(0, "rcipq") && is_among(1, "suhzr") && is_among(2, "ae") && is_among(3, " ") &&
         trimmed(lines[3]).starts_with('(');
}

/// A block of the user's may come first, whose size is a power of two.
bool has_hdf5_signature(std::string_view start) {
  return std::ranges::any_of(std::array{0U, 512U, 1024U, 2048U, 4096U}, [&](std::size_t offset) {
    return offset < start.size() && start.substr(offset).starts_with("\x89HDF");
  });
}

}  // namespace

ArrayName::ArrayName(const std::string& name) : path(name) {
  std::error_code missing;
  if (std::filesystem::exists(name, missing)) return;
  for (auto colon = name.find(':'); colon != std::string::npos; colon = name.find(':', colon + 1)) {
    if (!std::filesystem::is_regular_file(name.substr(0, colon), missing)) continue;
    path = name.substr(0, colon);
    array = name.substr(colon + 1);
  }
}

Format detect_format(const std::string& name) {
  const auto [path, array] = ArrayName(name);
  InputFile file(path);
  const std::string head = file.read(512);
  require(!head.empty(), path, ": the file is empty");
  const bool binary = head.find('\0') != std::string::npos;
  // MATLAB's format 4 has no signature.
  const bool is_matlab = (head.starts_with("MATLAB ") && head.find(" MAT-file") == 10) ||
                         (lower_case(path).ends_with(".mat") && head.find('\0') < 4);
  if (is_matlab || has_hdf5_signature(head + file.read(4096))) {
    require(!file.is_gzipped(), path, ": cannot be read gzipped; run gunzip");
    return is_matlab ? Format::matlab : Format::hdf5;
  }
  require(path == name, name, ": only HDF5 and .mat files hold named arrays, and ", path,
          " is neither");
  if (head.starts_with(npy_magic)) {
    require(!file.is_gzipped(), path, ": a .npy file cannot be read gzipped; run gunzip");
    return Format::npy;
  }

  const std::string text = lower_case(head);
  const bool has_banner = text.find("%matrixm") != std::string::npos ||
                          text.find("matrixmarket matrix") != std::string::npos;
  if (!binary && has_banner) return Format::matrix_market;
  for (const auto& [offset, signature, advice] : unsupported_formats) {
    const bool matches =
        offset < head.size() && std::string_view(head).substr(offset).starts_with(signature);
    require(!matches, path, ": is ", advice);
  }
  require(!binary, path, ": is neither text nor a .npy, .mat or HDF5 file");
  require(!is_harwell_boeing(head), path, ": is in Harwell-Boeing or Rutherford-Boeing format; ",
          "convert it to Matrix Market, as with R's Matrix::writeMM(Matrix::readHB(from), to)");
  const std::string lower = lower_case(path);
  const bool is_named_market = lower.ends_with(".mtx") || lower.ends_with(".mtx.gz");
  return is_named_market ? Format::matrix_market : Format::table;
}

}  // namespace rubato::io
