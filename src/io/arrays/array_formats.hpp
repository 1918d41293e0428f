// The interface to the module that reads HDF5 and MATLAB files. It is loaded at its first use,
// because libhdf5 is slow to load, and a caller may be linked with another build of it.
#pragma once

#include <memory>
#include <span>
#include <stdexcept>

#include "io/entry.hpp"
#include "io/file_chunk.hpp"
#include "io/format.hpp"
#include "rubato/io.hpp"

namespace rubato::io {

/// It is plain data, so that it can be broadcast.
struct ArrayLayout {
  MatrixInfo info;
  bool has_chunks = true;  ///< Any part can be read alone. Otherwise the entries come as a list.
  bool row_major = false;
};

/// One array of a file, on one rank. All calls throw InvalidArgument for a damaged file.
class ArrayReader {
 public:
  virtual ~ArrayReader() = default;

  virtual ArrayLayout layout() const = 0;
  /// If the array has chunks, reads one in the type of its `info`. If it is row-major, the chunk is
  /// one of its transpose.
  virtual void read(const FileChunk& /*chunk*/, std::span<std::byte> /*to*/) {
    throw std::logic_error("the array has no chunks");
  }
  /// Otherwise, returns its next entry.
  virtual std::optional<Entry<Value>> next() {
    throw std::logic_error("the array has no list of entries");
  }
};

struct ArrayFormats {
  /// A reader keeps up to `cache_bytes` of decompressed data.
  std::unique_ptr<ArrayReader> (*open_hdf5)(const ArrayName& name, Index cache_bytes);
  /// It is null in a build without matio.
  std::unique_ptr<ArrayReader> (*open_matlab)(const ArrayName& name, Index cache_bytes);
  /// Makes a file that holds one contiguous row-major array, and returns the offset at which the
  /// caller must write its entries.
  Index (*create_hdf5)(const std::string& path, const MatrixInfo& info);
  /// Returns true for an HDF5 file that holds anything that `create_hdf5` did not put there.
  bool (*holds_other_data)(const std::string& path);
};

/// Loads the module. Throws InvalidArgument, naming the file, if this build has none.
const ArrayFormats& array_formats(const std::string& name);

std::unique_ptr<ArrayReader> open_array(const std::string& name, Format format,
                                        Index cache_bytes = 0);

}  // namespace rubato::io
