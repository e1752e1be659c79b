#include "tandem/trainers/run/learner_processes.h"

#include <chrono>
#include <optional>
#include <span>
#include <string>
#include <thread>

#include "absl/strings/str_cat.h"
#include "tandem/base/args_bytes.h"
#include "tandem/base/deadline.h"
#include "tandem/base/process/handover.h"
#include "tandem/base/status.h"

namespace tandem::internal {
namespace {

constexpr double kPartingSeconds = 3;

}  // namespace

LearnerProcesses::~LearnerProcesses() {
  const Deadline deadline(kPartingSeconds);
  for (const auto& child : children_) {
    while (!child->Poll() && !deadline.Passed())
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
  }
}

void LearnerProcesses::Start(int ranks, const std::string& store,
                             const Args& config) {
  const Handover handover(EntriesAsBytes(config.Given()));
  for (int rank = 1; rank < ranks; ++rank) {
    children_.push_back(OrThrow(WorkerProcess::Spawn(
        kRole, {absl::StrCat(rank), store}, {handover.descriptor()})));
  }
}

void LearnerProcesses::CheckRunning() const {
  for (size_t i = 0; i < children_.size(); ++i) {
    if (const std::optional<std::string>& end = children_[i]->Poll()) {
      throw StatusError(absl::StatusCode::kAborted,
                        absl::StrCat("the process of rank ", i + 1, " ", *end));
    }
  }
}

LearnerProcesses::ChildArguments LearnerProcesses::Read(
    std::span<const std::string> arguments) {
  if (arguments.size() != 3)
    throw ArgError("a learner needs a rank, an address and a descriptor");
  return {.rank = std::stoi(arguments[0]),
          .store = arguments[1],
          .config = ArgsFromBytes(Handover::Take(arguments[2]))};
}

}  // namespace tandem::internal
