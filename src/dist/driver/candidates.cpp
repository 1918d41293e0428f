#include "dist/driver/candidates.hpp"

#include "dist/redistribute/working.hpp"
#include "dist/redistribute/working_layouts.hpp"
#include "dist/sweep/sweep_sizes.hpp"

namespace rubato::dist {

namespace {

constexpr Index narrowest_block = 8;

/// A block size is preferred only if a slab of this many cycles fits. With fewer, the buffers for
/// the fetched panels take too much of the memory, and smaller blocks are faster.
constexpr Index cycles_for_large_blocks = 8;
/// Blocks that are already small are halved only if the slab would be smaller than those buffers.
constexpr Index cycles_for_small_blocks = 3;

class CandidateLister {
 public:
  CandidateLister(Runtime& runtime, const PlanRequest& request, Memory memory,
                  std::vector<Candidate>& list)
      : request_(request),
        memory_(memory),
        tuning_(runtime.tuning()),
        list_(list),
        layouts_(runtime, given(request.a.cols.block), request.block, request.purpose) {
    blocks_.push_back(layouts_.best_block());
    while (!layouts_.is_block_asked() && blocks_.back() / 2 >= narrowest_block) {
      blocks_.push_back(blocks_.back() / 2);
    }
  }

  void list_in_core() {
    const View a = given(blocks_.front());
    for (const auto& [view, copied] : layouts_.in_core(a)) add({a, view, copied});
    if (!layouts_.is_resident()) return;
    for (const Candidate& smaller : in_place(true)) add(smaller);
  }

  void list_out_of_core(bool has_gpu) {
    const bool needs_transfer = !layouts_.is_resident();
    if (needs_transfer) add_out_of_core(in_place(true));
    const std::vector<Candidate> poor = needs_transfer ? in_place(false) : std::vector<Candidate>();
    const std::vector<Candidate> on_host =
        has_gpu ? copies(Memory::host) : std::vector<Candidate>();
    // A host copy is preferred to poor blocks in place only if wider blocks then fit.
    for (const Candidate& copy : on_host) {
      if (!poor.empty() && copy.working.cols.block > poor.front().working.cols.block)
        add_with_wide_slab(copy);
    }
    add_out_of_core(poor);
    add_out_of_core(on_host);
    // A new matrix should be created on disk, and not in host memory with a copy on disk.
    if (request_.is_new && memory_ != Memory::scratch) return;
    add_out_of_core(copies(Memory::scratch));
  }

 private:
  /// Returns the caller's matrix. A new one gets this block size.
  View given(Index block) const {
    const View& a = request_.a;
    return request_.is_new ? reshaped(a, *a.grid, block, memory_) : a;
  }

  /// Returns a candidate for each block size in which the matrix can be viewed without a copy.
  /// `good` selects either the good block sizes or the others.
  std::vector<Candidate> in_place(bool good) const {
    std::vector<Candidate> found;
    for (const Index block : blocks_) {
      const std::optional<View> view = layouts_.in_place(given(block), block);
      if (!view || (!found.empty() && found.back().working.cols.block == view->cols.block))
        continue;
      const bool is_good =
          layouts_.is_good(view->cols.block) || (request_.is_new || view->grid->ranks.size() == 1);
      if (is_good == good) found.push_back({given(block), *view});
    }
    return found;
  }

  /// Returns a candidate for a copy in `memory` with each block size.
  std::vector<Candidate> copies(Memory memory) const {
    std::vector<Candidate> found;
    for (const Index block : blocks_) {
      const View a = given(blocks_.front());
      found.push_back({a, reshaped(a, layouts_.grid(), block, memory), true});
    }
    return found;
  }

  void add_with_wide_slab(Candidate candidate) {
    const Axis& cols = candidate.working.cols;
    candidate.cycles = std::min(
        cols.block > tuning_.block.least ? cycles_for_large_blocks : cycles_for_small_blocks,
        all_cycles(cols));
    add(candidate);
  }

  /// Adds each block size with a wide slab, and then, as a last resort, with a slab of one cycle.
  void add_out_of_core(std::vector<Candidate> by_block) {
    for (const Candidate& candidate : by_block) add_with_wide_slab(candidate);
    for (Candidate& candidate : by_block) {
      candidate.cycles = 1;
      list_.push_back(candidate);
    }
  }

  void add(Candidate candidate) {
    std::optional<SweepSizes> previous;
    for (const SizeChoice choice : size_choices) {
      candidate.sizes = choice;
      const SweepSizes sizes =
          sizes_for(choice, candidate.working, request_.purpose, tuning_, candidate.cycles > 0);
      // A new matrix must also suit other methods, whose sizes may differ where these do not.
      if (sizes != std::exchange(previous, sizes) || request_.is_new) list_.push_back(candidate);
    }
  }

  const PlanRequest& request_;
  Memory memory_;
  local::Tuning tuning_;
  std::vector<Candidate>& list_;
  WorkingLayouts layouts_;
  std::vector<Index> blocks_;  ///< The best block size, and then its successive halves.
};

}  // namespace

std::vector<Candidate> candidates(Runtime& runtime, const PlanRequest& request) {
  std::vector<Candidate> list;
  // A new matrix is tried in host memory and then on disk. An existing one needs a single pass.
  for (const Memory memory : {Memory::host, Memory::scratch}) {
    CandidateLister lister(runtime, request, memory, list);
    lister.list_in_core();
    lister.list_out_of_core(runtime.has_gpu());
    if (!request.is_new) break;
  }
  return list;
}

}  // namespace rubato::dist
