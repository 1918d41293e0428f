#include "bindings/scalapack/arguments.hpp"

#include <array>
#include <string_view>
#include <utility>

#include "bindings/scalapack/placing.hpp"
#include "bindings/scalapack/work_sizes.hpp"

namespace rubato::scalapack {

namespace {

// A fault is 100 times the place of the argument, plus that of a descriptor's field. The least of
// all ranks is reported.
enum Field {
  kind_field = 1,
  context_field,
  rows_field,
  cols_field,
  row_block_field,
  col_block_field,
  row_source_field,
  col_source_field,
  ld_field
};
constexpr int no_fault = 10000;

constexpr int argument(int place) { return 100 * place; }
constexpr int row_index(int descriptor) { return argument(descriptor - 2); }
constexpr int col_index(int descriptor) { return argument(descriptor - 1); }

/// The places of a routine's arguments, from 1. Those of A and B are their descriptors'.
struct Places {
  int job = 0, side = 0, uplo = 0, trans = 0;
  int m = 0, n = 0, k = 0, nrhs = 0;
  int a = 0, b = 0;
  int work_size = 0, integer_work_size = 0, real_work_size = 0;
};

constexpr Places places_in(Routine routine) {
  switch (routine) {
    case Routine::potrf:
    case Routine::potri:
      return {.uplo = 1, .m = 2, .n = 2, .a = 6};
    case Routine::potrs:
    case Routine::posv:
      return {.uplo = 1, .m = 2, .n = 2, .nrhs = 3, .a = 7, .b = 11};
    case Routine::getrf:
      return {.m = 1, .n = 2, .a = 6};
    case Routine::getrs:
      return {.trans = 1, .m = 2, .n = 2, .nrhs = 3, .a = 7, .b = 12};
    case Routine::gesv:
      return {.m = 1, .n = 1, .nrhs = 2, .a = 6, .b = 11};
    case Routine::getri:
      return {.m = 1, .n = 1, .a = 5, .work_size = 8, .integer_work_size = 10};
    case Routine::geqrf:
      return {.m = 1, .n = 2, .a = 6, .work_size = 9};
    case Routine::geqpf:
      return {.m = 1, .n = 2, .a = 6, .work_size = 10, .real_work_size = 12};
    case Routine::ormqr:
      return {.side = 1, .trans = 2, .m = 3, .n = 4, .k = 5, .a = 9, .b = 14, .work_size = 16};
    case Routine::orgqr:
      return {.m = 1, .n = 2, .k = 3, .a = 7, .work_size = 10};
    case Routine::gels:
      return {.trans = 1, .m = 2, .n = 3, .nrhs = 4, .a = 8, .b = 12, .work_size = 14};
    case Routine::syevd:
      return {.job = 1,
              .uplo = 2,
              .m = 3,
              .n = 3,
              .nrhs = 3,
              .a = 7,
              .b = 12,
              .work_size = 14,
              .integer_work_size = 16,
              .real_work_size = 16};
  }
  return {};
}

class Inspection {
 public:
  Inspection(const Request& request, const BlacsGrid& grid)
      : request_(request), grid_(grid), at_(places_in(request.routine)) {}

  Verdict run(MPI_Comm comm) {
    Verdict verdict;
    if (grid_.rows < 0) return {-(argument(at_.a) + context_field)};
    if (request_.routine == Routine::syevd && request_.n == 0) return verdict;
    share_options();
    const Extents extents = extents_of(request_);
    const bool is_q = request_.routine == Routine::ormqr;
    inspect(request_.a, at_.a, extents.a_rows, is_q && request_.side != 'L' ? at_.n : at_.m,
            extents.a_cols, is_q ? at_.k : at_.n);
    if (at_.b != 0) {
      inspect(request_.b, at_.b, extents.b_rows, request_.m >= request_.n || is_q ? at_.m : at_.n,
              extents.b_cols, is_q ? at_.n : at_.nrhs);
    }
    if (fault_ == no_fault) {
      const Placing a(request_.a, extents.a_rows, extents.a_cols, grid_);
      const Placing b = at_.b != 0 ? Placing(request_.b, extents.b_rows, extents.b_cols, grid_) : a;
      verdict.work = least_work(request_, a, b);
      verdict.integer_work = least_integer_work(request_, a);
      verdict.real_work = least_real_work(request_, a);
      inspect_options(extents);
      inspect_alignment(a, b);
      need(request_.is_query() || request_.work_size >= verdict.work, argument(at_.work_size));
      // p?heevd does not look at the size of its IWORK.
      need(request_.is_query() || request_.integer_work_size >= verdict.integer_work ||
               verdict.real_work > 0,
           argument(at_.integer_work_size));
      need(request_.is_query() || request_.real_work_size >= verdict.real_work,
           argument(at_.real_work_size));
    }
    const int fault = least_fault(comm);
    verdict.info = fault == no_fault ? 0 : fault % 100 == 0 ? -fault / 100 : -fault;
    return verdict;
  }

