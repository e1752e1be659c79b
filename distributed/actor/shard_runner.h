#ifndef TANDEM_DISTRIBUTED_ACTOR_SHARD_RUNNER_H_
#define TANDEM_DISTRIBUTED_ACTOR_SHARD_RUNNER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/distributed/job.h"
#include "tandem/distributed/setup/shard_env.h"
#include "tandem/distributed/setup/team.h"
#include "tandem/distributed/wire/env_changes.h"
#include "tandem/distributed/wire/unroll_notes.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/core/value_check.h"
#include "tandem/envs/rollouts/collection.h"
#include "tandem/envs/rollouts/evaluate.h"
#include "tandem/envs/rollouts/info_tracker.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// Holds some of a job's shards and collects their unrolls. This is all of an
// actor but the networking, and the learner's own way to collect, so the two
// cannot differ. Throws whatever the environment or the model does. Not
// thread-safe.
class ShardRunner {
 public:
  // Builds the policy on `device`, and an environment to get its specs from.
  // `before_step` is as in CollectorOptions. With a description it builds no
  // simulator, and only has the layouts.
  ShardRunner(Job job, at::Device device, std::function<void()> before_step,
              const EnvDescription* description = nullptr);

  // Stand-ins with the keys, shapes and dtypes of the real thing, but hardly
  // any memory.
  const TensorDict& unroll_layout() const { return unroll_layout_; }
  const TensorDict& weights_layout() const { return weights_layout_; }

  at::Device device() const { return device_; }
  at::Device simulator() const { return job_.env_device; }

  // What collecting does outside the fast paths.
  const std::vector<GeneralPath>& general() const { return general_; }

  // Builds the shard, replacing any earlier instance. Without a snapshot its
  // episodes start anew. So they do if the environment finds that it cannot get
  // back to the snapshot, and then the next notes say why.
  void Place(int64_t shard, const std::optional<TensorDict>& snapshot,
             const TensorDict& first_weights = {});
  // Whether Begin with these weights would build it anew, for a curriculum.
  bool IsOutdated(int64_t shard, const TensorDict& weights) const;
  void Release(int64_t shard) { shards_.erase(shard); }

  // How many unrolls are worth having under way at once, all with the same
  // weights. With two, one simulates while the device infers for the other.
  size_t overlap() const { return takes_turns_ ? 2 : 1; }

  // After Begin, call Advance until it gives the unroll, as a view that is
  // valid until the shard's next.
  void Begin(int64_t shard, int64_t unroll, const TensorDict& weights);
  std::optional<TensorDict> Advance(int64_t shard);

  // While no unroll is under way, in an environment of its own.
  Evaluation Evaluate(const TensorDict& weights, EvaluationOptions options);

  // Both are of the shard's last unroll.
  std::optional<TensorDict> Save(int64_t shard) const;
  UnrollNotes TakeNotes(int64_t shard);

 private:
  struct Shard {
    std::unique_ptr<Env> env;
    TransformPtr transforms;
    Match* match = nullptr;  // With several agents, what `env` is.
    std::unique_ptr<InfoTracker> info;
    std::unique_ptr<Collector> collector;
    TensorDict unroll;                // Views of the buffers.
    std::optional<ValueCheck> check;  // A match has its own.
    EnvChanges changes;
    UnrollNotes notes;
    std::unique_ptr<Collection> collection;  // The one under way.
  };

  // Replaces any earlier instance with one whose episodes have not begun.
  Shard& Build(int64_t shard, const EnvChanges& changes);
  // Gives the shard its environment, for unrolls of so many steps.
  Shard NewShard(ShardEnv made, int64_t steps) const;
  TensorDict UnrollOf(const Shard& shard, const Collector& collector) const;

  Job job_;
  at::Device device_;
  bool takes_turns_ = false;
  std::function<void()> before_step_;
  // A job has one of these two.
  std::unique_ptr<Team> team_;
  ModulePtr policy_;
  std::vector<Key> model_inputs_;
  TensorDict policy_weights_;  // Its own tensors.
  TensorDict unroll_layout_;
  TensorDict weights_layout_;
  std::vector<GeneralPath> general_;
  std::map<int64_t, Shard> shards_;
};

}  // namespace tandem::internal

#endif  // TANDEM_DISTRIBUTED_ACTOR_SHARD_RUNNER_H_
