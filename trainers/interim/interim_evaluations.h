#ifndef TANDEM_TRAINERS_INTERIM_INTERIM_EVALUATIONS_H_
#define TANDEM_TRAINERS_INTERIM_INTERIM_EVALUATIONS_H_

#include <cstdint>
#include <deque>
#include <functional>
#include <optional>
#include <string>

#include "tandem/trainers/interim/best_policy.h"
#include "tandem/trainers/interim/evaluation_process.h"
#include "tandem/trainers/records/run_log.h"

namespace tandem::internal {

// Rank 0's evaluations on the way, and the best policy among them. One that
// fails is an event, and no reason to lose the training.
class InterimEvaluations {
 public:
  using Play =
      std::function<absl::StatusOr<Evaluation>(const EvaluationOptions&)>;

  // `play` evaluates the current weights, unless that is done in the
  // background. The settings and the log must outlive it.
  InterimEvaluations(const Args& config, const EvaluationSettings& settings,
                     BestPolicy best, RunLog& log, Play play);

  // `weights` are as Replica::AllWeights. In the background it waits only if
  // kMaxWaiting others have yet to be played.
  void Begin(int64_t frames, const TensorDict& weights);
  static constexpr size_t kMaxWaiting = 8;

  // The oldest result that has come, if any has. It does not wait.
  std::optional<RunLog::Score> Take();

  // Waits for the rest and logs them. Then the final weights may be the best.
  // Returns the frames of the best. Throws if the run is interrupted.
  std::optional<int64_t> Finish(const RunLog::Score& last,
                                const TensorDict& weights);

 private:
  struct Waiting {
    int64_t frames;
    TensorDict weights;
  };

  // Takes a result from the process if it comes in time, and starts the next.
  void Poll(double seconds);
  void AwaitAtMost(size_t waiting);
  void Accept(int64_t frames, const absl::StatusOr<Evaluation>& result,
              const TensorDict& weights);
  void OfferAsBest(const RunLog::Score& score, const TensorDict& weights);

  const EvaluationSettings& settings_;
  BestPolicy best_;
  RunLog& log_;
  Play play_;
  EvaluationProcess process_;
  // The first is being played.
  std::deque<Waiting> waiting_;
  std::deque<RunLog::Score> results_;
  bool has_warned_ = false;
};

}  // namespace tandem::internal

#endif  // TANDEM_TRAINERS_INTERIM_INTERIM_EVALUATIONS_H_
