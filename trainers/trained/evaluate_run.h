// Playing a trained policy, on the CPU. All throw.

#ifndef TANDEM_TRAINERS_TRAINED_EVALUATE_RUN_H_
#define TANDEM_TRAINERS_TRAINED_EVALUATE_RUN_H_

#include <cstdint>
#include <filesystem>
#include <functional>
#include <optional>
#include <string>

#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/trainers/records/progress.h"
#include "tandem/trainers/records/record.h"
#include "tandem/trainers/trained/trained_run.h"

namespace tandem::internal {

struct EvaluationRequest {
  // With the run's own, the episodes are those of the run's evaluation.
  std::optional<uint64_t> seed;
  // With several agents, who takes the other sides: "self", "random", or the
  // folder of a run. By default "random" after self-play, and otherwise "self".
  std::string against;
};

Evaluation EvaluateRun(const TrainedRun& run, const EvaluationOptions& options,
                       const EvaluationRequest& request = {});

// Plays one episode into a .gif, .mp4 or .webm file. A built-in environment is
// replaced by its twin in Gymnasium, which can draw it.
void RecordVideo(const TrainedRun& run, const std::filesystem::path& file,
                 const EvaluationRequest& request = {});

// What `tandem eval` prints. Progress and hints go to the screen. `video` may
// be empty, and `before_step` null.
Record ScoreRun(const TrainedRun& run, const EvaluationRequest& request,
                const std::filesystem::path& video, const Screen& screen,
                const std::function<void()>& before_step = nullptr);

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_TRAINED_EVALUATE_RUN_H_
