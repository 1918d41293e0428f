// Reads a dataset of an HDF5 file, which may be a variable of MATLAB's format 7.3 or of Octave.
#include <algorithm>
#include <array>

#include "io/arrays/module/hdf5_calls.hpp"
#include "io/arrays/module/module.hpp"
#include "io/limits.hpp"

namespace rubato::io {

namespace {

using PartNames = std::array<const char*, 2>;

/// These are the members of a complex number in h5py, in MATLAB and Octave, and in other programs.
constexpr std::array complex_members{PartNames{"r", "i"}, PartNames{"real", "imag"},
                                     PartNames{"re", "im"}};

struct StoredScalar {
  ScalarType type;
  PartNames parts{};
};

/// Returns nothing unless the dataset's entries are numbers. h5py stores booleans as an
/// enumeration.
std::optional<StoredScalar> scalar_of(hid_t dataset) {
  const Hdf5Id type(H5Dget_type(dataset));
  const H5T_class_t kind = H5Tget_class(type);
  if (kind == H5T_INTEGER || kind == H5T_ENUM) return StoredScalar{ScalarType::float64};
  if (kind == H5T_FLOAT)
    return StoredScalar{H5Tget_size(type) <= 4 ? ScalarType::float32 : ScalarType::float64};
  if (kind != H5T_COMPOUND || H5Tget_nmembers(type) != 2) return {};
  const bool is_single = H5Tget_size(type) <= 8 && H5Tget_member_class(type, 0) == H5T_FLOAT;
  for (const PartNames& parts : complex_members) {
    if (H5Tget_member_index(type, parts[0]) >= 0 && H5Tget_member_index(type, parts[1]) >= 0)
      return StoredScalar{is_single ? ScalarType::complex64 : ScalarType::complex128, parts};
  }
  return {};
}

bool is_matrix(hid_t file, const char* name) {
  const Hdf5Id dataset(H5Dopen2(file, name, H5P_DEFAULT));
  if (dataset < 0) return false;
  const int dimensions = H5Sget_simple_extent_ndims(Hdf5Id(H5Dget_space(dataset)));
  return (dimensions == 1 || dimensions == 2) && scalar_of(dataset);
}

/// netCDF stores its coordinates as such datasets.
bool is_dimension_scale(hid_t file, const char* name) {
  return H5Aexists_by_name(file, name, "CLASS", H5P_DEFAULT) > 0 &&
         H5Aexists_by_name(file, name, "NAME", H5P_DEFAULT) > 0;
}

std::optional<double> number_in(hid_t dataset, const char* attribute_name) {
  const Hdf5Id attribute(H5Aopen(dataset, attribute_name, H5P_DEFAULT));
  double value = 0;
  if (attribute < 0 || H5Sget_simple_extent_npoints(Hdf5Id(H5Aget_space(attribute))) != 1 ||
      H5Aread(attribute, H5T_NATIVE_DOUBLE, &value) < 0)
    return {};
  return value;
}

/// Refuses a dataset that HDF5 would read as other numbers than its writer meant, or not at all.
void require_plain_entries(const std::string& name, hid_t dataset) {
  require(number_in(dataset, "scale_factor").value_or(1) == 1 &&
              number_in(dataset, "add_offset").value_or(0) == 0,
          name, " is packed with scale_factor or add_offset; save it unpacked");
  const Hdf5Id creation(H5Dget_create_plist(dataset));
  require(H5Pget_layout(creation) != H5D_VIRTUAL, name,
          " is virtual, so that a missing source would read as zeros; copy it to a plain dataset");
  H5D_space_status_t status{};
  H5Dget_space_status(dataset, &status);
  require(status != H5D_SPACE_STATUS_NOT_ALLOCATED, name, " has never been written");
  for (int k = 0; k < H5Pget_nfilters(creation); ++k) {
    const H5Z_filter_t filter =
        H5Pget_filter2(creation, k, nullptr, nullptr, nullptr, 0, nullptr, nullptr);
    require(H5Zfilter_avail(filter) > 0, name, " is compressed with filter ", filter,
            ", for which this HDF5 has no plugin; save it with gzip");
  }
}

std::string chosen_dataset(hid_t file, const ArrayName& name) {
  if (!name.array.empty() && is_matrix(file, name.array.c_str())) return name.array;
  std::vector<std::string> matrices;
  const auto list = [](hid_t root, const char* link, const H5L_info_t* info, void* found) {
    if (info->type != H5L_TYPE_SOFT && is_matrix(root, link) && !is_dimension_scale(root, link))
      static_cast<std::vector<std::string>*>(found)->emplace_back(link);
    return 0;
  };
  hdf5_checked(name.path, H5Lvisit(file, H5_INDEX_NAME, H5_ITER_INC, list, &matrices));
  return choose_array(name, matrices);
}

/// A band of compressed chunks should stay in the cache while its rows are read.
hid_t open_dataset(hid_t file, const std::string& name, Index cache_bytes) {
  const Hdf5Id access(H5Pcreate(H5P_DATASET_ACCESS));
  H5Pset_chunk_cache(access, 10007, cache_bytes, H5D_CHUNK_CACHE_W0_DEFAULT);
  return H5Dopen2(file, name.c_str(), access);
}

class Hdf5Reader : public ArrayReader {
 public:
  Hdf5Reader(const ArrayName& name, Index cache_bytes)
      : path_(name.path),
        file_(hdf5_checked(path_, H5Fopen(path_.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT))),
        name_(chosen_dataset(file_, name)),
        dataset_(hdf5_checked(path_, open_dataset(file_, name_, cache_bytes))),
        scalar_(scalar_of(dataset_).value()),
        space_(H5Dget_space(dataset_)) {
    std::array<hsize_t, 2> sizes{1, 1};
    is_vector_ = H5Sget_simple_extent_dims(space_, sizes.data(), nullptr) == 1;
    require(std::max(sizes[0], sizes[1]) <= max_dimension &&
                is_plausible_size(narrow_size(sizes[0]), narrow_size(sizes[1])),
            path_, ": the size ", sizes[0], " x ", sizes[1], ' ', implausible_size);
    if (sizes[0] * sizes[1] > 0) require_plain_entries(concat(path_, ": ", name_), dataset_);
    // MATLAB and Octave store columns, and so reverse the dimensions.
    const std::string group = "./" + name_.substr(0, name_.rfind('/') + 1);
    const bool is_reversed =
        !is_vector_ &&
        (H5Aexists(dataset_, "MATLAB_class") > 0 ||
         H5Aexists_by_name(file_, group.c_str(), "OCTAVE_NEW_FORMAT", H5P_DEFAULT) > 0);
    if (is_reversed) std::swap(sizes[0], sizes[1]);
    layout_ = {.info = {narrow_size(sizes[0]), narrow_size(sizes[1]), scalar_.type,
                        is_vector_ ? Shape::vector : Shape::matrix},
               .row_major = !is_vector_ && !is_reversed};
  }

