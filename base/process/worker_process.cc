#include "tandem/base/process/worker_process.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <thread>
#include <utility>

#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"
#include "tandem/base/interpreter.h"
#include "tandem/base/process/openmp.h"
#include "tandem/base/registry.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

// A worker's command line is: PROGRAM --tandem-worker ROLE LIFELINE_FD
// ARGUMENT...
constexpr std::string_view kWorkerFlag = "--tandem-worker";
constexpr size_t kFixedArguments = 4;

// SIGKILL cannot be refused, but a process stuck in a driver or a network file
// system may be slow.
constexpr double kReapSeconds = 10;

std::atomic<bool> may_spawn = false;

Registry<WorkerMain>& Roles() {
  static auto* const roles = new Registry<WorkerMain>("worker role");
  return *roles;
}

// PR_SET_PDEATHSIG will not do: it fires when the spawning thread ends, not the
// process.
void ExitWhenClosed(int lifeline) {
  fcntl(lifeline, F_SETFD, FD_CLOEXEC);
  std::thread([lifeline] {
    char byte = 0;
    while (read(lifeline, &byte, 1) < 0 && errno == EINTR) {
    }
    std::_Exit(1);
  }).detach();
}

std::vector<std::string> EnvironmentWith(
    const WorkerProcess::Variables& defaults) {
  const WorkerProcess::Variables set =
      CurrentInterpreter().value_or(Interpreter()).variables;
  std::vector<std::string> all;
  for (char* const* variable = environ; *variable != nullptr; ++variable) {
    if (!set.contains(std::string(*variable, std::strcspn(*variable, "="))))
      all.emplace_back(*variable);
  }
  for (const auto& [name, value] : set)
    all.push_back(absl::StrCat(name, "=", value));
  for (const auto& [name, value] : defaults) {
    if (std::getenv(name.c_str()) == nullptr)
      all.push_back(absl::StrCat(name, "=", value));
  }
  return all;
}

// As exec takes them.
std::vector<char*> Pointers(std::vector<std::string>& texts) {
  std::vector<char*> pointers;
  pointers.reserve(texts.size() + 1);
  for (std::string& text : texts) pointers.push_back(text.data());
  pointers.push_back(nullptr);
  return pointers;
}

absl::Status RunWorker(std::span<const std::string> words) {
  int lifeline = -1;
  if (words.size() < kFixedArguments ||
      !absl::SimpleAtoi(words[3], &lifeline)) {
    return absl::InvalidArgumentError(
        absl::StrCat(kWorkerFlag, " is for Tandem's own use"));
  }
  std::signal(SIGINT, SIG_IGN);
  // Or `top` would call it "exe".
  prctl(PR_SET_NAME, program_invocation_short_name);
  StartOpenMp();
  ExitWhenClosed(lifeline);
  return Roles().Find(words[2])(words.subspan(kFixedArguments));
}

}  // namespace

void RegisterWorker(std::string_view role, WorkerMain main) {
  Roles().Add(role, main);
}

void BecomeWorkerIfSpawned(int argc, char** argv) {
  may_spawn = true;
  if (argc < 2 || argv[1] != kWorkerFlag) return;
  const std::vector<std::string> words(argv, argv + argc);
  const absl::Status status = Catching([&] { return RunWorker(words); });
  if (!status.ok()) {
    std::fprintf(stderr, "tandem: worker %d: %s\n", getpid(),
                 Printable(status.message()).c_str());
  }
  std::fflush(nullptr);
  std::_Exit(status.ok() ? 0 : 1);
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Spawn(
    std::string_view role, const std::vector<std::string>& arguments,
    const std::vector<int>& descriptors) {
  const std::optional<Interpreter> host = CurrentInterpreter();
  if (!may_spawn && !host) {
    return absl::FailedPreconditionError(
        "cannot start a worker process: call tandem::Init(argc, argv) first in "
        "main");
  }
  std::vector<std::string> words =
      host ? host->command : std::vector<std::string>{program_invocation_name};
  // The second is this very program, even if its file has since been rebuilt.
  const std::string program = host ? words.at(0) : "/proc/self/exe";
  words.insert(words.end(), {std::string(kWorkerFlag), std::string(role)});
  const size_t position = words.size();
  words.insert(words.end(), arguments.begin(), arguments.end());
  return Start(program, std::move(words), position, descriptors);
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Run(
    std::vector<std::string> words, const std::vector<int>& descriptors,
    const Variables& defaults) {
  const std::string program = words.at(0);
  const size_t position = words.size();
  return Start(program, std::move(words), position, descriptors, defaults);
}

absl::StatusOr<std::unique_ptr<WorkerProcess>> WorkerProcess::Start(
    const std::string& program, std::vector<std::string> words, size_t position,
    const std::vector<int>& descriptors, const Variables& defaults) {
  std::array<int, 2> pipe_ends{};
  if (pipe2(pipe_ends.data(), O_CLOEXEC) != 0) {
    return absl::ErrnoToStatus(errno,
                               "cannot make a pipe for a worker process");
  }
  const auto [read_end, write_end] = pipe_ends;

  // Duplicating onto another number clears close-on-exec in the child alone, so
  // that workers spawned by other threads never hold this pipe.
  int number = std::max({read_end, write_end, STDERR_FILENO});
  for (const int descriptor : descriptors)
    number = std::max(number, descriptor);
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, read_end, ++number);
  words.insert(words.begin() + position, absl::StrCat(number));
  for (const int descriptor : descriptors) {
    posix_spawn_file_actions_adddup2(&actions, descriptor, ++number);
    words.push_back(absl::StrCat(number));
  }
  // What a child prints must not mix with this program's results.
  posix_spawn_file_actions_adddup2(&actions, STDERR_FILENO, STDOUT_FILENO);

  std::vector<std::string> variables = EnvironmentWith(defaults);
  pid_t pid = 0;
  const int error =
      posix_spawnp(&pid, program.c_str(), &actions, nullptr,
                   Pointers(words).data(), Pointers(variables).data());
  posix_spawn_file_actions_destroy(&actions);
  close(read_end);
  if (error != 0) {
    close(write_end);
    return absl::ErrnoToStatus(error, "cannot start a worker process");
  }
  return std::unique_ptr<WorkerProcess>(new WorkerProcess(pid, write_end));
}

WorkerProcess::~WorkerProcess() {
  Kill();
  close(lifeline_);
  AwaitExit(Deadline(kReapSeconds));
}

void WorkerProcess::AwaitExit(const Deadline& deadline) {
  while (!Poll() && !deadline.Passed())
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

const std::optional<std::string>& WorkerProcess::Poll() {
  if (end_) return end_;
  int status = 0;
  const pid_t reaped = waitpid(pid_, &status, WNOHANG);
  if (reaped < 0) {
    // The program ignores SIGCHLD, or reaps children by itself.
    end_ = "ended";
  } else if (reaped > 0 && WIFSIGNALED(status)) {
    end_ = absl::StrCat("was ended by signal ", WTERMSIG(status), " (",
                        strsignal(WTERMSIG(status)), ")");
  } else if (reaped > 0) {
    end_ = absl::StrCat("exited with status ", WEXITSTATUS(status));
  }
  return end_;
}

void WorkerProcess::Kill() {
  if (!Poll()) kill(pid_, SIGKILL);
}

}  // namespace tandem::internal
