// The local operations of LDL^T. Their matrices may be any views.
#pragma once

#include "local/ops/kernel_call.hpp"
#include "local/ops/scalars.hpp"

namespace rubato::local {

/// Copies rows [begin, end) of one column to the same rows of a column of another matrix.
struct Segment {
  static constexpr Index indices = 4;

  Index from, to, begin, end;
};

/// Copies parts of columns. Each column of `segments` is a Segment.
struct CopySegments {
  Block from, to, segments;

  Operands operands() { return {output(to), input(from), input(segments)}; }
  KernelCall call() const { return {Kernel::other, {to.rows, segments.cols, 1}, "copy_segments"}; }
};

/// B = diag(alpha) A + diag(beta) B, where alpha and beta are the two columns of `factors`. Neither
/// matrix may be conjugated.
struct CombineRows {
  Block factors, a, b;

  Operands operands() { return {output(b), input(a), input(factors)}; }
  KernelCall call() const { return call_on("combine_rows", b); }
};

}  // namespace rubato::local
