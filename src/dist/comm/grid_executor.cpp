#include "dist/comm/grid_executor.hpp"

#include <algorithm>
#include <utility>

#include "dist/comm/agreement.hpp"

namespace rubato::dist {

GridExecutor::GridExecutor(const Communicator& all_ranks, const Grid& grid,
                           const ExecutorConfig& config)
    : all_ranks_(&all_ranks),
      grid_(&grid),
      config_(config),
      members_(all_ranks.split(grid.is_member() ? grid.ranks.front() : -1, grid.position())) {
  local::Device& device = *config.device;
  const TransportKind transport = config.transport;
  const bool has_peers = members_.size() > 1;
  agree_on(all_ranks, [&] {
    if (is_member()) scheduler_ = std::make_unique<Scheduler>(device, *config.disk, has_peers);
  });
  // These two are collective, so no rank may have failed before either of them.
  agree_on(all_ranks, [&] {
    if (is_member()) host_collectives_ = make_host_collectives(members_, grid, *scheduler_);
  });
  agree_on(all_ranks, [&] {
    if (!has_peers) return;
    const TransportSetup setup{members_,        grid,        device,
                               *config.tracker, *scheduler_, config_.tuning};
    transport_ = transport == TransportKind::nccl
                     ? make_nccl_transport(setup)
                     : make_mpi_transport(setup, transport == TransportKind::cuda_mpi);
  });
  // This throws NCCL's failure to connect.
  if (transport == TransportKind::nccl) synchronize();
}

GridExecutor::GridExecutor(const Grid& grid, const ExecutorConfig& config,
                           std::unique_ptr<Transport> transport,
                           std::unique_ptr<HostCollectives> host_collectives)
    : all_ranks_(&members_),
      grid_(&grid),
      config_(config),
      scheduler_(std::make_unique<Scheduler>(*config.device, *config.disk, grid.ranks.size() > 1)),
      transport_(std::move(transport)),
      host_collectives_(std::move(host_collectives)) {}

void GridExecutor::broadcast(Lane& lane, Line line, const Block& data, int root) {
  if (size(line) == 1 || data.empty()) return;
  if (position(line) == root) *config_.bytes_sent += data.bytes() * (size(line) - 1);
  transport_->enqueue(lane, line, {Transfer::Kind::broadcast, data.stored(), root});
}

void GridExecutor::sum(Lane& lane, Line line, const Block& data) {
  if (size(line) == 1 || data.empty()) return;
  // Count an allreduce as a reduction and a broadcast, spread evenly over the line.
  *config_.bytes_sent += 2 * data.bytes() * (size(line) - 1) / size(line);
  transport_->enqueue(lane, line, {Transfer::Kind::sum, data.stored()});
}

void GridExecutor::exchange(Lane& lane, Line line, std::vector<Message> sends,
                            std::vector<Message> receives) {
  for (std::vector<Message>* messages : {&sends, &receives}) {
    std::erase_if(*messages, [](const Message& message) { return message.data.empty(); });
    for (Message& message : *messages) message.data = message.data.stored();
  }
  if (sends.empty() && receives.empty()) return;
  for (const Message& message : sends) *config_.bytes_sent += message.data.bytes();
  transport_->enqueue(lane, line,
                      {.kind = Transfer::Kind::exchange,
                       .sends = std::move(sends),
                       .receives = std::move(receives)});
}

void GridExecutor::broadcast_over_grid(Lane& lane, const Block& data, int root) {
  const int column = root % size(Line::row);
  if (grid_->col == column) broadcast(lane, Line::column, data, root / size(Line::row));
  broadcast(lane, Line::row, data, column);
}

void GridExecutor::sum_over_grid(Lane& lane, const Block& data) {
  for (const Line line : {Line::column, Line::row}) sum(lane, line, data);
}

Block GridExecutor::broadcast_into(Lane& lane, Line line, int root, const Block& source, Index m,
                                   Index n, const Block& buffer) {
  if (size(line) == 1) return source;
  const Block received = buffer.shaped_like(source, m, n);
  if (position(line) == root) lane.copy(source, received);
  broadcast(lane, line, received, root);
  return received;
}

std::vector<LinkRate> GridExecutor::time_links(Index bytes) {
  local::MemoryTracker uncounted;
  const local::Buffer buffer = agree_on(*all_ranks_, [&] {
    return local::Buffer(*config_.device, uncounted, Type::byte, transport_ ? bytes : 0, 1,
                         config_.memory);
  });
  std::array<LinkRate, 2> own{};
  if (transport_) {
    own = {time_line(*transport_, panel_lane(), *grid_, Line::row, buffer.block()),
           time_line(*transport_, panel_lane(), *grid_, Line::column, buffer.block())};
  }
  synchronize();
  std::vector<LinkRate> links;
  for (const LinkRate& link : own)
    std::ranges::copy(all_ranks_->gather(link), back_inserter(links));
  std::erase_if(links, [](const LinkRate& link) { return link.from == link.to; });
  return links;
}

void GridExecutor::synchronize() {
  if (scheduler_) scheduler_->finish();
  // The grid's members finish at about the same time. Other ranks wait for the whole computation,
  // so they sleep instead of spinning.
  if (std::ssize(grid_->ranks) < all_ranks_->size()) all_ranks_->wait_for_all();
  try {
    agree(*all_ranks_, scheduler_ ? scheduler_->failure() : nullptr);
    // An abort notice (the alarm of the message below) stops the arithmetic, so it is an error even
    // if no rank reports a failure. See nccl_transport.cpp.
    if (transport() == TransportKind::nccl && !is_computing_everywhere()) {
      all_ranks_->set_device_error(true);
      throw DeviceError("a GPU was abandoned for an alarm that no rank has raised");
    }
  } catch (const Error&) {
    invalidate();
    throw;
  }
}

void GridExecutor::invalidate_if_failed() {
  if (!is_computing_everywhere()) invalidate();
}

bool GridExecutor::is_computing_everywhere() const {
  return all_ranks_->all(!scheduler_ || scheduler_->is_computing());
}

void GridExecutor::invalidate() {
  if (!std::exchange(is_invalid_, true) && transport_) transport_->invalidate();
}

}  // namespace rubato::dist
