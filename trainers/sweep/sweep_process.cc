#include "tandem/trainers/sweep/sweep_process.h"

#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <span>

#include "tandem/base/args_bytes.h"
#include "tandem/base/files/file.h"
#include "tandem/base/process/handover.h"
#include "tandem/base/status.h"
#include "tandem/trainers/run/train.h"

namespace tandem::internal {
namespace {

constexpr const char* kSweepRole = "sweep-run";

absl::Status SweepRunMain(std::span<const std::string> arguments) {
  if (arguments.size() != 3)
    throw ArgError("a sweep's run needs a file and two descriptors");
  const Channel errors(std::stoi(arguments[2]));
  absl::Status status = Catching([&] {
    const int log = open(arguments[0].c_str(),
                         O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    if (log < 0) FailWithErrno("write", arguments[0]);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    close(log);
    return Train(ArgsFromBytes(Handover::Take(arguments[1])));
  });
  // It must fit the socket's buffer, since it is read only after the exit.
  constexpr size_t kMaxErrorBytes = 4000;
  if (!status.ok())
    errors.Send(status.message().substr(0, kMaxErrorBytes), Deadline(1));
  return status;
}

TANDEM_INTERNAL_AT_STARTUP(RegisterWorker(kSweepRole, SweepRunMain));

}  // namespace

SweepProcess::SweepProcess(const Args& config, const std::filesystem::path& log)
    : SweepProcess(config, log, Channel::Pair()) {}

SweepProcess::SweepProcess(const Args& config, const std::filesystem::path& log,
                           std::pair<Channel, Channel> ends)
    : errors_(std::move(ends.first)) {
  const Handover handover(EntriesAsBytes(config.Given()));
  process_ = OrThrow(WorkerProcess::Spawn(
      kSweepRole, {log}, {handover.descriptor(), ends.second.descriptor()}));
}

std::optional<std::string> SweepProcess::Poll() {
  const std::optional<std::string>& end = process_->Poll();
  if (!end) return std::nullopt;
  if (process_->succeeded()) return "";
  std::string error;
  errors_.Receive(error, Deadline(0));
  return error.empty() ? "its process " + *end : error;
}

void SweepProcess::Stop() {
  if (!process_->Poll()) kill(process_->pid(), SIGTERM);
}

}  // namespace tandem::internal
