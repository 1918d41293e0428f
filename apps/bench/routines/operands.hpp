// The matrix under test: a master copy that is generated once, and a work copy that runs overwrite.
#pragma once

#include <optional>
#include <string>
#include <utility>

#include "bench/harness/matrices.hpp"
#include "bench/harness/matrix_names.hpp"
#include "rubato/io.hpp"
#include "rubato/operations.hpp"

namespace rubato::bench {

template <Scalar T>
class Operands {
 public:
  Operands(const Context& context, const Layout& layout, Memory memory, std::string name)
      : name_(std::move(name)),
        work_(context, layout, memory),
        master_(make_master(context, layout, memory)) {
    generate(name_, master_);
  }

  const std::string& name() const { return name_; }
  const Matrix<T>& master() const { return master_; }
  const Matrix<T>& work() const { return work_; }

  /// Loads another matrix into the same memory, because pinning new memory takes longer than a run.
  /// Returns false, and changes nothing, if the shape differs.
  bool reuse_for(const std::string& name, Index m, Index n) {
    if (m != work_.rows() || n != work_.cols()) return false;
    system_.reset();
    if (name != name_) generate(name_ = name, master_);
    return true;
  }

  /// A random X and its product B = A X, both in the work matrix's memory.
  struct System {
    Matrix<T> x;
    Matrix<T> b;
  };

  /// Collective. Returns a system with `nrhs` columns, which is kept for later runs.
  const System& system(Index nrhs) const {
    if (system_ && system_->x.cols() == nrhs) return *system_;
    const System made{zeros_like(work_, work_.cols(), nrhs), zeros_like(work_, work_.rows(), nrhs)};
    read_matrix(random_matrix(work_.cols(), nrhs), made.x);
    gemm(Op::none, Op::none, T(1), master_, made.x, T(0), made.b);
    return system_.emplace(made);
  }

  void restore() const { copy(master_, work_); }

  /// Returns the master as the input of a timed call. It is copied if the work matrix, which gets
  /// the output, is in another kind of memory.
  Matrix<T> input() const {
    return master_.memory() == work_.memory() ? master_ : master_.clone(work_.memory());
  }

  /// Frees device memory by moving the master to the host. Returns false if it is not
  /// on the device.
  bool move_master_to_host() {
    if (master_.memory() != Memory::device) return false;
    master_ = master_.clone(Memory::pinned);
    return true;
  }

 private:
  static Matrix<T> make_master(const Context& context, const Layout& layout, Memory memory) {
    try {
      return {context, layout, memory};
    } catch (const OutOfMemory&) {
      if (memory != Memory::device) throw;
      return {context, layout, Memory::pinned};
    }
  }

  std::string name_;
  Matrix<T> work_;
  Matrix<T> master_;
  mutable std::optional<System> system_;
};

}  // namespace rubato::bench
