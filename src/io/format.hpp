// What kind of file an input is. Its first bytes decide, whatever its name claims.
#pragma once

#include <string>

namespace rubato::io {

enum class Format { matrix_market, npy };

/// On one rank. Throws InvalidArgument, with advice, for the formats that are not read.
Format detect_format(const std::string& path);

}  // namespace rubato::io
