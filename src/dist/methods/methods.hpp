// The factorizations, each of which has a file in this folder.
#pragma once

#include "dist/sweep/stages.hpp"

namespace rubato::dist {

/// It allocates all that the stages need, and throws on this rank. The workspace may be one that
/// only counts, and whose blocks have no data.
std::unique_ptr<Stages> make_stages(const StageSetup& setup);

std::unique_ptr<Stages> make_cholesky_stages(const StageSetup& setup);
std::unique_ptr<Stages> make_lu_stages(const StageSetup& setup);
std::unique_ptr<Stages> make_qr_stages(const StageSetup& setup);

// These two choose a panel's columns from all that are left, and so take no look-ahead.
std::unique_ptr<Stages> make_exact_qrcp_stages(const StageSetup& setup);
std::unique_ptr<Stages> make_randomized_qrcp_stages(const StageSetup& setup);

}  // namespace rubato::dist
