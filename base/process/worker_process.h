#ifndef TANDEM_BASE_PROCESS_WORKER_PROCESS_H_
#define TANDEM_BASE_PROCESS_WORKER_PROCESS_H_

#include <sys/types.h>

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/base/deadline.h"

namespace tandem::internal {

// What a worker process does. An error is printed, and gives exit status 1.
using WorkerMain = absl::Status (*)(std::span<const std::string> arguments);

// Must precede tandem::Init.
void RegisterWorker(std::string_view role, WorkerMain main);

// If this process was started as a worker, does its job and exits. Otherwise
// permits spawning.
void BecomeWorkerIfSpawned(int argc, char** argv);

// A child that runs this same program as a worker. It is started by exec, since
// OpenMP hangs after a bare fork. It ends when this object is destroyed or this
// process dies, by whatever cause, and it ignores Ctrl-C, which is its parent's
// to handle. Its stdout goes to stderr. Not thread-safe.
class WorkerProcess {
 public:
  // The child also gets copies of `descriptors`, whose numbers follow its
  // arguments.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Spawn(
      std::string_view role, const std::vector<std::string>& arguments,
      const std::vector<int>& descriptors = {});

  // Runs another program, which is looked for in PATH. After `words` come the
  // number of a pipe, at whose end it must exit, and those of the descriptors.
  // It gets each of the `defaults` that this process's environment lacks.
  using Variables = std::map<std::string, std::string>;
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Run(
      std::vector<std::string> words, const std::vector<int>& descriptors,
      const Variables& defaults = {});

  WorkerProcess(const WorkerProcess&) = delete;
  WorkerProcess& operator=(const WorkerProcess&) = delete;

  // Kills the worker if it still runs, and reaps it.
  ~WorkerProcess();

  pid_t pid() const { return pid_; }

  // How the worker ended, such as "exited with status 1", or nothing while it
  // runs. Never blocks.
  const std::optional<std::string>& Poll();

  // Whether it has ended with status 0, as far as Poll has seen.
  bool succeeded() const { return end_ == "exited with status 0"; }

  // Blocks until it has ended, or the deadline has passed.
  void AwaitExit(const Deadline& deadline);

  void Kill();

 private:
  WorkerProcess(pid_t pid, int lifeline) : pid_(pid), lifeline_(lifeline) {}

  // The lifeline's number is inserted into `words` at `position`.
  static absl::StatusOr<std::unique_ptr<WorkerProcess>> Start(
      const std::string& program, std::vector<std::string> words,
      size_t position, const std::vector<int>& descriptors,
      const Variables& defaults = {});

  pid_t pid_;
  int lifeline_;  // The write end of a pipe; the worker exits when it closes.
  std::optional<std::string> end_;
};

}  // namespace tandem::internal

#endif  // TANDEM_BASE_PROCESS_WORKER_PROCESS_H_
