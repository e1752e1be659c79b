#include "tandem/trainers/replica/replica.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/streams.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/modules/plan/plan.h"
#include "tandem/modules/weights.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/trainers/replica/team_replica.h"

namespace tandem::internal {
namespace {

// For an environment with one agent.
class SoloReplica final : public Replica {
 public:
  SoloReplica(const Args& config, const Settings& settings,
              const ShardEnv& sample, int64_t decay_frames,
              const Learners& learners)
      : job_(settings.job),
        learners_(learners),
        trainer_(
            config, settings,
            {sample.env->specs(), sample.transforms,
             MakeJobModel(job_, sample.env->specs(), settings.learners.device)},
            decay_frames, learners),
        policy_weights_(Weights(*model().policy)) {}

  Metrics Update(const Round& round, c10::function_ref<TensorDict()> on_host,
                 int64_t update) override {
    return trainer_.Update(round, on_host, update,
                           StreamOfUpdate(job_, learners_, update));
  }
  std::vector<Key> host_keys() const override { return trainer_.host_keys(); }
  std::vector<Key> RolloutKeys() const override {
    return trainer_.RolloutKeys();
  }

  TensorDict ForActors() const override {
    return ActingWeights(policy_weights_, *trainer_.subject().transforms);
  }

  TensorDict AllWeights() const override {
    TensorDict weights = TensorDict().Set("policy", ForActors());
    if (model().value != nullptr) weights.Set("value", Weights(*model().value));
    return weights;
  }

  TensorDict Save() const override {
    return {
        {{"weights", AllWeights()}, {"algorithm", trainer_.algorithm().Save()}},
        {}};
  }

  void Load(const TensorDict& state) override {
    Restore(AllWeights(), state.GetNested("weights"),
            "the checkpoint does not fit the model");
    trainer_.algorithm().Load(state.GetNested("algorithm"));
  }

  Evaluation Evaluate(const EvaluationOptions& options) const override {
    auto [env, transforms] = MakeEvaluationEnv(job_, options);
    transforms->Statistics().UpdateInPlace(
        trainer_.subject().transforms->Statistics());
    return internal::Evaluate(*FittedTo(model().policy, std::move(env)),
                              model().policy, options,
                              StreamOf(job_.seed, Stream::kEvaluation));
  }

 private:
  const Model& model() const { return trainer_.subject().model; }
  std::span<const ModelTrainer> trainers() const override {
    return {&trainer_, 1};
  }

  const Job& job_;
  Learners learners_;
  ModelTrainer trainer_;
  TensorDict policy_weights_;  // Its own tensors.
};

}  // namespace

std::unique_ptr<Replica> Replica::Make(const Args& config,
                                       const Settings& settings,
                                       const EnvDescription& env,
                                       int64_t decay_frames,
                                       const Learners& learners) {
  if (!AgentsIn(env.specs).empty())
    return MakeTeamReplica(config, settings, env.specs, decay_frames, learners);
  for (const char* name : {"agents", "self_play"}) {
    const Args section = config.Section(name);
    for (const Args::Entry& entry : section.Given()) {
      if (!section.GetTexts(entry.name).empty())
        section.Refuse(entry.name, "needs an environment with several agents");
    }
  }
  return std::make_unique<SoloReplica>(config, settings,
                                       MakeShardEnv(settings.job, &env),
                                       decay_frames, learners);
}

Rng Replica::StreamOfUpdate(const Job& job, const Learners& learners,
                            int64_t update) {
  const Rng rng = StreamOf(job.seed, Stream::kUpdate).Fork(update);
  return learners.rank() > 0 ? rng.Fork(learners.rank()) : rng;
}

std::optional<std::vector<GeneralPath>> Replica::GeneralPaths() const {
  std::optional<std::vector<GeneralPath>> all;
  for (const ModelTrainer& trainer : trainers()) {
    if (const auto own = trainer.GeneralPaths())
      plan::AddPaths(*own, all ? *all : all.emplace());
  }
  return all;
}

std::set<std::string> Replica::StaleNormalisers() const {
  std::set<std::string> all;
  for (const ModelTrainer& trainer : trainers()) {
    all.insert(trainer.stale_normalisers().begin(),
               trainer.stale_normalisers().end());
  }
  return all;
}

std::vector<std::string> Replica::Misfits() const {
  std::vector<std::string> all;
  for (const ModelTrainer& trainer : trainers())
    all.insert(all.end(), trainer.misfits().begin(), trainer.misfits().end());
  return all;
}

std::optional<std::string> Replica::Divergence(const Metrics& metrics) const {
  for (const auto& [name, value] : metrics) {
    if (!std::isfinite(value)) return absl::StrCat(name, " is ", value);
  }
  for (const ModelTrainer& trainer : trainers()) {
    for (const auto& [key, tensor] :
         trainer.subject().transforms->Statistics().Leaves()) {
      if (!std::ranges::all_of(ToVector<double>(tensor),
                               [](double x) { return std::isfinite(x); }))
        return c10::str("the running statistic ", key, " is not finite");
    }
  }
  return std::nullopt;
}

TensorDict Replica::Buffers() const {
  TensorDict buffers;
  for (size_t i = 0; const ModelTrainer& trainer : trainers()) {
    const std::string number = absl::StrCat(i++);
    const Model& model = trainer.subject().model;
    buffers.Set({number, "policy"}, model.policy->Buffers());
    if (model.value != nullptr)
      buffers.Set({number, "value"}, model.value->Buffers());
  }
  return buffers;
}

std::vector<ReplayBuffer*> Replica::replays() const {
  std::vector<ReplayBuffer*> all;
  for (const ModelTrainer& trainer : trainers()) {
    if (trainer.algorithm().replay() != nullptr)
      all.push_back(trainer.algorithm().replay());
  }
  return all;
}

}  // namespace tandem::internal
