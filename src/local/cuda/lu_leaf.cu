// LU with partial pivoting of a few columns of a panel (a leaf of the recursion), in one
// cooperative kernel that occupies few multiprocessors.
//
// Each thread keeps one, two or four rows of the leaf in registers. Rows do not move during the
// elimination: a thread only tracks the position that the swaps so far have given each row. For
// each column j:
//
//   1. Each block finds its best pivot candidate, and publishes it with its row in global memory.
//   2. Each block's first warp polls all candidates, and copies the winner's row to shared memory.
//   3. Each thread computes l_ij = a_ij / u_jj and a_ik = a_ik - l_ij u_jk for its rows.
//
// Blocks exchange this data in Packets, so a column needs no grid-wide barrier. The only one comes
// at the end, before the swaps are applied to the whole panel as one permutation.
//
// If other ranks have more rows, only block 0 does step 2. It sends the winner to the host, and
// publishes the host's answer for the other blocks (see PivotRelay). Rows that do not fit into the
// registers are updated in global memory. If one block can hold all rows of a wide leaf, and no
// other rank has any, the pivot's row goes straight to shared memory, which takes under half of the
// time.
#include "local/cuda/pivot_candidate.cuh"
#include "local/cuda/pivot_row.cuh"

namespace rubato::local::cuda {

namespace {

constexpr int threads = 256;
constexpr int most_blocks = 2 * warp;
constexpr int fewest_blocks = 16;  ///< Fewer blocks would slow down the row swaps.
constexpr int most_rows_per_thread = 4;

/// A thread keeps this many bytes of matrix entries in registers.
constexpr int register_bytes = PivotExchange::widest_leaf_bytes;

__host__ __device__ constexpr int width_for(Index scalar_bytes, int rows_per_thread) {
  return static_cast<int>(std::min<Index>(register_bytes / scalar_bytes / rows_per_thread,
                                          Index{PivotExchange::widest_leaf}));
}

/// A candidate's packet has 24 bits for its position. Later rows tie in the order of their blocks.
constexpr int last_ordered_position = (1 << 24) - 1;

/// Each block's candidate and its row, in global memory. Columns alternate between two of these.
/// That is safe because a block writes for column j + 2 only after all blocks have written for
/// column j + 1, and so have finished reading for column j.
struct Candidates {
  Packet keys[most_blocks];
  RowPackets rows[most_blocks];
  RowPackets answer;  ///< The pivot row that the ranks have agreed on.
};

template <class T>
struct Leaf {
  Strided<T> a;      ///< The panel from row `first` down. Positions count from there.
  int first, count;  ///< The leaf is the columns [first, first + count).
  int first_candidate;
  Index* pivots;
  Candidates* candidates;
  Mailbox* mailbox;  ///< It is null if this rank has the whole panel.

  __device__ T& entry(int i, int j) const { return a.data[i + (first + j) * a.col_stride]; }
};

template <class T>
struct Pivot {
  Row<T> row;
  Divisor<T> divisor;
  int position;
};

/// Finds the best candidate of all blocks, and fetches its row. Returns its position, or -1 if no
/// block has a candidate. A whole warp calls this.
template <class T>
__device__ int fetch_best(const Candidates& candidates, int column, int words, Row<T>& row) {
  const int lane = threadIdx.x;
  Packet seen[2];
  poll_packets(candidates.keys, gridDim.x, column, seen);
  PivotCandidate own;
  int block = 0;
  for (int half = 0; half < 2; ++half) {
    const PivotCandidate candidate{static_cast<long long>(seen[half].bytes()), seen[half].extra()};
    if (lane + half * warp >= gridDim.x || !candidate.beats(own)) continue;
    own = candidate;
    block = lane + half * warp;
  }
  const PivotCandidate best = best_in_warp(own);
  if (best.key < 0) return -1;
  block = __shfl_sync(whole_warp, block, __ffs(__ballot_sync(whole_warp, !best.beats(own))) - 1);
  const int position = receive_row(candidates.rows[block], words, column, row);
  return best.position < last_ordered_position ? best.position : position;
}

/// Brings the pivot of the leaf's column j into shared memory. The first warp calls this.
template <class T>
__device__ void fetch_pivot(const Leaf<T>& leaf, int j, int words, Pivot<T>& pivot) {
  const int column = leaf.first + j;
  Candidates& candidates = leaf.candidates[column % 2];
  int position = leaf.mailbox == nullptr || blockIdx.x == 0
                     ? fetch_best(candidates, column, words, pivot.row)
                     : receive_row(candidates.answer, words, column, pivot.row);
  if (leaf.mailbox != nullptr && blockIdx.x == 0) {
    // The host counts rows from the top of the panel.
    Mailbox& mailbox = *leaf.mailbox;
    send_row(pivot.row, words, position < 0 ? -1 : leaf.first + position, column, mailbox.offer);
    const int row = receive_row(mailbox.answer, words, column, pivot.row, &mailbox.is_cancelled);
    position = row < 0 ? j : row - leaf.first;
    send_row(pivot.row, row_words, position, column, candidates.answer);
  }
  if (threadIdx.x != 0) return;
  pivot.divisor = Divisor<T>::of(pivot.row[0]);
  pivot.position = position;
}

/// A thread's share of the rows that do not fit into the registers. Such a row keeps its position
/// until it becomes a pivot row, since only the leaf's top rows are ever displaced.
template <class T, int width>
struct SpilledRows {
  int first, stride;
  PivotCandidate best{};  ///< The candidate for the current column.
  bool has_pivot_row = false;

