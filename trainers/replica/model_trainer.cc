#include "tandem/trainers/replica/model_trainer.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/generators.h"
#include "tandem/base/streams.h"
#include "tandem/distributed/learner/index_range.h"
#include "tandem/distributed/learner/position.h"
#include "tandem/envs/agents/padding.h"
#include "tandem/envs/transforms/leaves.h"
#include "tandem/envs/transforms/renormalizer.h"
#include "tandem/envs/transforms/stage.h"
#include "tandem/modules/core/global_generator.h"
#include "tandem/specs/step_keys.h"
#include "tandem/trainers/replica/initial_weights.h"

namespace tandem::internal {

ModelTrainer::ModelTrainer(const Args& config, const Settings& settings,
                           Subject subject, int64_t decay_frames,
                           const Learners& learners)
    : settings_(settings),
      learners_(learners),
      subject_(std::move(subject)),
      // Before the algorithm copies them into any target network.
      misfits_(LoadInitialWeights(config, settings.start, subject_.group,
                                  subject_.model, *subject_.transforms)),
      frozen_(config, settings.start, subject_.model, *subject_.transforms),
      host_keys_(KeysOfStatistics(*subject_.transforms)) {
  const Job& job = settings.job;
  const int64_t rows = subject_.specs.done.shape().front();
  const IndexRange shards =
      ShardsOfRank(learners.rank(), learners.count(), job.shards);
  // What it draws, as for a network of its own, is the same for every slice.
  const Rng draws = StreamOf(job.seed, Stream::kInitialisation).Fork(1);
  const ScopedSeed seed(draws);
  SeedDevice(settings.learners.device, draws);
  algorithm_ =
      FindAlgorithm(settings.algorithm)
          .factory({.specs = subject_.specs,
                    .model = subject_.model,
                    .config = config,
                    .learners = learners_,
                    .unroll_length = job.unroll_length,
                    .own_envs = shards.count * rows,
                    .fewest_envs = job.shards / learners.count() * rows,
                    .decay_frames = decay_frames,
                    .transforms = subject_.transforms,
                    .notes = notes_});
}

bool ModelTrainer::HasUnknownStatistics() const {
  return std::ranges::any_of(
      LeavesOf(*subject_.transforms), [](const Transform* leaf) {
        return dynamic_cast<const Staged*>(leaf) == nullptr &&
               !leaf->Statistics().Keys().empty();
      });
}

std::vector<Key> ModelTrainer::RolloutKeys() const {
  std::vector<Key> keys = algorithm_->RolloutKeys();
  if (keys.empty() || HasUnknownStatistics()) return {};
  keys.insert(keys.end(), host_keys_.begin(), host_keys_.end());
  return keys;
}

Metrics ModelTrainer::Update(const Round& round,
                             c10::function_ref<TensorDict()> on_host,
                             int64_t update, Rng rng) {
  const Rng for_torch_layers = rng.Split();
  const ScopedSeed seed(for_torch_layers);
  SeedDevice(settings_.learners.device, for_torch_layers);
  // These were collected before there were any statistics.
  const bool early = update <= LagOf(settings_.job);
  // Otherwise they come last, when the device has been waited for anyway.
  // Replayed steps are normalised by them.
  const bool first = early || settings_.learners.device.is_cpu() ||
                     algorithm_->replay() != nullptr;
  if (first) LearnStatistics(round.rollout, on_host);
  Round given = round;
  if (early) {
    given.rollout = WithEarlyRewardsScaled(
        *subject_.transforms, subject_.specs.reward, given.rollout);
  }
  if (given.rollout.Contains(PaddingMask()) &&
      !Has(algorithm_->RolloutKeys(), PaddingMask())) {
    given.rollout = WithPaddingFilled(
        given.rollout, !subject_.model.policy->state_spec().Leaves().empty());
  }
  Metrics metrics;
  frozen_.KeepThrough([&] { metrics = algorithm_->Update(given, rng); });
  for (const auto& [piece, call] : notes_->after_update) call();
  if (!first) LearnStatistics(round.rollout, on_host);
  return metrics;
}

void ModelTrainer::LearnStatistics(const TensorDict& rollout,
                                   c10::function_ref<TensorDict()> on_host) {
  if (frozen_.has_statistics()) return;
  TensorDict data = rollout;
  if (!host_keys_.empty() && !settings_.learners.device.is_cpu()) {
    data = TensorDict(rollout.batch_size());
    for (const TensorDict& part : {rollout, on_host()}) {
      for (const auto& [key, leaf] : part.Leaves()) data.Set(key, leaf);
    }
  }
  if (const at::Tensor mask = rollout.Get(PaddingMask(), at::Tensor());
      mask.defined()) {
    data = WithoutPadding(HasUnknownStatistics()
                              ? data
                              : data.Select(host_keys_, /*strict=*/false),
                          mask);
  }
  subject_.transforms->Learn(data, [this](const at::Tensor& own) {
    at::Tensor sum = own.clone();
    learners_.Sum(sum);
    return sum;
  });
}

std::optional<std::vector<GeneralPath>> ModelTrainer::GeneralPaths() const {
  if (notes_->stepped) return notes_->general;
  if (notes_->has_head) return std::nullopt;
  return std::vector<GeneralPath>{
      {"the loss",
       absl::StrCat(settings_.algorithm, " does not use a loss head")}};
}

}  // namespace tandem::internal
