#include "tandem/trainers/run/replica.h"

#include <algorithm>
#include <cmath>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/generators.h"
#include "tandem/base/streams.h"
#include "tandem/distributed/learner/position.h"
#include "tandem/distributed/learner/shares.h"
#include "tandem/envs/acting_weights.h"
#include "tandem/envs/transforms/running_norm.h"
#include "tandem/envs/transforms/stage.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {

Replica::Replica(const Args& config, const Settings& settings,
                 const EnvDescription& env, int64_t decay_frames,
                 const Learners& learners)
    : settings_(settings), learners_(learners) {
  const Job& job = settings.job;
  const ShardEnv sample = MakeShardEnv(job, &env);
  const EnvSpecs& specs = sample.env->specs();
  transforms_ = sample.transforms;
  reward_ = specs.reward;
  host_keys_ = KeysOfStatistics(*transforms_);
  model_ = MakeJobModel(job, specs, settings.learners.device);
  const Share shards =
      ShardsOfRank(learners.rank(), learners.count(), job.shards);
  // What it draws, as for a network of its own, is the same for every slice.
  const Rng draws = StreamOf(job.seed, Stream::kInitialisation).Fork(1);
  const ScopedSeed seed(draws);
  SeedDevice(settings.learners.device, draws);
  algorithm_ = FindAlgorithm(settings.algorithm)
                   .factory({.specs = specs,
                             .model = model_,
                             .config = config,
                             .learners = learners_,
                             .unroll_length = job.unroll_length,
                             .own_envs = shards.count * job.envs_per_shard,
                             .fewest_envs = job.shards / learners.count() *
                                            job.envs_per_shard,
                             .decay_frames = decay_frames});
  policy_weights_ = Weights(*model_.policy);
}

std::vector<Key> Replica::RolloutKeys() const {
  std::vector<Key> keys = algorithm_->RolloutKeys();
  // There is no telling what a user's own transform learns from.
  const bool unknown =
      std::ranges::any_of(LeavesOf(*transforms_), [](const Transform* leaf) {
        return dynamic_cast<const Staged*>(leaf) == nullptr &&
               !leaf->Statistics().Keys().empty();
      });
  if (keys.empty() || unknown) return {};
  keys.insert(keys.end(), host_keys_.begin(), host_keys_.end());
  return keys;
}

Metrics Replica::Update(const Round& round,
                        c10::function_ref<TensorDict()> on_host,
                        int64_t update) {
  Rng rng = StreamOf(settings_.job.seed, Stream::kUpdate).Fork(update);
  if (learners_.rank() > 0) rng = rng.Fork(learners_.rank());
  const Rng for_torch_layers = rng.Split();
  const ScopedSeed seed(for_torch_layers);
  SeedDevice(settings_.learners.device, for_torch_layers);
  // These were collected before there were any statistics.
  const bool early = update <= LagOf(settings_.job);
  // Otherwise they come last, when the device has been waited for anyway.
  const bool first = early || settings_.learners.device.is_cpu();
  if (first) LearnStatistics(round.rollout, on_host);
  const Round scaled = {
      early ? WithEarlyRewardsScaled(*transforms_, reward_, round.rollout)
            : round.rollout,
      round.frames_before, round.frames};
  Metrics metrics = algorithm_->Update(scaled, rng);
  if (!first) LearnStatistics(round.rollout, on_host);
  return metrics;
}

void Replica::LearnStatistics(const TensorDict& rollout,
                              c10::function_ref<TensorDict()> on_host) {
  TensorDict data = rollout;
  if (!host_keys_.empty() && !settings_.learners.device.is_cpu()) {
    data = TensorDict(rollout.batch_size());
    for (const TensorDict& part : {rollout, on_host()}) {
      for (const auto& [key, leaf] : part.Leaves()) data.Set(key, leaf);
    }
  }
  transforms_->Learn(data, [this](const at::Tensor& own) {
    at::Tensor sum = own.clone();
    learners_.Sum(sum);
    return sum;
  });
}

std::vector<GeneralPath> Replica::GeneralPaths() const {
  if (const auto* planned = dynamic_cast<const RunsPlans*>(algorithm_.get()))
    return planned->general();
  return {{"the loss",
           absl::StrCat(settings_.algorithm, " is not a built-in algorithm")}};
}

std::optional<std::string> Replica::Divergence(const Metrics& metrics) const {
  for (const auto& [name, value] : metrics) {
    if (!std::isfinite(value)) return absl::StrCat(name, " is ", value);
  }
  for (const auto& [key, tensor] : transforms_->Statistics().Leaves()) {
    if (!std::ranges::all_of(ToVector<double>(tensor),
                             [](double x) { return std::isfinite(x); }))
      return c10::str("the running statistic ", key, " is not finite");
  }
  return std::nullopt;
}

TensorDict Replica::ForActors() const {
  return ActingWeights(policy_weights_, *transforms_);
}

TensorDict Replica::AllWeights() const {
  TensorDict weights = TensorDict().Set("policy", ForActors());
  if (model_.value != nullptr) weights.Set("value", Weights(*model_.value));
  return weights;
}

TensorDict Replica::Buffers() const {
  TensorDict buffers = TensorDict().Set("policy", model_.policy->Buffers());
  if (model_.value != nullptr) buffers.Set("value", model_.value->Buffers());
  return buffers;
}

TensorDict Replica::Save() const {
  return {{{"weights", AllWeights()}, {"algorithm", algorithm_->Save()}}, {}};
}

void Replica::Load(const TensorDict& state) {
  Restore(AllWeights(), state.GetNested("weights"),
          "the checkpoint does not fit the model");
  algorithm_->Load(state.GetNested("algorithm"));
}

Evaluation Replica::Evaluate(const EvaluationOptions& options) const {
  auto [env, transforms] = MakeShardEnv(settings_.job);
  transforms->Statistics().UpdateInPlace(transforms_->Statistics());
  return internal::Evaluate(*FittedTo(model_.policy, std::move(env)),
                            model_.policy, options,
                            StreamOf(settings_.job.seed, Stream::kEvaluation));
}

}  // namespace tandem::internal
