#include "tandem/distributed/actor/shard_runner.h"

#include <ATen/Parallel.h>
#include <ATen/ops/empty.h>

#include <algorithm>
#include <iterator>
#include <string>
#include <utility>

#include "absl/cleanup/cleanup.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/accelerator/generators.h"
#include "tandem/accelerator/transfer.h"
#include "tandem/base/streams.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/distributed/wire/packing.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/envs/core/warnings.h"
#include "tandem/modules/model.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/key_ops.h"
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

// In one copy, and from the host without a wait. The statistics stay.
TensorDict WithPolicyOn(at::Device device, const TensorDict& weights) {
  if (device.is_cpu()) return weights;
  const TensorDict policy =
      weights.Select({"parameters", "buffers"}, /*strict=*/false);
  const TensorDict moved = SentTo(policy, device);
  TensorDict all;
  for (const auto& [name, value] : weights.Entries())
    all.Set(name, moved.Find(name).value_or(value));
  return all;
}

}  // namespace

ShardRunner::ShardRunner(Job job, at::Device device,
                         std::function<void()> before_step,
                         const EnvDescription* description)
    : job_(std::move(job)),
      device_(device),
      before_step_(std::move(before_step)) {
  const ScopedThreads threads(job_.actor_threads);
  // A kind alone, such as "cuda", means the policy's own if it is of that kind.
  if (const at::Device simulator(job_.env_device);
      simulator.type() == device.type() && !simulator.has_index())
    job_.env_device = device.str();
  ShardEnv made = MakeShardEnv(job_, description);
  if (AgentsIn(made.env->specs()).empty()) {
    const Model model = MakeJobModel(job_, made.env->specs(), device);
    policy_ = model.policy;
    model_inputs_ = policy_->in_keys();
    if (model.value != nullptr) {
      std::ranges::copy(model.value->in_keys(),
                        std::back_inserter(model_inputs_));
    }
    policy_weights_ = Weights(*policy_);
  } else {
    team_ = std::make_unique<Team>(job_, made.env->specs(), device);
  }
  weights_layout_ =
      (team_ != nullptr ? team_->weights()
                        : ActingWeights(policy_weights_, *made.transforms))
          .Apply([](const at::Tensor& leaf) {
            return at::empty({}, leaf.options()).expand(leaf.sizes());
          });

  const Shard shard = NewShard(std::move(made), 1);
  const std::array<int64_t, 2> size = {job_.envs_per_shard, job_.unroll_length};
  const Collector sample(
      *shard.env, policy_,
      {.steps = 1, .device_inference = job_.device_inference});
  // A simulator on a device has one generator for all shards.
  takes_turns_ =
      Collection::TakesTurns(sample) && at::Device(job_.env_device).is_cpu();
  general_ = GeneralPathsOf(sample);
  unroll_layout_ = UnrollOf(shard, sample)
                       .Apply(
                           [&](const at::Tensor& leaf) {
                             return at::empty({}, leaf.options())
                                 .expand(ReplacePrefix(leaf.sizes(), 2, size));
                           },
                           size);
}

ShardRunner::Shard ShardRunner::NewShard(ShardEnv made, int64_t steps) const {
  Shard shard = {.transforms = made.transforms};
  if (team_ == nullptr) {
    shard.env = FittedTo(policy_, std::move(made.env), job_.device_inference);
    return shard;
  }
  std::unique_ptr<Match> match = team_->NewMatch(std::move(made.env), steps);
  shard.match = match.get();
  shard.env = std::move(match);
  return shard;
}

TensorDict ShardRunner::UnrollOf(const Shard& shard,
                                 const Collector& collector) const {
  const TensorDict all = shard.match == nullptr
                             ? collector.Layout()
                             : shard.match->WithTurns(collector.Layout());
  return job_.rollout_keys.empty()
             ? all
             : all.Select(job_.rollout_keys, /*strict=*/false);
}

ShardRunner::Shard& ShardRunner::Build(int64_t shard,
                                       const EnvChanges& changes) {
  Release(shard);
  Shard own = NewShard(MakeShardEnv(WithEnvArgs(job_, changes.entries())),
                       job_.unroll_length);
  own.changes = changes;
  own.info =
      std::make_unique<InfoTracker>(own.env->batch(), job_.env_info_sums);
  own.collector = std::make_unique<Collector>(
      *own.env, policy_,
      CollectorOptions{.steps = job_.unroll_length,
                       .before_step = before_step_,
                       .info = own.info.get(),
                       .device_inference = job_.device_inference});
  own.unroll = UnrollOf(own, *own.collector);
  if (own.match == nullptr)
    own.check.emplace(own.env->specs(), model_inputs_, own.collector->Layout());
  return shards_.emplace(shard, std::move(own)).first->second;
}