  __device__ void offer(const Leaf<T>& leaf, int i, T value) {
    if (const PivotCandidate own{key_of(value), i}; i >= leaf.first_candidate && own.beats(best))
      best = own;
  }

  __device__ void start(const Leaf<T>& leaf) {
    for (int i = first; i < leaf.a.rows; i += stride) offer(leaf, i, leaf.entry(i, 0));
  }

  __device__ bool is_pivot_row(int i, int j, const Pivot<T>& pivot, const int* chosen) {
    bool found = i == pivot.position;
    for (int k = 0; has_pivot_row && k < j; ++k) found = found || chosen[k] == i;
    has_pivot_row = has_pivot_row || found;
    return found;
  }

  /// Eliminates column j, and finds the candidate for the next. `chosen` has the earlier pivots. It
  /// loads a batch of rows before it stores any, because few threads must hide memory's latency.
  __device__ void eliminate(const Leaf<T>& leaf, int j, Pivot<T>& pivot, const int* chosen) {
    constexpr int batch = most_rows_per_thread;
    constexpr int group = std::max(width / 4, 2);
    best = {};
    for (int top = first; top < leaf.a.rows; top += batch * stride) {
      int counts[batch];  // A row has this many columns to update.
#pragma unroll
      for (int r = 0; r < batch; ++r) {
        const int i = top + r * stride;
        counts[r] = i >= leaf.a.rows || is_pivot_row(i, j, pivot, chosen) ? 0 : leaf.count - j;
      }
      T l[batch];
#pragma unroll
      for (int start = 0; start < width; start += group) {
        if (j + start >= leaf.count) break;
        T x[batch][group];
#pragma unroll
        for (int entry = 0; entry < batch * group; ++entry) {
          const int r = entry % batch;
          const int k = start + entry / batch;
          if (k < counts[r]) x[r][k - start] = leaf.entry(top + r * stride, j + k);
        }
#pragma unroll
        for (int entry = 0; entry < batch * group; ++entry) {
          const int r = entry % batch;
          const int k = start + entry / batch;
          if (k >= counts[r]) continue;
          if (k == 0) l[r] = pivot.divisor.divide(x[r][0]);
          const T value = k == 0 ? l[r] : x[r][k - start] - l[r] * pivot.row[k];
          leaf.entry(top + r * stride, j + k) = value;
          if (k == 1) offer(leaf, top + r * stride, value);
        }
      }
    }
  }
};

/// Applies the leaf's swaps to all columns of the panel. The whole grid calls this, after a
/// barrier. A thread follows one of the 2 `count` affected rows through all the swaps, and moves it
/// in `depth` columns at a time through registers. A block takes whole columns, so a block barrier
/// separates loads from stores. A row that is listed twice is moved twice, to the same place.
template <class T, int width>
__device__ void apply_swaps(const Strided<T>& a, const int* chosen, int count) {
  const int move = threadIdx.x % (2 * width);
  const int from = move % width >= count ? -1 : move < width ? move : chosen[move - width];
  int to = from;
  for (int j = 0; j < count; ++j) to = after_swap(to, j, chosen[j]);

  constexpr int depth = 16;
  constexpr int strip = depth * threads / (2 * width);
  for (Index start = blockIdx.x * strip; start < a.cols; start += gridDim.x * strip) {
    const Index first = start + threadIdx.x / (2 * width) * depth;
    const Index columns = from == to ? 0 : a.cols - first;
    T values[depth];
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (k < columns) values[k] = a.data[from + (first + k) * a.col_stride];
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < depth; ++k) {
      if (k < columns) a.data[to + (first + k) * a.col_stride] = values[k];
    }
  }
}

/// Where the leaf's rows are.
enum class Holder { first_block, all_blocks, blocks_and_memory };

template <class T, int rows, Holder holder>
__global__ void __launch_bounds__(threads) factor_leaf(Leaf<T> leaf) {
  constexpr bool spills = holder == Holder::blocks_and_memory;
  constexpr int width = width_for(sizeof(T), rows);
  struct Shared {
    PivotCandidate warp_best[threads / warp];
    Row<T> candidate_row;
    int candidate_index;
    Pivot<T> pivot;
    int chosen[width];
  };
  Shared& shared = uninitialized_shared<Shared>();
  Pivot<T>& pivot = shared.pivot;
  const int me = threadIdx.x;
  const auto row_of = [&](int r) -> int { return (blockIdx.x * rows + r) * threads + me; };
  const int count = leaf.count;
  const int all_threads = gridDim.x * threads;
  SpilledRows<T, width> spilled{static_cast<int>(rows * all_threads + my_index()), all_threads};
  if constexpr (spills) spilled.start(leaf);

  // Each step shifts the registers by one column, so that the current column is always x[r][0].
  // Unrolling the steps instead would run every instruction once, from a cold instruction cache.
  T x[rows][width];
  int position[rows];  // This is -1 for rows past the end of the panel.
#pragma unroll
  for (int r = 0; r < rows; ++r) {
    position[r] = row_of(r) < leaf.a.rows ? row_of(r) : -1;
#pragma unroll
    for (int k = 0; k < width; ++k)
      x[r][k] = position[r] >= 0 && k < count ? leaf.entry(row_of(r), k) : T(0);
  }

  const bool only_swaps = holder == Holder::first_block && blockIdx.x > 0;
#pragma unroll 1
  for (int j = 0; j < (only_swaps ? 0 : count); ++j) {
    const int left = count - j;
    const auto for_each_column_left = [&](auto visit) {
      constexpr int group = width / 4;
#pragma unroll
      for (int start = 0; start < width; start += group) {
        if (start >= left) break;
#pragma unroll
        for (int k = start; k < start + group; ++k) visit(k);
      }
    };
    const int words = RowPackets::count_for(left * sizeof(T));
    const int column = leaf.first + j;
    Candidates& candidates = leaf.candidates[column % 2];

    PivotCandidate candidate = spilled.best;
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      const PivotCandidate own{key_of(x[r][0]), position[r]};
      if (position[r] >= max(j, leaf.first_candidate) && own.beats(candidate)) candidate = own;
    }
    const int own_position = candidate.position;
    candidate = best_in_block(candidate, shared.warp_best);
    const auto copy_candidate_to = [&](Row<T>& to) {
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (position[r] != candidate.position) continue;
        shared.candidate_index = row_of(r);
        for_each_column_left([&](int k) { to[k] = x[r][k]; });
      }
    };
    if constexpr (holder == Holder::first_block) {
      if (own_position == candidate.position) {
        copy_candidate_to(pivot.row);
        pivot.divisor = Divisor<T>::of(pivot.row[0]);
        pivot.position = candidate.position;
      }
    } else {
      if (me == 0)
        candidates.keys[blockIdx.x].store(candidate.key, column,
                                          min(candidate.position, last_ordered_position));

      // Every block publishes its row before the winner is known, which hides one round trip. It
      // writes all packets, even without a candidate, so that none keeps a tag until that recurs.
      const bool has_candidate = candidate.key >= 0;
      if (has_candidate ? __any_sync(whole_warp, own_position == candidate.position) : me < warp) {
        copy_candidate_to(shared.candidate_row);
        if (spills && has_candidate && spilled.best.position == candidate.position) {
          shared.candidate_index = candidate.position;
          for (int k = 0; k < left; ++k)
            shared.candidate_row[k] = leaf.entry(candidate.position, j + k);
        }
        __syncwarp();
        send_row(shared.candidate_row, row_words, candidate.position, column,
                 candidates.rows[blockIdx.x]);
      }
      if (me < warp) fetch_pivot(leaf, j, words, pivot);
    }
    __syncthreads();

