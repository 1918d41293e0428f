// One rank's access to a file that other ranks read or write at other offsets.
//
// No member is collective. The file is opened on first use, so a rank with nothing to do need not
// be able to see it.
#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <string>

#include "dist/comm/communicator.hpp"
#include "io/file/staged_file.hpp"
#include "local/cpu/thread_pool.hpp"
#include "support/file_descriptor.hpp"

namespace rubato::io {

class SharedFile {
 public:
  /// The file must exist. Messages call it `name`.
  SharedFile(std::string path, std::string name) : path_(std::move(path)), name_(std::move(name)) {}

  /// One object either reads or writes, never both. Both throw IoError on this rank only.
  void read(Index offset, std::span<std::byte> bytes);
  void write(Index offset, std::span<const std::byte> bytes);

  /// Divides a large read among the pool's threads, because one copies only a few GB/s.
  void read(Index offset, std::span<std::byte> bytes, local::cpu::ThreadPool& pool);

  const std::string& path() const { return path_; }

  /// Returns once what this rank wrote is on the disk.
  void finish_writing() const;

 private:
  void open(int flags);
  [[noreturn]] void fail(const char* verb, int code, const char* advice = "") const;

  std::string path_;
  std::string name_;
  local::FileDescriptor file_;
};

/// Collective. Stages a file of at least `bytes`, and calls `write` on every rank to write its
/// part. Rank 0 gets the file, and must commit it. The others get null.
std::unique_ptr<StagedFile> stage_shared(const dist::Communicator& comm, const std::string& target,
                                         Index bytes,
                                         const std::function<void(SharedFile&)>& write);

}  // namespace rubato::io
