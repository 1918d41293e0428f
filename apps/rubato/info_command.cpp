#include "info_command.hpp"

#include <fmt/format.h>

#include <set>

#include "common/program.hpp"
#include "rubato/context.hpp"

namespace rubato::app {

namespace {

const char* yes_or_no(bool value) { return value ? "yes" : "no"; }

std::string first_line(const std::string& text) { return text.substr(0, text.find('\n')); }

void print_build(const BuildInfo& build) {
  fmt::print("version     {}\n", build.version);
  fmt::print("MPI         {}\n", first_line(build.mpi));
  fmt::print("BLAS        {}\n", build.blas.empty() ? "unknown" : first_line(build.blas));
  fmt::print("built with  CUDA {}, NCCL {}, gzip {}\n", yes_or_no(build.cuda),
             yes_or_no(build.nccl), yes_or_no(build.gzip));
}

void print_context(const Context& context, const std::vector<RankInfo>& ranks) {
  std::set<std::string> gpus;
  for (const RankInfo& rank : ranks) {
    if (!rank.device_uuid.empty()) gpus.insert(rank.device_uuid);
  }
  std::vector<std::string> transports;
  for (const TransportKind kind : context.transports()) transports.push_back(to_string(kind));

  fmt::print("backend     {}\n", to_string(context.backend()));
  fmt::print("transports  {}\n", fmt::join(transports, ", "));
  fmt::print("ranks       {} ({})\n", context.size(), to_string(context.grid()));
  fmt::print("GPUs        {}\n", gpus.size());
}

void print_ranks(const std::vector<RankInfo>& ranks) {
  std::size_t width = std::string_view("host").size();
  for (const RankInfo& rank : ranks) width = std::max(width, rank.host.size());
  fmt::print("\nrank  {:<{}}  cores  threads  device\n", "host", width);
  for (std::size_t number = 0; number < ranks.size(); ++number) {
    const RankInfo& rank = ranks[number];
    fmt::print("{:>4}  {:<{}}  {:>5}  {:>7}  {}{}\n", number, rank.host, width, rank.cores,
               rank.threads, rank.device, rank.device_uuid.empty() ? "" : ", " + rank.device_uuid);
  }
}

}  // namespace

void run_info(const Options& options) {
  const Context context(MPI_COMM_WORLD, options);
  const std::vector<RankInfo> ranks = context.ranks();
  if (!is_root()) return;
  print_build(build_info());
  print_context(context, ranks);
  print_ranks(ranks);
}

}  // namespace rubato::app