    // l_ij = a_ij / u_jj, and a_ik = a_ik - l_ij u_jk
    T l[rows];
#pragma unroll
    for (int r = 0; r < rows; ++r) {
      position[r] = after_swap(position[r], j, pivot.position);
      l[r] = pivot.divisor.divide(x[r][0]);
      if (position[r] > j) leaf.entry(row_of(r), j) = l[r];
    }
    for_each_column_left([&](int k) {
#pragma unroll
      for (int r = 0; r < rows; ++r) {
        if (k > 0) x[r][k - 1] = x[r][k] - l[r] * pivot.row[k];
      }
    });
    if constexpr (spills) spilled.eliminate(leaf, j, pivot, shared.chosen);
    // The winner's block writes the row of U, and every block records the pivot's position.
    if (const int k = threads - 1 - me; k < left) {
      if (pivot.position == candidate.position)
        leaf.entry(shared.candidate_index, j + k) = pivot.row[k];
      if (k == 0) shared.chosen[j] = pivot.position;
    }
  }

  __syncthreads();
  if (blockIdx.x == 0 && me < count)
    leaf.pivots[leaf.first + me] = leaf.first + shared.chosen[me] + 1;
  cooperative_groups::this_grid().sync();
  if (only_swaps) {
    if (me < count) shared.chosen[me] = leaf.pivots[leaf.first + me] - leaf.first - 1;
    __syncthreads();
  }
  apply_swaps<T, width>(leaf.a, shared.chosen, count);
}

