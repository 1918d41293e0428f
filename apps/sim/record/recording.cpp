#include "sim/record/recording.hpp"

#include <atomic>
#include <future>
#include <map>
#include <set>

#include "dist/eigen/eigen_dry_run.hpp"
#include "local/cpu/machine.hpp"

namespace rubato::sim {

namespace {

using local::Transfer;

class RankRecorder : public dist::ScheduleRecorder {
 public:
  /// Rank 0 also records the workload, which covers all ranks.
  RankRecorder(const Machine& machine, const GridChoice& choice, int rank,
               std::optional<power::Workload>& workload)
      : machine_(&machine),
        choice_(choice),
        grid_(choice.shape),
        rank_(rank),
        workload_(&workload) {}

  RankSchedule finish() && {
    for (std::vector<Item>& items : schedule_.lanes) items.shrink_to_fit();
    return std::move(schedule_);
  }

  void on_schedule(const dist::Schedule& schedule) override {
    if (rank_ == 0) workload_->emplace(schedule);
  }

  void on_progress(double /*fraction*/, double /*seconds*/) override { add_for_host(StepDone{}); }
  void on_label(local::Label label) override { label_ = label; }

  void on_kernel(int index, const KernelCall& call) override {
    const int lane = launch_on(index);
    const Cost cost = machine_->cost_of(call);
    // A short copy, such as of a few pivots, counts as one more launch in a chain.
    const bool is_long_copy =
        call.crosses_link() && cost.latency > 10 * machine_->launch_seconds.value;
    if (is_long_copy || lane >= backend_lanes) {
      return add_side_work(lane, cost.latency + cost.work, Work::transfer);
    }
    add_compute(lane, cost);
    // A CPU spins during the exchanges. A GPU's leaf holds at most half of its multiprocessors.
    const double waiting = exchange_seconds_of(call);
    const double share = machine_->is_gpu() ? 0.5 : 1;
    add_compute(lane, {.work = share * waiting});
    if (share * waiting < waiting) add_side_work(lane, (1 - share) * waiting, Work::panel);
  }

  void on_host_kernel(int index, const KernelCall& call) override {
    add_side_work(launch_on(index), machine_->host_seconds_of(call) + exchange_seconds_of(call),
                  Work::host);
  }

  void on_transfer(int index, Line line, const Transfer& transfer) override {
    const int lane = launch_on(index);
    if (transfer.kind == Transfer::Kind::exchange) {
      schedule_.lanes[lane].emplace_back(exchange_of(line, transfer));
      return;
    }
    schedule_.lanes[lane].emplace_back(Collective{transfers_++,
                                                  static_cast<float>(transfer.data.bytes()), line,
                                                  transfer.kind == Transfer::Kind::sum});
  }

  Index on_record(int index) override {
    return recorded_[lane_of(index)] = position_of(lane_of(index));
  }

  void on_wait(int index, Mark mark) override {
    if (mark.position == 0) return;
    if (index == host) count_launches();
    await(lane_of(index), lane_of(mark.lane), narrow(mark.position));
  }

  void on_contribute(Index host_collective, int contributors) override {
    add_for_host(Contribute{narrow(host_collective), contributors});
  }

  void on_receive(Index host_collective) override {
    add_for_host(Receive{narrow(host_collective)});
  }

 private:
  /// Maps the library's lane index to ours. A copy route's host lane is idle with pinned memory, so
  /// it is merged with that route's transfer lane.
  static int lane_of(int index) {
    if (index == host) return host_lane;
    return index < backend_lanes ? index : backend_lanes + (index - backend_lanes) / 2;
  }

  int node_of(int rank) const { return machine_->node_of(choice_.rank_at(rank)); }

  int position_of(int lane) const { return narrow(schedule_.lanes[lane].size()); }

  /// Returns the lane's last item, if it has this kind and can be extended because nothing waits
  /// for its end.
  template <class Kind>
  Kind* extendable(int lane) {
    if (position_of(lane) == recorded_[lane]) return nullptr;
    return std::get_if<Kind>(&schedule_.lanes[lane].back());
  }

  void add_compute(int lane, Cost cost) {
    if (extendable<Compute>(lane) == nullptr) schedule_.lanes[lane].emplace_back(Compute{});
    Compute& compute = *extendable<Compute>(lane);
    compute.latency += static_cast<float>(cost.latency);
    compute.work += static_cast<float>(cost.work);
  }

