#include "io/file/shared_file.hpp"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/vfs.h>
#include <unistd.h>

#include <cerrno>
#include <system_error>

#include "dist/comm/agreement.hpp"

namespace rubato::io {

namespace {

/// Linux's NFS client may widen a write to its whole page, and so overwrite the bytes of another
/// node. It never widens a synchronous write.
int flags_for_writing(const std::string& path) {
  struct statfs system {};
  const bool is_nfs = ::statfs(path.c_str(), &system) == 0 && system.f_type == NFS_SUPER_MAGIC;
  return is_nfs ? O_WRONLY | O_DSYNC : O_WRONLY;
}

}  // namespace

void SharedFile::read(Index offset, std::span<std::byte> bytes) {
  if (bytes.empty()) return;
  if (!file_) open(O_RDONLY);
  const int code = file_.read_at(offset, bytes);
  if (code == ENODATA) throw IoError(name_ + ": changed while it was being read");
  if (code != 0) fail("read", code);
}

void SharedFile::read(Index offset, std::span<std::byte> bytes, local::cpu::ThreadPool& pool) {
  if (!file_ && !bytes.empty()) open(O_RDONLY);
  pool.run(pool.workers_for(std::ssize(bytes), 1 << 20), [&](const local::cpu::Worker& worker) {
    const local::Range mine = worker.range_of({0, std::ssize(bytes)});
    read(offset + mine.begin, bytes.subspan(mine.begin, mine.size()));
  });
}

void SharedFile::write(Index offset, std::span<const std::byte> bytes) {
  if (bytes.empty()) return;
  if (!file_) open(flags_for_writing(path_));
  if (const int code = file_.write_at(offset, bytes); code != 0) fail("write", code);
}

void SharedFile::finish_writing() const {
  if (file_ && ::fsync(file_.get()) != 0) fail("write", errno);
}

void SharedFile::open(int flags) {
  file_ = local::FileDescriptor(::open(path_.c_str(), flags | O_CLOEXEC));
  if (!file_) fail("open", errno, " (every rank must see its folder)");
}

void SharedFile::fail(const char* verb, int code, const char* advice) const {
  throw IoError(
      concat(name_, ": cannot ", verb, ": ", std::generic_category().message(code), advice));
}

std::unique_ptr<StagedFile> stage_shared(const dist::Communicator& comm, const std::string& target,
                                         Index bytes,
                                         const std::function<void(SharedFile&)>& write) {
  std::unique_ptr<StagedFile> staged;
  std::string path;
  dist::on_root(comm, [&] {
    staged = std::make_unique<StagedFile>(target);
    staged->require_space(bytes);
    path = staged->path();
  });
  comm.broadcast(path, 0);
  // Once a signal has ended one rank, the launcher may kill rank 0 before its handler has run.
  // Every rank therefore registers the temporary files for removal.
  const RemovedOnSignal entries(path);
  const RemovedOnSignal lock(StagedFile::lock_path(path));
  SharedFile file(path, target);
  write(file);
  dist::agree_on(comm, [&] { file.finish_writing(); });
  return staged;
}

}  // namespace rubato::io
