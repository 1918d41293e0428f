// Owners for HDF5's identifiers, and its errors as exceptions.
#pragma once

#include <hdf5.h>

#include <string>

#include "rubato/error.hpp"
#include "rubato/types.hpp"

namespace rubato::io {

/// Owns an identifier of any kind. A negative one stands for a failed call.
class Hdf5Id {
 public:
  explicit Hdf5Id(hid_t id) : id_(id) {}
  Hdf5Id(const Hdf5Id&) = delete;
  Hdf5Id& operator=(const Hdf5Id&) = delete;
  ~Hdf5Id() {
    if (id_ >= 0) H5Idec_ref(id_);
  }

  operator hid_t() const { return id_; }  // NOLINT(google-explicit-constructor)

 private:
  hid_t id_;
};

/// While it lives, HDF5 prints no errors.
class QuietHdf5 {
 public:
  QuietHdf5() {
    H5Eget_auto2(H5E_DEFAULT, &print_, &stream_);
    H5Eset_auto2(H5E_DEFAULT, nullptr, nullptr);
  }
  QuietHdf5(const QuietHdf5&) = delete;
  QuietHdf5& operator=(const QuietHdf5&) = delete;
  ~QuietHdf5() { H5Eset_auto2(H5E_DEFAULT, print_, stream_); }

 private:
  H5E_auto2_t print_ = nullptr;
  void* stream_ = nullptr;
};

/// Returns a call's result, or throws with HDF5's innermost message if that is negative.
template <class Exception = InvalidArgument>
hid_t hdf5_checked(const std::string& path, hid_t result) {
  if (result >= 0) return result;
  std::string cause;
  const auto keep = [](unsigned /*depth*/, const H5E_error2_t* error, void* text) {
    if (error->desc != nullptr) *static_cast<std::string*>(text) = error->desc;
    return 0;
  };
  H5Ewalk2(H5E_DEFAULT, H5E_WALK_DOWNWARD, keep, &cause);
  throw Exception(path + ": HDF5 failed on it: " + cause.substr(0, cause.find('\n')));
}

/// Returns a new type for a scalar in memory. HDF5 matches the members of compounds by their names.
inline hid_t hdf5_type(ScalarType type, const char* real = "r", const char* imaginary = "i") {
  const bool is_single = type == ScalarType::float32 || type == ScalarType::complex64;
  const hid_t part = is_single ? H5T_NATIVE_FLOAT : H5T_NATIVE_DOUBLE;
  if (type == ScalarType::float32 || type == ScalarType::float64) return H5Tcopy(part);
  const hid_t pair = H5Tcreate(H5T_COMPOUND, 2 * H5Tget_size(part));
  H5Tinsert(pair, real, 0, part);
  H5Tinsert(pair, imaginary, H5Tget_size(part), part);
  return pair;
}

}  // namespace rubato::io
