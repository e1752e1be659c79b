#include "tandem/distributed/actor/shard_runner.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <initializer_list>
#include <iterator>
#include <string>
#include <utility>

#include "tandem/base/streams.h"
#include "tandem/distributed/device/devices.h"
#include "tandem/envs/acting_weights.h"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/envs/warnings.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// Beside the collector's entries in a snapshot, if there is any.
constexpr const char* kRunningInfo = "info";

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

ShardEnv MakeShardEnv(const Job& job) {
  const ScopedSeed seed(StreamOf(job.seed, Stream::kEnvConstruction));
  ShardEnv made = {.transforms = MakeTransforms(job.env_transforms)};
  const EnvOptions options = {.batch = job.envs_per_shard,
                              .args = job.env_args,
                              .device = job.env_device,
                              .python = job.env_python};
  const WorkerTimeouts timeouts = {job.env_worker_timeout_s,
                                   job.env_worker_timeout_s};
  made.env = job.env_workers == 0
                 ? MakeEnv(job.env_id, options)
                 : ParallelEnv(job.env_workers, job.env_id, options,
                               job.env_worker_kind, timeouts);
  if (!job.env_entries_by_name) ClaimObservations(*made.env);
  if (CountTransforms(job.env_transforms) > 0)
    made.env = Transformed(std::move(made.env), made.transforms);
  return made;
}

Model MakeJobModel(const Job& job, EnvSpecs specs, at::Device device) {
  for (Composite* part : std::initializer_list<Composite*>{
           &specs.observation, &specs.action, &specs.reward, &specs.done}) {
    *part = part->To(at::kCPU);
  }
  Model model = MakeModel(job.model_id, specs, job.model_args,
                          StreamOf(job.seed, Stream::kInitialisation));
  model.policy->To(device);
  if (model.value != nullptr) model.value->To(device);
  return model;
}

std::unique_ptr<Env> FittedTo(const ModulePtr& policy,
                              std::unique_ptr<Env> env) {
  const at::Device device = policy->device();
  bool elsewhere = false;
  for (const Composite& part : std::initializer_list<Composite>{
           env->specs().observation, env->specs().action, env->specs().reward,
           env->specs().done}) {
    for (const auto& [key, spec] : part.Leaves())
      elsewhere = elsewhere || !IsOn(spec.device(), device);
  }
  if (elsewhere) {
    env = Transformed(std::move(env),
                      std::make_shared<DeviceCastTransform>(device));
  }
  return Primed(std::move(env), policy);
}

ShardRunner::ShardRunner(Job job, at::Device device,
                         std::function<void()> before_step)
    : job_(std::move(job)),
      device_(device),
      before_step_(std::move(before_step)) {
  const ScopedThreads threads(job_.actor_threads);
  auto [env, transforms] = MakeShardEnv(job_);
  const Model model = MakeJobModel(job_, env->specs(), device);
  policy_ = model.policy;
  model_inputs_ = policy_->in_keys();
  if (model.value != nullptr) {
    std::ranges::copy(model.value->in_keys(),
                      std::back_inserter(model_inputs_));
  }

  policy_weights_ = Weights(*policy_);
  weights_layout_ =
      ActingWeights(policy_weights_, *transforms)
          .Apply([](const at::Tensor& leaf) {
            return at::empty({}, leaf.options()).expand(leaf.sizes());
          });
  env = FittedTo(policy_, std::move(env));
  const std::array<int64_t, 2> size = {job_.envs_per_shard, job_.unroll_length};
  const Collector sample(*env, policy_, {.steps = 1});
  general_ = GeneralPathsOf(sample);
  unroll_layout_ = sample.Layout().Apply(
      [&](const at::Tensor& leaf) {
        return at::empty({}, leaf.options())
            .expand(ReplacePrefix(leaf.sizes(), 2, size));
      },
      size);
}

void ShardRunner::Place(int64_t shard,
                        const std::optional<TensorDict>& snapshot) {
  const ScopedThreads threads(job_.actor_threads);
  Release(shard);
  auto [env, transforms] = MakeShardEnv(job_);
  env = FittedTo(policy_, std::move(env));
  auto info = std::make_unique<InfoTracker>(env->batch(), job_.env_info_sums);
  auto collector =
      std::make_unique<Collector>(*env, policy_,
                                  CollectorOptions{.steps = job_.unroll_length,
                                                   .before_step = before_step_,
                                                   .info = info.get()});
  UnrollNotes notes;
  if (snapshot) {
    notes.restarted = TryLoading([&] { collector->Load(*snapshot); });
    if (snapshot->Contains(kRunningInfo))
      info->Load(TensorAsBytes(snapshot->Get(kRunningInfo)));
  }
  ValueCheck check(env->specs(), model_inputs_, collector->Layout());
  shards_.emplace(shard, Shard{.env = std::move(env),
                               .transforms = transforms,
                               .info = std::move(info),
                               .collector = std::move(collector),
                               .check = std::move(check),
                               .notes = std::move(notes)});
}

TensorDict ShardRunner::Collect(int64_t shard, int64_t unroll,
                                const TensorDict& weights) {
  const ScopedThreads threads(job_.actor_threads);
  const auto found = shards_.find(shard);
  TORCH_CHECK(found != shards_.end(), "shard ", shard, " is not on this actor");
  Shard& own = found->second;
  // Loaded for every unroll: a policy that updates its buffers as it runs would
  // otherwise depend on which other shards are here.
  LoadActingWeights(policy_weights_, *own.transforms, weights);
  SeedDevice(device_,
             StreamOf(job_.seed, Stream::kDevice).Fork(shard).Fork(unroll));
  TensorDict data = own.collector->Collect(
      StreamOf(job_.seed, Stream::kUnroll).Fork(shard).Fork(unroll));
  own.check.Run();
  if (!own.info->IsIdle()) {
    for (const InfoTracker::Game& game : own.info->Finish(data))
      own.notes.info.Add(game.values);
  }
  return data;
}

std::optional<TensorDict> ShardRunner::Save(int64_t shard) const {
  const Shard& own = shards_.at(shard);
  std::optional<TensorDict> snapshot = own.collector->Save();
  if (const std::string info = own.info->Save(); snapshot && !info.empty())
    snapshot->Set(kRunningInfo, BytesAsTensor(info));
  return snapshot;
}

UnrollNotes ShardRunner::TakeNotes(int64_t shard) {
  UnrollNotes notes = std::exchange(shards_.at(shard).notes, {});
  notes.warnings = TakeWarnings();
  return notes;
}

}  // namespace tandem::internal
