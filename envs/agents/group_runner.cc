#include "tandem/envs/agents/group_runner.h"

#include <ATen/ops/ones.h>
#include <ATen/ops/tensor.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <utility>

#include "tandem/envs/core/step_layout.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/core/module_specs.h"
#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

std::unique_ptr<Env> WithTransforms(std::unique_ptr<Env> env,
                                    const TransformPtr& transforms) {
  return transforms == nullptr ? std::move(env)
                               : Transformed(std::move(env), transforms);
}

}  // namespace

GroupRunner::GroupRunner(GroupRunnerOptions options, Games& games,
                         std::function<void(const Context&)> step_games)
    : options_(std::move(options)),
      group_(options_.roster.groups[options_.group]),
      games_(games),
      turn_{.step_games =
                [this, step = std::move(step_games)](const Context& context) {
                  step(context);
                  NoteWaiting();
                }},
      steps_(WithTransforms(
          std::make_unique<GroupEnv>(options_.roster, group_, games, turn_),
          options_.transforms)) {
  const at::Tensor reward = steps_.next().Get("reward", at::Tensor());
  const int64_t rows = steps_.env().batch();
  TORCH_CHECK(
      reward.defined() && reward.scalar_type() == at::kFloat &&
          reward.numel() == rows,
      "with several agents, transforms must leave the reward one float32");
  phases_ = at::zeros({rows}, at::kByte);
  earned_ = at::zeros({rows}, at::kFloat);
  turn_.earned = earned_.data_ptr<float>();
  MakeBuffers();
  raw_ = {.phase = phases_.data_ptr<uint8_t>(),
          .is_init = latest_[kIsInit].data_ptr<bool>(),
          .reward = latest_[{"next", "reward"}].data_ptr<float>(),
          .terminated = latest_[{"next", "terminated"}].data_ptr<bool>(),
          .truncated = latest_[{"next", "truncated"}].data_ptr<bool>(),
          .done = latest_[{"next", "done"}].data_ptr<bool>(),
          .step_reward = reward.data_ptr<float>(),
          .step_done = steps_.next()["done"].data_ptr<bool>()};
}

void GroupRunner::MakeBuffers() {
  const EnvSpecs& specs = steps_.env().specs();
  TensorDictModule& policy = *options_.policy;
  const TensorDict state =
      PerElement(policy.state_spec()).To(at::kCPU).Zero(specs.done.shape());
  const TensorDict blank = Blank(specs.observation)
                               .Update(specs.done.Zero())
                               .Update(state.Clone())
                               .Set(kIsInit, specs.done["done"].Zero());
  const TensorDict layout = Players::LayoutFor(policy, blank);
  for (const Key& key : KeysOf({specs.action})) {
    TORCH_CHECK(Has(policy.out_keys(), key), "the policy does not write ", key,
                ", which the environment needs");
  }

  latest_ = blank.Clone().Update(Blank(specs.action));
  latest_.Set("next", specs.done.Zero()
                          .Update(state.Clone())
                          .Set("reward", specs.reward["reward"].Zero()));
  for (const Key& key : policy.out_keys()) {
    const bool wanted = options_.recorded_steps > 0 && options_.wants(key);
    if (wanted && !latest_.Contains(key))
      latest_.Set(key, layout[key].clone().zero_());
  }
  to_latest_ =
      RowCopier(steps_.now().Select(KeysOf({specs.observation})), latest_);
  to_now_ =
      RowCopier(latest_.Select(KeysOf({specs.observation})), steps_.now());
  const TensorDict own_state = latest_.Select(KeysOf({policy.state_spec()}));
  carry_state_ = RowCopier(latest_.GetNested("next"), own_state);
  clear_state_ = RowCopier(state, latest_.GetNested("next"));
  to_actions_ = RowCopier(latest_, steps_.actions());
  players_ = std::make_unique<Players>(options_.policy, layout, latest_);
  if (options_.recorded_steps > 0) MakeRecorder();
}

