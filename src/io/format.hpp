// What kind of file an input is. Its first bytes decide, but text named .mtx is never a table:
// without its banner, a list of coordinates would pass for one.
#pragma once

#include <string>

namespace rubato::io {

enum class Format { matrix_market, npy, table };

/// On one rank. Throws InvalidArgument, with advice, for the formats that are not read.
Format detect_format(const std::string& path);

}  // namespace rubato::io
