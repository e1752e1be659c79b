#include "tandem/distributed/shard_runner.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <utility>

#include "tandem/base/streams.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/modules/global_generator.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/layout.h"

namespace tandem::internal {
namespace {

// Collecting inside a learner must round as an actor would, whatever the
// learner's own count.
class ScopedThreads {
 public:
  explicit ScopedThreads(int threads) : former_(at::get_num_threads()) {
    Set(threads);
  }
  ScopedThreads(const ScopedThreads&) = delete;
  ScopedThreads& operator=(const ScopedThreads&) = delete;
  ~ScopedThreads() { Set(former_); }

 private:
  static void Set(int threads) {
    if (threads != at::get_num_threads()) at::set_num_threads(threads);
  }

  int former_;
};

}  // namespace

std::unique_ptr<Env> MakeShardEnv(const Job& job) {
  const ScopedSeed seed(StreamOf(job.seed, Stream::kEnvConstruction));
  return MakeEnv(job.env_id,
                 {.batch = job.envs_per_shard, .args = job.env_args});
}

ShardRunner::ShardRunner(Job job, std::function<void()> before_step)
    : job_(std::move(job)), before_step_(std::move(before_step)) {
  const ScopedThreads threads(job_.actor_threads);
  std::unique_ptr<Env> env = MakeShardEnv(job_);
  policy_ = MakeModel(job_.model_id, env->specs(), job_.model_args,
                      StreamOf(job_.seed, Stream::kInitialisation))
                .policy;

  env = Primed(std::move(env), policy_);
  const std::array<int64_t, 2> size = {job_.envs_per_shard, job_.unroll_length};
  unroll_layout_ = Collector(*env, policy_, {.steps = 1})
                       .Layout()
                       .Apply(
                           [&](const at::Tensor& leaf) {
                             return at::empty({}, leaf.options())
                                 .expand(ReplacePrefix(leaf.sizes(), 2, size));
                           },
                           size);
}

TensorDict ShardRunner::WeightsLayout() const {
  return Weights(*policy_).Apply([](const at::Tensor& leaf) {
    return at::empty({}, leaf.options()).expand(leaf.sizes());
  });
}

void ShardRunner::Place(int64_t shard,
                        const std::optional<TensorDict>& snapshot) {
  const ScopedThreads threads(job_.actor_threads);
  Release(shard);
  Shard built = {.env = Primed(MakeShardEnv(job_), policy_)};
  built.collector = std::make_unique<Collector>(
      *built.env, policy_,
      CollectorOptions{.steps = job_.unroll_length,
                       .before_step = before_step_});
  if (snapshot) built.collector->Load(*snapshot);
  shards_.emplace(shard, std::move(built));
}

TensorDict ShardRunner::Collect(int64_t shard, int64_t unroll,
                                const TensorDict& weights) {
  const ScopedThreads threads(job_.actor_threads);
  const auto found = shards_.find(shard);
  TORCH_CHECK(found != shards_.end(), "shard ", shard, " is not on this actor");
  // Loaded for every unroll: a policy that updates its buffers as it runs would
  // otherwise depend on which other shards are here.
  LoadWeights(*policy_, weights);
  return found->second.collector->Collect(
      StreamOf(job_.seed, Stream::kUnroll).Fork(shard).Fork(unroll));
}

}  // namespace tandem::internal