 private:
  /// The first that fails counts.
  void need(bool holds, int fault) {
    if (!holds && fault_ == no_fault) fault_ = fault;
  }

  /// All ranks must pass the same.
  void share(int value, int fault) {
    shared_.at(shared_count_) = value;
    shared_faults_.at(shared_count_++) = fault;
  }

  void share_options() {
    share(request_.side, argument(at_.side));
    share(request_.uplo, argument(at_.uplo));
    share(request_.trans, argument(at_.trans));
    share(request_.k, argument(at_.k));
    share(request_.is_query() ? 1 : 0, argument(at_.work_size));
  }

  void inspect(const Operand& operand, int place, int m, int m_place, int n, int n_place) {
    const Descriptor& whole = operand.descriptor;
    const int field = argument(place);
    const int earlier = std::exchange(fault_, no_fault);
    need(whole.kind == 1, field + kind_field);
    need(m >= 0, argument(m_place));
    need(n >= 0, argument(n_place));
    need(operand.row >= 1, row_index(place));
    need(operand.col >= 1, col_index(place));
    need(whole.row_block >= 1, field + row_block_field);
    need(whole.col_block >= 1, field + col_block_field);
    need(whole.row_source >= 0 && whole.row_source < grid_.rows, field + row_source_field);
    need(whole.col_source >= 0 && whole.col_source < grid_.cols, field + col_source_field);
    need(whole.ld >= 1, field + ld_field);
    if (fault_ == no_fault && whole.rows > 0 && whole.cols > 0) {
      const Placing all(whole, grid_);
      need(whole.ld >= all.all_rows.local_size() || all.all_cols.local_size() == 0,
           field + ld_field);
    }

    const int in_fields = std::exchange(fault_, no_fault);
    const int least_size = m == 0 || n == 0 ? 0 : 1;
    need(whole.rows >= least_size, field + rows_field);
    need(whole.cols >= least_size, field + cols_field);
    if (least_size > 0) {
      need(operand.row <= whole.rows, row_index(place));
      need(operand.col <= whole.cols, col_index(place));
      need(Index{operand.row} + m - 1 <= whole.rows, argument(m_place));
      need(Index{operand.col} + n - 1 <= whole.cols, argument(n_place));
    }
    fault_ = std::min({earlier, in_fields, fault_});

    share(m, argument(m_place));
    share(n, argument(n_place));
    share(operand.row, row_index(place));
    share(operand.col, col_index(place));
    share(whole.rows, field + rows_field);
    share(whole.cols, field + cols_field);
    share(whole.row_block, field + row_block_field);
    share(whole.col_block, field + col_block_field);
    share(whole.row_source, field + row_source_field);
    share(whole.col_source, field + col_source_field);
  }

  void inspect_options(const Extents& extents) {
    const auto need_one_of = [&](std::string_view letters, char letter, int place) {
      need(place == 0 || letters.find(letter) != std::string_view::npos, argument(place));
    };
    const char* adjoint = request_.is_complex() ? "NC" : "NT";
    need_one_of("V", request_.job, at_.job);
    need_one_of("LR", request_.side, at_.side);
    need_one_of("LU", request_.uplo, at_.uplo);
    need_one_of(request_.routine == Routine::getrs ? "NTC" : adjoint, request_.trans, at_.trans);
    if (request_.routine == Routine::ormqr) need(request_.k <= extents.a_rows, argument(at_.k));
    if (request_.routine != Routine::orgqr) return;
    need(request_.n <= request_.m, argument(at_.n));
    need(request_.k >= 0 && request_.k <= request_.n, argument(at_.k));
  }

