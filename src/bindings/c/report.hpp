// The C interface's report, which holds numbers and texts by name.
#pragma once

#include <list>
#include <map>
#include <string>

#include "rubato/solve.hpp"
#include "rubato/trace.hpp"

namespace rubato::c {

class Report {
 public:
  /// Sets the entries that a factorization and a whole solve have in common, for an m x n matrix.
  /// It may be called again, and the texts that it replaces stay valid.
  void describe(const Context& context, Index m, Index n, const SolveReport& report);

  /// Each of these sets the entries of one part.
  void describe(const Plan& plan);
  void describe(const std::optional<Energy>& energy, int rank);
  void describe(const std::optional<PowerReport>& power, int rank);
  void describe(const std::optional<TimeSpent>& spent);

  void set(const std::string& name, std::optional<double> number);
  void set_text(const std::string& name, const std::string& text);

  /// If there is no such entry, these throw InvalidArgument with a list of the valid names.
  double number(const char* name) const;
  const char* text(const char* name) const;

 private:
  std::map<std::string, double> numbers_;
  std::map<std::string, std::list<std::string>> texts_;  ///< Each list ends with the current text.
};

/// Returns the texts with a newline after each.
std::string as_lines(const std::vector<std::string>& texts);

}  // namespace rubato::c
