#include "bench/survey/process.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <fstream>

#include "support/text.hpp"

namespace rubato::bench {

namespace {

// With a launcher's variables, the child's MPI_Init would try to join this job. The user's own MPI
// settings stay.
std::vector<char*> environment_outside_job() {
  constexpr std::array prefixes{
      "PMI_",         "PMIX_",          "SLURM_",        "OMPI_COMM_WORLD_",
      "OMPI_APP_CTX", "OMPI_MCA_orte_", "OMPI_MCA_pmix", "OMPI_MCA_ess"};
  std::vector<char*> kept;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const auto matches = [&](const char* prefix) {
      return std::string_view(*entry).starts_with(prefix);
    };
    if (std::ranges::none_of(prefixes, matches)) kept.push_back(*entry);
  }
  kept.push_back(nullptr);
  return kept;
}

std::string last_line_of(const std::string& path) {
  std::ifstream file(path);
  std::string last;
  for (std::string line; std::getline(file, line);) {
    if (!line.empty()) last = line;
  }
  return last;
}

}  // namespace

WorkFolder::WorkFolder() {
  const char* const parent = std::getenv("TMPDIR");
  std::string name = concat(parent != nullptr ? parent : "/var/tmp", "/rubato-bench-XXXXXX");
  if (::mkdtemp(name.data()) == nullptr)
    throw IoError(concat("cannot create ", name, ": ", std::strerror(errno)));
  path_ = name;
}

WorkFolder::~WorkFolder() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

void WorkFolder::run(std::vector<std::string> command) const {
  std::vector<char*> arguments(command.size() + 1);
  std::ranges::transform(command, arguments.begin(), [](std::string& word) { return word.data(); });
  const std::string log = file("output.txt");

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  ::posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, log.c_str(),
                                     O_WRONLY | O_CREAT | O_TRUNC, 0600);
  ::posix_spawn_file_actions_adddup2(&actions, STDOUT_FILENO, STDERR_FILENO);
  pid_t child = 0;
  const int error = ::posix_spawnp(&child, arguments.front(), &actions, nullptr, arguments.data(),
                                   environment_outside_job().data());
  ::posix_spawn_file_actions_destroy(&actions);
  if (error != 0)
    throw IoError(concat("cannot start ", command.front(), ": ", std::strerror(error)));

  int status = -1;
  while (::waitpid(child, &status, 0) < 0 && errno == EINTR) {
  }
  if (status != 0) throw IoError(concat(command.front(), " failed: ", last_line_of(log)));
}

std::string rubato_program() {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename("rubato");
}

}  // namespace rubato::bench
