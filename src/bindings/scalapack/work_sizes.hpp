// The minimum workspace that ScaLAPACK documents for each routine. Rubato uses none of it, but
// answers queries with these sizes and rejects smaller ones.
#pragma once

#include "bindings/scalapack/placement.hpp"

namespace rubato::scalapack {

/// This rank's minimum LWORK, LIWORK and LRWORK, in entries.
struct WorkSizes {
  Index work = 0;
  Index integer_work = 0;
  Index real_work = 0;
};

WorkSizes getri_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes geqrf_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes geqpf_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes ormqr_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes gels_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes syngst_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes syevd_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes syev_work(const Request& request, const Placement& a, const Placement& z);
/// This also serves p?sygvx.
WorkSizes syevx_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes syevr_work(const Request& request, const Placement& a, const Placement& b);
WorkSizes gesvd_work(const Request& request, const Placement& a, const Placement& u);

}  // namespace rubato::scalapack
