#include "sim/replay/replay.hpp"

#include <deque>

#include "sim/replay/transfers.hpp"
#include "support/backoff.hpp"
#include "support/overloaded.hpp"

namespace rubato::sim {

namespace {

/// Linux ends a sleep this much late by default.
constexpr double timer_slack_seconds = 50e-6;

class Replay : Transfers::Client {
 public:
  Replay(const Setup& setup, double clock, ReplayObserver* observer)
      : machine_(&setup.machine),
        noise_(&setup.noise),
        observer_(observer),
        transfers_(setup.network, setup.recording.grid, *this) {
    for (const RankSchedule& schedule : setup.recording.schedules) {
      const int rank = narrow(ranks_.size());
      ranks_.emplace_back(schedule, *machine_, machine_->speed_of(rank),
                          [this, rank](int lane) { finish_item(rank, lane); });
      processors_.push_back(&ranks_.back().processor);
      processors_.back()->set_clock(clock);
    }
  }

  Outcome run() {
    if (observer_ != nullptr) observer_->on_start(processors_);
    after(0, [this] {
      for (int rank = 0; rank < std::ssize(ranks_); ++rank) advance(rank);
    });
    run_engine();

    Outcome outcome{ended_ - began_, {}};
    for (Rank& rank : ranks_) {
      for (int lane = 0; lane < lane_count; ++lane) {
        if (rank.next_item(lane) == nullptr) continue;
        throw std::logic_error(concat("the schedule hangs: rank ", outcome.ranks.size(), ", lane ",
                                      lane, ", item ", rank.positions[lane]));
      }
      outcome.ranks.push_back(rank.processor.spent());
    }
    if (observer_ != nullptr) observer_->on_finish();
    return outcome;
  }

 private:
  struct Rank {
    Rank(const RankSchedule& its_schedule, const Machine& machine, double speed,
         std::function<void(int)> finished)
        : schedule(&its_schedule), processor(machine, speed, std::move(finished)) {}

    const Item* next_item(int lane) const {
      const std::vector<Item>& items = schedule->lanes[lane];
      return positions[lane] < std::ssize(items) ? &items[positions[lane]] : nullptr;
    }

    const RankSchedule* schedule;
    Processor processor;
    PerLane<int> positions{};
    PerLane<bool> is_busy{};
    PerLane<Relabel> labels{};
    PerLane<double> begun{};  ///< The start time of each lane's current item.
    int sequence = 0;
    std::optional<double> host_waits_since;
    CurrentWork current;
  };

  struct HostCollective {
    int contributions = 0;
    bool is_complete = false;
    std::vector<int> receivers;
  };

  enum class Progress { blocked, begun, done };

  // Starts items on all lanes of a rank, until each lane is busy, blocked or finished.
  void advance(int index) {
    Rank& rank = ranks_[index];
    const double time = now();
    for (bool moved = true; std::exchange(moved, false);) {
      for (int lane = 0; lane < lane_count; ++lane) {
        while (!rank.is_busy[lane] && rank.next_item(lane) != nullptr) {
          const Progress progress = std::visit(
              [&](const auto& item) { return attempt(index, lane, item); }, *rank.next_item(lane));
          if (progress == Progress::blocked) break;
          moved = true;
          rank.is_busy[lane] = progress == Progress::begun;
          rank.begun[lane] = time;
          if (progress == Progress::done) ++rank.positions[lane];
        }
      }
    }
    if (observer_ != nullptr) report_current_work(index);
  }

  void report_current_work(int index) {
    Rank& rank = ranks_[index];
    CurrentWork current{rank.processor.is_busy_with(0) ? Work::panel : Work::wait};
    for (int lane = backend_lanes - 1; lane > 0; --lane) {
      if (rank.processor.is_busy_with(lane)) current = {Work::update, rank.labels[lane].step};
    }
    if (current != std::exchange(rank.current, current)) observer_->on_work_change(index, current);
  }

  void report_item(int index, int lane) {
    const Rank& rank = ranks_[index];
    const Work work = std::visit(
        local::Overloaded{[&](const Compute&) { return lane == 0 ? Work::panel : Work::update; },
                          [](const SideWork& side_work) { return side_work.work; },
                          [](const auto&) { return Work::communication; }},
        *rank.next_item(lane));
    observer_->on_activity(index, {.work = work,
                                   .time = {rank.begun[lane] - began_, now() - began_},
                                   .stage = rank.labels[lane].stage,
                                   .step = rank.labels[lane].step});
  }

  void finish_item(int rank, int lane) {
    if (observer_ != nullptr && lane != host_lane) report_item(rank, lane);
    ranks_[rank].is_busy[lane] = false;
    ++ranks_[rank].positions[lane];
    ended_ = now();
    advance(rank);
  }

