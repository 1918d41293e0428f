// Allocates and initializes working matrices, which are the distributed matrices that the library
// makes for its own use.
#pragma once

#include "dist/context/runtime.hpp"

namespace rubato::dist {

/// A matrix to work on, which is either the caller's own array or a copy.
struct Working {
  View view;
  std::shared_ptr<local::Buffer> copy;  ///< It is null if `view` is the caller's array.
};

// All of these are collective over the context.

/// Allocates a matrix with the layout and memory kind of `shape`. Its entries are undefined.
Working allocate(Runtime& runtime, const View& shape);

/// Allocates an m x n matrix on the working grid, in the back end's memory. Its blocks suit the
/// method, if one is named.
Working new_working_matrix(Runtime& runtime, Type type, Index m, Index n,
                           std::optional<Method> method = {});

/// Works like `allocate`, but aligns the columns.
Working allocate_aligned(Runtime& runtime, const View& shape,
                         local::Extent extent = local::Extent::whole);

/// Allocates a matrix in the back end's memory, whose rows are distributed like those of `model`.
/// Its entries are undefined.
Working allocate_beside(Runtime& runtime, const View& model, Index cols);

/// Returns C in the back end's memory, with its rows distributed like those of `model`. C is copied
/// only if necessary.
Working to_rows_of(Runtime& runtime, const View& model, const View& c);

/// Copies the first `rows` rows of a matrix with square blocks, and zeroes the copy below the
/// diagonal. The copy is on the GPU if A is and it fits, and otherwise in host memory.
Working copy_upper_part(Runtime& runtime, const View& a, Index rows);

// These two take any layout.
void set_to_zero(Runtime& runtime, const View& a);
/// Sets A to the columns of the identity from `first_column` on.
void set_to_identity(Runtime& runtime, const View& a, Index first_column);

/// Copies the results back to the caller's matrix, if `working` is a copy.
void write_back(Runtime& runtime, const Working& working, const View& original);

}  // namespace rubato::dist
