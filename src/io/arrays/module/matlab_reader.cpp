// Reads a variable of a MATLAB file through matio, or a field of a structure such as `Problem.A`.
#include <matio.h>

#include <algorithm>
#include <fstream>
#include <map>

#include "io/arrays/module/hdf5_calls.hpp"
#include "io/arrays/module/module.hpp"
#include "io/limits.hpp"

namespace rubato::io {

namespace {

using MatFile = std::unique_ptr<mat_t, decltype([](mat_t* file) { Mat_Close(file); })>;
using MatVariable =
    std::unique_ptr<matvar_t, decltype([](matvar_t* variable) { Mat_VarFree(variable); })>;

/// Calls `visit(name, array)` for the variable if it is a matrix, and for the matrices in it.
template <class Visit>
void for_each_matrix(matvar_t* variable, const std::string& name, Visit& visit) {
  if (variable == nullptr || variable->rank != 2) return;
  if (variable->class_type >= MAT_C_SPARSE && variable->class_type <= MAT_C_UINT64)
    visit(name, *variable);
  if (variable->class_type != MAT_C_STRUCT || variable->dims[0] * variable->dims[1] != 1) return;
  for (unsigned field = 0; field < Mat_VarGetNumberOfFields(variable); ++field) {
    for_each_matrix(Mat_VarGetStructFieldByIndex(variable, field, 0),
                    name + '.' + Mat_VarGetStructFieldnames(variable)[field], visit);
  }
}

double number_at(const void* data, matio_types type, Index k) {
  const auto as = [&]<class Stored>(Stored) {
    return static_cast<double>(static_cast<const Stored*>(data)[k]);
  };
  switch (type) {
    case MAT_T_DOUBLE:
      return as(double{});
    case MAT_T_SINGLE:
      return as(float{});
    case MAT_T_INT8:
      return as(std::int8_t{});
    case MAT_T_UINT8:
      return as(std::uint8_t{});
    case MAT_T_INT16:
      return as(std::int16_t{});
    case MAT_T_UINT16:
      return as(std::uint16_t{});
    case MAT_T_INT32:
      return as(std::int32_t{});
    case MAT_T_UINT32:
      return as(std::uint32_t{});
    case MAT_T_INT64:
      return as(std::int64_t{});
    case MAT_T_UINT64:
      return as(std::uint64_t{});
    default:
      return NAN;
  }
}

/// matio returns zeros for the entries that it cannot read, and reports that only to its log.
class MatioLog {
 public:
  MatioLog() {
    has_message_ = false;
    Mat_LogInitFunc("rubato", [](int /*level*/, char* /*message*/) { has_message_ = true; });
  }
  bool is_empty() const { return !has_message_; }

 private:
  static inline thread_local bool has_message_ = false;
};

/// matio can read a compressed variable only from its start, so this reader loads all of it.
class MatlabReader : public ArrayReader {
 public:
  MatlabReader(std::string path, MatFile file, std::string variable_name, std::string name,
               const MatrixInfo& info)
      : path_(std::move(path)),
        file_(std::move(file)),
        variable_name_(std::move(variable_name)),
        name_(std::move(name)),
        info_(info) {}

  ArrayLayout layout() const override { return {.info = info_, .has_chunks = false}; }

  std::optional<Entry<Value>> next() override {
    if (info_.rows * info_.cols == 0) return {};
    if (matrix_ == nullptr) load();
    const Index k = position_++;
    if (matrix_->class_type != MAT_C_SPARSE) {
      if (k == info_.rows * info_.cols) return {};
      return Entry<Value>{k % info_.rows, k / info_.rows, value_at(matrix_->data, k)};
    }
    // Column j has the entries from jc[j] on, and `ir` has their rows.
    const auto& sparse = *static_cast<const mat_sparse_t*>(matrix_->data);
    require_whole(static_cast<Index>(sparse.njc) > info_.cols && sparse.jc != nullptr);
    while (col_ < info_.cols && k >= static_cast<Index>(sparse.jc[col_ + 1])) ++col_;
    if (col_ == info_.cols) return {};
    require_whole(k < static_cast<Index>(std::min(sparse.nir, sparse.ndata)) &&
                  sparse.ir != nullptr && static_cast<Index>(sparse.ir[k]) < info_.rows);
    return Entry<Value>{sparse.ir[k], col_, value_at(sparse.data, k)};
  }

 private:
  void load() {
    const QuietHdf5 quiet;
    const MatioLog log;
    variable_.reset(Mat_VarRead(file_.get(), variable_name_.c_str()));
    require_whole(variable_ != nullptr && log.is_empty());
    auto find = [&](const std::string& name, const matvar_t& matrix) {
      if (name == name_) matrix_ = &matrix;
    };
    for_each_matrix(variable_.get(), variable_->name, find);
    require_whole(matrix_ != nullptr && matrix_->data != nullptr &&
                  static_cast<Index>(matrix_->dims[0]) == info_.rows &&
                  static_cast<Index>(matrix_->dims[1]) == info_.cols);
  }