void GroupRunner::MakeRecorder() {
  const EnvSpecs& specs = steps_.env().specs();
  const Spec flag = specs.done["done"];
  const auto with = [&](const TensorDict& turn, const TensorDict& successor,
                        bool present) {
    turn.GetNested("next").Set(kIsInit, flag.Zero()).Update(successor);
    std::vector<Key> keys = {Next("reward"), Next("done"), Next("terminated"),
                             Next("truncated")};
    for (const auto& [key, leaf] : turn.Leaves()) {
      if (options_.wants(key) && !Has(keys, key)) keys.push_back(key);
    }
    return turn.Select(keys).Set(PaddingMask(), flag.Zero().fill_(present));
  };
  const TensorDict padding =
      with(latest_.Clone(), Blank(specs.observation), false);
  for (const char* name : {"done", "terminated"})
    padding[Next(name)].fill_(true);
  recorder_.emplace(
      with(latest_.ShallowCopy(),
           steps_.next().Select(KeysOf({specs.observation})), true),
      padding, options_.recorded_steps);
  const TensorDict layout = Transpose(recorder_->recorded(), 0, 1);
  std::vector<Key> inputs = options_.inputs;
  std::erase_if(inputs, [&](const Key& key) { return !layout.Contains(key); });
  check_.emplace(specs, inputs, layout);
}

std::vector<GeneralPath> GroupRunner::general() const {
  std::vector<GeneralPath> paths = steps_.general();
  paths.insert(paths.end(), players_->general().begin(),
               players_->general().end());
  return paths;
}

template <typename Visit>
void GroupRunner::ForEachRow(Visit visit) const {
  for (int64_t game = 0, row = 0; game < games_.count(); ++game) {
    for (const int agent : group_.agents) visit(row++, game, agent);
  }
}

void GroupRunner::Restart(const Context& context) {
  phases_.fill_(static_cast<int>(kAbsent));
  if (recorder_) recorder_->Finish();
  steps_.Reset(std::vector<uint8_t>(steps_.env().batch(), 1), context);
}

void GroupRunner::Act(std::span<const ModulePtr> policies, Seating seating,
                      const Context& context) {
  by_policy_.resize(policies.size());
  for (std::vector<int64_t>& rows : by_policy_) rows.clear();
  turn_.rows.clear();
  rows_.clear();
  ForEachRow([&](int64_t row, int64_t game, int agent) {
    const int policy =
        games_.Acts(game, agent) ? seating(game, agent) : kNobody;
    if (policy == kNobody) return;
    by_policy_[policy].push_back(row);
    turn_.rows.push_back(row);
    if (raw_.phase[row] == kAbsent) rows_.push_back(row);
    raw_.phase[row] = policy == 0 && recorder_ ? kRecording : kPlaying;
  });
  BeginEpisodes(context);
  to_latest_.Copy(turn_.rows, turn_.rows);
  carry_state_.Copy(turn_.rows, turn_.rows);
  for (const int64_t row : turn_.rows) {
    raw_.is_init[row] = false;
    turn_.earned[row] = 0;
  }
  for (const int64_t row : rows_) raw_.is_init[row] = true;

  for (size_t i = 0; i < policies.size(); ++i) {
    policies[i] == nullptr ? ActAtRandom(by_policy_[i], context)
                           : players_->Run(policies[i], by_policy_[i], context);
  }
  steps_.ClearActions();
  to_actions_.Copy(turn_.rows, turn_.rows);
}

// For rows_.
void GroupRunner::BeginEpisodes(const Context& context) {
  if (rows_.empty()) return;
  std::vector<uint8_t> mask(steps_.env().batch());
  for (const int64_t row : rows_) mask[row] = 1;
  steps_.Reset(mask, context);
  clear_state_.Copy(rows_, rows_);
}