  /// Returns the time that a kernel waits for the other ranks of its process column.
  double exchange_seconds_of(const KernelCall& call) const {
    if (call.kernel != Kernel::getrf || call.size[2] == 1) return 0;
    std::set<int> nodes;
    for (int row = 0; row < grid_.rows; ++row)
      nodes.insert(node_of(rank_at(grid_, rank_, Line::column, row)));
    return machine_->exchange_seconds_of(call, grid_.rows, narrow(nodes.size()));
  }

  void add_side_work(int lane, double seconds, Work work) {
    if (SideWork* last = extendable<SideWork>(lane); last != nullptr && last->work == work) {
      last->seconds += static_cast<float>(seconds);
    } else {
      schedule_.lanes[lane].emplace_back(SideWork{static_cast<float>(seconds), work});
    }
  }

  void await(int lane, int other, int position) {
    if (lane == other || position <= awaited_[lane][other]) return;
    awaited_[lane][other] = position;
    schedule_.lanes[lane].emplace_back(Await{other, position});
  }

  /// Counts a launch, and returns its lane. A burst of launches on one lane begins once the host
  /// has reached it.
  int launch_on(int index) {
    const int lane = lane_of(index);
    if (lane != std::exchange(last_lane_, lane)) count_launches();
    await(lane, host_lane, position_of(host_lane));
    ++launches_;
    if (label_ != std::exchange(labels_[lane], label_)) {
      schedule_.lanes[lane].emplace_back(Relabel{label_.stage, narrow(label_.step)});
    }
    return lane;
  }

  void count_launches() {
    const double seconds = std::exchange(launches_, 0) * machine_->launch_seconds.value;
    // A CPU's launches are part of its kernels' times.
    if (seconds == 0 || !machine_->is_gpu()) return;
    schedule_.lanes[host_lane].emplace_back(SideWork{static_cast<float>(seconds), Work::host});
  }

  void add_for_host(const Item& item) {
    count_launches();
    schedule_.lanes[host_lane].push_back(item);
  }

  Exchange exchange_of(Line line, const Transfer& transfer) {
    Exchange exchange{transfers_++, 0, 0, 0};
    std::vector<int> peers;
    for (const auto* messages : {&transfer.sends, &transfer.receives}) {
      float within = 0;
      float between = 0;
      for (const auto& [place, data] : *messages) {
        const int peer = peers.emplace_back(rank_at(grid_, rank_, line, place));
        const bool is_near = node_of(peer) == node_of(rank_);
        (is_near ? within : between) += static_cast<float>(data.bytes());
      }
      exchange.bytes_within_node = std::max(exchange.bytes_within_node, within);
      exchange.bytes_between_nodes = std::max(exchange.bytes_between_nodes, between);
    }
    std::ranges::sort(peers);
    peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
    const auto [entry, is_new] = list_places_.try_emplace(peers, narrow(list_places_.size()));
    if (is_new) schedule_.peer_lists.push_back(peers);
    exchange.peers = entry->second;
    return exchange;
  }

  const Machine* machine_;
  GridChoice choice_;
  GridShape grid_;
  int rank_;
  std::optional<power::Workload>* workload_;
  RankSchedule schedule_;
  local::Label label_;
  PerLane<local::Label> labels_;
  PerLane<int> recorded_{};  ///< Items before this position can no longer grow.
  PerLane<PerLane<int>> awaited_{};
  int transfers_ = 0;
  int last_lane_ = host_lane;
  int launches_ = 0;  ///< The launches that the host's lane has not yet been charged for.
  std::map<std::vector<int>, int> list_places_;
};

}  // namespace

Recording record(const Scenario& scenario, const Machine& machine) {
  const int ranks = scenario.grid.rows * scenario.grid.cols;
  std::vector<RankSchedule> schedules(ranks);
  std::atomic<int> next = 0;
  std::optional<power::Workload> workload;
  const auto take_ranks = [&] {
    for (int rank = next++; rank < ranks; rank = next++) {
      RankRecorder recorder(machine, {scenario.grid, scenario.tile}, rank, workload);
      (scenario.is_eigenproblem ? dist::eigen_dry_run : dist::dry_run)(scenario, rank, recorder);
      schedules[rank] = std::move(recorder).finish();
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp<std::size_t>(local::cpu::allowed_cores().size(), 1, ranks));
  for (auto& worker : workers) worker = std::async(std::launch::async, take_ranks);
  for (auto& worker : workers) worker.get();
  const Index steps =
      workload ? workload->steps()
               : local::ceil_div(scenario.cols, std::min<Index>(scenario.block,
                                                                scenario.tuning.eigen.depth.least));
  return {std::move(schedules), scenario.grid, steps, std::move(workload)};
}

}  // namespace rubato::sim