  Value value_at(const void* data, Index k) const {
    require_whole(data != nullptr);
    if (matrix_->isComplex == 0) return number_at(data, matrix_->data_type, k);
    const auto& parts = *static_cast<const mat_complex_split_t*>(data);
    return {number_at(parts.Re, matrix_->data_type, k), number_at(parts.Im, matrix_->data_type, k)};
  }

  void require_whole(bool is_whole) const {
    require(is_whole, path_, ": is damaged or cut off within ", name_);
  }

  std::string path_;
  MatFile file_;
  std::string variable_name_;
  std::string name_;  ///< It is that of the variable, or of a field in it.
  MatrixInfo info_;
  MatVariable variable_;
  const matvar_t* matrix_ = nullptr;
  Index position_ = 0;
  Index col_ = 0;
};

/// In format 5, each variable has a tag that ends with its length. matio does not notice if an
/// uncompressed one is cut off.
void require_whole_variables(const std::string& path) {
  constexpr std::streamoff header_bytes = 128;
  std::ifstream file(path, std::ios::binary);
  const std::streamoff size = file.seekg(0, std::ios::end).tellg();
  const bool is_big_endian = file.seekg(header_bytes - 2).get() == 'M';
  for (std::streamoff end = header_bytes; end + 8 <= size;) {
    std::streamoff length = 0;
    file.seekg(end + 4);
    for (int byte = 0; byte < 4; ++byte)
      length |= std::streamoff{file.get()} << 8 * (is_big_endian ? 3 - byte : byte);
    end += 8 + length;
    require(file && end <= size, path, ": the file is cut off");
  }
}

MatrixInfo info_of(const matvar_t& matrix) {
  const bool is_single = matrix.class_type == MAT_C_SINGLE;
  const ScalarType real = is_single ? ScalarType::float32 : ScalarType::float64;
  const ScalarType complex = is_single ? ScalarType::complex64 : ScalarType::complex128;
  const auto size = [&](int axis) {
    return static_cast<Index>(std::min<std::size_t>(matrix.dims[axis], max_entries));
  };
  return {size(0), size(1), matrix.isComplex != 0 ? complex : real};
}

}  // namespace

std::unique_ptr<ArrayReader> open_matlab(const ArrayName& name, Index cache_bytes) {
  struct Listed {
    MatrixInfo info;
    bool is_sparse;
    std::string variable;
  };
  std::map<std::string, Listed> listed;
  std::vector<std::string> names;
  MatFile file;
  {
    const QuietHdf5 quiet;
    // matio would take a damaged file of format 7.3 for an empty one.
    if (H5Fis_hdf5(name.path.c_str()) > 0) {
      const Hdf5Id opened(
          hdf5_checked(name.path, H5Fopen(name.path.c_str(), H5F_ACC_RDONLY, H5P_DEFAULT)));
    }
    file.reset(Mat_Open(name.path.c_str(), MAT_ACC_RDONLY));
    require(file != nullptr, name.path, ": is a damaged MATLAB file");
    const mat_ft version = Mat_GetVersion(file.get());
    if (version == MAT_FT_MAT5) require_whole_variables(name.path);
    // In format 4, only the entries of a sparse matrix give its size.
    const auto read_next = version == MAT_FT_MAT4 ? Mat_VarReadNext : Mat_VarReadNextInfo;
    std::string current;
    auto list = [&](const std::string& found, const matvar_t& matrix) {
      if (listed
              .try_emplace(found,
                           Listed{info_of(matrix), matrix.class_type == MAT_C_SPARSE, current})
              .second)
        names.push_back(found);
    };
    const MatioLog log;
    while (const MatVariable variable{read_next(file.get())}) {
      // A variable without a name holds MATLAB's own data.
      current = variable->name != nullptr ? variable->name : "";
      if (!current.empty()) for_each_matrix(variable.get(), current, list);
    }
    require(version != MAT_FT_MAT4 || log.is_empty(), name.path, ": is damaged or cut off");
  }
  ArrayName chosen = name;
  chosen.array = choose_array(name, names);
  const auto [info, is_sparse, variable] = listed.at(chosen.array);
  require(is_plausible_size(info.rows, info.cols), name.path, ": the size ", info.rows, " x ",
          info.cols, ' ', implausible_size);
  if (Mat_GetVersion(file.get()) != MAT_FT_MAT73 || is_sparse || info.rows * info.cols == 0)
    return std::make_unique<MatlabReader>(name.path, std::move(file), variable, chosen.array, info);
  // Format 7.3 is HDF5, in which a structure is a group.
  file.reset();
  std::ranges::replace(chosen.array, '.', '/');
  return open_hdf5(chosen, cache_bytes);
}

}  // namespace rubato::io
