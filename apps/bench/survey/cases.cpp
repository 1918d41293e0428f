#include "bench/survey/cases.hpp"

#include <algorithm>
#include <cmath>
#include <random>

#include "bench/routines/routine.hpp"
#include "common/scalar_type.hpp"

namespace rubato::bench {

namespace {

constexpr Index longest_side = 3'000'000;
constexpr Index most_right_hand_sides = 100'000;

// The standard fixes the engine's output but not the distributions', so those are written here.
class CaseRandom {
 public:
  explicit CaseRandom(std::uint64_t seed) : engine_(seed) {}

  std::size_t below(std::size_t count) { return engine_() % count; }

  /// Returns an odd number of at most `high`, log-uniform from about `low`.
  Index odd_size(Index low, Index high) {
    const double uniform = std::ldexp(double(engine_() >> 11), -53);
    const auto size = std::llround(double(low) * std::pow(double(high) / double(low), uniform));
    return (size - 1) | 1;
  }

 private:
  std::mt19937_64 engine_;
};

// A command takes seconds to start on a GPU, so it gets few cases.
std::size_t weight_of(Interface interface) {
  if (interface == Interface::command) return 3;
  return interface == Interface::drop_in ? 27 : 70;
}

template <Scalar T>
bool is_within_bound(const Routine<T>& routine, Dimensions size, Index bound) {
  double operations = routine.operation_cost * routine.operations(size);
  if (routine.untimed)
    operations += operation_count(*routine.untimed, size.m, size.n, is_complex<T>);
  const Index entries = std::max(size.m * size.n, std::max(size.m, size.n) * size.nrhs);
  return operations <= operation_count(Method::lu, bound, bound, false) &&
         double(entries) * sizeof(T) <= double(bound) * double(bound) * sizeof(double);
}

// Chooses the shape once, and then draws sizes until they are within the bound.
template <Scalar T>
Dimensions draw_dimensions(const Routine<T>& routine, Index bound, CaseRandom& random) {
  enum Form : std::size_t { square, tall, wide, forms };
  const std::size_t form = routine.allows_rectangular ? random.below(forms) : square;
  const bool has_b = routine.default_nrhs != nullptr;
  const bool has_many_columns = has_b && random.below(4) > 0;
  // A tiny order is of interest only beside a long dimension.
  const Index low = form != square || has_many_columns ? 3 : std::min<Index>(31, bound / 10);
  while (true) {
    const Index order = random.odd_size(low, bound);
    Dimensions size{order, order, has_b ? 1 : 0};
    if (form != square)
      (form == tall ? size.m : size.n) = random.odd_size(order + 2, std::max(longest_side, bound));
    if (has_many_columns) size.nrhs = random.odd_size(3, most_right_hand_sides);
    if (is_within_bound(routine, size, bound)) return size;
  }
}

}  // namespace

std::string name_of(Interface interface) {
  if (interface == Interface::library) return "library";
  return interface == Interface::drop_in ? "drop-in" : "command";
}

std::vector<std::string> routines_for(Interface interface, const SurveyRequest& survey) {
  std::vector<std::string> names;
  for (const Routine<double>& routine : Routine<double>::all()) {
    const bool is_offered =
        interface == Interface::library ||
        (interface == Interface::drop_in ? routine.in_drop_in : routine.in_command);
    const bool is_allowed =
        survey.routines.empty() || std::ranges::count(survey.routines, routine.name) > 0;
    if (routine.in_survey && is_offered && is_allowed) names.emplace_back(routine.name);
  }
  return names;
}

std::vector<Case> draw_cases(const SurveyRequest& survey,
                             const std::vector<Comparison>& comparisons) {
  std::vector<Comparison> weighted;
  for (const Comparison& comparison : comparisons)
    weighted.insert(weighted.end(), weight_of(comparison.interface), comparison);

  CaseRandom random(survey.seed);
  std::vector<Case> cases(survey.cases);
  for (Case& drawn : cases) {
    drawn.comparison = weighted[random.below(weighted.size())];
    const std::vector<std::string> names = routines_for(drawn.comparison.interface, survey);
    drawn.routine = names[random.below(names.size())];
    drawn.type = survey.type.value_or(app::scalar_types[random.below(app::scalar_types.size())]);
    const Dimensions size = app::with_scalar_type(drawn.type, [&]<Scalar T>() {
      return draw_dimensions(Routine<T>::named(drawn.routine), drawn.comparison.bound, random);
    });
    drawn.m = size.m;
    drawn.n = size.n;
    if (size.nrhs > 0) drawn.nrhs = size.nrhs;
  }
  return cases;
}

}  // namespace rubato::bench
