#ifndef TANDEM_TRAINERS_RUN_LEARNER_PROCESSES_H_
#define TANDEM_TRAINERS_RUN_LEARNER_PROCESSES_H_

#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/process/worker_process.h"

namespace tandem::internal {

// The ranks from 1 on of a run with learners.count, as children of rank 0.
// Failures are StatusErrors.
class LearnerProcesses {
 public:
  static constexpr std::string_view kRole = "learner";

  // What a child is told.
  struct ChildArguments {
    int rank = 0;
    std::string store;
    Args config;
  };

  LearnerProcesses() = default;
  // Gives them a few seconds to say goodbye to their actors.
  ~LearnerProcesses();

  void Start(int ranks, const std::string& store, const Args& config);

  // Throws if one has ended.
  void CheckRunning() const;

  // In a child.
  static ChildArguments Read(std::span<const std::string> arguments);

 private:
  std::vector<std::unique_ptr<WorkerProcess>> children_;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_RUN_LEARNER_PROCESSES_H_
