// The working layout of a matrix, as against the caller's.
#pragma once

#include "dist/runtime.hpp"

namespace rubato::dist {

/// A matrix where the back end can compute on it: the caller's own array, or a copy.
struct Working {
  View view;
  std::shared_ptr<local::Buffer> copy;  ///< Null if `view` is the caller's array.
};

// All of these are collective over the context.

/// A in square blocks, in the back end's memory. It is copied if it must be, or if its blocks are
/// not the ones asked for (with none asked for, poor ones) and a copy fits on every rank.
Working to_working_layout(Runtime& runtime, const View& a, std::optional<Index> block = {});

/// The same for a factorization, and with the copy, if there is one, not yet filled.
Working find_working_layout(Runtime& runtime, const View& a, std::optional<Index> block,
                            std::optional<Purpose> purpose);

/// A new matrix with the rows of `model`, beside it in memory. Its entries are undefined.
Working allocate_beside(Runtime& runtime, const View& model, Index cols);

/// C with the rows of `model`, beside it in memory.
Working to_rows_of(Runtime& runtime, const View& model, const View& c);

/// Brings the results in a copy back to the caller's matrix.
void write_back(Runtime& runtime, const Working& working, const View& original);

}  // namespace rubato::dist
