#include "dist/blas/scale.hpp"

#include "dist/blas/norms.hpp"
#include "dist/comm/agreement.hpp"
#include "dist/matrix/triangle.hpp"
#include "dist/redistribute/strips.hpp"

namespace rubato::dist {

namespace {

/// Holds this rank's exponents in the memory where the matrix is scaled.
class LocalScaler {
 public:
  LocalScaler(Runtime& runtime, const View& a, Powers powers)
      : solo_(runtime.solo(a.local.on_device())), workspace_(solo_.workspace()) {
    if (powers.is_identity()) return;
    agree_on(runtime.comm(), [&] {
      rows_ = local_part(solo_, workspace_, a.rows, powers.rows);
      cols_ = local_part(solo_, workspace_, a.cols, powers.cols);
    });
  }

  /// Enqueues the scaling of one rectangle.
  void submit(Store store, const View& from, const View& to, Range rows, Range cols,
              local::Part part = local::Part::all) {
    const auto held = [](const Block& exponents, const Axis& axis, Range range) {
      return local::part_of_list(exponents, {axis.local(range.begin), axis.local(range.end)});
    };
    solo_.panel_lane().submit(local::in_storage_order(
        local::Scale{from.part(rows, cols), held(rows_, to.rows, rows), held(cols_, to.cols, cols),
                     to.part(rows, cols), store, part}));
  }

  void finish() { solo_.synchronize(); }

 private:
  GridExecutor& solo_;
  Workspace workspace_;
  Block rows_, cols_;
};

}  // namespace

void scale(Runtime& runtime, const View& a, Powers powers, local::Part part) {
  if (powers.is_identity()) return;
  LocalScaler scaler(runtime, a, powers);
  for_each_resident_strip(runtime, a, Use::update, [&](const View& strip, Range columns) {
    for_each_tile(strip, part, columns, a.cols.size, [&](Range rows, Range cols, Part within) {
      scaler.submit(Store::assign, strip, strip, rows, cols, within);
    });
    scaler.finish();
  });
}

void store_scaled(Runtime& runtime, Store store, const View& from, const View& to, Powers powers) {
  LocalScaler scaler(runtime, to, powers);
  scaler.submit(store, from, to, to.rows_from(0), to.all_cols());
  scaler.finish();
}

std::vector<double> negated(std::span<const double> exponents) {
  std::vector<double> result(exponents.size());
  std::ranges::transform(exponents, result.begin(), std::negate());
  return result;
}

}  // namespace rubato::dist
