// A = Q R, by Householder reflectors.
#include "dist/agreement.hpp"
#include "dist/factors.hpp"
#include "dist/qr_panel.hpp"
#include "dist/sweep.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

/// Applies the reflectors in A to C, which is A itself while it is being factored.
class QrStages : public Stages {
 public:
  QrStages(Team& team, Workspace& workspace, const View& a, const View& c, bool adjoint,
           std::optional<PanelPlacement> factor_on)
      : team_(team),
        a_(a),
        c_(c),
        adjoint_(adjoint),
        tau_(workspace.on_device(a.type(), std::min(a.rows.size, a.cols.size))),
        host_tau_(workspace.on_host(a.type(), tau_.rows)),
        block_factor_(workspace, a.type(), widest_panel(a)) {
    const Index width = widest_panel(a);
    if (factor_on) panel_.emplace(team, workspace, a, *factor_on);
    for (std::size_t slot = 0; slot < std::min(slots_.size(), panels_of(a).size()); ++slot) {
      slots_[slot] = {workspace.on_device(a.type(), a.local.rows, width),
                      workspace.on_device(a.type(), width, width)};
    }
    for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
      buffers_[lane] = workspace.on_device(a.type(), 2 * width, widest_update(team, c)[lane]);
    }
  }

  void factor(Lane& lane, const Step& step) override {
    panel_->factor(lane, {step.panel, tau_of(step.panel), slots_[step.slot].v});
  }

  void conclude(Lane& lane, const Step& /*step*/) override { panel_->conclude(lane); }

  void share(Lane& lane, const Step& step) override {
    const Range panel = step.panel;
    const auto [v, t] = reflectors_of(step);
    if (a_.cols.is_mine(panel.begin)) {
      lane.copy(a_.part(a_.rows_from(panel.begin), panel), v);
      expose_reflectors(lane, v.row_range(0, local_count(a_.rows, panel)));
      const Block gram = block_factor_.gram(lane, v);
      team_.sum(lane, a_.down_column(), gram);
      block_factor_.form(lane, gram, tau_of(panel), t);
    }
    team_.broadcast(lane, a_.along_row(), t, a_.cols.owner(panel.begin));
    team_.broadcast(lane, a_.along_row(), v, a_.cols.owner(panel.begin));
  }

  void apply(Lane& lane, const Step& step, Range columns) override {
    const auto [v, t] = reflectors_of(step);
    const Block c = c_.part(c_.rows_from(step.panel.begin), columns);
    const Block product = buffers_[lane.index()].shaped(v.cols, c.cols);
    const Block weights = buffers_[lane.index()].shaped(v.cols, c.cols, product.size());

    lane.gemm(1, v.adjoint(), c, 0, product);
    team_.sum(lane, a_.down_column(), product);
    lane.gemm(1, adjoint_ ? t.adjoint() : t, product, 0, weights);
    lane.gemm(-1, v, weights, 1, c);
  }

  void upload_tau(const std::vector<Number>& tau) {
    if (!team_.is_member()) return;
    local::with_scalar(a_.type(), [&]<class T>(T) {
      std::transform(tau.begin(), tau.end(), team_.scheduler().on_host<T>(host_tau_).begin(),
                     local::number_as<T>);
    });
    team_.panel_lane().copy(host_tau_, tau_);
  }

  /// Collective over the context.
  void download_tau(std::vector<Number>& tau) {
    if (team_.is_member()) team_.panel_lane().copy(tau_, host_tau_);
    team_.settle();

    for (const Range panel : panels_of(a_)) {
      if (a_.part(panel, panel).empty()) continue;
      for (Index j = panel.begin; j < panel.end; ++j) tau[j] = local::cpu::entry(host_tau_, j, 0);
    }
    team_.everyone().sum(std::span(tau));
  }

 private:
  struct Reflectors {
    Block v, t;
  };

  Block tau_of(Range panel) const { return tau_.row_range(panel.begin, panel.end); }

  /// This rank's rows of V from the diagonal down, and T.
  Reflectors reflectors_of(const Step& step) const {
    const Index rows = local_count(a_.rows, a_.rows_from(step.panel.begin));
    const Index width = step.panel.size();
    return {slots_[step.slot].v.shaped(rows, width), slots_[step.slot].t.shaped(width, width)};
  }

  Team& team_;
  View a_;
  View c_;
  bool adjoint_;
  Block tau_;
  Block host_tau_;
  local::BlockFactor block_factor_;
  std::optional<QrPanel> panel_;
  PerSlot<Reflectors> slots_;
  PerLane<Block> buffers_;
};

void replay_reflectors(Runtime& runtime, const Factors& qr, std::vector<Range> panels, bool adjoint,
                       const View& c, Index (*first_column)(Range)) {
  Team& team = runtime.team_for(qr.view());
  Workspace workspace = team.workspace();
  QrStages stages = agree_on(runtime.comm(), [&] {
    return QrStages(team, workspace, qr.view(), c, adjoint, std::nullopt);
  });
  stages.upload_tau(qr.tau);
  if (!adjoint) std::reverse(panels.begin(), panels.end());
  replay(team, panels, stages, c, first_column);
}

}  // namespace

void factor_qr(Runtime& runtime, Factors& factors, Ferry& ferry, const FactorOptions& options) {
  const View& a = factors.view();
  Team& team = runtime.team_for(a);
  Workspace workspace = team.workspace();
  QrStages stages = agree_on(runtime.comm(), [&] {
    factors.tau.resize(std::min(a.rows.size, a.cols.size));
    return QrStages(team, workspace, a, a, true, factors.plan.panel);
  });
  sweep(team, a, stages, ferry, Method::qr, options);
  stages.download_tau(factors.tau);
}

void reflect(Runtime& runtime, const Factors& qr, bool adjoint, const View& c) {
  replay_reflectors(runtime, qr, panels_of(qr.view()), adjoint, c, [](Range) { return Index{0}; });
}

void reflect_identity(Runtime& runtime, const Factors& qr, const View& c) {
  std::vector<Range> panels = panels_of(qr.view());
  std::erase_if(panels, [&](Range panel) { return panel.begin >= c.cols.size; });
  replay_reflectors(runtime, qr, panels, false, c, [](Range panel) { return panel.begin; });
}

}  // namespace rubato::dist
