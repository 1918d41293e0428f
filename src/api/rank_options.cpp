#include "api/rank_options.hpp"

#include "api/factor_handles.hpp"
#include "api/factor_modes.hpp"

namespace rubato::api {

std::string describe(const RankOptions& rank) {
  return concat("tolerance ", describe(rank.tolerance), ", max_rank ", describe(rank.max_rank),
                ", leading ", checksum(rank.leading), rank.complete ? ", complete" : "", ", seed ",
                rank.seed);
}

RankOptions settle_rank_options(dist::Runtime& runtime, const dist::View& a, RankOptions rank,
                                const FactorOptions& options) {
  if (!rank.tolerance) rank.tolerance = runtime.options().rank_tolerance;
  const double tolerance = rank.tolerance.value_or(0);
  require(tolerance >= 0 && tolerance < 1, "the rank tolerance must be from 0 to under 1, not ",
          tolerance);
  require(rank.max_rank.value_or(0) >= 0, "the largest rank cannot be negative");
  require_distinct("the leading columns", rank.leading, a.cols.size);
  const Index most = std::min(a.rows.size, rank.max_rank.value_or(a.rows.size));
  require(std::ssize(rank.leading) <= most, rank.leading.size(),
          " columns are to lead, but the rank is at most ", most);
  require(options.checkpoint == nullptr, "qrcp keeps no checkpoints");

  settle_precision(runtime, Method::qrcp, a, options);
  warn_of_full_speed(runtime, Method::qrcp, options);
  return rank;
}

void require_distinct(const char* what, std::vector<Index> columns, Index count) {
  std::ranges::sort(columns);
  for (const Index column : columns)
    require(column >= 0 && column < count, what, ": ", column, " is not a column from 0 to ",
            count - 1);
  if (const auto twice = std::ranges::adjacent_find(columns); twice != columns.end())
    throw InvalidArgument(concat(what, ": column ", *twice, " is named twice"));
}

}  // namespace rubato::api
