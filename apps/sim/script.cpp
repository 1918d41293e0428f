#include "sim/script.hpp"

#include <atomic>
#include <future>
#include <map>

#include "local/cpu/machine.hpp"

namespace rubato::sim {

namespace {

using local::Transfer;

class ScriptWriter : public dist::Scribe {
 public:
  ScriptWriter(const Machine& machine, GridShape grid, int rank)
      : machine_(&machine), grid_(grid), rank_(rank) {}

  Script finish() && {
    for (std::vector<Item>& items : script_.lanes) items.shrink_to_fit();
    return std::move(script_);
  }

  void on_kernel(int lane, const KernelCall& call) override {
    launch_on(lane);
    const Cost cost = machine_->cost_of(call);
    std::vector<Item>& items = script_.lanes.at(lane);
    const bool joins_last =
        position_of(lane) > recorded_[lane] && std::holds_alternative<Compute>(items.back());
    if (!joins_last) items.emplace_back(Compute{});
    auto& compute = std::get<Compute>(items.back());
    compute.latency += static_cast<float>(cost.latency);
    compute.work += static_cast<float>(cost.work);
  }

  void on_transfer(int lane, Line line, const Transfer& transfer) override {
    launch_on(lane);
    if (transfer.kind == Transfer::Kind::exchange) {
      script_.lanes[lane].emplace_back(exchange_of(line, transfer));
      return;
    }
    script_.lanes[lane].emplace_back(Collective{turns_++, static_cast<float>(transfer.data.bytes()),
                                                line, transfer.kind == Transfer::Kind::sum});
  }

  /// The scheduler's other lanes carry nothing for a matrix that is already in place.
  Index on_record(int lane) override {
    return lane < host_lane ? recorded_[lane] = position_of(lane) : 0;
  }

  void on_wait(int lane, Mark mark) override {
    if (mark.position == 0) return;
    if (lane == host) count_launches();
    await(lane == host ? host_lane : lane, mark.lane, narrow(mark.position));
  }

  void on_speak(Index agreement, int speakers) override {
    add_for_host(Speak{narrow(agreement), speakers});
  }

  void on_listen(Index agreement) override { add_for_host(Listen{narrow(agreement)}); }

 private:
  int position_of(int lane) const { return narrow(script_.lanes[lane].size()); }

  void await(int lane, int other, int position) {
    if (lane == other || position <= awaited_[lane][other]) return;
    awaited_[lane][other] = position;
    script_.lanes[lane].emplace_back(Await{other, position});
  }

  /// A burst of launches on one lane begins once the host has come to it.
  void launch_on(int lane) {
    if (lane != std::exchange(last_lane_, lane)) count_launches();
    await(lane, host_lane, position_of(host_lane));
    ++launches_;
  }

  void count_launches() {
    const double seconds = std::exchange(launches_, 0) * machine_->launch_seconds.value;
    // A CPU's launches are part of its kernels' times.
    if (seconds == 0 || !machine_->is_gpu()) return;
    script_.lanes[host_lane].emplace_back(Compute{static_cast<float>(seconds), 0});
  }

  void add_for_host(const Item& item) {
    count_launches();
    script_.lanes[host_lane].push_back(item);
  }

  Exchange exchange_of(Line line, const Transfer& transfer) {
    Exchange exchange{turns_++, 0, 0, 0};
    std::vector<int> peers;
    for (const auto* messages : {&transfer.sends, &transfer.receives}) {
      float within = 0;
      float between = 0;
      for (const auto& [place, data] : *messages) {
        const int peer = peers.emplace_back(rank_at(grid_, rank_, line, place));
        const bool is_near = machine_->node_of(peer) == machine_->node_of(rank_);
        (is_near ? within : between) += static_cast<float>(data.bytes());
      }
      exchange.bytes_within_node = std::max(exchange.bytes_within_node, within);
      exchange.bytes_between_nodes = std::max(exchange.bytes_between_nodes, between);
    }
    std::ranges::sort(peers);
    peers.erase(std::unique(peers.begin(), peers.end()), peers.end());
    const auto [entry, is_new] = list_places_.try_emplace(peers, narrow(list_places_.size()));
    if (is_new) script_.peer_lists.push_back(peers);
    exchange.peers = entry->second;
    return exchange;
  }

  const Machine* machine_;
  GridShape grid_;
  int rank_;
  Script script_;
  PerLane<int> recorded_{};  ///< Items before this position can no longer grow.
  PerLane<PerLane<int>> awaited_{};
  int turns_ = 0;
  int last_lane_ = host_lane;
  int launches_ = 0;  ///< That the host's lane has yet to be charged for.
  std::map<std::vector<int>, int> list_places_;
};

}  // namespace

std::vector<Script> record_scripts(const Scenario& scenario, const Machine& machine) {
  const int ranks = scenario.grid.rows * scenario.grid.cols;
  std::vector<Script> scripts(ranks);
  std::atomic<int> next = 0;
  const auto record = [&] {
    for (int rank = next++; rank < ranks; rank = next++) {
      ScriptWriter writer(machine, scenario.grid, rank);
      rehearse(scenario, rank, writer);
      scripts[rank] = std::move(writer).finish();
    }
  };
  std::vector<std::future<void>> workers(
      std::clamp<std::size_t>(local::cpu::allowed_cores().size(), 1, ranks));
  for (auto& worker : workers) worker = std::async(std::launch::async, record);
  for (auto& worker : workers) worker.get();
  return scripts;
}

}  // namespace rubato::sim
