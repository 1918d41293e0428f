// Detects the format of an input file from its first bytes. Text that is named .mtx is never read
// as a table, because a list of coordinates that has lost its banner would look like one.
#pragma once

#include <string>

namespace rubato::io {

enum class Format { matrix_market, npy, table, hdf5, matlab };

/// Splits a name of the form "file.h5:array", unless a file has that whole name.
struct ArrayName {
  explicit ArrayName(const std::string& name);

  std::string path;
  std::string array;  ///< It is empty if none was named.
};

/// Runs on one rank. Throws InvalidArgument, with advice, for a format that is not supported.
Format detect_format(const std::string& name);

}  // namespace rubato::io
