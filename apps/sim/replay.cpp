#include "sim/replay.hpp"

#include <deque>

#include "sim/transfers.hpp"

namespace rubato::sim {

namespace {

class Replay : Transfers::Client {
 public:
  Replay(const Machine& machine, const Network& network, GridShape grid,
         const std::vector<Script>& scripts, double speed)
      : machine_(&machine), transfers_(network, grid, *this) {
    const int count = narrow(scripts.size());
    for (int rank = 0; rank < count; ++rank) {
      ranks_.emplace_back(scripts[rank], machine, speed * machine.speed_of(rank),
                          [this, rank](int lane) { finish_item(rank, lane); });
    }
    const auto& widest =
        machine.node_of(count - 1) == 0 ? machine.within_node : machine.between_nodes;
    agreement_seconds_ = tree_depth(count) * widest.value.hop_seconds;
  }

  Outcome run() {
    const double began = ended_ = now();
    after(0, [this] {
      for (int rank = 0; rank < std::ssize(ranks_); ++rank) advance(rank);
    });
    run_engine();

    Outcome outcome{ended_ - began, {}};
    for (const Rank& rank : ranks_) {
      for (int lane = 0; lane < lane_count; ++lane) {
        if (rank.next_item(lane) == nullptr) continue;
        throw std::logic_error(concat("the schedule hangs: rank ", outcome.ranks.size(), ", lane ",
                                      lane, ", item ", rank.positions[lane]));
      }
      outcome.ranks.push_back(rank.processor.spent());
    }
    return outcome;
  }

 private:
  struct Rank {
    Rank(const Script& its_script, const Machine& machine, double speed,
         std::function<void(int)> finished)
        : script(&its_script), processor(machine, speed, std::move(finished)) {}

    const Item* next_item(int lane) const {
      const std::vector<Item>& items = script->lanes[lane];
      return positions[lane] < std::ssize(items) ? &items[positions[lane]] : nullptr;
    }

    const Script* script;
    Processor processor;
    PerLane<int> positions{};
    PerLane<bool> is_busy{};
    int turn = 0;
  };

  struct Agreement {
    int spoken = 0;
    bool is_settled = false;
    std::vector<int> listeners;
  };

  enum class Progress { blocked, begun, done };

  void advance(int index) {
    Rank& rank = ranks_[index];
    for (bool moved = true; std::exchange(moved, false);) {
      for (int lane = 0; lane < lane_count; ++lane) {
        while (!rank.is_busy[lane] && rank.next_item(lane) != nullptr) {
          const Progress progress = std::visit(
              [&](const auto& item) { return attempt(index, lane, item); }, *rank.next_item(lane));
          if (progress == Progress::blocked) break;
          moved = true;
          rank.is_busy[lane] = progress == Progress::begun;
          if (progress == Progress::done) ++rank.positions[lane];
        }
      }
    }
  }

  void finish_item(int rank, int lane) {
    ranks_[rank].is_busy[lane] = false;
    ++ranks_[rank].positions[lane];
    ended_ = now();
    advance(rank);
  }

  Progress attempt(int rank, int lane, const Compute& compute) {
    if (lane == host_lane) {
      after(compute.latency, [this, rank] { finish_item(rank, host_lane); });
    } else {
      ranks_[rank].processor.start(lane, compute);
    }
    return Progress::begun;
  }

  Progress attempt(int rank, int /*lane*/, const Await& await) {
    return ranks_[rank].positions[await.lane] >= await.position ? Progress::done
                                                                : Progress::blocked;
  }

  Progress attempt(int rank, int lane, const Collective& collective) {
    if (!take_turn(rank, collective.turn)) return Progress::blocked;
    transfers_.post(rank, lane, collective);
    return Progress::begun;
  }

  Progress attempt(int rank, int lane, const Exchange& exchange) {
    if (!take_turn(rank, exchange.turn)) return Progress::blocked;
    transfers_.post(rank, lane, exchange, ranks_[rank].script->peer_lists[exchange.peers]);
    return Progress::begun;
  }

  Progress attempt(int /*rank*/, int /*lane*/, const Speak& speak) {
    if (++agreement(speak.agreement).spoken == speak.speakers) {
      after(agreement_seconds_, [this, speak] { settle(agreement(speak.agreement)); });
    }
    return Progress::done;
  }

  Progress attempt(int rank, int /*lane*/, const Listen& listen) {
    Agreement& awaited = agreement(listen.agreement);
    if (awaited.is_settled) return Progress::done;
    awaited.listeners.push_back(rank);
    return Progress::begun;
  }

  /// NCCL starts a GPU's transfers in the order of their launches, whatever their lanes.
  bool take_turn(int rank, int turn) {
    if (machine_->is_gpu() && turn != ranks_[rank].turn) return false;
    ++ranks_[rank].turn;
    ranks_[rank].processor.count_transfers(1, 0);
    return true;
  }

  void on_moving(int rank) override { ranks_[rank].processor.count_transfers(-1, 1); }

  void on_done(int rank, int lane) override {
    ranks_[rank].processor.count_transfers(0, -1);
    finish_item(rank, lane);
  }

  Agreement& agreement(int number) {
    if (number >= std::ssize(agreements_)) agreements_.resize(number + 1);
    return agreements_[number];
  }

  void settle(Agreement& agreement) {
    agreement.is_settled = true;
    for (const int rank : std::exchange(agreement.listeners, {})) finish_item(rank, host_lane);
  }

  const Machine* machine_;
  Transfers transfers_;
  std::deque<Rank> ranks_;
  std::deque<Agreement> agreements_;
  double agreement_seconds_;
  double ended_ = 0;
};

}  // namespace

Outcome replay(const Machine& machine, const Network& network, GridShape grid,
               const std::vector<Script>& scripts, double speed) {
  return Replay(machine, network, grid, scripts, speed).run();
}

}  // namespace rubato::sim
