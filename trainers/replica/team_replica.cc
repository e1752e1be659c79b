#include "tandem/trainers/replica/team_replica.h"

#include <algorithm>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "tandem/base/streams.h"
#include "tandem/distributed/setup/team.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/modules/weights.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/trainers/replica/league.h"

namespace tandem::internal {
namespace {

class TeamReplica final : public Replica {
 public:
  TeamReplica(const Args& config, const Settings& settings,
              const EnvSpecs& games, int64_t decay_frames,
              const Learners& learners)
      : job_(settings.job),
        learners_(learners),
        team_(job_, games, settings.learners.device) {
    if (std::ranges::all_of(team_.roster().groups, &AgentSet::frozen))
      config.Refuse("agents.frozen", "leaves no group to train");
    trainers_.reserve(team_.members().size());
    // Frozen ones too, since a resumed run may train them.
    for (const Team::Member& member : team_.members()) {
      trainers_.emplace_back(
          config, settings,
          ModelTrainer::Subject{member.specs, member.transforms, member.model,
                                member.group.name},
          decay_frames, learners);
    }
    if (const std::optional<SelfPlaySettings> self_play =
            ReadSelfPlay(config, decay_frames)) {
      CheckHasSides(team_.roster(), "self-play");
      league_.emplace(*self_play);
    }
  }

  Metrics Update(const Round& round,
                 c10::function_ref<TensorDict()> /*on_host*/,
                 int64_t update) override {
    Metrics metrics;
    if (league_) {
      // Now, while all slices have the same buffers.
      league_->Admit(PolicyWeights(), round.frames_before, round.frames);
      metrics = league_->Count(round.rollout, learners_);
    }
    const Rng rng = StreamOfUpdate(job_, learners_, update);
    for (size_t i = 0; i < trainers_.size(); ++i) {
      if (group(i).frozen) continue;
      const TensorDict rollout = RolloutOfGroup(group(i).name, round.rollout);
      if (learners_.Sum(rollout[PaddingMask()].sum().item<double>()) == 0)
        continue;
      const std::string prefix =
          trainers_.size() > 1 ? group(i).name + "/" : "";
      for (const auto& [name, value] : trainers_[i].Update(
               {rollout, round.frames_before, round.frames},
               [] { return TensorDict(); }, update, rng.Fork(~i)))
        metrics[prefix + name] = value;
    }
    return metrics;
  }

  std::vector<Key> host_keys() const override { return {}; }

  std::vector<Key> RolloutKeys() const override {
    std::vector<Key> keys =
        league_ ? League::RolloutKeys() : std::vector<Key>();
    for (size_t i = 0; i < trainers_.size(); ++i) {
      std::vector<Key> own = trainers_[i].RolloutKeys();
      if (own.empty()) {
        keys.insert(keys.end(), {{kGroups, group(i).name},
                                 InUnroll(group(i).name, "next")});
      }
      own.insert(own.end(), {PaddingMask(), Next("done")});
      for (const Key& key : own) keys.push_back(InUnroll(group(i).name, key));
    }
    return keys;
  }

  TensorDict ForActors() const override {
    TensorDict weights = team_.weights().ShallowCopy();
    if (league_) league_->Publish(weights);
    return weights;
  }

  TensorDict AllWeights() const override {
    TensorDict weights = TensorDict().Set("policy", team_.weights());
    for (const Team::Member& member : team_.members()) {
      if (member.model.value != nullptr) {
        weights.Set({"value", kGroups, member.group.name},
                    Weights(*member.model.value));
      }
    }
    return weights;
  }

  TensorDict Save() const override {
    TensorDict state = TensorDict().Set("weights", AllWeights());
    for (size_t i = 0; i < trainers_.size(); ++i) {
      state.Set({"algorithm", kGroups, group(i).name},
                trainers_[i].algorithm().Save());
    }
    if (league_) state.Set("league", league_->Save());
    return state;
  }

  void Load(const TensorDict& state) override {
    Restore(AllWeights(), state.GetNested("weights"),
            "the checkpoint does not fit the groups");
    for (size_t i = 0; i < trainers_.size(); ++i) {
      trainers_[i].algorithm().Load(
          state.GetNested({"algorithm", kGroups, group(i).name}));
    }
    if (league_) league_->Load(state.GetNested("league"));
  }

  Evaluation Evaluate(const EvaluationOptions& options) const override {
    return team_.Evaluate(MakeEvaluationEnv(job_, options).env,
                          {.random = league_.has_value()}, options,
                          StreamOf(job_.seed, Stream::kEvaluation));
  }

 private:
  const AgentSet& group(size_t index) const {
    return team_.roster().groups[index];
  }
  std::span<const ModelTrainer> trainers() const override { return trainers_; }

  // By group, without the statistics.
  TensorDict PolicyWeights() const {
    TensorDict weights;
    for (const Team::Member& member : team_.members())
      weights.Set(member.group.name, Weights(*member.model.policy));
    return weights;
  }

  const Job& job_;
  Learners learners_;
  Team team_;
  std::vector<ModelTrainer> trainers_;
  std::optional<League> league_;
};

}  // namespace

std::unique_ptr<Replica> MakeTeamReplica(const Args& config,
                                         const Settings& settings,
                                         const EnvSpecs& games,
                                         int64_t decay_frames,
                                         const Learners& learners) {
  return std::make_unique<TeamReplica>(config, settings, games, decay_frames,
                                       learners);
}

}  // namespace tandem::internal
