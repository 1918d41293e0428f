// Writing .npy and Matrix Market files: each is a header and then the entries, column by column.
#include <array>
#include <charconv>
#include <numeric>
#include <optional>

#include "api/arguments.hpp"
#include "dist/team/agreement.hpp"
#include "io/format.hpp"
#include "io/npy_header.hpp"
#include "io/pieces.hpp"
#include "io/shared_file.hpp"
#include "io/staged_file.hpp"
#include "rubato/internal/outputs.hpp"
#include "rubato/io.hpp"

namespace rubato {

namespace io {
namespace {

Format output_format(const std::string& path) {
  require(path.ends_with(".npy") || path.ends_with(".mtx"), path,
          ": the name of a matrix to write must end in .npy or .mtx");
  return path.ends_with(".npy") ? Format::npy : Format::matrix_market;
}

template <Scalar T>
std::string header(Format format, const Matrix<T>& matrix, Shape shape) {
  if (format == Format::matrix_market) {
    return concat("%%MatrixMarket matrix array ", is_complex<T> ? "complex" : "real", " general\n",
                  std::to_string(matrix.rows()), ' ', std::to_string(matrix.cols()), '\n');
  }
  constexpr bool single = std::same_as<Real<T>, float>;
  constexpr ScalarType real = single ? ScalarType::float32 : ScalarType::float64;
  constexpr ScalarType complex = single ? ScalarType::complex64 : ScalarType::complex128;
  return format_npy_header({matrix.rows(), matrix.cols(), is_complex<T> ? complex : real, shape});
}

// The shortest digits that read back as the same double, and so as the same float.
void append_number(std::string& text, double value, char ending) {
  std::array<char, 32> digits{};
  text.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr) += ending;
}

template <Scalar T>
std::span<const std::byte> encode(Format format, const std::vector<T>& values, std::string& text) {
  if (format == Format::npy) return std::as_bytes(std::span(values));
  text.clear();
  for (const T value : values) {
    append_number(text, std::real(value), is_complex<T> ? ' ' : '\n');
    if (is_complex<T>) append_number(text, std::imag(value), '\n');
  }
  return std::as_bytes(std::span(text));
}

/// Returns the offset after them.
template <Scalar T>
Index write_entries(const dist::Communicator& comm, Format format, const Matrix<T>& matrix,
                    SharedFile& file, Index offset) {
  Pieces<T> pieces(matrix);
  std::vector<T> values;
  std::string text;
  for (Index round = 0; round < pieces.rounds(); ++round) {
    pieces.load(round, values);
    const auto bytes = dist::agree_on(comm, [&] { return encode(format, values, text); });
    const std::vector<Index> sizes = comm.gather(Index(bytes.size()));
    const Index mine = std::reduce(sizes.begin(), sizes.begin() + comm.rank(), offset);
    dist::agree_on(comm, [&] { file.write(mine, bytes); });
    offset = std::reduce(sizes.begin(), sizes.end(), offset);
  }
  return offset;
}

}  // namespace
}  // namespace io

template <Scalar T>
void write_matrix(const std::string& path, const Matrix<T>& matrix, Shape shape) {
  const dist::Call call = api::enter(matrix.context(), "write_matrix", path, matrix, shape);
  const dist::Communicator& comm = runtime_of(matrix.context()).comm();
  const io::Format format = io::output_format(path);
  require(shape == Shape::matrix || matrix.cols() == 1, path, ": a matrix of ", matrix.cols(),
          " columns cannot be written as a vector");

  std::optional<io::StagedFile> staged;
  std::string staged_path;
  const std::string header = io::header(format, matrix, shape);
  dist::on_root(comm, [&] {
    staged_path = staged.emplace(path).path();
    const Index least_entry_bytes = format == io::Format::npy ? sizeof(T) : 2;
    staged->require_space(matrix.rows() * matrix.cols() * least_entry_bytes);
    staged->append(header);
  });
  comm.broadcast(staged_path, 0);

  io::SharedFile file(staged_path, path);
  Index offset = std::ssize(header);
  matrix.for_each_strip(Use::read, [&](const Matrix<T>& strip, Index /*j*/) {
    offset = io::write_entries(comm, format, strip, file, offset);
  });
  dist::agree_on(comm, [&] { file.finish_writing(); });
  dist::on_root(comm, [&] { staged->commit(); });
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
    io::output_format(path);
    const io::StagedFile trial(path);
  });
}

void internal::check_text_path(MPI_Comm comm, const std::string& path) {
  dist::on_root(dist::Communicator::duplicate(comm), [&] { const io::StagedFile trial(path); });
}

#define RUBATO_INSTANTIATE(T) \
  template void write_matrix(const std::string&, const Matrix<T>&, Shape);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
