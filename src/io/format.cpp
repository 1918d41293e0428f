#include "io/format.hpp"

#include <array>
#include <string_view>

#include "io/input_file.hpp"
#include "io/npy_header.hpp"
#include "local/text.hpp"

namespace rubato::io {

namespace {

struct Foreign {
  std::size_t offset;
  std::string_view signature;
  std::string_view advice;
};

constexpr std::array foreign_formats{
    Foreign{257, "ustar", "a tar archive; unpack it with tar -xf and name the matrix inside"},
    Foreign{0, "PK\x03\x04", "a zip or .npz archive; unzip it and name the matrix inside"},
    Foreign{0, "MATLAB ", "a MATLAB .mat file; save the matrix as .npy or Matrix Market"},
    Foreign{0, "\x89HDF", "an HDF5 file; save the matrix as .npy or Matrix Market"},
    Foreign{0, "\x89RUBATO", "a file of factors, not a matrix; name it with --factors"},
    Foreign{0, "BZh", "compressed with bzip2; run bunzip2"},
    Foreign{1, "7zXZ", "compressed with xz; run unxz"},
    Foreign{0, "\x28\xb5\x2f\xfd", "compressed with zstd; run unzstd"},
    Foreign{0, "\xff\xfe", "UTF-16 text; save it as ASCII or UTF-8"},
    Foreign{0, "\xfe\xff", "UTF-16 text; save it as ASCII or UTF-8"}};

}  // namespace

Format detect_format(const std::string& path) {
  InputFile file(path);
  const std::string head = file.read(512);
  require(!head.empty(), path, ": the file is empty");
  if (head.starts_with(npy_magic)) {
    require(file.size().has_value(), path, ": a .npy file cannot be read gzipped; run gunzip");
    return Format::npy;
  }

  const bool binary = head.find('\0') != std::string::npos;
  if (!binary && head.starts_with('%')) return Format::matrix_market;
  for (const auto& [offset, signature, advice] : foreign_formats) {
    const bool matches =
        offset < head.size() && std::string_view(head).substr(offset).starts_with(signature);
    require(!matches, path, ": is ", advice);
  }
  require(!binary, path, ": is neither Matrix Market text nor a .npy file");
  return Format::matrix_market;
}

}  // namespace rubato::io
