#include "linking/blacs_fixture.hpp"

#include <dlfcn.h>
#include <gtest/gtest.h>

#include <map>
#include <numeric>

#include "local/memory/block.hpp"

namespace {
std::string pxerbla_message;
}

extern "C" {
void Cblacs_get(int, int, int*);
void Cblacs_gridmap(int*, const int*, int, int, int);
void Cblacs_gridinfo(int, int*, int*, int*, int*);
void Cblacs_gridexit(int);

void pxerbla_(const int* /*context*/, const char* name, const int* argument, std::size_t length) {
  pxerbla_message = std::string(name, length) + ' ' + std::to_string(*argument);
}
}

namespace rubato::test {

namespace {

local::Type type_named(char letter) {
  return static_cast<local::Type>(std::string_view("sdcz").find(letter));
}

/// The drop-in is in a scope of its own, so ScaLAPACK's routines keep calling each other.
void* routine_of(Library library, char type, std::string name) {
  static void* const drop_in = dlopen(DROP_IN, RTLD_NOW | RTLD_LOCAL);
  if (drop_in == nullptr) throw std::runtime_error(dlerror());
  // The tests' problems are small, and would otherwise be forwarded.
  setenv("RUBATO_FORWARD", "never", 0);
  if (name.starts_with("or") && (type == 'c' || type == 'z')) name.replace(0, 2, "un");
  const bool is_eigenproblem = name.starts_with("syev") || name.ends_with("gst") || name == "sygvx";
  if (is_eigenproblem && (type == 'c' || type == 'z')) name.replace(0, 2, "he");
  name = std::string{'p', type} + name + '_';
  return dlsym(library == Library::drop_in ? drop_in : RTLD_DEFAULT, name.c_str());
}

/// Each letter stands for one argument or group of arguments. `info` is left out.
const std::map<std::string, std::string> signatures{
    {"potrf", "unA"},          {"potrs", "unrAB"},
    {"posv", "unrAB"},         {"potri", "unA"},
    {"getrf", "mnAp"},         {"getrs", "tnrApB"},
    {"gesv", "nrApB"},         {"getri", "nApWI"},
    {"geqrf", "mnATW"},        {"orgqr", "mnkATW"},
    {"ormqr", "stmnkATBW"},    {"gels", "tmnrABW"},
    {"geqpf", "mnApTWR"},      {"syevd", "junATBWRI"},
    {"trtri", "udnA"},         {"trtrs", "utdnrAB"},
    {"sygst", "iunABS"},       {"syngst", "iunABSW"},
    {"syev", "junATBWR"},      {"syevx", "jgunAVoMToBWRIF"},
    {"syevr", "jgunAVMTBWRI"}, {"sygvx", "ijgunABVoMToCWRIF"},
    {"gesvd", "jJmnATBCWU"},   {"gemm", "txmnkaABbC"},
    {"symm", "sumnaABbC"},     {"hemm", "sumnaABbC"},
    {"syrk", "utnkaAbC"},      {"herk", "utnkaAbC"},
    {"syr2k", "utnkaABbC"},    {"her2k", "utnkaABbC"},
    {"trmm", "sutdmnaAB"},     {"trsm", "sutdmnaAB"}};

}  // namespace

BlacsGrid::BlacsGrid(int row_count, int col_count, std::vector<int> ranks) {
  if (ranks.empty()) {
    ranks.resize(row_count * col_count);
    std::iota(ranks.begin(), ranks.end(), 0);
  }
  std::vector<int> by_columns(ranks.size());
  for (int i = 0; i < std::ssize(ranks); ++i)
    by_columns[i / col_count + i % col_count * row_count] = ranks[i];
  Cblacs_get(-1, 0, &context);
  Cblacs_gridmap(&context, by_columns.data(), row_count, row_count, col_count);
  Cblacs_gridinfo(context, &rows, &cols, &row, &col);
}

BlacsGrid::~BlacsGrid() {
  if (is_member()) Cblacs_gridexit(context);
}

Entries::Entries(char type, Index count, Complex value)
    : type_(type), count_(count), bytes_(count * size_of(type_named(type))) {
  for (Index i = 0; i < count; ++i) set(i, value);
}

Complex Entries::get(Index i) const {
  return local::with_scalar(type_named(type_), [&]<class T>(T) {
    return Complex(reinterpret_cast<const T*>(bytes_.data())[i]);
  });
}

void Entries::set(Index i, Complex value) {
  local::with_scalar(type_named(type_),
                     [&]<class T>(T) { static_cast<T*>(data())[i] = narrowed<T>(value); });
}

Operand::Operand(const BlacsGrid& grid, char type, const Dense& values, Layout layout, int top,
                 int left)
    : rows{top + values.rows + layout.rows,
           layout.row_block,
           0,
           layout.row_source,
           grid.rows,
           grid.row},
      cols{left + values.cols + layout.cols,
           layout.col_block,
           0,
           layout.col_source,
           grid.cols,
           grid.col},
      height(values.rows),
      width(values.cols),
      row(top + 1),
      col(left + 1) {
  const Index ld = rows.local_size() + 2;
  const std::array<Index, 9> fields{1,          grid.context, rows.size,   cols.size, rows.block,
                                    cols.block, rows.source,  cols.source, ld};
  std::ranges::copy(fields, descriptor.begin());
  entries = {type, rows.local_size() > 0 ? ld * cols.local_size() : 0, {NAN, NAN}};
  assign([&](Index i, Index j) { return values(i, j); });
}

void Operand::for_each(const std::function<void(Index, Index, Index)>& visit) const {
  for (Index j = cols.local(col - 1); j < cols.local(col - 1 + width); ++j) {
    for (Index i = rows.local(row - 1); i < rows.local(row - 1 + height); ++i)
      visit(rows.global(i) - (row - 1), cols.global(j) - (col - 1), i + j * descriptor.back());
  }
}

void Operand::assign(const Entry& entry) {
  for_each([&](Index i, Index j, Index place) { entries.set(place, entry(i, j)); });
}

double Operand::distance_to(const Entry& entry) const {
  double largest = 0;
  for_each([&](Index i, Index j, Index place) {
    const double distance = std::abs(entries.get(place) - entry(i, j));
    if (distance > largest || std::isnan(distance)) largest = distance;
  });
  return largest;
}

int Call::run(Library library, const std::string& routine) {
  const auto of = [](Operand& x) {
    return std::vector<void*>{x.entries.data(), &x.row, &x.col, x.descriptor.data()};
  };
  // A complex number also serves as a real one, since its real part comes first.
  Entries alpha_entry(type, 1, alpha);
  Entries beta_entry(type, 1, beta);
  Entries low_entry(type, 1, low);
  Entries high_entry(type, 1, high);
  Entries default_tolerance(type, 1, -1);
  std::vector<int> clusters(2 * world_size());
  Entries gaps(type, world_size(), 0);
  std::vector<void*> real_work_arguments;
  const bool is_complex = type == 'c' || type == 'z';
  if (is_complex) real_work_arguments = {real_work.data(), &real_work_size};
  const std::map<char, std::vector<void*>> groups{
      {'j', {&job}},
      {'J', {&job_vt}},
      {'g', {&range}},
      {'i', {&pencil}},
      {'x', {&trans_b}},
      {'d', {&diag}},
      {'a', {alpha_entry.data()}},
      {'b', {beta_entry.data()}},
      {'o', {default_tolerance.data()}},
      {'s', {&side}},
      {'u', {&uplo}},
      {'t', {&trans}},
      {'m', {&m}},
      {'n', {&n}},
      {'k', {&k}},
      {'r', {&nrhs}},
      {'A', of(a)},
      {'B', of(b)},
      {'C', of(c)},
      {'S', {scale.data()}},
      {'V', {low_entry.data(), high_entry.data(), &first, &last}},
      {'M', {&value_count, &vector_count}},
      {'F', {failures.data(), clusters.data(), gaps.data()}},
      {'p', {pivots.data()}},
      {'T', {tau.data()}},
      {'W', {work.data(), &work_size}},
      {'I', {integer_work.data(), &integer_work_size}},
      {'R', real_work_arguments},
      {'U', {real_work_arguments.begin(), real_work_arguments.begin() + (is_complex ? 1 : 0)}}};
  // The words after the arguments serve as Fortran's hidden string lengths.
  std::array<std::uintptr_t, 39> words{};
  words.fill(1);
  auto word = words.begin();
  for (const char group : signatures.at(routine)) {
    for (void* argument : groups.at(group)) *word++ = reinterpret_cast<std::uintptr_t>(argument);
  }
  pxerbla_message.clear();
  const bool is_pblas = signatures.at(routine).find('a') != std::string::npos;
  int info = is_pblas ? 0 : 12345;
  if (!is_pblas) *word = reinterpret_cast<std::uintptr_t>(&info);
  std::apply(
      [&](auto... each) {
        reinterpret_cast<void (*)(decltype(each)...)>(routine_of(library, type, routine))(each...);
      },
      words);
  return info;
}

int Call::run_with_workspace(Library library, const std::string& routine) {
  if (signatures.at(routine).find('W') == std::string::npos) return run(library, routine);
  work_size = integer_work_size = real_work_size = -1;
  integer_work = {0};
  if (const int info = run(library, routine); info != 0) return info;
  work_size = static_cast<int>(work.get(0).real());
  integer_work_size = integer_work.front();
  real_work_size = std::max(static_cast<int>(real_work.get(0).real()), 0);
  // With offsets, ScaLAPACK's own p?gels and p?getri need more than they ask for. Its p?geqpf
  // writes to RWORK even on a rank that asked for none.
  if (library == Library::scalapack) {
    work_size += 5000;
    integer_work_size += 5000;
    ++real_work_size;
  }
  // ScaLAPACK writes the first entry of an array even if it has asked for none.
  if (std::string_view(std::getenv("RUBATO_FORWARD")) == "auto") {
    work_size = std::max(work_size, 1);
    if (routine == "geqpf") real_work_size = std::max(real_work_size, 1);
  }
  real_work = {type, real_work_size + 1, -7};
  work = {type, work_size + 1, -7};
  integer_work.assign(integer_work_size + 1, -7);
  const int info = run(library, routine);
  EXPECT_EQ(work.get(work_size), -7.0);
  EXPECT_EQ(real_work.get(real_work_size), -7.0);
  EXPECT_EQ(integer_work.back(), -7);
  return info;
}

std::string verbose_line(Call& call, const std::string& routine) {
  setenv("RUBATO_VERBOSE", "1", 1);
  testing::internal::CaptureStderr();
  call.run(Library::drop_in, routine);
  unsetenv("RUBATO_VERBOSE");
  return testing::internal::GetCapturedStderr();
}

std::string last_pxerbla_message() { return pxerbla_message; }

}  // namespace rubato::test