  Progress attempt(int rank, int lane, const Compute& compute) {
    const double stretch = noise_->stretch(rank, ranks_[rank].labels[lane].step);
    ranks_[rank].processor.start(lane, compute, stretch);
    return Progress::begun;
  }

  Progress attempt(int rank, int lane, const SideWork& side_work) {
    after(side_work.seconds, [this, rank, lane] { finish_item(rank, lane); });
    return Progress::begun;
  }

  Progress attempt(int rank, int lane, const Relabel& label) {
    ranks_[rank].labels[lane] = label;
    return Progress::done;
  }

  Progress attempt(int rank, int /*lane*/, const StepDone& /*item*/) {
    if (observer_ != nullptr) observer_->on_step_done(rank);
    return Progress::done;
  }

  Progress attempt(int rank, int lane, const Await& await) {
    const bool is_reached = ranks_[rank].positions[await.lane] >= await.position;
    if (lane != host_lane) return is_reached ? Progress::done : Progress::blocked;
    std::optional<double>& since = ranks_[rank].host_waits_since;
    if (!is_reached) {
      if (!since) since = now();
      return Progress::blocked;
    }
    if (!since) return Progress::done;
    wake_host(rank, *std::exchange(since, std::nullopt));
    return Progress::begun;
  }

  Progress attempt(int rank, int lane, const Collective& collective) {
    if (!start_in_order(rank, collective.sequence)) return Progress::blocked;
    once_launched(rank, [=, this] { transfers_.post(rank, lane, collective); });
    return Progress::begun;
  }

  Progress attempt(int rank, int lane, const Exchange& exchange) {
    if (!start_in_order(rank, exchange.sequence)) return Progress::blocked;
    once_launched(rank, [=, this] {
      transfers_.post(rank, lane, exchange, ranks_[rank].schedule->peer_lists[exchange.peers]);
    });
    return Progress::begun;
  }

  Progress attempt(int /*rank*/, int /*lane*/, const Contribute& contribute) {
    if (++host_collective(contribute.host_collective).contributions == contribute.contributors) {
      after(machine_->host_collective_seconds(contribute.contributors, narrow(ranks_.size())),
            [this, contribute] { complete(host_collective(contribute.host_collective)); });
    }
    return Progress::done;
  }

  Progress attempt(int rank, int /*lane*/, const Receive& receive) {
    HostCollective& awaited = host_collective(receive.host_collective);
    if (awaited.is_complete) return Progress::done;
    awaited.receivers.push_back(rank);
    return Progress::begun;
  }

  /// NCCL starts a GPU's transfers in the order of their launches, whatever their lanes.
  bool start_in_order(int rank, int sequence) {
    if (machine_->is_gpu() && sequence != ranks_[rank].sequence) return false;
    ++ranks_[rank].sequence;
    ranks_[rank].processor.count_transfers(1, 0);
    return true;
  }

  /// Beside a large kernel, NCCL's kernel starts only when some of that one's thread blocks end.
  void once_launched(int rank, const Callback& post) {
    const double seconds = machine_->message_load.value.start_seconds;
    seconds > 0 && ranks_[rank].processor.is_full() ? after(seconds, post) : post();
  }

  void on_moving(int rank) override { ranks_[rank].processor.count_transfers(-1, 1); }

  void on_done(int rank, int lane) override {
    ranks_[rank].processor.count_transfers(0, -1);
    finish_item(rank, lane);
  }

  HostCollective& host_collective(int number) {
    if (number >= std::ssize(host_collectives_)) host_collectives_.resize(number + 1);
    return host_collectives_[number];
  }

  void complete(HostCollective& host_collective) {
    host_collective.is_complete = true;
    for (const int rank : std::exchange(host_collective.receivers, {}))
      wake_host(rank, ranks_[rank].begun[host_lane]);
  }

  /// A host that has waited long is asleep, and on average sleeps on for half of its interval.
  void wake_host(int rank, double since) {
    using local::Backoff;
    using Seconds = std::chrono::duration<double>;
    const auto waited = std::chrono::round<Backoff::Clock::duration>(Seconds(now() - since));
    const bool sleeps = waited > Backoff::longest_spin && machine_->is_gpu();
    after(sleeps ? Seconds(Backoff::sleep_after(waited)).count() / 2 + timer_slack_seconds : 0,
          [this, rank] { finish_item(rank, host_lane); });
  }

  const Machine* machine_;
  const NoiseSamples* noise_;
  ReplayObserver* observer_;
  Transfers transfers_;
  std::deque<Rank> ranks_;
  std::vector<Processor*> processors_;
  std::deque<HostCollective> host_collectives_;
  double began_ = now();
  double ended_ = began_;
};

}  // namespace

Outcome replay(const Setup& setup, double clock, ReplayObserver* observer) {
  return Replay(setup, clock, observer).run();
}

}  // namespace rubato::sim
