// The functions of the module for HDF5 and MATLAB files, which ArrayFormats describes.
#pragma once

#include <vector>

#include "io/arrays/array_formats.hpp"

namespace rubato::io {

std::unique_ptr<ArrayReader> open_hdf5(const ArrayName& name, Index cache_bytes);
std::unique_ptr<ArrayReader> open_matlab(const ArrayName& name, Index cache_bytes);
Index create_hdf5(const std::string& path, const MatrixInfo& info);
bool holds_other_data(const std::string& path);

/// Returns the array that was named, or else the only one of the file's matrices.
std::string choose_array(const ArrayName& name, const std::vector<std::string>& matrices);

}  // namespace rubato::io
