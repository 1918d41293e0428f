// A file that appears whole or not at all: written under a hidden name beside its target, and
// renamed once it is on the disk. It belongs to one rank.
#pragma once

#include <filesystem>
#include <string>
#include <string_view>

#include "rubato/types.hpp"

namespace rubato::io {

class StagedFile {
 public:
  /// Throws InvalidArgument if the target cannot be written.
  explicit StagedFile(std::string target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Removes the file unless it was committed.
  ~StagedFile();

  /// Removes what killed runs have left of a target, which no other may be writing.
  static void remove_abandoned(const std::string& target);

  /// Where the file lies until it is committed.
  std::string path() const { return staged_; }

  /// Throws IoError if the disk has less room.
  void require_space(Index bytes) const;

  void append(std::string_view text);
  void commit();

 private:
  std::string name_;
  std::filesystem::path target_;  ///< With links followed, so that they stay links.
  std::filesystem::path staged_;
  int descriptor_ = -1;
  bool committed_ = false;
};

}  // namespace rubato::io
