// Reads a matrix from a file or a generator, and delivers its entries to the ranks that own them.
#include <limits>
#include <optional>
#include <vector>

#include "api/arguments.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "internal/inputs.hpp"
#include "io/arrays/array_formats.hpp"
#include "io/dense_array.hpp"
#include "io/distribute/file_chunks.hpp"
#include "io/distribute/scatter.hpp"
#include "io/file/shared_file.hpp"
#include "io/format.hpp"
#include "io/generated.hpp"
#include "io/npy/npy_header.hpp"
#include "io/text/market_parser.hpp"
#include "io/text/table_parser.hpp"

namespace rubato {

namespace io {
namespace {

// Runs `work` on rank 0, and gives every rank its result or its exception.
template <class Work>
auto from_root(const dist::Communicator& comm, Work work) {
  using Result = std::invoke_result_t<Work>;
  Result result = dist::agree_on(comm, [&] { return comm.rank() == 0 ? work() : Result{}; });
  comm.broadcast(std::span(&result, 1), 0);
  return result;
}

/// SciPy saves a vector as a row.
bool is_matlab_row(Format format, const MatrixInfo& info) {
  return format == Format::matlab && info.rows == 1 && info.cols > 1;
}

Input describe(const dist::Communicator& comm, const std::string& name) {
  dist::require_same(comm, "the matrix to read", name);
  std::shared_ptr<const TableLayout> table;
  const InputInfo info = from_root(comm, [&]() -> InputInfo {
    if (Generator::is_named_by(name))
      return {.matrix = Generator(name).info(), .is_parallel = true};
    const Format format = detect_format(name);
    if (format == Format::npy) return {.matrix = read_npy_header(name).info, .is_parallel = true};
    if (format == Format::hdf5 || format == Format::matlab) {
      const ArrayLayout layout = open_array(name, format)->layout();
      return {.matrix = layout.info,
              .is_parallel = layout.has_chunks,
              .may_be_a_vector = is_matlab_row(format, layout.info)};
    }
    if (format == Format::matrix_market) return {MarketParser(name).info()};
    table = std::make_shared<TableLayout>(detect_table_layout(name));
    return {table->info, table->commas, table->may_have_thousands, table->first_row};
  });
  return {info, name, table};
}

template <Scalar T>
void require_type_holds(const std::string& name, const MatrixInfo& info) {
  const bool real = info.type == ScalarType::float32 || info.type == ScalarType::float64;
  require(real || is_complex<T>, name, ": holds complex numbers, which a real type cannot take");
}

template <Scalar T>
void require_fit(const std::string& name, const MatrixInfo& info, const Matrix<T>& into) {
  require_type_holds<T>(name, info);
  require(info.rows == into.rows() && info.cols == into.cols(), name, ": is ", info.rows, " x ",
          info.cols, ", and the matrix to read it into is ", into.rows(), " x ", into.cols());
}

// Small entries may underflow beside large ones, but the largest entry of a matrix must not.
template <Scalar T>
void require_no_underflow(const dist::Communicator& comm, const std::string& name, double largest) {
  if constexpr (std::same_as<Real<T>, float>) {
    largest = comm.largest(largest);
    require(largest == 0 || largest >= std::numeric_limits<float>::min(), name,
            ": its largest entry has magnitude ", largest, ", which underflows single precision");
  }
}

/// Collective. Sets A to the entries that `next` returns on rank 0, column by column.
template <Scalar T, class Next>
void store_in_order(dist::Runtime& runtime, const dist::View& a, Next next) {
  store_chunks_from_root(runtime, a, [&](const FileChunk& chunk, std::span<std::byte> entries) {
    dist::on_root(runtime.comm(), [&] {
      std::generate_n(reinterpret_cast<T*>(entries.data()), chunk.size(),
                      [&] { return next().value().value; });
    });
  });
  // This call checks that the file ends here.
  dist::on_root(runtime.comm(), [&] { next(); });
}

/// Collective. Rank 0 takes entries from `next_in_file`, and sends them to their owners.
template <Scalar T, class Next, class Fail>
void read_listed_entries(const dist::Communicator& comm, const std::string& name, EntryOrder order,
                         Next next_in_file, Fail fail, const Matrix<T>& into,
                         const RangeCheck& range) {
  double largest = 0;
  const auto next = [&]() -> std::optional<Entry<T>> {
    const std::optional<Entry<Value>> entry = next_in_file();
    if (!entry) return std::nullopt;
    const T value = to_scalar<T>(entry->value);
    if (!range.admits(entry->value, value))
      fail(range.cause(*entry, value), range.advice_on(entry->value));
    largest = std::max(largest, max_abs_part(entry->value));
    return Entry<T>{entry->row, entry->col, value};
  };
  if (order == EntryOrder::any) {
    scatter_entries<T>(name, next, into);
  } else {
    const dist::View a = api::view_of(into);
    store_in_order<T>(runtime_of(into.context()), order == EntryOrder::by_rows ? a.t() : a, next);
  }
  require_no_underflow<T>(comm, name, largest);
}

/// Collective. Only rank 0 has a parser.
template <class Parser, Scalar T>
void read_text(const dist::Communicator& comm, const std::string& path,
               std::optional<Parser>& parser, const Matrix<T>& into, const RangeCheck& range) {
  require_fit(path, from_root(comm, [&] { return parser->info(); }), into);
  const auto fail = [&](const std::string& cause, const std::string& advice) {
    parser->lines().fail(cause, advice);
  };
  const EntryOrder order = from_root(comm, [&] { return parser->order(); });
  read_listed_entries(
      comm, path, order, [&] { return parser->next(); }, fail, into, range);
}

template <Scalar T>
void read_market(const dist::Communicator& comm, const std::string& path, const Matrix<T>& into,
                 const RangeCheck& range) {
  std::optional<MarketParser> parser;
  dist::on_root(comm, [&] { parser.emplace(path); });
  read_text(comm, path, parser, into, range);
}

template <Scalar T>
void read_table(const dist::Communicator& comm, const Input& input, const Matrix<T>& into,
                const RangeCheck& range) {
  const std::string& path = input.name;
  std::optional<TableParser> parser;
  std::vector<std::string> notes;
  dist::on_root(comm, [&] {
    TableLayout layout = input.table ? *input.table : detect_table_layout(path);
    if (layout.commas.may_be_one_column && into.cols() == 1) layout.take_as_one_column(',');
    notes = layout.notes;
    if (layout.commas.may_be_one_column && layout.info.rows != 2) {
      notes.push_back(path +
                      ": read as two columns of whole numbers; if the commas mark decimals, begin "
                      "the file with the line \"sep=;\"");
    }
    if (layout.may_have_thousands && layout.info.rows != layout.info.cols) {
      notes.push_back(concat(path, ": read as ", layout.info.cols,
                             " columns; if each line is one number, ",
                             "save it without separators of thousands"));
    }
    parser.emplace(path, std::move(layout));
  });
  read_text(comm, path, parser, into, range);

  notes.resize(from_root(comm, [&] { return notes.size(); }));
  for (std::string& note : notes) {
    comm.broadcast(note, 0);
    runtime_of(into.context()).warn_once(note);
  }
}

template <Scalar T>
void read_npy(const dist::Communicator& comm, const std::string& path, const Matrix<T>& into,
              const RangeCheck& range) {
  const NpyHeader header = from_root(comm, [&] { return read_npy_header(path); });
  require_fit(path, header.info, into);
  SharedFile file(path, path);
  const auto fetch = [&](const FileChunk& chunk, std::span<std::byte> bytes) {
    const Index first = chunk.row + chunk.col * (header.row_major ? into.cols() : into.rows());
    file.read(header.data_offset + first * Index(header.type().bytes), bytes,
              runtime_of(into.context()).pool());
  };
  const DenseArray array{path, header.type(), header.swap_bytes, header.row_major, fetch};
  require_no_underflow<T>(comm, path, read_dense(array, into, range));
}

/// Reads an array of HDF5 or MATLAB. If it has no chunks, rank 0 scatters its entries.
template <Scalar T>
void read_array(const dist::Communicator& comm, const std::string& name, Format format,
                const Matrix<T>& into, const RangeCheck& range) {
  const Index cache_bytes =
      std::min<Index>(dist::spare_host_bytes(runtime_of(into.context())) / 4, 64 << 20);
  std::unique_ptr<ArrayReader> reader;
  const ArrayLayout layout = from_root(comm, [&] {
    reader = open_array(name, format, cache_bytes);
    return reader->layout();
  });
  if (is_matlab_row(format, layout.info) && into.cols() == 1)
    return read_array(comm, name, format, into.transposed(), range);
  require_fit(name, layout.info, into);
  if (!layout.has_chunks) {
    const auto fail = [&](const std::string& cause, const std::string& advice) {
      throw InvalidArgument(concat(name, ": ", cause, advice));
    };
    return read_listed_entries(
        comm, name, EntryOrder::any, [&] { return reader->next(); }, fail, into, range);
  }
  const auto fetch = [&](const FileChunk& chunk, std::span<std::byte> bytes) {
    if (!reader) reader = open_array(name, format, cache_bytes);
    reader->read(chunk, bytes);
  };
  const DenseArray array{name, npy_type_of(layout.info.type), false, layout.row_major, fetch};
  require_no_underflow<T>(comm, name, read_dense(array, into, range));
}

template <Scalar T>
void read_any(const Input& input, const Matrix<T>& into, const RangeCheck& range) {
  const std::string& name = input.name;
  const dist::Call call = api::enter(into.context(), "read_matrix", name, into);
  const dist::Communicator& comm = runtime_of(into.context()).comm();
  if (Generator::is_named_by(name)) {
    const Generator generator(name);
    require_fit(name, generator.info(), into);
    return generator.fill(runtime_of(into.context()), api::view_of(into));
  }
  switch (const Format format = from_root(comm, [&] { return detect_format(name); })) {
    case Format::hdf5:
    case Format::matlab:
      return read_array(comm, name, format, into, range);
    case Format::npy:
      return read_npy(comm, name, into, range);
    case Format::matrix_market:
      return read_market(comm, name, into, range);
    case Format::table:
      return read_table(comm, input, into, range);
  }
}

}  // namespace
}  // namespace io

Input internal::describe_input(MPI_Comm comm, const std::string& name) {
  return io::describe(dist::Communicator::duplicate(comm), name);
}

std::string internal::file_of_input(const std::string& name) { return io::ArrayName(name).path; }

MatrixInfo describe_matrix(MPI_Comm comm, const std::string& name) {
  return describe_input(comm, name).matrix;
}

template <Scalar T>
void read_matrix(const std::string& name, const Matrix<T>& into) {
  read_input({{}, name}, into);
}

template <Scalar T>
void internal::read_input(const Input& input, const Matrix<T>& into,
                          const std::optional<std::string>& advice) {
  io::read_any(input, into, io::RangeCheck(advice));
}

template <Scalar T>
Matrix<T> read_matrix(const Context& context, const std::string& name, Memory memory) {
  const Input input = io::describe(runtime_of(context).comm(), name);
  io::require_type_holds<T>(name, input.matrix);
  Matrix<T> matrix(context, input.matrix.rows, input.matrix.cols, memory);
  read_input(input, matrix);
  return matrix;
}

#define RUBATO_INSTANTIATE(T)                                            \
  template void read_matrix(const std::string&, const Matrix<T>&);       \
  template void internal::read_input(const Input&, const Matrix<T>&,     \
                                     const std::optional<std::string>&); \
  template Matrix<T> read_matrix(const Context&, const std::string&, Memory);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
