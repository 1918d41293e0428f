// An output file that appears atomically. It is written under a hidden name beside its target, and
// renamed once it is on the disk. Only one rank owns it.
#pragma once

#include <filesystem>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "io/file/lock_file.hpp"
#include "rubato/types.hpp"

namespace rubato::io {

class StagedFile {
 public:
  /// Removes any staged files that killed runs have left for this target. Throws InvalidArgument if
  /// the target cannot be written.
  explicit StagedFile(std::string target);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;

  /// Removes the file unless it was committed.
  ~StagedFile();

  /// Returns the file's temporary path, which is valid until the commit.
  std::string path() const { return staged_; }

  /// Returns the path of the lock file that tells other runs that a staged file is in use. The lock
  /// cannot be on the staged file itself, because on SMB it would block the other ranks' writes.
  static std::string lock_path(const std::string& staged) { return staged + ".lock"; }

  /// Throws IoError if the disk has less free space, or `ulimit -f` allows less.
  void require_space(Index bytes) const;

  void append(std::string_view text);
  void commit();

  /// Replaces all targets or none. The old target of each file but the last is kept for a rollback,
  /// as a hard link or, on a file system without hard links, as a copy.
  static void commit_all(std::span<const std::unique_ptr<StagedFile>> files);

 private:
  void sync() const;
  std::string backup_path() const { return path() + ".old"; }
  /// Keeps the old target for `roll_back`, and notes whether there is one.
  void back_up();
  void roll_back() const;
  void rename();
  void finish();

  std::string name_;              ///< The target as the user named it, for messages.
  std::filesystem::path target_;  ///< Symbolic links are resolved, so the commit keeps them.
  std::filesystem::path staged_;
  std::optional<LockFile> lock_;
  std::optional<RemovedOnSignal> on_signal_;
  int fd_ = -1;
  bool committed_ = false;
  bool has_backup_ = false;
};

}  // namespace rubato::io
