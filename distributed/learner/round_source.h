#ifndef TANDEM_DISTRIBUTED_LEARNER_ROUND_SOURCE_H_
#define TANDEM_DISTRIBUTED_LEARNER_ROUND_SOURCE_H_

#include <optional>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/learner/position.h"
#include "tandem/distributed/learner/scheduler.h"
#include "tandem/distributed/learner/upload.h"
#include "tandem/distributed/wire/unroll_notes.h"
#include "tandem/envs/rollouts/evaluate.h"

namespace tandem::internal {

struct Unroll {
  Scheduler::UnrollTask order;
  // Of batch size [environments, steps]. Valid until the next round is asked
  // for.
  Upload data;
  // Of the shard at its end.
  std::optional<TensorDict> snapshot;
  UnrollNotes notes;

  // Its episodes began anew, for lack of a snapshot or in spite of one.
  bool is_restart() const { return order.restart || !notes.restarted.empty(); }
};

// Those of a round, as Scheduler::TakeRound orders them.
using Unrolls = std::vector<Unroll>;

// Of the first actor, or of what collects in its place.
struct ActorFacts {
  std::vector<GeneralPath> general;
  bool on_cpu = true;
};

// Where a DistributedCollector's rounds come from. It calls Start once, then
// Publish and Next in turn. Methods may throw as well as fail.
class RoundSource {
 public:
  virtual ~RoundSource() = default;

  virtual absl::Status Start(const CollectorState& position) = 0;
  // The next version of the weights, which nobody writes to.
  virtual void Publish(const TensorDict& weights) = 0;
  virtual absl::StatusOr<Unrolls> Next() = 0;
  // Where the policy collects. Its failure is not the source's.
  virtual absl::StatusOr<Evaluation> Evaluate(
      const TensorDict& weights, const EvaluationOptions& options) = 0;
  // After Start.
  virtual ActorFacts Facts() = 0;
  // The last call. `reason` is OK if the job is simply over.
  virtual void Stop(const absl::Status& /*reason*/) {}
};

inline absl::Status Cancelled() {
  return absl::CancelledError("the collection was cancelled");
}

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_LEARNER_ROUND_SOURCE_H_
