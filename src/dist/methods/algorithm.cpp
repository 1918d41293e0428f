#include "dist/methods/algorithm.hpp"

namespace rubato::dist {

// Each of these is defined in the file of its method.
std::unique_ptr<Algorithm> make_cholesky(const MethodSetup& setup);
std::unique_ptr<Algorithm> make_ldl(const MethodSetup& setup);
std::unique_ptr<Algorithm> make_lu(const MethodSetup& setup);
std::unique_ptr<Algorithm> make_qr(const MethodSetup& setup);
std::unique_ptr<Algorithm> make_exact_qrcp(const MethodSetup& setup);
std::unique_ptr<Algorithm> make_randomized_qrcp(const MethodSetup& setup);

std::unique_ptr<Algorithm> make_algorithm(const MethodSetup& setup) {
  switch (setup.factors.method) {
    case Method::cholesky:
      return make_cholesky(setup);
    case Method::ldl:
      return make_ldl(setup);
    case Method::lu:
      return make_lu(setup);
    case Method::qr:
      return make_qr(setup);
    case Method::qrcp:
      return setup.plan.pivoting == Pivoting::exact ? make_exact_qrcp(setup)
                                                    : make_randomized_qrcp(setup);
  }
  throw InvalidArgument("there is no such method");
}

}  // namespace rubato::dist