void ShardRunner::Place(int64_t shard,
                        const std::optional<TensorDict>& snapshot,
                        const TensorDict& first_weights) {
  const ScopedThreads threads(job_.actor_threads);
  const TensorDict saved = snapshot ? UnpackSnapshot(*snapshot) : TensorDict();
  Shard& own = Build(shard, EnvChanges::In(snapshot ? saved : first_weights));
  absl::Cleanup undo = [&] { Release(shard); };
  own.notes.restarted = TryLoading([&] { own.collector->Load(saved); });
  if (saved.Contains(kRunningInfo))
    own.info->Load(TensorAsBytes(saved[kRunningInfo]));
  std::move(undo).Cancel();
}

bool ShardRunner::IsOutdated(int64_t shard, const TensorDict& weights) const {
  return shards_.contains(shard) &&
         shards_.at(shard).changes != EnvChanges::In(weights);
}

void ShardRunner::Begin(int64_t shard, int64_t unroll,
                        const TensorDict& weights) {
  const ScopedThreads threads(job_.actor_threads);
  TORCH_CHECK(shards_.contains(shard), "shard ", shard,
              " is not on this actor");
  if (IsOutdated(shard, weights))
    Build(shard, EnvChanges::In(weights)).notes.restarted = kNextStage;
  Shard& own = shards_.at(shard);
  // Loaded for every unroll: a policy that updates its buffers as it runs would
  // otherwise depend on which other shards are here.
  if (team_ != nullptr) {
    team_->Load(weights);
    team_->Brief(*own.match);
  } else {
    LoadActingWeights(
        policy_weights_, *own.transforms,
        WithPolicyOn(device_, weights.Contains(kEnvChanges)
                                  ? Exclude(weights, {kEnvChanges})
                                  : weights));
  }
  for (const at::Device device : {device_, at::Device(job_.env_device)}) {
    SeedDevice(device,
               StreamOf(job_.seed, Stream::kDevice).Fork(shard).Fork(unroll));
  }
  own.collection = std::make_unique<Collection>(
      *own.collector,
      StreamOf(job_.seed, Stream::kUnroll).Fork(shard).Fork(unroll));
}

std::optional<TensorDict> ShardRunner::Advance(int64_t shard) {
  const ScopedThreads threads(job_.actor_threads);
  Shard& own = shards_.at(shard);
  if (!own.collection->Advance()) return std::nullopt;
  own.collection.reset();
  if (own.check) own.check->Run();
  if (own.match != nullptr) own.match->FinishUnroll();
  if (!own.info->IsIdle()) {
    for (const InfoTracker::Game& game :
         own.info->Finish(own.collector->Layout()))
      own.notes.info.Add(game.values);
  }
  return own.unroll;
}

std::optional<TensorDict> ShardRunner::Save(int64_t shard) const {
  const Shard& own = shards_.at(shard);
  std::optional<TensorDict> snapshot = own.collector->Save();
  if (const std::string info = own.info->Save(); snapshot && !info.empty())
    snapshot->Set(kRunningInfo, BytesAsTensor(info));
  if (snapshot) snapshot = own.changes.AddedTo(*snapshot);
  return snapshot;
}

UnrollNotes ShardRunner::TakeNotes(int64_t shard) {
  UnrollNotes notes = std::exchange(shards_.at(shard).notes, {});
  notes.warnings = TakeWarnings();
  notes.not_captured = TakeCaptureFailures();
  return notes;
}

Evaluation ShardRunner::Evaluate(const TensorDict& weights,
                                 EvaluationOptions options) {
  const ScopedThreads threads(job_.actor_threads);
  auto [env, transforms] = MakeEvaluationEnv(job_, options);
  options.info_sums = job_.env_info_sums;
  options.before_step = before_step_;
  const Rng rng = StreamOf(job_.seed, Stream::kEvaluation);
  if (team_ != nullptr) {
    team_->Load(weights);
    return team_->Evaluate(std::move(env),
                           {.random = weights.Contains(kLeague)}, options, rng);
  }
  LoadActingWeights(policy_weights_, *transforms, weights);
  return internal::Evaluate(*FittedTo(policy_, std::move(env)), policy_,
                            options, rng);
}

}  // namespace tandem::internal
