#include "dist/methods/qr.hpp"

namespace rubato::dist {

QrAlgorithm::QrAlgorithm(const MethodSetup& setup)
    : executor_(setup.executor),
      a_(setup.a),
      factors_(setup.factors),
      update_(executor_, setup.workspace, setup.fetcher, a_, setup.sizes(), setup.panels.size(), a_,
              /*adjoint=*/true, setup.multiplier),
      panel_(setup) {}

void QrAlgorithm::factor_panel(Lane& lane, const Step& step) {
  panel_.factor(lane, {step.panel, update_.tau_of(step.panel), update_.v_buffer(step.slot)});
}

/// The owner of each diagonal entry contributes its tau to a sum, and the other ranks add zero.
void QrAlgorithm::replicate() {
  const Block own_tau = update_.download_tau();
  executor_.synchronize();
  std::vector<Number>& tau = factors_.householder.tau;
  for (Index j = 0; j < std::ssize(tau); ++j) {
    const bool is_mine =
        j < factors_.state.factored() && a_.diagonal_rank(j) == executor_.all_ranks().rank();
    tau[j] = is_mine ? local::entry(own_tau, j, 0) : 0;
  }
  executor_.all_ranks().sum(std::span(tau));
}

std::unique_ptr<Algorithm> make_qr(const MethodSetup& setup) {
  return std::make_unique<QrAlgorithm>(setup);
}

}  // namespace rubato::dist
