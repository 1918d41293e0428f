#include "bench/result.hpp"

#include <algorithm>
#include <cmath>

namespace rubato::bench {

Spread spread_of(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  const double median = (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
  return {median, values.front(), values.back()};
}

// Rounding errors add up like a random walk. The second term matters for a very thin A, where
// the least-squares measure multiplies them by |A^H A| / |A|^2, which goes as m / n^2.
double residual_limit(Index m, Index n, double epsilon) {
  return 16 * (std::sqrt(double(m)) + double(m) / double(n) / double(n)) * epsilon;
}

Spread Result::seconds() const {
  std::vector<double> times(samples.size());
  std::ranges::transform(samples, times.begin(), &Sample::seconds);
  return spread_of(times);
}

std::optional<Spread> Result::speedup() const {
  if (peer_samples.empty()) return std::nullopt;
  std::vector<double> ratios(samples.size());
  for (std::size_t round = 0; round < samples.size(); ++round) {
    ratios[round] = peer_samples[round].seconds / samples[round].seconds;
  }
  return spread_of(ratios);
}

double Result::residual() const {
  double worst = 0;
  for (const Sample& sample : samples) {
    if (std::isnan(sample.residual)) return sample.residual;
    worst = std::max(worst, sample.residual);
  }
  return worst;
}

}  // namespace rubato::bench
