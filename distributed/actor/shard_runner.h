#ifndef TANDEM_DISTRIBUTED_ACTOR_SHARD_RUNNER_H_
#define TANDEM_DISTRIBUTED_ACTOR_SHARD_RUNNER_H_

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "tandem/distributed/job.h"
#include "tandem/distributed/wire/unroll_notes.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/info_tracker.h"
#include "tandem/envs/value_check.h"
#include "tandem/modules/model.h"
#include "tandem/modules/transform.h"

namespace tandem::internal {

// A fresh environment of the size of one of the job's shards, with its workers
// and transforms.
struct ShardEnv {
  std::unique_ptr<Env> env;
  // Never null.
  TransformPtr transforms;
};
ShardEnv MakeShardEnv(const Job& job);

// The job's first model, which is the same on every device.
Model MakeJobModel(const Job& job, EnvSpecs specs, at::Device device);

// The environment with the policy's recurrent state, and with its data on the
// policy's device.
std::unique_ptr<Env> FittedTo(const ModulePtr& policy,
                              std::unique_ptr<Env> env);

// Holds some of a job's shards and collects their unrolls. This is all of an
// actor but the networking, and the learner's own way to collect, so the two
// cannot differ. Throws whatever the environment or the model does. Not
// thread-safe.
class ShardRunner {
 public:
  // Builds the policy on `device`, and an environment to get its specs from.
  // `before_step` is as in CollectorOptions.
  ShardRunner(Job job, at::Device device, std::function<void()> before_step);

  // Stand-ins with the keys, shapes and dtypes of the real thing, but hardly
  // any memory.
  const TensorDict& unroll_layout() const { return unroll_layout_; }
  const TensorDict& weights_layout() const { return weights_layout_; }

  // What collecting does outside the fast paths.
  const std::vector<GeneralPath>& general() const { return general_; }

  // Builds the shard, replacing any earlier instance. Without a snapshot its
  // episodes start anew. So they do if the environment finds that it cannot get
  // back to the snapshot, and then the next notes say why.
  void Place(int64_t shard, const std::optional<TensorDict>& snapshot);
  void Release(int64_t shard) { shards_.erase(shard); }

  // A view, valid until the shard's next unroll.
  TensorDict Collect(int64_t shard, int64_t unroll, const TensorDict& weights);

  // Both are of the shard's last unroll.
  std::optional<TensorDict> Save(int64_t shard) const;
  UnrollNotes TakeNotes(int64_t shard);

 private:
  struct Shard {
    std::unique_ptr<Env> env;
    TransformPtr transforms;
    std::unique_ptr<InfoTracker> info;
    std::unique_ptr<Collector> collector;
    ValueCheck check;
    UnrollNotes notes;
  };

  Job job_;
  at::Device device_;
  std::function<void()> before_step_;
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
