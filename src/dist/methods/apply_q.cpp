#include "dist/methods/apply_q.hpp"

#include "dist/comm/agreement.hpp"
#include "dist/context/budget.hpp"
#include "dist/methods/reflector_update.hpp"
#include "dist/sweep/sweep.hpp"

namespace rubato::dist {

namespace {

/// Q is applied in the factorization's own panels. A wider T has larger errors, which would then
/// affect a right-hand side but not R, and cost a weighted problem a digit.
Index reflector_width(const Factors& qr) {
  return std::min(qr.sizes.width, widest_panel(qr.view()));
}

/// Q = H_1 H_2 ... H_p over the panels, so Q^H C takes the steps forward and Q C backward.
void apply_block_reflectors(Runtime& runtime, const Factors& qr, std::vector<Step> steps,
                            bool adjoint, const View& c) {
  GridExecutor& executor = runtime.backend_executor(qr.view());
  Workspace workspace = executor.workspace();
  PanelFetcher fetcher =
      agree_on(runtime.comm(), [&] { return PanelFetcher(executor, workspace, qr.view(), true); });
  const SweepSizes sizes{reflector_width(qr), reflector_width(qr)};
  const local::Multiplier native;
  ReflectorUpdate update = agree_on(runtime.comm(), [&] {
    return ReflectorUpdate(executor, workspace, fetcher, qr.view(), sizes, steps.size(), c, adjoint,
                           native);
  });
  update.use(qr.householder.triangles.get());
  if (executor.is_member()) {
    update.upload_tau(qr.householder.tau);
    if (!adjoint) std::ranges::reverse(steps);
    apply_previous_panels({executor, c, sizes}, update, steps);
  }
  executor.synchronize();
}

}  // namespace

void reflect(Runtime& runtime, const Factors& qr, bool adjoint, const View& c) {
  std::vector<Step> steps;
  for (const Range panel : panels_of(qr.view(), reflector_width(qr)))
    steps.push_back({panel, c.all_cols()});
  apply_block_reflectors(runtime, qr, std::move(steps), adjoint, c);
  if (qr.householder.triangles && c.cols.size > 0) qr.householder.triangles->are_formed = true;
}

void reflect_identity(Runtime& runtime, const Factors& qr, const View& c, Index first_column) {
  std::vector<Step> steps;
  for (const Range panel : panels_of(qr.view(), reflector_width(qr))) {
    // A panel leaves the columns of the identity to its left unchanged.
    const Range trailing = common(c.all_cols(), {panel.begin - first_column, c.cols.size});
    if (trailing.size() > 0) steps.push_back({panel, trailing});
  }
  apply_block_reflectors(runtime, qr, std::move(steps), false, c);
}

void keep_triangles(Runtime& runtime, Factors& qr) {
  // Out of core, the plan has given all the memory to the slab.
  if (qr.plan.out_of_core) return;
  const View& a = qr.view();
  const double bytes = local::bytes_of(a.type(), reflector_width(qr), a.local.cols);
  // Eight panels are left free for the workspace of the solves that follow.
  Need need;
  need.of(runtime.backend_memory()) =
      bytes + local::bytes_of(a.type(), a.local.rows, 8 * reflector_width(qr));
  if (!Budget(runtime).assess(need).fits()) return;
  qr.householder.triangles = std::make_shared<KeptTriangles>(KeptTriangles{
      runtime.allocate(a.type(), reflector_width(qr), a.local.cols, runtime.backend_memory())});
}

}  // namespace rubato::dist
