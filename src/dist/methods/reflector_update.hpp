// Applies the block reflectors of a QR factorization to a matrix C, one panel at a time.
//
// The k reflectors of a panel make up H = H_1 H_2 ... H_k = I - V T V^H, where V is unit lower
// trapezoidal and T is upper triangular. One step computes C = H C or C = H^H C.
#pragma once

#include "dist/methods/setup.hpp"
#include "dist/sweep/stages.hpp"
#include "local/algorithms/reflectors.hpp"

namespace rubato::dist {

class ReflectorUpdate : public UpdateStages {
 public:
  /// The reflectors lie below the diagonal of A, and the rows of C are distributed like those of A.
  /// C is A itself during the factorization. No more than `steps` steps will be applied.
  ReflectorUpdate(GridExecutor& executor, Workspace& workspace, PanelFetcher& fetcher,
                  const View& a, const SweepSizes& sizes, std::size_t steps, const View& c,
                  bool adjoint, const local::Multiplier& multiplier);

  /// Forms V and T on the panel's process column, and broadcasts them along each process row.
  void broadcast_panel(Lane& lane, const Step& step) override;
  /// Extends the block reflector of a deep step by that of its next panel.
  void append_panel(Lane& lane, const Step& step, const Step& deep);

  /// Y = V^H C, summed down each process column.
  void prepare(Lane& lane, const Step& step, Range columns) override;
  bool prepare_communicates() const override { return has_many_process_rows(); }
  /// W = T Y or T^H Y, and then C = C - V W. For a wide C, it is cheaper to multiply V by T first.
  void update(Lane& lane, const Step& step, Range columns) override;

  /// Returns a panel's scalars tau, in the back end's memory.
  Block tau_of(Range panel) const { return tau_.row_range(panel.begin, panel.end); }
  void upload_tau(const std::vector<Number>& tau);
  /// Enqueues a copy of all of tau to the host, and returns its destination.
  Block download_tau();

  /// Returns the buffer for a slot's V, which is free until the panel is broadcast.
  const Block& v_buffer(int slot) const { return slots_[slot].v; }
  /// Makes `broadcast_panel` store each T there, or read it from there if they are formed.
  void use(const KeptTriangles* triangles) { kept_ = triangles; }

 private:
  struct BlockReflector {
    Block v, t;
    Block vt;  ///< V T or V T^H, if `forms_vt_`.
  };

  bool has_many_process_rows() const { return a_.rows.ranks > 1; }
  /// A CPU's BLAS is faster if the long side of the result runs down its columns, so a CPU computes
  /// Y^H = C^H V.
  bool stores_y_adjoint() const { return !tau_.on_device() && !c_.local.transposed; }

  BlockReflector reflector_of(const Step& step) const;
  Index native_rows(const Lane& lane, const Step& step, const Block& c) const;
  void multiply_by_triangle(Lane& lane, Uplo uplo, Number alpha, const Block& m, const Block& b,
                            Number beta, const Block& c) const;
  Block y_of(const Lane& lane, const Step& step, Range columns) const;
  void form_or_fetch_t(Lane& lane, Range panel, const Block& v, const Block& t);

  GridExecutor& executor_;
  PanelFetcher& fetcher_;
  View a_;
  View c_;
  bool adjoint_;
  bool forms_vt_;  ///< C is so wide that V T is worth a buffer of its own.
  const local::Multiplier& multiplier_;
  Block tau_;
  Block host_tau_;
  local::BlockFactor block_factor_;
  const KeptTriangles* kept_ = nullptr;
  std::vector<BlockReflector> slots_;
  Block products_;  ///< It holds the two products of `append_panel`.
  PerLane<Block> w_;
  PerLane<Block> lane_y_;  ///< On one process row, a lane uses Y as soon as it has computed it.
  Block shared_y_;         ///< On several, the exchange lane computes Y for the other lanes.
};

}  // namespace rubato::dist
