// Converts the C interface's options and problems to those of C++.
#pragma once

#include <memory>

#include "bindings/c/arguments.hpp"

namespace rubato::c {

/// Returns the settings of a handle, which may be empty. Throws if one was rejected earlier.
Options options_from(rubato_options handle);

RankOptions rank_options_from(const rubato_rank_options& requested);
Problem problem_from(const rubato_problem& requested);

/// Owns the observers of one call. Their addresses survive a move.
class Observers {
 public:
  explicit Observers(const rubato_observers& requested);

  const std::vector<Observer*>& list() const { return list_; }
  std::optional<TimeSpent> spent() const { return account_ ? account_->spent() : std::nullopt; }

 private:
  std::vector<Observer*> list_;
  std::unique_ptr<Observer> callback_;
  std::unique_ptr<TimeAccount> account_;
};

/// A factorization's options, and the observers that they point to.
class FactorSettings {
 public:
  explicit FactorSettings(const rubato_factor_options& requested);

  const FactorOptions& options() const { return options_; }
  std::optional<TimeSpent> spent() const { return observers_.spent(); }

 private:
  Observers observers_;
  FactorOptions options_;
};

}  // namespace rubato::c