  ArrayLayout layout() const override { return layout_; }

  void read(const FileChunk& chunk, std::span<std::byte> to) override {
    // HDF5's last dimension is the contiguous one, which is along a chunk's columns.
    const std::array start{static_cast<hsize_t>(chunk.col), static_cast<hsize_t>(chunk.row)};
    const std::array count{static_cast<hsize_t>(chunk.cols), static_cast<hsize_t>(chunk.rows)};
    const int skipped = is_vector_ ? 1 : 0;
    hdf5_checked(path_, H5Sselect_hyperslab(space_, H5S_SELECT_SET, &start.at(skipped), nullptr,
                                            &count.at(skipped), nullptr));
    const Hdf5Id buffer(H5Screate_simple(2 - skipped, &count.at(skipped), nullptr));
    const Hdf5Id type(hdf5_type(scalar_.type, scalar_.parts[0], scalar_.parts[1]));
    hdf5_checked(path_, H5Dread(dataset_, type, buffer, space_, H5P_DEFAULT, to.data()));
    if (scalar_.type == ScalarType::float32) require_none_missing<float>(to);
    if (scalar_.type == ScalarType::float64) require_none_missing<double>(to);
  }

 private:
  /// netCDF marks missing entries by a value that an attribute gives.
  template <class T>
  void require_none_missing(std::span<const std::byte> bytes) const {
    const std::span entries(reinterpret_cast<const T*>(bytes.data()), bytes.size() / sizeof(T));
    for (const char* attribute : {"_FillValue", "missing_value"}) {
      const std::optional<double> mark = number_in(dataset_, attribute);
      require(!mark || std::ranges::count(entries, static_cast<T>(*mark)) == 0, path_, ": ", name_,
              " has missing entries, which equal its ", attribute);
    }
  }

  static Index narrow_size(hsize_t size) { return static_cast<Index>(size); }

  QuietHdf5 quiet_;
  std::string path_;
  Hdf5Id file_;
  std::string name_;
  Hdf5Id dataset_;
  StoredScalar scalar_;
  Hdf5Id space_;
  bool is_vector_ = false;
  ArrayLayout layout_;
};

}  // namespace

std::unique_ptr<ArrayReader> open_hdf5(const ArrayName& name, Index cache_bytes) {
  return std::make_unique<Hdf5Reader>(name, cache_bytes);
}

}  // namespace rubato::io