  void inspect_alignment(const Placing& a, const Placing& b) {
    const Routine routine = request_.routine;
    const int a_field = argument(at_.a);
    const int b_field = argument(at_.b);
    const auto need_rows_alike = [&](int block_fault) {
      need(a.rows.offset == b.rows.offset && a.rows.source == b.rows.source, row_index(at_.b));
      need(a.rows.block == b.rows.block, block_fault);
    };
    if (routine == Routine::geqrf || routine == Routine::geqpf || routine == Routine::orgqr) return;
    if (routine == Routine::syevd) return inspect_eigenvectors(a, b);
    if (routine == Routine::ormqr && request_.side == 'R') {
      need(a.rows.block == b.cols.block, a_field + col_block_field);
      need(a.rows.offset == b.cols.offset, col_index(at_.b));
    } else if (routine == Routine::gels && request_.m < request_.n) {
      need(a.cols.offset == b.rows.offset, row_index(at_.b));
      need(a.cols.block == b.rows.block, b_field + row_block_field);
    } else if (routine == Routine::ormqr || routine == Routine::gels) {
      need_rows_alike(b_field + row_block_field);
    } else {
      need(a.rows.offset == 0, routine == Routine::getri ? col_index(at_.a) : row_index(at_.a));
      need(a.cols.offset == 0, col_index(at_.a));
      need(a.rows.block == a.cols.block, a_field + col_block_field);
      if (at_.b != 0) need_rows_alike(b_field + col_block_field);
    }
    need(at_.b == 0 || request_.b.descriptor.context == request_.a.descriptor.context,
         b_field + context_field);
  }

  /// The real routines ask for more than the complex ones.
  void inspect_eigenvectors(const Placing& a, const Placing& z) {
    const bool is_complex = request_.is_complex();
    const Descriptor& of_a = request_.a.descriptor;
    const Descriptor& of_z = request_.b.descriptor;
    const int z_field = argument(at_.b);
    need(a.rows.offset == 0 && (is_complex || a.cols.offset == 0),
         is_complex ? argument(4) : col_index(at_.a));
    need(z.rows.offset == 0 && (is_complex ? a.rows.source == z.rows.source : z.cols.offset == 0),
         row_index(at_.b));
    need(of_a.rows == of_z.rows, z_field + rows_field);
    need(!is_complex || of_a.cols == of_z.cols, z_field + cols_field);
    need(of_a.row_block == of_a.col_block, argument(at_.a) + col_block_field);
    need(of_z.row_block == of_z.col_block, z_field + col_block_field);
    need(of_a.row_block == of_z.row_block, z_field + row_block_field);
    need(of_a.context == of_z.context, z_field + context_field);
    need(of_a.row_source == of_z.row_source, z_field + row_source_field);
    need(is_complex || of_a.col_source == of_z.col_source, z_field + col_source_field);
  }

  /// One reduction gives the least and, by their complements, the greatest of each value.
  int least_fault(MPI_Comm comm) const {
    std::array<int, 2 * most_shared + 1> least{};
    for (int i = 0; i < most_shared; ++i) {
      least[2 * i] = shared_[i];
      least[2 * i + 1] = ~shared_[i];
    }
    least.back() = fault_;
    MPI_Allreduce(MPI_IN_PLACE, least.data(), least.size(), MPI_INT, MPI_MIN, comm);
    int fault = least.back();
    for (int i = 0; i < shared_count_; ++i) {
      if (least[2 * i] != ~least[2 * i + 1]) fault = std::min(fault, shared_faults_[i]);
    }
    return fault;
  }

  static constexpr int most_shared = 25;

  const Request& request_;
  const BlacsGrid& grid_;
  Places at_;
  int fault_ = no_fault;
  std::array<int, most_shared> shared_{}, shared_faults_{};
  int shared_count_ = 0;
};

}  // namespace

Verdict check_arguments(const Request& request, const BlacsGrid& grid, MPI_Comm comm) {
  return Inspection(request, grid).run(comm);
}

}  // namespace rubato::scalapack
