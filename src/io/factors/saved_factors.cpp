// The public functions that save finished factorizations to a file, load them, and solve with them.
#include "api/factor_handles.hpp"
#include "api/solver.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/driver/factor.hpp"
#include "io/factors/factor_file.hpp"
#include "io/file/staged_file.hpp"

namespace rubato {

namespace {

io::FactorHeader read_finished(const dist::Communicator& comm, const std::string& path) {
  io::FactorHeader header = io::read_factor_header(comm, path);
  require(header.is_finished(), path, ": is the checkpoint of an unfinished factorization");
  return header;
}

template <template <Scalar> class Kind, Scalar T>
constexpr std::nullopt_t method_of = std::nullopt;
template <Scalar T>
constexpr Method method_of<Cholesky, T> = Method::cholesky;
template <Scalar T>
constexpr Method method_of<LU, T> = Method::lu;
template <Scalar T>
constexpr Method method_of<QR, T> = Method::qr;

template <template <Scalar> class Kind, Scalar T>
Kind<T> wrap_factors(const io::FactorHeader& header, const Matrix<T>& factors) {
  if constexpr (method_of<Kind, T> == Method::cholesky) {
    return Kind<T>::from_factors(factors, header.is_upper ? Uplo::upper : Uplo::lower);
  } else if constexpr (method_of<Kind, T> == Method::lu) {
    return Kind<T>::from_factors(factors, header.pivots);
  } else {
    return Kind<T>::from_factors(factors, api::as_scalars<T>(header.tau));
  }
}

/// Turns the factors of R A C into those of A.
void undo_scaling(dist::Runtime& runtime, const io::FactorHeader& header, const dist::View& a) {
  using local::Part;
  std::vector<double> rows = header.scaling.rows;
  // L = inv(R) L
  if (header.is_triangle()) return scale(runtime, a, {dist::negated(rows)}, Part::lower);
  // With D = P R P^T, L = inv(D) L D and U = inv(D) U inv(C). QR has no R.
  for (Index j = 0; j < std::ssize(header.pivots) && !rows.empty(); ++j)
    std::swap(rows[j], rows[header.pivots[j] - 1]);
  scale(runtime, a, {dist::negated(rows), rows}, Part::strictly_lower);
  scale(runtime, a, {dist::negated(rows), dist::negated(header.scaling.cols)}, Part::upper);
}

void write(dist::Runtime& runtime, const std::string& path, const dist::Factors& factors,
           bool of_transpose, const std::function<bool()>& confirm = {}) {
  io::FactorHeader header = io::header_of(factors);
  header.info.of_transpose = of_transpose;
  io::write_factor_file(runtime, path, std::move(header), factors.view(), confirm);
}

}  // namespace

template <Scalar T>
void save_factors(const std::string& path, const Factorization<T>& factors,
                  const SaveOptions& options) {
  const Matrix<T>& a = factors.factors();
  const dist::Call call = api::enter(a.context(), "save_factors", path, a, options.of_transpose);
  api::fall_back(runtime_of(a.context()), internals_of(factors));
  const dist::Factors& state = internals_of(factors);
  require(traits_of(state.method).can_be_saved, "a factor file cannot hold a pivoted QR or an LDL");
  if (state.method == Method::cholesky && state.info != 0) {
    throw NumericalError("a failed Cholesky factorization has no factor to save");
  }
  write(runtime_of(a.context()), path, state, options.of_transpose);
}

template <Scalar T>
SolveReport factor_to_file(const Matrix<T>& a, const std::string& path,
                           const SolveOptions& options) {
  const dist::Call call =
      api::enter(a.context(), "factor_to_file", a, path, api::describe(options));
  dist::Runtime& runtime = runtime_of(a.context());
  dist::on_root(runtime.comm(), [&] { const io::StagedFile trial(path); });
  return api::factor_checked(a.context(), api::view_of(a), options,
                             std::bind_front(write, std::ref(runtime), path));
}

template <Scalar T>
SolveReport solve_from_file(const std::string& path, const Matrix<T>& b, const Matrix<T>& x,
                            bool check) {
  const Context& context = b.context();
  const dist::Call call = api::enter(context, "solve_from_file", path, b, x, check);
  dist::Runtime& runtime = runtime_of(context);
  api::Stopwatch watch(runtime.comm());
  const io::FactorHeader header = read_finished(runtime.comm(), path);
  const FactorsInfo& info = header.info;
  const bool of_transpose = b.rows() < x.rows();
  const auto [n, m] = std::minmax({b.rows(), x.rows()});
  require(info.rows == m && info.cols == n && header.type() == local::type_of<T>() &&
              (m == n || info.method == Method::qr) && info.of_transpose == of_transpose &&
              b.cols() == x.cols(),
          path, ": holds ", io::description(info), info.of_transpose ? ", transposed" : "",
          ", but B is ", api::shape_of(b), " and X is ", api::shape_of(x), " in type ",
          letter_of(local::type_of<T>()));
  api::require_apart("solve_from_file", x, b);
  api::require_finite(runtime, api::view_of(b));

  const Index vectors = dist::Solution::host_bytes(runtime, header.type(), m, n, b.cols(), false);
  const Forecast predicted =
      forecast(context, {info.type, b.rows(), x.rows(), {info.method}, of_transpose, vectors},
               {.precision = Precision::full});
  const Matrix<T> a(context, predicted.layout, predicted.memory);
  const dist::View stored = of_transpose ? api::view_of(a).t() : api::view_of(a);
  io::verify_factor_file(runtime, path, header);
  io::read_factor_file(runtime, path, header, header.is_upper ? stored.t() : stored);
  dist::Factors factors =
      dist::adopt(runtime, info.method, stored, {}, header.is_upper ? Uplo::upper : Uplo::lower);
  factors.pivots = header.pivots;
  factors.householder.tau = header.tau;
  factors.norm_of_a = header.norm_of_a;
  factors.scaling = header.scaling;
  factors.run.is_known_nonsingular = header.is_known_nonsingular;
  if (header.is_unpivoted) factors.plan.pivoting = Pivoting::none;

  const double seconds = watch.lap();
  SolveReport report = api::solve_with_saved_factors(runtime, std::move(factors), of_transpose,
                                                     api::view_of(b), api::view_of(x), check);
  report.seconds.file = seconds;
  return report;
}

FactorsInfo describe_factors(MPI_Comm comm, const std::string& path) {
  const auto own = dist::Communicator::duplicate(comm);
  dist::require_same(own, "the factors to read", path);
  return read_finished(own, path).info;
}

template <template <Scalar> class Kind, Scalar T>
Kind<T> load_factors(const std::string& path, const Matrix<T>& into) {
  constexpr Method method = method_of<Kind, T>;
  const dist::Call call = api::enter(into.context(), "load_factors", path, method, into);
  dist::Runtime& runtime = runtime_of(into.context());
  const io::FactorHeader header = read_finished(runtime.comm(), path);
  const dist::View view = header.is_upper ? api::view_of(into).t() : api::view_of(into);
  const std::string stored = io::description(header.info);
  const std::string wanted =
      io::description({method, scalar_type_of(view.type()), into.rows(), into.cols()});
  require(stored == wanted, path, ": holds ", stored, ", not ", wanted);

  const dist::Scaling& scaling = header.scaling;
  require(method != Method::qr || (scaling.rows.empty() && scaling.interchanges.empty()), path,
          ": holds the QR of a matrix whose rows were scaled or sorted; use solve_from_file");
  io::verify_factor_file(runtime, path, header);
  io::read_factor_file(runtime, path, header, view);
  undo_scaling(runtime, header, view);
  Kind<T> factors = wrap_factors<Kind>(header, into);
  internals_of(factors).norm_of_a = header.info.is_scaled ? scaling.norm_before : header.norm_of_a;
  if (header.is_unpivoted) internals_of(factors).plan.pivoting = Pivoting::none;
  return factors;
}

#define RUBATO_INSTANTIATE(T)                                                                     \
  template void save_factors(const std::string&, const Factorization<T>&, const SaveOptions&);    \
  template SolveReport factor_to_file(const Matrix<T>&, const std::string&, const SolveOptions&); \
  template SolveReport solve_from_file(const std::string&, const Matrix<T>&, const Matrix<T>&,    \
                                       bool);                                                     \
  template Cholesky<T> load_factors<Cholesky>(const std::string&, const Matrix<T>&);              \
  template LU<T> load_factors<LU>(const std::string&, const Matrix<T>&);                          \
  template QR<T> load_factors<QR>(const std::string&, const Matrix<T>&);
RUBATO_FOR_EACH_SCALAR(RUBATO_INSTANTIATE)
#undef RUBATO_INSTANTIATE

}  // namespace rubato
