// One call that solves A X = B for any shape, and that either delivers a checked X or fails.
#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "rubato/error.hpp"
#include "rubato/factorization.hpp"

namespace rubato {

struct SolveOptions {
  /// By default A's entries decide the method, and a stabler one follows if X is not accurate. A
  /// method that is named here is never replaced.
  std::optional<Method> method{};
  /// If this is false, there is no refinement and no estimate of the condition or the error.
  bool check = true;
  RankOptions rank{};
  FactorOptions factor{};
  /// Requests the factorization's energy. It is measured anyway unless `power` is off.
  bool meter_energy = false;
  /// If this is set, A may be factored in place when memory is short, and its entries are then
  /// unspecified afterwards. All ranks call it when they need A's entries restored.
  std::function<void()> restore{};
  /// All ranks call this before each factorization's timer starts.
  std::function<void(Method)> before_factoring{};
};

/// Says which of A's rows and columns were scaled by powers of two to equilibrate it.
enum class Scaled { none, rows, columns, both };
RUBATO_API std::string to_string(Scaled value);

/// What `solve` did and found. It is the same on every rank. An unset value was not measured.
struct SolveReport {
  struct Abandoned {
    Method method = Method::lu;
    std::string cause{};
  };
  struct Seconds {
    std::optional<double> prepare{};  ///< Choosing the method, and copying and scaling A.
    std::optional<double> factor{};
    std::optional<double> solve{};
    std::optional<double> check{};  ///< Refining, and estimating the condition and the error.
    std::optional<double> file{};   ///< Writing or reading a factor file.
  };

  Method method = Method::lu;
  std::vector<Abandoned> abandoned{};  ///< The methods that were tried before it.
  Scaled scaling = Scaled::none;
  Index refinement_steps = 0;

  /// The normwise backward error of the equilibrated system, for the worst column.
  std::optional<double> backward_error{};
  /// An estimate of max |x - true x| / max |x| for the worst column, which errs on the high side.
  std::optional<double> error_estimate{};
  /// The reciprocal condition of the equilibrated A in the 1-norm, or after QR that of R.
  std::optional<double> rcond{};
  std::optional<double> residual_norm{};  ///< The largest |b - A x| of a fit, in the 2-norm.
  std::optional<double> log_abs_det{};
  std::optional<Index> rank{};  ///< This and `rank_tolerance` are set after pivoted QR.
  std::optional<double> rank_tolerance{};
  std::vector<std::string> warnings{};

  // The rest describe the method's factorization, as the members of Factorization do.
  Plan plan{};
  Index info = 0;
  std::optional<Refinement> mixed{};
  std::optional<Index> resumed_from_column{};
  Index bytes_moved = 0;
  double emulated_share = 0;  ///< See Factorization::emulated_share.
  std::optional<PowerReport> power{};
  std::optional<Energy> energy{};
  std::optional<double> gflops{};
  Seconds seconds{};
  std::optional<Inertia> inertia{};  ///< It is set after LDL of a Hermitian matrix.
};

/// The equations have no solution in this precision, or the method that was named cannot find it.
/// The message gives the cause and the remedy.
class RUBATO_API NoSolution : public NumericalError {
 public:
  NoSolution(const std::string& message, SolveReport report)
      : NumericalError(message), report_(std::move(report)) {}

  /// Describes the last method that was tried.
  const SolveReport& report() const { return report_; }

 private:
  SolveReport report_;
};

/// Collective. X solves A X = B if A is square, minimizes |A X - B| if A is tall, and has the
/// minimum norm if several X do that. For an m x n matrix A, B must be m x k and X must be n x k.
/// The three may have any layouts and memories, and X must not overlap A or B. A and B are not
/// changed, and neither is X if the call throws NoSolution.
///
/// It factors a copy of A, which goes out of core if it must. Its warnings are in the report, and
/// also go to `Options::log`.
template <Scalar T>
RUBATO_API SolveReport solve(const Matrix<T>& a, const Matrix<T>& b, const Matrix<T>& x,
                             const SolveOptions& options = {});

}  // namespace rubato
