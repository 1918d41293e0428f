// Makes an HDF5 file whose entries the ranks can then write in parallel, without HDF5.
#include <array>

#include "io/arrays/module/hdf5_calls.hpp"
#include "io/arrays/module/module.hpp"

namespace rubato::io {

namespace {

constexpr const char* written_dataset = "matrix";

}  // namespace

Index create_hdf5(const std::string& path, const MatrixInfo& info) {
  const QuietHdf5 quiet;
  const auto checked = [&](hid_t result) { return hdf5_checked<IoError>(path, result); };
  const Hdf5Id file(checked(H5Fcreate(path.c_str(), H5F_ACC_TRUNC, H5P_DEFAULT, H5P_DEFAULT)));
  const std::array sizes{static_cast<hsize_t>(info.rows), static_cast<hsize_t>(info.cols)};
  const Hdf5Id space(H5Screate_simple(info.shape == Shape::vector ? 1 : 2, sizes.data(), nullptr));
  const Hdf5Id creation(H5Pcreate(H5P_DATASET_CREATE));
  H5Pset_alloc_time(creation, H5D_ALLOC_TIME_EARLY);
  H5Pset_fill_time(creation, H5D_FILL_TIME_NEVER);
  // Without a time stamp, the same matrix gives the same file.
  H5Pset_obj_track_times(creation, false);
  const Hdf5Id dataset(checked(H5Dcreate2(file, written_dataset, Hdf5Id(hdf5_type(info.type)),
                                          space, H5P_DEFAULT, creation, H5P_DEFAULT)));
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));
  return info.rows * info.cols == 0 ? 0 : static_cast<Index>(H5Dget_offset(dataset));
}

bool holds_other_data(const std::string& path) {
  const QuietHdf5 quiet;
  if (H5Fis_hdf5(path.c_str()) <= 0) return false;
  const Hdf5Id file(H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT));
  H5G_info_t root{};
  if (file < 0 || H5Gget_info(file, &root) < 0) return true;
  return root.nlinks > (Hdf5Id(H5Dopen2(file, written_dataset, H5P_DEFAULT)) >= 0 ? 1U : 0U);
}

}  // namespace rubato::io
