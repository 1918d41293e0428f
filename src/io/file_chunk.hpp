// A part of a column-major array that is contiguous in its file.
#pragma once

#include "rubato/types.hpp"

namespace rubato::io {

/// A chunk is several whole columns, or a part of one column.
struct FileChunk {
  Index row = 0;
  Index col = 0;
  Index rows = 0;
  Index cols = 0;

  Index size() const { return rows * cols; }
};

}  // namespace rubato::io
