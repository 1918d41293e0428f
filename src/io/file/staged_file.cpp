#include "io/file/staged_file.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <random>
#include <vector>

#include "io/file/system_error.hpp"

namespace rubato::io {

namespace fs = std::filesystem;

namespace {

// Unlike fs::canonical, this also follows a link to a file that is not there yet.
fs::path follow_links(fs::path path) {
  std::error_code not_a_link;
  while (true) {
    const fs::path next = fs::read_symlink(path, not_a_link);
    if (not_a_link) return path;
    path = path.parent_path() / next;
  }
}

/// Returns the prefix of a target's staged files. It is the same in every run, and is short however
/// long the target's name is.
std::string prefix_for(const fs::path& target) {
  return concat(".rubato-", std::hex, std::hash<std::string>{}(target.filename()) >> 32U, '-');
}

constexpr std::string_view staged_suffix = ".part";

/// Removes the files that killed runs have left for a target. Their names all begin with a staged
/// file's name.
void remove_abandoned(const fs::path& target) {
  const std::string prefix = prefix_for(target);
  std::error_code ignored;
  std::vector<std::string> found;
  for (fs::directory_iterator file(target.parent_path() / ".", ignored);
       file != fs::directory_iterator(); file.increment(ignored)) {
    if (file->path().filename().string().starts_with(prefix)) found.push_back(file->path());
  }
  for (const std::string& file : found) {
    const std::string staged = file.substr(0, file.rfind(staged_suffix)).append(staged_suffix);
    try {
      const LockFile lock(StagedFile::lock_path(staged), file);
      if (lock.state() != LockFile::State::busy && !lock.is_at(file)) fs::remove(file, ignored);
    } catch (const Error&) {
      continue;  // The file may belong to another user.
    }
  }
}

}  // namespace

StagedFile::StagedFile(std::string target) : name_(std::move(target)) {
  require(!name_.empty(), "the name of an output file is empty");
  struct stat older {};
  const bool exists = ::stat(name_.c_str(), &older) == 0;
  if (!exists && errno != ENOENT) throw_system_error(name_, "write", errno);
  require(!exists || S_ISREG(older.st_mode), name_, ": cannot write: not a regular file");
  if (exists && ::access(name_.c_str(), W_OK) != 0) throw_system_error(name_, "write", errno);

  target_ = follow_links(name_);
  remove_abandoned(target_);
  // Another run's `remove_abandoned` may take the new lock first. Then try another name.
  do {
    staged_ = target_.parent_path() /
              concat(prefix_for(target_), std::hex, std::random_device{}(), staged_suffix);
  } while (lock_.emplace(lock_path(staged_), name_).state() == LockFile::State::busy);
  on_signal_.emplace(staged_);
  const CleanupDeferred deferred;
  fd_ = ::open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (fd_ < 0) throw_system_error(name_, "write", errno);
  // Keep the old file's permissions. Some file systems have no modes, so a failure is ignored.
  if (exists) ::fchmod(fd_, (older.st_mode & 0777U) | S_IWUSR);
}

StagedFile::~StagedFile() {
  ::close(fd_);
  if (!committed_) ::unlink(staged_.c_str());
}

void StagedFile::require_space(Index bytes) const {
  const auto require_at_most = [&](double most, const char* before, const char* after) {
    if (static_cast<double>(bytes) <= most) return;
    throw IoError(concat(name_, ": cannot write: it needs ", byte_text(static_cast<double>(bytes)),
                         ", and ", before, byte_text(most), after));
  };
  if (rlimit limit{}; ::getrlimit(RLIMIT_FSIZE, &limit) == 0)
    require_at_most(static_cast<double>(limit.rlim_cur), "ulimit -f allows ", "");
  if (struct statvfs disk{}; ::fstatvfs(fd_, &disk) == 0 && disk.f_blocks != 0) {
    require_at_most(static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize),
                    "the disk has ", " free");
  }
}

void StagedFile::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(fd_, text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_system_error(name_, "write", errno);
    if (written > 0) text.remove_prefix(written);
  }
}

void StagedFile::commit() {
  sync();
  rename();
  finish();
}

void StagedFile::commit_all(std::span<const std::unique_ptr<StagedFile>> files) {
  for (const auto& file : files) file->sync();
  {
    const CleanupDeferred deferred;
    const auto remove_backups = [&] {
      for (const auto& file : files) ::unlink(file->backup_path().c_str());
    };
    try {
      for (const auto& file : files) {
        if (file != files.back()) file->back_up();
      }
      for (const auto& file : files) file->rename();
    } catch (const Error&) {
      for (const auto& file : files) file->roll_back();
      remove_backups();
      throw;
    }
    remove_backups();
  }
  for (const auto& file : files) file->finish();
}

void StagedFile::back_up() {
  std::error_code error;
  fs::create_hard_link(target_, backup_path(), error);
  if (error == std::errc::no_such_file_or_directory) return;
  if (error) fs::copy_file(target_, backup_path(), error);
  if (error) throw_system_error(name_, "write", error.value());
  has_backup_ = true;
}

void StagedFile::roll_back() const {
  std::error_code ignored;
  if (committed_ && has_backup_) fs::rename(backup_path(), target_, ignored);
  if (committed_ && !has_backup_) fs::remove(target_, ignored);
}

void StagedFile::sync() const {
  if (::fsync(fd_) != 0) throw_system_error(name_, "write", errno);
}

void StagedFile::rename() {
  if (::rename(staged_.c_str(), target_.c_str()) != 0) throw_system_error(name_, "write", errno);
  committed_ = true;
}

void StagedFile::finish() {
  lock_.reset();
  // Sync the folder, so that the rename too survives a power loss. Some file systems
  // cannot do this.
  const int folder =
      ::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

}  // namespace rubato::io
