#include "io/staged_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <random>

#include "io/system_error.hpp"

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

/// The same for every attempt at one target, and short however long its name is.
std::string prefix_for(const fs::path& target) {
  return concat(".rubato-", std::hex, std::hash<std::string>{}(target.filename()) >> 32U, '-');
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
  staged_ = target_.parent_path() /
            concat(prefix_for(target_), std::hex, std::random_device{}(), ".part");
  descriptor_ = ::open(staged_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) throw_system_error(name_, "write", errno);
  // A private file stays private. Some file systems have no modes, so this may fail.
  if (exists) ::fchmod(descriptor_, (older.st_mode & 0777U) | S_IWUSR);
}

StagedFile::~StagedFile() {
  ::close(descriptor_);
  if (!committed_) ::unlink(staged_.c_str());
}

void StagedFile::remove_abandoned(const std::string& target) {
  std::error_code ignored;
  // Links that go in a circle have no end to follow.
  if (fs::status(target, ignored).type() == fs::file_type::none) return;
  const fs::path path = follow_links(target);
  for (fs::directory_iterator file(path.parent_path() / ".", ignored);
       file != fs::directory_iterator(); file.increment(ignored)) {
    const std::string name = file->path().filename();
    // Open MPI keeps files of its own beside one that it writes, under longer names.
    if (name.starts_with(prefix_for(path))) fs::remove(file->path(), ignored);
  }
}

void StagedFile::require_space(Index bytes) const {
  struct statvfs disk {};
  if (::fstatvfs(descriptor_, &disk) != 0 || disk.f_blocks == 0) return;
  const double free = static_cast<double>(disk.f_bavail) * static_cast<double>(disk.f_frsize);
  if (static_cast<double>(bytes) <= free) return;
  throw IoError(concat(name_, ": cannot write: it needs ", byte_text(static_cast<double>(bytes)),
                       ", and the disk has ", byte_text(free), " free"));
}

void StagedFile::append(std::string_view text) {
  while (!text.empty()) {
    const ssize_t written = ::write(descriptor_, text.data(), text.size());
    if (written < 0 && errno != EINTR) throw_system_error(name_, "write", errno);
    if (written > 0) text.remove_prefix(written);
  }
}

void StagedFile::commit() {
  if (::fsync(descriptor_) != 0 || ::rename(staged_.c_str(), target_.c_str()) != 0) {
    throw_system_error(name_, "write", errno);
  }
  committed_ = true;
  // The new name too must outlast a loss of power. Some file systems cannot do this.
  const int folder =
      ::open((target_.parent_path() / ".").c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  if (folder < 0) return;
  ::fsync(folder);
  ::close(folder);
}

}  // namespace rubato::io
