#include "tandem/distributed/setup/team.h"

#include <algorithm>
#include <deque>
#include <iterator>
#include <map>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/base/streams.h"
#include "tandem/distributed/wire/opponent_pool.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/core/acting_weights.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/modules/models/inputs.h"
#include "tandem/modules/models/model_ids.h"
#include "tandem/modules/weights.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/numbers.h"

namespace tandem::internal {
namespace {

// Each group reads the options from a copy, since their defaults differ.
Args CopyOfModelArgs(const Args& model) {
  Args copy = Args().Section("model");
  for (const Args::Entry& entry : model.Given()) copy.Set(entry);
  return copy;
}

// The run records those that all groups have read alike, and any that were
// given.
void MarkReadByAll(const Args& model,
                   const std::vector<Team::Member>& members) {
  const std::vector<Args::Entry> given = model.Given();
  for (const Args::Entry& entry : members.front().model_args.Resolved()) {
    const auto agrees = [&](const Team::Member& member) {
      return std::ranges::any_of(
          member.model_args.Resolved(), [&](const Args::Entry& own) {
            return own.name == entry.name && own.items == entry.items;
          });
    };
    // These name observations, which follow from the section "agents".
    if (!entry.name.ends_with("inputs") && std::ranges::all_of(members, agrees))
      model.MarkRead(entry);
  }
  for (const Args::Entry& entry : given) {
    if (std::ranges::count(model.Resolved(), entry.name, &Args::Entry::name) ==
        0)
      model.MarkRead(entry);
  }
}

// A built-in critic reads the central observations beside its agent's own.
void AddCriticInputs(const std::string& model_id, const EnvSpecs& specs,
                     Args& model) {
  if (specs.provenance.central.empty() || !HasActorAndCritic(model_id) ||
      !model.GetTexts("critic.inputs").empty())
    return;
  Args::Entry inputs = {.name = "critic.inputs", .is_list = true};
  for (const auto& [key, spec] : ReadInputs(specs, model, "inputs"))
    inputs.items.push_back(key.ToString());
  for (const Key& key : specs.provenance.central) {
    if (specs.observation.Has(key)) inputs.items.push_back(key.ToString());
  }
  std::ranges::sort(inputs.items);
  model.Set(inputs);
}

}  // namespace

Team::Team(Job job, const EnvSpecs& games, at::Device device)
    : job_(std::move(job)),
      games_(games),
      roster_(Roster::Read(job_.agents, games)) {
  for (size_t i = 0; i < roster_.groups.size(); ++i) {
    const Member& member = members_.emplace_back(MakeMember(i, device));
    weights_.Set(
        {kGroups, member.group.name},
        ActingWeights(Weights(*member.model.policy), *member.transforms));
  }
  MarkReadByAll(job_.model_args, members_);
}

Team::Member Team::MakeMember(size_t index, at::Device device) const {
  Member member;
  member.group = roster_.groups[index];
  member.transforms = MakeTransforms(job_.env_transforms);
  member.model_args = CopyOfModelArgs(job_.model_args);
  member.specs = member.transforms->TransformSpecs(
      SpecsOfGroup(roster_, member.group, games_));
  AddCriticInputs(job_.model_id, member.specs, member.model_args);
  const Model& model = member.model =
      MakeModel(job_.model_id, member.specs, member.model_args,
                StreamOf(job_.seed, Stream::kGroupModels).Fork(index));
  const std::vector<Key>& central = member.specs.provenance.central;
  if (!central.empty() &&
      (model.value == nullptr ||
       std::ranges::find_first_of(central, model.value->in_keys()) ==
           central.end())) {
    job_.agents.Refuse("critic",
                       c10::str("gives a critic ", central.front(),
                                ", but the model has none that reads it"));
  }
  model.policy->To(device);
  if (model.value != nullptr) model.value->To(device);
  return member;
}

void Team::Load(const TensorDict& weights) {
  Restore(weights_, weights.Select({kGroups}),
          "the weights do not fit the groups");
  LoadPool(weights);
}

void Team::LoadPool(const TensorDict& weights) {
  const std::vector<std::string> pool = PoolIn(weights);
  std::map<int64_t, std::vector<ModulePtr>> kept;
  for (const Opponent& former : std::exchange(opponents_, {})) {
    if (std::ranges::count(pool, absl::StrCat(former.id)) > 0) {
      kept[former.id] = former.policies;
    } else {
      spare_.push_back(former.policies);
    }
  }
  if (pool.empty()) return;
  const std::vector<double> chances =
      ToVector<double>(weights[{kLeague, "chances"}]);
  for (const int64_t id : ToVector<int64_t>(weights[{kLeague, "ids"}])) {
    std::vector<ModulePtr>& policies = kept[id];
    if (policies.empty())
      policies = LoadOpponent(weights.GetNested({kPool, absl::StrCat(id)}));
    opponents_.push_back({id, chances.at(opponents_.size()), policies});
  }
}

std::vector<ModulePtr> Team::LoadOpponent(const TensorDict& weights) {
  if (spare_.empty()) {
    std::vector<ModulePtr>& policies = spare_.emplace_back();
    for (size_t i = 0; i < members_.size(); ++i) {
      policies.push_back(
          MakeMember(i, members_[i].model.policy->device()).model.policy);
      policies.back()->SetTraining(false);
    }
  }
  std::vector<ModulePtr> policies = std::move(spare_.back());
  spare_.pop_back();
  for (size_t i = 0; i < members_.size(); ++i)
    LoadWeights(*policies[i], weights.GetNested(members_[i].group.name));
  return policies;
}

std::vector<GroupRunnerOptions> Team::NewSquads() const {
  std::vector<GroupRunnerOptions> groups;
  for (const Member& member : members_) {
    GroupRunnerOptions runner = {.roster = roster_,
                                 .group = groups.size(),
                                 .policy = member.model.policy,
                                 .inputs = member.model.policy->in_keys()};
    if (CountTransforms(job_.env_transforms) > 0)
      runner.transforms = MakeTransforms(job_.env_transforms);
    if (member.model.value != nullptr) {
      std::ranges::copy(member.model.value->in_keys(),
                        std::back_inserter(runner.inputs));
    }
    groups.push_back(std::move(runner));
  }
  return groups;
}

std::unique_ptr<Match> Team::NewMatch(
    std::unique_ptr<Env> games, int64_t steps,
    std::function<void(const TensorDict&)> on_step) const {
  MatchOptions options = {.groups = NewSquads(), .on_step = std::move(on_step)};
  for (GroupRunnerOptions& runner : options.groups) {
    const AgentSet& group = roster_.groups[runner.group];
    runner.recorded_steps = group.frozen ? 0 : steps;
    runner.wants = [keys = job_.rollout_keys,
                    name = group.name](const Key& key) {
      return keys.empty() ||
             std::ranges::any_of(
                 keys, std::bind_front(IsWithin, InUnroll(name, key)));
    };
  }
  auto match = std::make_unique<Match>(std::move(games), std::move(options));
  Brief(*match);
  return match;
}

void Team::Brief(Match& match) const {
  CopyStatistics(match, 0);
  match.SetOpponents(opponents_);
}

void Team::CopyStatistics(const Match& match, size_t first_squad) const {
  for (const Member& member : members_) {
    if (const TransformPtr& own =
            match.runner(first_squad++).options().transforms)
      own->Statistics().UpdateInPlace(member.transforms->Statistics());
  }
}

Evaluation Team::Evaluate(std::unique_ptr<Env> games, const Against& against,
                          const EvaluationOptions& options,
                          const Rng& rng) const {
  const bool opposed = against.random || against.rival != nullptr;
  if (opposed) CheckHasSides(roster_, "playing against another");
  MatchOptions played = {.groups = NewSquads(),
                         .rotate_sides = true,
                         .always_sample = against.rival != nullptr};
  Opponent opponent;
  if (against.rival != nullptr) {
    opponent.policies.resize(members_.size());
    for (GroupRunnerOptions& runner : against.rival->NewSquads()) {
      runner.is_rival = true;
      opponent.policies.push_back(runner.policy);
      played.groups.push_back(std::move(runner));
    }
  }
  std::deque<ScopedEvaluation> modes;
  for (const GroupRunnerOptions& runner : played.groups)
    modes.emplace_back(*runner.policy);
  Match match(std::move(games), std::move(played));
  CopyStatistics(match, 0);
  if (against.rival != nullptr)
    against.rival->CopyStatistics(match, members_.size());
  if (opposed) match.SetOpponents({opponent});
  return internal::Evaluate(match, nullptr, options, rng);
}

}  // namespace tandem::internal
