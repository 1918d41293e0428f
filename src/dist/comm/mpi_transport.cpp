// The MPI transport. Each transfer is a non-blocking call that the lane starts and the scheduler
// polls. Unless MPI is CUDA-aware, device data passes through a pinned buffer in pieces.
#include "dist/comm/agreement.hpp"
#include "dist/comm/transport.hpp"

namespace rubato::dist {

namespace {

using Kind = Transfer::Kind;

/// This limit keeps every MPI count within an int.
constexpr Index largest_message = Index{1} << 30;

/// A host sums in shares if each rank's share has at least this many bytes.
constexpr Index least_share_of_sum = 4096;

/// Cuts a contiguous block into pieces of at most `bytes`, and returns the n-th. A piece past the
/// end is empty.
Block piece_of(const Block& data, Index bytes, Index n) {
  const Index step = std::max<Index>(bytes / size_of(data.type), 1);
  const Index begin = std::min(n * step, data.size());
  return data.shaped(std::min(step, data.size() - begin), 1, begin);
}

std::vector<MPI_Request> start(const Transfer& transfer, MPI_Comm comm) {
  std::vector<MPI_Request> requests;
  const Block& data = transfer.data;
  if (transfer.kind == Kind::broadcast) {
    check_mpi(MPI_Ibcast(data.data, narrow(data.bytes()), MPI_BYTE, transfer.root, comm,
                         &requests.emplace_back()));
  }
  if (transfer.kind == Kind::sum) {
    const Block reals = data.retyped(real_type(data.type));
    check_mpi(MPI_Iallreduce(MPI_IN_PLACE, reals.data, narrow(reals.size()),
                             reals.type == Type::s ? MPI_FLOAT : MPI_DOUBLE, MPI_SUM, comm,
                             &requests.emplace_back()));
  }
  for (const auto& [peer, block] : transfer.receives) {
    check_mpi(MPI_Irecv(block.data, narrow(block.bytes()), MPI_BYTE, peer, 0, comm,
                        &requests.emplace_back()));
  }
  for (const auto& [peer, block] : transfer.sends) {
    check_mpi(MPI_Isend(block.data, narrow(block.bytes()), MPI_BYTE, peer, 0, comm,
                        &requests.emplace_back()));
  }
  return requests;
}

/// Cuts every block of a transfer into pieces of at most `bytes`, and returns a transfer for each.
std::vector<Transfer> in_pieces(const Transfer& whole, Index bytes) {
  std::vector<Transfer> pieces;
  for (Index n = 0;; ++n) {
    Transfer piece{whole.kind, piece_of(whole.data, bytes, n), whole.root};
    for (const auto& [from, to] :
         {std::pair{&whole.sends, &piece.sends}, std::pair{&whole.receives, &piece.receives}}) {
      for (const auto& [peer, data] : *from) {
        if (const Block part = piece_of(data, bytes, n); !part.empty()) to->push_back({peer, part});
      }
    }
    if (piece.data.empty() && piece.sends.empty() && piece.receives.empty()) return pieces;
    pieces.push_back(std::move(piece));
  }
}

/// Returns a broadcast as sends and receives down a binary tree. A rank passes each piece on while
/// it receives the next.
std::vector<Transfer> down_a_tree(const Communicator& comm, const Transfer& broadcast,
                                  Index bytes) {
  const int size = comm.size();
  const int node = (comm.rank() - broadcast.root + size) % size;
  const auto rank_of = [&](int other) { return (other + broadcast.root) % size; };
  const std::vector<Transfer> pieces = in_pieces(broadcast, bytes);
  std::vector<Transfer> steps(pieces.size() + 1, {Kind::exchange});
  for (std::size_t n = 0; n < pieces.size(); ++n) {
    if (node > 0) steps[n].receives.push_back({rank_of((node - 1) / 2), pieces[n].data});
    for (const int child : {2 * node + 1, 2 * node + 2}) {
      if (child < size) steps[n + 1].sends.push_back({rank_of(child), pieces[n].data});
    }
  }
  std::erase_if(steps,
                [](const Transfer& step) { return step.sends.empty() && step.receives.empty(); });
  return steps;
}

/// Moves a transfer's blocks into `unused`. Enqueues the copies of those that it sends, and returns
/// the copies of those that it receives.
std::vector<local::Copy> stage(Lane& lane, Transfer& transfer, bool is_root, Block unused) {
  std::vector<local::Copy> copies_back;
  const auto move = [&](Block& data, bool is_sent, bool is_received) {
    const Block staged = unused.retyped(data.type).shaped_like(data);
    unused = unused.rows_from(data.bytes());
    if (is_sent) lane.copy(data, staged);
    if (is_received) copies_back.push_back({staged, data});
    data = staged;
  };
  if (transfer.kind == Kind::broadcast) move(transfer.data, is_root, !is_root);
  if (transfer.kind == Kind::sum) move(transfer.data, true, true);
  for (Message& message : transfer.sends) move(message.data, true, false);
  for (Message& message : transfer.receives) move(message.data, false, true);
  return copies_back;
}

class MpiTransport : public Transport {
 public:
  MpiTransport(const TransportSetup& setup, bool cuda_aware)
      : scheduler_(&setup.scheduler),
        on_gpu_(setup.device.is_gpu()),
        cuda_aware_(cuda_aware),
        message_bytes_(setup.tuning.message_bytes) {
    // Lanes share no communicator, so that none can block another.
    for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
      for (const Line line : {Line::row, Line::column}) {
        comms_.at(lane, line) = line_of(setup.members, setup.grid, line);
      }
    }
    agree_on(setup.members, [&] {
      for (int lane = 0; lane < Scheduler::lane_count; ++lane) {
        if (on_gpu_) {
          staging_.emplace_back(setup.device, setup.tracker, Type::byte, message_bytes_, 1,
                                Memory::pinned);
        } else if (setup.members.size() > 1) {
          terms_.emplace_back(setup.device, uncounted_, Type::byte, term_bytes(), 1, Memory::host);
        }
      }
    });
    if (!on_gpu_) return;
    // MPI moves one piece only while it is polled, and the lane is then busy copying another.
    scheduler_->set_poll_callback([this] {
      for (std::vector<MPI_Request>& requests : requests_) complete(requests);
    });
  }

