// Writes matrix files. Each is a header and then the entries, by columns or by rows.
#include <array>
#include <charconv>
#include <numeric>

#include "api/arguments.hpp"
#include "dist/comm/agreement.hpp"
#include "internal/outputs.hpp"
#include "io/arrays/array_formats.hpp"
#include "io/distribute/file_chunks.hpp"
#include "io/file/shared_file.hpp"
#include "io/file/staged_file.hpp"
#include "io/format.hpp"
#include "io/npy/npy_header.hpp"
#include "rubato/io.hpp"

namespace rubato {

namespace io {
namespace {

Format output_format(const std::string& path) {
  if (path.ends_with(".npy")) return Format::npy;
  if (path.ends_with(".mtx")) return Format::matrix_market;
  if (path.ends_with(".csv")) return Format::table;
  require(path.ends_with(".h5"), path,
          ": the name of a matrix to write must end in .npy, .mtx, .csv or .h5");
  return Format::hdf5;
}

bool is_text(Format format) { return format == Format::matrix_market || format == Format::table; }
bool is_row_major(Format format) { return format == Format::table || format == Format::hdf5; }

/// Runs on one rank. An HDF5 file often holds much else, which replacing it would destroy.
void require_replaceable(const std::string& path) {
  require(output_format(path) != Format::hdf5 || !array_formats(path).holds_other_data(path), path,
          ": holds other data, which would be lost; name another output, or remove the file");
}

std::string header(Format format, const MatrixInfo& matrix) {
  if (format == Format::npy) return format_npy_header(matrix);
  if (format != Format::matrix_market) return "";
  const bool is_real = matrix.type == ScalarType::float32 || matrix.type == ScalarType::float64;
  return concat("%%MatrixMarket matrix array ", is_real ? "real" : "complex", " general\n",
                std::to_string(matrix.rows), ' ', std::to_string(matrix.cols), '\n');
}

/// Returns a lower bound on the file's size. An entry in text takes at least a digit and a newline.
Index min_file_bytes(Format format, const MatrixInfo& matrix) {
  const Index entry = is_text(format) ? 2 : size_of(local::type_of(matrix.type));
  return std::ssize(header(format, matrix)) + matrix.rows * matrix.cols * entry;
}

// Appends the shortest digits that read back as the same double, and so as the same float.
void append_number(std::string& text, double value) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

/// A table has complex numbers in NumPy's form, such as (1+2j).
template <Scalar T>
void append_entry(std::string& text, Format format, T value, bool ends_line) {
  const bool is_table = format == Format::table;
  if (is_complex<T> && is_table) text += '(';
  const std::size_t start = text.size();
  append_number(text, std::real(value));
  // A line of whole numbers could be taken for decimal commas, or for names.
  if (is_table && text.find_first_not_of("-0123456789", start) == std::string::npos) text += ".0";
  if (is_complex<T>) {
    if (!is_table || !std::signbit(std::imag(value))) text += is_table ? '+' : ' ';
    append_number(text, std::imag(value));
    if (is_table) text += "j)";
  }
  text += ends_line || !is_table ? '\n' : ',';
}

/// Collective. Writes the entries from `offset` on.
template <Scalar T>
void write_entries(Format format, const Matrix<T>& matrix, SharedFile& file, Index offset) {
  dist::Runtime& runtime = runtime_of(matrix.context());
  const dist::Communicator& comm = runtime.comm();
  const dist::View stored = api::view_of(is_row_major(format) ? matrix.transposed() : matrix);
  std::string text;
  load_chunks(runtime, stored, [&](const FileChunk& chunk, std::span<const std::byte> bytes) {
    if (is_text(format)) {
      bytes = dist::agree_on(comm, [&] {
        text.clear();
        const T* entries = reinterpret_cast<const T*>(bytes.data());
        for (Index k = 0; k < chunk.size(); ++k)
          append_entry(text, format, entries[k], (chunk.row + k + 1) % stored.rows.size == 0);
        return std::as_bytes(std::span(text));
      });
    }
    const std::vector<Index> sizes = comm.gather(Index(bytes.size()));
    const Index my_offset = std::reduce(sizes.begin(), sizes.begin() + comm.rank(), offset);
    dist::agree_on(comm, [&] { file.write(my_offset, bytes); });
    offset = std::reduce(sizes.begin(), sizes.end(), offset);
  });
}

/// Collective. Writes the matrix to a staged file, which rank 0 gets and must commit.
template <Scalar T>
std::unique_ptr<StagedFile> stage_matrix(const std::string& path, const Matrix<T>& matrix,
                                         Shape shape) {
  const dist::Communicator& comm = runtime_of(matrix.context()).comm();
  const Format format = output_format(path);
  require(shape == Shape::matrix || matrix.cols() == 1, path, ": a matrix of ", matrix.cols(),
          " columns cannot be written as a vector");
  const MatrixInfo info{matrix.rows(), matrix.cols(), scalar_type_of(local::type_of<T>()), shape};
  dist::on_root(comm, [&] { require_replaceable(path); });
  return stage_shared(comm, path, min_file_bytes(format, info), [&](SharedFile& file) {
    Index offset = 0;
    dist::on_root(comm, [&] {
      const std::string start = header(format, info);
      file.write(0, std::as_bytes(std::span(start)));
      offset = format == Format::hdf5 ? array_formats(path).create_hdf5(file.path(), info)
                                      : std::ssize(start);
    });
    comm.broadcast(std::span(&offset, 1), 0);
    write_entries(format, matrix, file, offset);
  });
}

}  // namespace
}  // namespace io

template <Scalar T>
void write_matrix(const std::string& path, const Matrix<T>& matrix, Shape shape) {
  const dist::Call call = api::enter(matrix.context(), "write_matrix", path, matrix, shape);
  const auto staged = io::stage_matrix(path, matrix, shape);
  dist::on_root(runtime_of(matrix.context()).comm(), [&] { staged->commit(); });
}

template <Scalar T>
void internal::write_decomposition(const MatrixOutput<Real<T>>& values,
                                   const std::vector<MatrixOutput<T>>& vectors) {
  const Context& context = values.matrix.context();
  std::string paths = values.path;
  for (const auto& each : vectors) paths += ", " + each.path;
  const dist::Call call = api::enter(context, "write_decomposition", paths, values.matrix);
  std::vector<std::unique_ptr<io::StagedFile>> files;
  if (!values.path.empty())
    files.push_back(io::stage_matrix(values.path, values.matrix, Shape::vector));
  for (const auto& [path, matrix] : vectors)
    files.push_back(io::stage_matrix(path, matrix, Shape::matrix));
  dist::on_root(runtime_of(context).comm(), [&] { io::StagedFile::commit_all(files); });
}

void internal::write_text(MPI_Comm comm, const std::string& path, const std::string& text) {
  dist::on_root(dist::Communicator::duplicate(comm), [&] {
    io::StagedFile file(path);
    file.append(text);
    file.commit();
  });
}

void internal::check_matrix_path(MPI_Comm comm, const std::string& path) {
  dist::on_root(dist::Communicator::duplicate(comm), [&] {
    io::require_replaceable(path);
    const io::StagedFile trial(path);
  });
}

void internal::check_matrix_space(MPI_Comm comm, const std::string& path,
                                  const MatrixInfo& matrix) {
  dist::on_root(dist::Communicator::duplicate(comm), [&] {
    io::StagedFile(path).require_space(io::min_file_bytes(io::output_format(path), matrix));
  });
}

// NOLINTBEGIN(bugprone-macro-parentheses)
#define RUBATO_INSTANTIATE(T)                                                  \
  template void write_matrix(const std::string&, const Matrix<T>&, Shape);     \
  template void internal::write_decomposition<T>(const MatrixOutput<Real<T>>&, \
                                                 const std::vector<MatrixOutput<T>>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace rubato
