// The whole C++ interface.
#pragma once

#include "rubato/blas.hpp"
#include "rubato/cholesky.hpp"
#include "rubato/context.hpp"
#include "rubato/eigen.hpp"
#include "rubato/error.hpp"
#include "rubato/io.hpp"
#include "rubato/lu.hpp"
#include "rubato/matrix.hpp"
#include "rubato/operations.hpp"
#include "rubato/pivoted_qr.hpp"
#include "rubato/plan.hpp"
#include "rubato/power.hpp"
#include "rubato/qr.hpp"
#include "rubato/solve.hpp"
#include "rubato/storage.hpp"
#include "rubato/trace.hpp"