  ~MpiTransport() override { scheduler_->set_poll_callback({}); }

  void enqueue(Lane& lane, Line line, const Transfer& transfer) override {
    const Communicator& comm = comms_.at(lane.index(), line);
    // Sends and receives are the only non-blocking calls that take device pointers in every
    // CUDA-aware MPI.
    if (on_gpu_ && (!cuda_aware_ || transfer.kind == Kind::sum))
      return through_host(lane, comm, transfer);
    if (transfer.kind == Kind::sum &&
        std::min(transfer.data.bytes(), term_bytes()) >= comm.size() * least_share_of_sum)
      return sum_in_shares(lane, comm, transfer);
    const bool is_tree = cuda_aware_ && transfer.kind == Kind::broadcast;
    for (const Transfer& call : is_tree ? down_a_tree(comm, transfer, message_bytes_ / 4)
                                        : in_pieces(transfer, largest_message)) {
      enqueue_call(lane, comm, call, true);
    }
  }

 private:
  Index term_bytes() const { return message_bytes_ / 4; }

  /// Returns true, and forgets the requests, once all are complete.
  static bool complete(std::vector<MPI_Request>& requests) {
    if (!requests.empty() && test_all(requests)) requests.clear();
    return requests.empty();
  }

  /// The call starts once the lane's previous one is complete. Unless it `blocks_lane`, the lane
  /// then goes on beside it.
  void enqueue_call(Lane& lane, const Communicator& comm, const Transfer& transfer,
                    bool blocks_lane) {
    lane.run_on_host(transfer.activity(), accesses_of(transfer, comm.rank()),
                     [transfer, blocks_lane, comm = comm.get(), &requests = requests_[lane.index()],
                      has_started = false]() mutable {
                       if (!has_started) {
                         if (!complete(requests)) return false;
                         requests = start(transfer, comm);
                         has_started = true;
                       }
                       return complete(requests) || !blocks_lane;
                     });
  }

