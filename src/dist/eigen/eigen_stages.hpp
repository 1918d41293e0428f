// The stages of the eigensolver on one process grid. They use only lanes and a workspace, so the
// planner can count their memory and the simulator can run them without data.
//
//   band      A = Q1 B Q1^H, for a band B
//   bulges    B = Q2 T Q2^H, for a real tridiagonal T
//   values    T = V diag(lambda) V^T
//   merges    Z = the wanted columns of V
//   bulge_q   Z = Q2 Z
//   band_q    Z = Q1 Z
#pragma once

#include "dist/eigen/bulge_reflectors.hpp"
#include "dist/eigen/eigenvectors.hpp"
#include "dist/eigen/tridiagonal.hpp"
#include "rubato/plan.hpp"

namespace rubato::dist {

enum class EigenStage { band, bulges, values, merges, bulge_q, band_q };

inline constexpr std::array value_stages{EigenStage::band, EigenStage::bulges, EigenStage::values};
inline constexpr std::array vector_stages{EigenStage::merges, EigenStage::bulge_q,
                                          EigenStage::band_q};

const char* name_of(EigenStage stage);

/// The calls that allocate throw OutOfMemory on this rank alone, and touch no data.
class EigenStages {
 public:
  /// Only ranks of the grid call this. The lanes must be drained before the next stage.
  using Work = std::function<void(const StageProgress&)>;

  /// Allocates A, and what lasts from one stage to the next.
  EigenStages(GridExecutor& executor, Workspace& workspace, Type type, const EigenSizes& sizes,
              const Plan& plan, bool with_vectors);

  /// The caller fills both triangles of A, with entries of at most about 1.
  const View& a() const { return a_; }
  /// Ranks of the grid have these after the value stages.
  const std::vector<double>& values() const { return tree_.values(); }
  /// Allocates the vectors for a range of the values. It comes before the vector stages.
  void choose_vectors(Workspace& workspace, Range wanted);
  const View& z() const { return vectors_->distributed(); }

  /// Allocates a stage's own buffers in `scratch`, and returns its work.
  Work prepare(EigenStage stage, Workspace& scratch, Arithmetic arithmetic);

 private:
  Work prepare_one_stage(Workspace& scratch);
  Work prepare_merges(Workspace& scratch, Arithmetic arithmetic);
  Work prepare_band_q(Workspace& scratch, Arithmetic arithmetic);

  GridExecutor* executor_;
  EigenSizes sizes_;
  Plan plan_;
  View a_;
  Block tau_, diagonals_, tridiagonal_;
  std::unique_ptr<BulgeReflectors> bulges_;
  MergeTree tree_;
  Range wanted_;
  std::optional<Eigenvectors> vectors_;
};

/// Counts this rank's memory for so many vectors, in native arithmetic. Copying A in and Z out,
/// with or without B's factor, is taken to need a few panels of this width.
local::MemoryTracker count_memory(GridExecutor& executor, Type type, const EigenSizes& sizes,
                                  const Plan& plan, Index vectors, Index panel_width);

}  // namespace rubato::dist
