// Bulge chasing in a pipeline of CPU ranks. Rank r runs the positions from r w to (r + 1) w - 1 of
// every sweep, and stores their reflectors.
//
// A step changes only its own rows of the lower triangle, and those move down by one in each sweep.
// So in each sweep, a rank sends one short message to each of its neighbours:
//
//   after its first step, it sends that step's first row to rank r - 1, whose last row it becomes
//   after its last step, it sends that step's reflector to rank r + 1, which goes on with the sweep
//
// Every row ends on rank 0. The sweeps follow each other at intervals of about w steps.
#include "dist/eigen/bulge_reflectors.hpp"
#include "local/cpu/kernels.hpp"

namespace rubato::dist {

namespace {

std::span<std::byte> bytes_of_column(const Block& column) {
  return {column.as<std::byte>(), static_cast<std::size_t>(column.bytes())};
}

/// Sends copies of vectors without blocking. Even a short MPI_Send may wait until the receiver
/// calls MPI, which would stop the pipeline.
class VectorSender {
 public:
  explicit VectorSender(const Block& buffer) : buffer_(buffer) {}

  void send(const Communicator& ranks, const Block& vector, int to) {
    wait();
    local::cpu::run(local::Copy{vector, buffer_});
    request_ = ranks.start_send(bytes_of_column(buffer_), to);
  }

  void wait() { check_mpi(MPI_Wait(&request_, MPI_STATUS_IGNORE)); }

 private:
  Block buffer_;
  MPI_Request request_ = MPI_REQUEST_NULL;
};

class PipelinedChase : public BulgeReflectors {
 public:
  PipelinedChase(GridExecutor& executor, Workspace& workspace, Type type,
                 const local::Diamonds& diamonds, bool keeps)
      : BulgeReflectors(executor, workspace, type, diamonds),
        // Sweeps cannot follow each other sooner than after two steps.
        width_(std::max<Index>(
            local::ceil_div(diamonds.groups(), std::ssize(executor.grid().ranks)), 2)),
        rank_(executor.is_member() ? executor.grid().position() : 0),
        vectors_(workspace.on_device(type, diamonds.band, local::cpu::sweep_vectors)),
        row_(workspace.on_device(type, diamonds.band + 1)),
        row_sender_(workspace.on_device(type, diamonds.band + 1)),
        reflector_sender_(workspace.on_device(type, diamonds.band)) {
    const Index groups = std::max<Index>(diamonds.groups() - rank_ * width_, 0);
    store_ = workspace.on_device(type, diamonds.band, keeps ? groups * width_ * diamonds.band : 0);
  }

  /// This is an allgather, first along the process rows and then down the columns.
  Block share(Lane& lane, Range batch, const Block& buffer) const override {
    const Index band = diamonds().band;
    const auto diamonds_of = [&](Range ranks, Index group) {
      const Range positions = positions_of(ranks, group * band);
      const Index first = diamonds().column_of(group * band, positions.begin, batch.begin);
      return buffer.col_range(first, first + positions.size() * band);
    };
    for (Index group = batch.begin; group < batch.end; ++group) {
      const Block own = diamonds_of({rank_, rank_ + 1}, group);
      const Index first = own.empty() ? 0 : store_column(group * band, rank_ * width_);
      lane.copy(store_.col_range(first, first + own.cols), own);
    }

    const Grid& grid = executor().grid();
    for (const Line line : {Line::row, Line::column}) {
      const auto ranks_held_by = [&](Index peer) {
        const Index cols = grid.shape.cols;
        const Index first = line == Line::row ? grid.row * cols + peer : peer * cols;
        return Range{first, first + (line == Line::row ? 1 : cols)};
      };
      std::vector<Message> sends;
      std::vector<Message> receives;
      for (int peer = 0; peer < grid.size(line); ++peer) {
        if (peer == grid.position(line)) continue;
        for (Index group = batch.begin; group < batch.end; ++group) {
          sends.push_back({peer, diamonds_of(ranks_held_by(grid.position(line)), group)});
          receives.push_back({peer, diamonds_of(ranks_held_by(peer), group)});
        }
      }
      executor().exchange(lane, line, std::move(sends), std::move(receives));
    }
    return buffer.col_range(0, diamonds().diamonds_in(batch) * band);
  }

 private:
  Range run_sweeps(Lane& lane) override {
    lane.fill(store_, 0);
    // The host runs this even if the rank has failed, because its neighbours wait for it.
    lane.run_on_host({.work = Work::panel, .name = "chase_bulges"}, {}, [this] {
      const local::ChaseBulges op{diamonds(), {0, diamonds().sweeps()}, band(), store_, {}};
      for (Index sweep = 0; sweep < op.sweeps.end; ++sweep) run_sweep(op, sweep);
      row_sender_.wait();
      reflector_sender_.wait();
      return true;
    });
    return {0, rank_ == 0 ? diamonds().order : 0};
  }

  void run_sweep(const local::ChaseBulges& op, Index sweep) {
    const Range own = positions_of({rank_, rank_ + 1}, sweep);
    if (own.size() == 0) return;
    const auto row_of_band = [&](Index i) {
      return op.matrix().sub(i, i - diamonds().band, 1, row_.rows).t();
    };
    const Communicator& ranks = executor().members();
    const Block reflector = vectors_.col_range(0, 1);

    if (rank_ > 0) ranks.receive(bytes_of_column(reflector), rank_ - 1);
    for (Index position = own.begin; position < own.end; ++position) {
      const Range rows = diamonds().rows_of(sweep, position);
      if (position + 1 == own.end && sweep > 0 && goes_on_below(sweep - 1)) {
        ranks.receive(bytes_of_column(row_), rank_ + 1);
        local::cpu::run(local::Copy{row_.t(), row_of_band(rows.end - 1).t()});
      }
      local::cpu::run_step(op, sweep, position, store_column(sweep, position), vectors_);
      if (position == own.begin && rank_ > 0)
        row_sender_.send(ranks, row_of_band(rows.begin), rank_ - 1);
    }
    if (goes_on_below(sweep)) reflector_sender_.send(ranks, reflector, rank_ + 1);
  }

  /// Returns the positions of a sweep that some consecutive ranks run.
  Range positions_of(Range ranks, Index sweep) const {
    const Index all = diamonds().positions(sweep);
    return {std::min(ranks.begin * width_, all), std::min(ranks.end * width_, all)};
  }

  bool goes_on_below(Index sweep) const {
    return (rank_ + 1) * width_ < diamonds().positions(sweep);
  }

  /// The store has room for `width_` diamonds of each group.
  Index store_column(Index sweep, Index position) const {
    const Index band = diamonds().band;
    return (sweep / band * width_ + position - rank_ * width_) * band + sweep % band;
  }

  Index width_;  ///< Each rank has this many positions.
  int rank_;     ///< This is the rank's position in the grid.
  Block vectors_, row_, store_;
  VectorSender row_sender_, reflector_sender_;
};

}  // namespace

std::unique_ptr<BulgeReflectors> make_pipelined_chase(GridExecutor& executor, Workspace& workspace,
                                                      Type type, const local::Diamonds& diamonds,
                                                      bool keeps) {
  return std::make_unique<PipelinedChase>(executor, workspace, type, diamonds, keeps);
}

}  // namespace rubato::dist