  /// Each rank receives its share of the entries from all others, adds them in a fixed order, and
  /// sends the result back. A rank thus sends under twice the data, where Open MPI's MPI_Iallreduce
  /// in place passes all of it through each level of a tree, up and then down.
  void sum_in_shares(Lane& lane, const Communicator& comm, const Transfer& whole) {
    const Block buffer = terms_.at(lane.index()).block().retyped(whole.data.type);
    // The shares of a whole piece are equal, so no rank's terms can exceed the buffer.
    const Index piece_bytes = buffer.rows / comm.size() * comm.size() * size_of(buffer.type);
    for (const Transfer& piece : in_pieces(whole, piece_bytes)) {
      const auto share_of = [&](int rank) {
        return piece.data.row_range(local::part_of({0, piece.data.rows}, rank, comm.size()));
      };
      const Block own = share_of(comm.rank());
      Transfer terms{Kind::exchange};
      Transfer sums{Kind::exchange};
      for (int step = 1; step < comm.size(); ++step) {
        const int peer = (comm.rank() + step) % comm.size();
        terms.sends.push_back({peer, share_of(peer)});
        terms.receives.push_back({peer, buffer.shaped(own.rows, 1, (step - 1) * own.rows)});
        sums.sends.push_back({peer, own});
      }
      sums.receives = terms.sends;
      enqueue_call(lane, comm, terms, true);
      for (const Message& term : terms.receives) lane.add(1, term.data, 1, own);
      enqueue_call(lane, comm, sums, true);
    }
  }

  /// The pieces use the two halves of the lane's buffer in turn. While MPI moves piece n in one,
  /// piece n - 1 is copied out of the other, and then piece n + 1 into it.
  void through_host(Lane& lane, const Communicator& comm, const Transfer& whole) {
    const Index half = message_bytes_ / 2;
    // The sender and the receiver must cut a message at the same points. An exchange therefore
    // divides the half as if there were a send and a receive for every peer.
    const Index ways = whole.kind == Kind::exchange ? 2 * (comm.size() - 1) : 1;
    std::vector<Transfer> pieces = in_pieces(whole, half / ways / 16 * 16);
    std::vector<local::Copy> previous;
    for (Index n = 0; n < std::ssize(pieces); ++n) {
      const Block buffer = staging_[lane.index()].block().rows_from(n % 2 * half);
      std::vector<local::Copy> current = stage(lane, pieces[n], comm.rank() == whole.root, buffer);
      enqueue_call(lane, comm, pieces[n], n + 1 == std::ssize(pieces));
      for (const auto& [from, to] : previous) lane.copy(from, to);
      previous = std::move(current);
    }
    for (const auto& [from, to] : previous) lane.copy(from, to);
  }

  Scheduler* scheduler_;
  bool on_gpu_;
  bool cuda_aware_;
  Index message_bytes_;
  PerChannel<Communicator> comms_;
  std::vector<local::Buffer> staging_;
  local::MemoryTracker uncounted_;
  /// `sum_in_shares` receives into these. Like MPI's own buffers, they count towards no memory cap.
  std::vector<local::Buffer> terms_;
  /// These belong to each lane's call in progress.
  std::array<std::vector<MPI_Request>, Scheduler::lane_count> requests_;
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(const TransportSetup& setup, bool cuda_aware) {
  return std::make_unique<MpiTransport>(setup, cuda_aware);
}

}  // namespace rubato::dist
