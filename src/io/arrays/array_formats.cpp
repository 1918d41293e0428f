#include "io/arrays/array_formats.hpp"

#include <dlfcn.h>

namespace rubato::io {

const ArrayFormats& array_formats(const std::string& name) {
#ifdef RUBATO_ARRAYS_MODULE
  void* module = dlopen(RUBATO_ARRAYS_MODULE, RTLD_NOW | RTLD_LOCAL);
  void* formats = module != nullptr ? dlsym(module, "rubato_array_formats") : nullptr;
  if (formats == nullptr)
    throw IoError(concat(name, ": the module for HDF5 and MATLAB files did not load: ", dlerror()));
  return *static_cast<const ArrayFormats*>(formats);
#else
  throw InvalidArgument(
      name + ": HDF5 and MATLAB files need a build with libhdf5; use .npy or Matrix Market");
#endif
}

std::unique_ptr<ArrayReader> open_array(const std::string& name, Format format, Index cache_bytes) {
  const ArrayFormats& formats = array_formats(name);
  const auto open = format == Format::hdf5 ? formats.open_hdf5 : formats.open_matlab;
  require(open != nullptr, name,
          ": MATLAB files need a build with matio; save the matrix with writematrix");
  return open(ArrayName(name), cache_bytes);
}

}  // namespace rubato::io
