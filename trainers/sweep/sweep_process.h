#ifndef TANDEM_TRAINERS_SWEEP_SWEEP_PROCESS_H_
#define TANDEM_TRAINERS_SWEEP_SWEEP_PROCESS_H_

#include <filesystem>
#include <memory>
#include <optional>
#include <string>
#include <utility>

#include "tandem/base/args.h"
#include "tandem/base/process/channel.h"
#include "tandem/base/process/worker_process.h"

namespace tandem::internal {

// One run of a sweep, in a child process, which ends with this object.
class SweepProcess {
 public:
  // All that it prints goes to the end of `log`. Throws.
  SweepProcess(const Args& config, const std::filesystem::path& log);
  SweepProcess(const SweepProcess&) = delete;
  SweepProcess& operator=(const SweepProcess&) = delete;

  // Nothing while it runs. Then its error, which is empty after success.
  std::optional<std::string> Poll();

  // It then saves a checkpoint, and ends.
  void Stop();

 private:
  Channel errors_;
  std::unique_ptr<WorkerProcess> process_;

  SweepProcess(const Args& config, const std::filesystem::path& log,
               std::pair<Channel, Channel> ends);
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_SWEEP_SWEEP_PROCESS_H_
