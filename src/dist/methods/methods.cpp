#include "dist/methods/methods.hpp"

namespace rubato::dist {

std::unique_ptr<Stages> make_stages(const StageSetup& setup) {
  switch (setup.factors.method) {
    case Method::cholesky:
      return make_cholesky_stages(setup);
    case Method::lu:
      return make_lu_stages(setup);
    case Method::qr:
      return make_qr_stages(setup);
    case Method::qrcp:
      return setup.factors.plan.pivoting == Pivoting::exact ? make_exact_qrcp_stages(setup)
                                                            : make_randomized_qrcp_stages(setup);
  }
  throw InvalidArgument("there is no such method");
}

}  // namespace rubato::dist
