// Runs other programs, in a temporary folder that holds their files.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

namespace rubato::bench {

/// A new folder under TMPDIR, which is removed with its contents.
class WorkFolder {
 public:
  WorkFolder();
  ~WorkFolder();
  WorkFolder(const WorkFolder&) = delete;
  WorkFolder& operator=(const WorkFolder&) = delete;

  std::string file(const std::string& name) const { return path_ / name; }

  /// Runs a program as a job of its own, outside this MPI job, and waits for it. Throws IoError,
  /// with the last line of the program's output, unless it succeeds.
  void run(std::vector<std::string> command) const;

 private:
  std::filesystem::path path_;
};

/// Returns the path of the `rubato` program that lies beside this one.
std::string rubato_program();

}  // namespace rubato::bench