template <class T, Holder holder>
auto kernel_for(int rows_per_thread) {
  return rows_per_thread == 1   ? factor_leaf<T, 1, holder>
         : rows_per_thread == 2 ? factor_leaf<T, 2, holder>
                                : factor_leaf<T, most_rows_per_thread, holder>;
}

}  // namespace

LuLeaves plan_lu_leaves(const Block& panel, bool is_shared, int multiprocessors) {
  const Index limit = std::clamp(multiprocessors / 2, 1, most_blocks);
  const auto rows_for = [&](Index blocks) {
    int rows = 1;
    while (rows < most_rows_per_thread && panel.rows > blocks * threads * rows) rows *= 2;
    return rows;
  };
  // Leaves of under 32 columns would lose more by their launches than one block gains.
  const bool is_in_first_block = !is_shared && panel.rows <= threads * most_rows_per_thread &&
                                 width_for(size_of(panel.type), rows_for(1)) >= 32;
  const int rows = rows_for(is_in_first_block ? 1 : limit);
  const Index blocks = ceil_div(panel.rows, threads * rows);
  // A spilled row is read and written for each column, so mostly spilled leaves are narrower.
  const int narrowing = blocks > 8 * limit ? 4 : blocks > 2 * limit ? 2 : 1;
  const Index width = std::max(width_for(size_of(panel.type), rows) / narrowing, 2);
  return {rows, width, is_in_first_block,
          narrow(std::min(std::max<Index>(blocks, fewest_blocks), limit))};
}

Index lu_leaf_scratch_bytes() { return 2 * sizeof(Candidates); }

void launch_lu_leaf(cudaStream_t stream, const Getrf& op, const LuLeaves& leaves, Range columns,
                    Mailbox* mailbox) {
  const Index resident_rows = Index{leaves.blocks} * threads * leaves.rows_per_thread;
  narrow(op.a.rows + resident_rows);  // This throws unless the kernel's ints can count the rows.
  if (columns.begin == 0 && !leaves.is_in_first_block)
    check(cudaMemsetAsync(op.scratch.data, 0, lu_leaf_scratch_bytes(), stream));
  launch_for(op.a.type, [&]<class T>(T) {
    const int rows = leaves.rows_per_thread;
    const auto kernel = op.a.rows - columns.begin > resident_rows
                            ? factor_leaf<T, most_rows_per_thread, Holder::blocks_and_memory>
                        : leaves.is_in_first_block ? kernel_for<T, Holder::first_block>(rows)
                                                   : kernel_for<T, Holder::all_blocks>(rows);
    const Index first_candidate = op.exchange != nullptr ? op.exchange->first_candidate() : 0;
    Leaf<T> leaf{Strided<T>(op.a.rows_from(columns.begin)),
                 narrow(columns.begin),
                 narrow(columns.size()),
                 narrow(first_candidate - columns.begin),
                 op.pivots.as<Index>(),
                 op.scratch.as<Candidates>(),
                 mailbox};
    void* arguments[] = {&leaf};
    check(cudaLaunchCooperativeKernel(reinterpret_cast<void*>(kernel), leaves.blocks, threads,
                                      arguments, 0, stream));
  });
}

}  // namespace rubato::local::cuda
