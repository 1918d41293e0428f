// Makes an HDF5 file whose entries the ranks can then write in parallel, without HDF5.
#include <array>

#include "io/arrays/module/hdf5_calls.hpp"
#include "io/arrays/module/module.hpp"

namespace rubato::io {

namespace {

constexpr const char* written_dataset = "matrix";
/// This empty attribute of the root marks a file that a later run may replace.
constexpr const char* mark = "written_by_rubato";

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
  const Hdf5Id attribute(checked(H5Acreate2(
      file, mark, H5T_NATIVE_INT8, Hdf5Id(H5Screate(H5S_NULL)), H5P_DEFAULT, H5P_DEFAULT)));
  checked(H5Fflush(file, H5F_SCOPE_LOCAL));
  return info.rows * info.cols == 0 ? 0 : static_cast<Index>(H5Dget_offset(dataset));
}

bool holds_other_data(const std::string& path) {
  const QuietHdf5 quiet;
  if (H5Fis_hdf5(path.c_str()) <= 0) return false;
  const Hdf5Id file(hdf5_checked(path, H5Fopen(path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
  const auto attributes_of = [&](const char* object) {
    int count = 0;
    const auto add = [](hid_t, const char*, const H5A_info_t*, void* total) {
      return ++*static_cast<int*>(total) < 2 ? 0 : 1;
    };
    H5Aiterate_by_name(file, object, H5_INDEX_NAME, H5_ITER_NATIVE, nullptr, add, &count,
                       H5P_DEFAULT);
    return count;
  };
  H5G_info_t root{};
  return H5Gget_info(file, &root) < 0 || root.nlinks != 1 || H5Aexists(file, mark) <= 0 ||
         H5Lexists(file, written_dataset, H5P_DEFAULT) <= 0 || attributes_of(".") > 1 ||
         attributes_of(written_dataset) > 0;
}

}  // namespace rubato::io
