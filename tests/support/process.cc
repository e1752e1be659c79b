#include "tandem/tests/support/process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "gtest/gtest.h"
#include "tandem/tests/support/files.h"

namespace tandem::test {

Process::Process(std::vector<std::string> words,
                 const std::filesystem::path& folder)
    : output_(NewFolder()) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO,
                                   (output_ / "stdout").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawn_file_actions_addopen(&actions, STDERR_FILENO,
                                   (output_ / "stderr").c_str(),
                                   O_WRONLY | O_CREAT, 0600);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP);

  // posix_spawn itself can change the folder only from glibc 2.29 on.
  words.insert(words.begin(),
               {"/bin/sh", "-c", R"(cd "$0" && exec "$@")", folder.string()});
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  const int error =
      posix_spawn(&pid_, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw std::runtime_error(std::strerror(error));
}

Process::~Process() {
  if (status_) return;
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

int Process::Wait() {
  EXPECT_TRUE(Eventually([this] {
    int status = 0;
    if (!status_ && waitpid(pid_, &status, WNOHANG) == pid_)
      status_ = WIFEXITED(status) ? WEXITSTATUS(status) : -WTERMSIG(status);
    return status_.has_value();
  })) << "it is still running, and has said:\n"
      << Stderr();
  return status_.value_or(-1);
}

std::string Process::Stdout() const { return ReadFile(output_ / "stdout"); }
std::string Process::Stderr() const { return ReadFile(output_ / "stderr"); }

bool IsRunning(int64_t pid) {
  const std::string status = ReadFile(absl::StrCat("/proc/", pid, "/status"));
  return !status.empty() && !absl::StrContains(status, "State:\tZ");
}

}  // namespace tandem::test
