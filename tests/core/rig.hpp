// Contexts to test on, and matrices placed on them in every way that a caller could.
#pragma once

#include <gtest/gtest.h>

#include "api/access.hpp"
#include "core/dense.hpp"
#include "dist/context/runtime.hpp"
#include "rubato/rubato.hpp"
#include "support/world.hpp"

namespace rubato::test {

using Scalars = testing::Types<float, double, std::complex<float>, Complex>;

// The program that the shared tests are linked into defines these: for the CPU and the checked back
// ends, or for a real GPU.

struct Scale {
  int rounds;
  Index size;
  Index block;
  Index fast_block;  ///< Wide enough to take all the fast paths.
};

Scale scale();
Context random_context(Random& random);

/// One of each kind, on the squarest grid.
std::vector<Context> typical_contexts();

/// Why the shared tests cannot run here, if they cannot.
std::string obstacle();

class Solvers : public testing::Test {
 protected:
  void SetUp() override {
    if (const std::string reason = obstacle(); !reason.empty()) GTEST_SKIP() << reason;
  }

  /// Calls `round(context, random)` with a new seed each time.
  template <class Round>
  static void repeat(Round round, int rounds = scale().rounds) {
    const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
    const auto first = std::hash<std::string>{}(concat(test.test_suite_name(), test.name())) % 1000;
    for (int number = 0; number < rounds; ++number) {
      const auto seed = static_cast<unsigned>(1000 * first + number);
      Random random(seed);
      const Context context = random_context(random);
      SCOPED_TRACE(concat("seed ", seed, ", grid ", to_string(context.grid())));
      round(context, random);
    }
  }
};

inline Index random_size(Random& random) {
  return random.chance(8) ? random.between(0, 2) : random.between(3, scale().size);
}

inline FactorOptions random_options(const Context& context, Random& random) {
  FactorOptions options;
  if (!random.chance(4)) options.block = random.between(scale().block / 16 + 1, scale().block);
  if (context.backend() == Backend::cuda) {
    options.panel = random.one_of({PanelPlacement::host, PanelPlacement::device});
  }
  return options;
}

template <Scalar T>
Dense gather(const Matrix<T>& a) {
  const Matrix<T> host = a.clone(Memory::host);
  Dense whole{a.rows(), a.cols()};
  for (Index j = 0; j < a.local_cols(); ++j) {
    for (Index i = 0; i < a.local_rows(); ++i) {
      whole(a.row_axis().global(i), a.col_axis().global(j)) = host.local(i, j);
    }
  }
  runtime_of(a.context()).comm().sum(std::span(whole.entries));
  return whole;
}

template <Scalar T>
Matrix<T> distribute(const Context& context, const Dense& a, Index block,
                     Memory memory = Memory::host) {
  Matrix<T> result(context, {a.rows, a.cols, block, block}, memory);
  result.fill([&](Index i, Index j) { return narrowed<T>(a(i, j)); });
  return result;
}

/// Marks entries that must be neither read nor written. NaN shows a read, and a number a write.
inline double random_sentinel(Random& random) { return random.chance(2) ? std::nan("") : 1234.5; }

inline bool is_sentinel(Complex value, double sentinel) {
  return std::isnan(sentinel) ? std::isnan(value.real()) : value == sentinel;
}

inline Memory random_memory(const Context& context, Random& random) {
  if (random.chance(8)) return Memory::scratch;
  if (context.backend() == Backend::cpu) return Memory::host;
  return random.one_of({Memory::host, Memory::pinned, Memory::device, Memory::device});
}

/// A matrix inside a larger one of sentinels, with random blocks, source, memory and storage order.
/// It fails the test if anything around it has changed by the time it is destroyed.
template <Scalar T>
class Placed {
 public:
  /// Half of the time it is in square blocks of `block`, if that is given, so as to need no copy.
  Placed(const Context& context, Random& random, const Dense& a, std::optional<Index> block = {},
         std::optional<Memory> memory = {})
      : Placed(context, random, a, random.chance(2) ? block.value_or(0) : 0,
               memory.value_or(random_memory(context, random)), random.chance(4)) {}
  Placed(const Placed&) = delete;

  ~Placed() {
    if (std::uncaught_exceptions() > 0) return;
    const Dense all = gather(frame_);
    Index touched = 0;
    for (Index j = 0; j < all.cols; ++j) {
      for (Index i = 0; i < all.rows; ++i)
        touched += !is_inside(i, j) && !is_sentinel(all(i, j), sentinel_);
    }
    EXPECT_EQ(touched, 0) << "entries outside the sub-matrix have changed";
  }

  const Matrix<T>& operator*() const { return matrix_; }

 private:
  Placed(const Context& context, Random& random, const Dense& a, Index block, Memory memory,
         bool transposed)
      : sentinel_(random_sentinel(random)),
        top_(random.chance(2) ? 0 : random.between(1, scale().block)),
        left_(block > 0 ? top_ : random.between(0, 3)),
        frame_(make_frame(context, random, a.rows + top_ + 1, a.cols + left_ + 1, block, memory,
                          transposed)),
        matrix_(frame_.submatrix(top_, left_, a.rows, a.cols)) {
    frame_.fill([&](Index i, Index j) {
      return narrowed<T>(is_inside(i, j) ? a(i - top_, j - left_) : sentinel_);
    });
  }

  static Matrix<T> make_frame(const Context& context, Random& random, Index m, Index n, Index block,
                              Memory memory, bool transposed) {
    const auto size = [&] { return block > 0 ? block : random.between(1, scale().block); };
    const auto source = [&](int ranks) { return narrow(random.between(0, ranks - 1)); };
    const Layout layout{transposed ? n : m,          transposed ? m : n,         size(), size(),
                        source(context.grid().rows), source(context.grid().cols)};
    const Matrix<T> frame(context, layout, memory);
    return transposed ? frame.transposed() : frame;
  }

  bool is_inside(Index i, Index j) const {
    return i >= top_ && i < top_ + matrix_.rows() && j >= left_ && j < left_ + matrix_.cols();
  }

  double sentinel_;
  Index top_;
  Index left_;
  Matrix<T> frame_;
  Matrix<T> matrix_;
};

/// The message of the `Expected` that `call` must throw, which must be the same on all ranks.
template <class Expected, class Call>
std::string error_of(Call call) {
  std::string message;
  try {
    call();
    ADD_FAILURE() << "nothing was thrown";
  } catch (const Expected& error) {
    message = error.what();
  }
  for (const std::string& other : dist::Communicator::duplicate(MPI_COMM_WORLD).gather(message)) {
    EXPECT_EQ(other, message);
  }
  return message;
}

inline testing::AssertionResult mentions(const std::string& text, const std::string& part) {
  if (text.find(part) != std::string::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

}  // namespace rubato::test
