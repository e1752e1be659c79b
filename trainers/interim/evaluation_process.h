#ifndef TANDEM_TRAINERS_INTERIM_EVALUATION_PROCESS_H_
#define TANDEM_TRAINERS_INTERIM_EVALUATION_PROCESS_H_

#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "tandem/base/args.h"
#include "tandem/base/process/channel.h"
#include "tandem/base/process/worker_process.h"
#include "tandem/envs/rollouts/evaluate.h"

namespace tandem::internal {

// Plays a run's interim evaluations, one at a time, in a child process of low
// priority. That shares no generator, interpreter or thread with training, so
// it cannot change the weights. Not thread-safe.
class EvaluationProcess {
 public:
  explicit EvaluationProcess(const Args& config);

  // The weights are under "policy". A process that has ended is replaced.
  void Start(const TensorDict& weights);

  // Waits so long for the result of the last Start.
  std::optional<absl::StatusOr<Evaluation>> Await(double seconds);

 private:
  void Spawn();

  std::string config_;
  // Why the last Start had no process.
  absl::Status failure_;
  std::optional<Channel> channel_;
  std::unique_ptr<WorkerProcess> process_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_INTERIM_EVALUATION_PROCESS_H_
