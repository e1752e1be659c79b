// DistributedCollector gives a custom training loop its rollouts, a round at a
// time, from any number of actor processes:
//
//   while (training) {
//     status = collector->Publish(Weights(*policy));
//     rollout = collector->Next();
//     ...
//   }
//
// examples/own_loop.cc is a whole program.

#ifndef TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_
#define TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "tandem/distributed/actor_options.h"
#include "tandem/distributed/job.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem {

class Group;

namespace internal {
struct EnvDescription;
}  // namespace internal

struct LearnerOptions {
  // Where Next puts the data.
  at::Device device = at::kCPU;
  // All of the job's learners, if there are several; each then gets its part of
  // the shards. Create, Start and Next become collective calls, which succeed
  // or fail on all ranks together. It must outlive the collector.
  Group* group = nullptr;
  // Internal: lets the learner do without a simulator.
  const internal::EnvDescription* description = nullptr;
};

class DistributedCollector;

namespace internal {

class InfoMeans;
struct ActorFacts;
struct Evaluation;
struct EvaluationOptions;

// Until it is stopped.
ActorFacts FactsOf(const DistributedCollector& collector);

// On one of this learner's actors, and on its device. It must have started.
absl::StatusOr<Evaluation> EvaluateOnActor(DistributedCollector& collector,
                                           const TensorDict& weights,
                                           const EvaluationOptions& options);

// Of the episodes that ended in the last round, for each of its origins.
const std::vector<InfoMeans>& InfoOfRound(
    const DistributedCollector& collector);

// What actors sent for the last round.
int64_t BytesOfRound(const DistributedCollector& collector);

}  // namespace internal

// Where `envs_per_shard` consecutive rows of a round come from.
struct UnrollOrigin {
  int64_t shard = 0;
  // The policy lag: how many rounds old the collecting weights were.
  int64_t lag = 0;
  // True if the shard's episodes restarted before this unroll, because it moved
  // to another actor without a snapshot.
  bool restarted = false;
};

// In sync mode the data depends only on the job and on the published weights,
// and not on the number of actors or on their failures. Actor processes need
// tandem::Init in `main`. Not thread-safe. No method throws. Once collecting
// has failed, every call except Save returns that error.
class DistributedCollector {
 public:
  // Validates the job by building its environment and model, and binds the
  // port. Returns InvalidArgument for a bad job or option, or if an unroll or
  // the weights exceed 1 GiB.
  static absl::StatusOr<std::unique_ptr<DistributedCollector>> Create(
      const Job& job, const ActorOptions& actors = {},
      const LearnerOptions& learner = {});

  // Calls Stop.
  ~DistributedCollector();

  // The HOST:PORT for `tandem actor --connect`, or empty if nothing listens.
  const std::string& address() const;

  // Starts the local actors, and blocks until they have joined, and `min_count`
  // in all. Publish does this if it has not been done.
  absl::Status Start();

  // Copies the policy's Weights for the next round, and lets the actors start
  // on it. Call it at most once before each Next, and always before the first.
  // A round without it uses the previous weights.
  absl::Status Publish(const TensorDict& weights);

  // Blocks for this learner's part of the next round: new contiguous tensors of
  // batch size [its shards * envs_per_shard, unroll_length], in shard order. In
  // async mode a shard may come several times, and another not at all.
  absl::StatusOr<TensorDict> Next();

  // The origins of the last round's unrolls, in row order.
  const std::vector<UnrollOrigin>& origins() const;

  // Save returns the state of this learner's shards after the last round that
  // Next returned, also after a failure or Stop. Load takes the saves of all
  // learners in rank order, whatever their number was, and must precede Start.
  absl::StatusOr<TensorDict> Save() const;
  absl::Status Load(const std::vector<TensorDict>& parts);

  // Ends the local actors, and tells the others that the job is over, or that
  // it failed for the reason given. After Cancelled or Unavailable they wait
  // for it to be resumed. Blocks for a few seconds at most.
  void Stop(const absl::Status& reason = absl::OkStatus());

 private:
  friend internal::ActorFacts internal::FactsOf(
      const DistributedCollector& collector);
  friend absl::StatusOr<internal::Evaluation> internal::EvaluateOnActor(
      DistributedCollector& collector, const TensorDict& weights,
      const internal::EvaluationOptions& options);
  friend const std::vector<internal::InfoMeans>& internal::InfoOfRound(
      const DistributedCollector& collector);
  friend int64_t internal::BytesOfRound(const DistributedCollector& collector);

  struct State;

  explicit DistributedCollector(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace tandem

#endif  // TANDEM_DISTRIBUTED_DISTRIBUTED_COLLECTOR_H_