void GroupRunner::ActAtRandom(RowCopier::Rows rows, const Context& context) {
  if (rows.empty()) return;
  const Env& env = steps_.env();
  RowCopier(env.RandomAction(latest_.ShallowCopy(), context)
                .Select(KeysOf({env.specs().action})),
            latest_)
      .Copy(rows, rows);
}

bool GroupRunner::Waits(int64_t game, int agent) const {
  const Outcome own = games_.AgentOutcome(game, agent);
  return !games_.Acts(game, agent) && !own.terminated && !own.truncated;
}

void GroupRunner::NoteWaiting() {
  waiting_.clear();
  if (options_.transforms == nullptr) return;
  ForEachRow([&](int64_t row, int64_t game, int agent) {
    if (raw_.phase[row] != kAbsent && Waits(game, agent))
      waiting_.push_back(row);
  });
  if (!waiting_.empty()) held_ = options_.transforms->Save().Clone();
}

// Transforms step all rows, so those that wait are set back. They then see one
// step from turn to turn, as the algorithm does, and an export.
void GroupRunner::Step(const Context& context) {
  steps_.Step(context);
  if (waiting_.empty()) return;
  to_now_.Copy(waiting_, waiting_);
  if (held_.Leaves().empty()) return;
  const at::Tensor rows = at::tensor(waiting_);
  TensorDict state = options_.transforms->Save();
  for (const auto& [key, before] : held_.Leaves()) {
    if (before.dim() > 0 && before.size(0) == phases_.numel()) {
      state.Set(key,
                state[key].index_copy(0, rows, before.index_select(0, rows)));
    }
  }
  options_.transforms->Load(state);
}

void GroupRunner::TruncateGames() {
  if (options_.transforms == nullptr) return;
  ForEachRow([&](int64_t row, int64_t game, int agent) {
    if (raw_.phase[row] == kAbsent || !raw_.step_done[row]) return;
    const Outcome own = games_.AgentOutcome(game, agent);
    if (games_.Acts(game, agent) && !own.terminated && !own.truncated)
      games_.Truncate(game);
  });
}

void GroupRunner::EndTurns() {
  rows_.clear();
  ForEachRow([&](int64_t row, int64_t game, int agent) {
    if (raw_.phase[row] == kAbsent) return;
    const Outcome own = games_.AgentOutcome(game, agent);
    const bool ended = own.terminated || own.truncated;
    raw_.reward[row] = raw_.step_reward[row];
    raw_.terminated[row] = own.terminated;
    raw_.truncated[row] = own.truncated;
    raw_.done[row] = ended;
    if (raw_.phase[row] == kRecording && (ended || games_.Acts(game, agent)))
      rows_.push_back(row);
    if (ended) raw_.phase[row] = kAbsent;
  });
  if (recorder_) recorder_->Add(rows_);
}

std::optional<TensorDict> GroupRunner::Recorded() const {
  return recorder_ ? std::optional(recorder_->recorded()) : std::nullopt;
}

void GroupRunner::FinishRecording() {
  if (recorder_) recorder_->Finish();
  if (check_) check_->Run();
}

std::optional<TensorDict> GroupRunner::Save() const {
  std::optional<TensorDict> state = steps_.Save();
  if (state) {
    state->Set("latest", latest_.Clone())
        .Set("phases", phases_.clone())
        .Set("earned", earned_.clone());
  }
  return state;
}

void GroupRunner::Load(const TensorDict& state) {
  steps_.Load(state);
  phases_.copy_(state["phases"]);
  earned_.copy_(state["earned"]);
  // A group that is frozen, or was, records other entries.
  const TensorDict saved = state.GetNested("latest");
  std::vector<Key> both;
  for (const auto& [key, leaf] : latest_.Leaves()) {
    if (saved.Contains(key)) both.push_back(key);
  }
  Restore(latest_.Select(both), saved.Select(both),
          "the snapshot does not fit the policy");
}

}  // namespace tandem::internal
