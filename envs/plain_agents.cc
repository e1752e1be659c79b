#include "tandem/envs/plain_agents.h"

#include <ATen/ops/full.h>
#include <ATen/ops/zeros.h>

#include <algorithm>
#include <utility>

#include "tandem/base/text.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/core/step_layout.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/specs/spec_ops.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

constexpr const char* kOwnMask = "action_mask";
constexpr const char* kGlobalState = "state";

bool TakesIndex(const EnvSpecs& own) {
  return own.action.Has("action") && own.action["action"].is_discrete();
}

EnvSpecs SpecsOfPlainGame(const AnyGame::Traits& traits, at::Device device) {
  std::vector<EnvSpecs> all = traits.specs;
  for (EnvSpecs& own : all) {
    CheckPlainSpecs(own, device, TakesIndex(own));
    if (!traits.has_masks || !TakesIndex(own)) continue;
    own.observation.Set(
        kOwnMask, Binary(own.action["action"].categories(), {}, at::kBool));
    own.action_masks = {{"action", kOwnMask}};
  }
  EnvSpecs game = SpecsOfGame(traits.agents, all);
  if (traits.global) {
    TORCH_CHECK(traits.global->dtype() == at::kFloat,
                "a plain environment needs a float32 global state, not ",
                *traits.global);
    game.observation.Set(kGlobalState, *traits.global);
  }
  return game;
}

// One entry of a container with the batch size [steps, games], if it has it.
template <typename T>
class Cells {
 public:
  Cells(const TensorDict& steps, const Key& key)
      : owner_(steps.Get(key, at::Tensor())), games_(steps.batch_size()[1]) {
    if (!owner_.defined()) return;
    data_ = owner_.data_ptr<T>();
    width_ = owner_.numel() / (owner_.size(0) * games_);
  }

  std::span<T> at(int64_t t, int64_t game) const {
    return {data_ + (t * games_ + game) * width_, width_};
  }

 private:
  at::Tensor owner_;
  int64_t games_;
  T* data_ = nullptr;
  size_t width_ = 0;
};

struct OutcomeCells {
  explicit OutcomeCells(const TensorDict& next)
      : reward(next, "reward"),
        terminated(next, "terminated"),
        truncated(next, "truncated"),
        done(next, "done") {}

  void Set(int64_t t, int64_t game, const Outcome& outcome) const {
    std::ranges::fill(reward.at(t, game), outcome.reward);
    terminated.at(t, game)[0] = outcome.terminated;
    truncated.at(t, game)[0] = outcome.truncated;
    done.at(t, game)[0] = outcome.terminated || outcome.truncated;
  }

  Cells<float> reward;
  Cells<bool> terminated;
  Cells<bool> truncated;
  Cells<bool> done;
};

struct ObservationCells {
  struct Own {
    Cells<float> observation;
    Cells<bool> mask;
    Cells<bool> acts;
  };

  ObservationCells(const TensorDict& steps,
                   const std::vector<std::string>& names)
      : global(steps, kGlobalState) {
    for (const std::string& name : names) {
      const TensorDict own = steps.GetNested({kAgents, name});
      agents.push_back({{own, "observation"}, {own, kOwnMask}, {own, kActs}});
    }
  }

  Cells<float> global;
  std::vector<Own> agents;
};

// All that a step reads and writes.
struct StepCells {
  struct Own {
    std::optional<Cells<int64_t>> index;
    std::optional<Cells<float>> values;
    OutcomeCells outcome;
  };

  StepCells(const TensorDict& actions, const TensorDict& next,
            const AnyGame::Traits& traits)
      : seen(next, traits.agents), game(next) {
    for (size_t i = 0; const std::string& name : traits.agents) {
      Own& own = agents.emplace_back(
          Own{.outcome = OutcomeCells(next.GetNested({kAgents, name}))});
      if (TakesIndex(traits.specs[i++])) {
        own.index.emplace(actions, OfAgent(name, "action"));
      } else {
        own.values.emplace(actions, OfAgent(name, "action"));
      }
    }
  }

  ObservationCells seen;
  OutcomeCells game;
  std::vector<Own> agents;
};

class PlainGames final : public Env {
 public:
  PlainGames(std::unique_ptr<const AnyGame> game, AnyGame::Traits traits,
             int64_t batch, at::Device device)
      : Env(Batched(SpecsOfPlainGame(traits, device), batch, device)),
        game_(std::move(game)),
        traits_(std::move(traits)),
        agents_(static_cast<int>(traits_.agents.size())),
        state_({{"states",
                 at::zeros({batch, static_cast<int64_t>(traits_.state.size)},
                           at::kByte)},
                {"episode_steps", at::full({batch}, -1, at::kLong)},
                {"acts", at::zeros({batch, agents_}, at::kBool)}},
               {batch}),
        states_(state_["states"].data_ptr<uint8_t>()),
        episode_steps_(state_["episode_steps"].data_ptr<int64_t>()),
        acts_(state_["acts"].data_ptr<bool>()),
        moves_(agents_),
        outcomes_(agents_) {
    for (const EnvSpecs& own : traits_.specs) {
      const Spec action = own.action["action"];
      limits_.push_back({.low = ToVector<float>(action.low()),
                         .high = ToVector<float>(action.high())});
      Limits& limits = limits_.back();
      limits.clipped.resize(limits.low.size());
      if (TakesIndex(own))
        limits.allowed = at::zeros({action.categories()}, at::kBool);
    }
  }

  std::optional<EnvSnapshot> Save() const override {
    return EnvSnapshot{.version = traits_.state.version,
                       .state = state_.Clone()};
  }

  void Load(const EnvSnapshot& snapshot) override {
    CheckStateVersion(snapshot, traits_.state);
    Restore(state_, snapshot.state,
            "the snapshot does not fit the environment");
  }

 private:
  // Of an agent's action, with scratch buffers for checking one.
  struct Limits {
    std::vector<float> low;
    std::vector<float> high;
    std::vector<float> clipped;
    at::Tensor allowed;
  };

  BoundEnv DoBind(const TensorDict& steps,
                  const std::vector<Key>& /*carried*/) override {
    const TensorDict next = steps.GetNested("next");
    return {.step = [this, cells = StepCells(steps, next, traits_)](
                        int64_t t,
                        const Context& context) { StepAll(cells, t, context); },
            .reset_finished =
                [this, cells = ObservationCells(steps, traits_.agents),
                 done = RawSteps<bool>(next["done"]),
                 clear = ClearAgentsFlags(specs(), steps)](
                    int64_t t, const Context& context) {
                  ResetSome(done[t], cells, t + 1, context);
                  clear(t, context);
                }};
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const at::Tensor rows = mask.contiguous();
    ResetSome({rows.const_data_ptr<bool>(), rows.nbytes()},
              {Unsqueeze(observation, 0), traits_.agents}, 0, context);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    const TensorDict actions = input.Select(KeysOf({specs().action}))
                                   .Apply([](const at::Tensor& leaf) {
                                     return leaf.cpu().contiguous();
                                   });
    StepAll({Unsqueeze(actions, 0), Unsqueeze(next, 0), traits_}, 0, context);
  }

  void* StateOf(int64_t game) const {
    return states_ + game * traits_.state.size;
  }
  std::span<bool> ActsIn(int64_t game) const {
    return {acts_ + game * agents_, traits_.agents.size()};
  }

  void ResetSome(std::span<const bool> mask, const ObservationCells& cells,
                 int64_t t, const Context& context) {
    const RowStreams streams = context.NewRowStreams();
    for (int64_t game = 0; game < batch(); ++game) {
      if (!mask[game]) continue;
      Rng rng = streams[game];
      game_->Reset(StateOf(game), rng);
      episode_steps_[game] = 0;
      for (int agent = 0; agent < agents_; ++agent)
        ActsIn(game)[agent] = game_->Acts(StateOf(game), agent);
      TORCH_CHECK(std::ranges::count(ActsIn(game), true) > 0,
                  "a game has begun, but no agent acts");
      Observe(cells, t, game);
    }
  }

  void Observe(const ObservationCells& cells, int64_t t, int64_t game) const {
    const void* state = StateOf(game);
    for (int agent = 0; const ObservationCells::Own& own : cells.agents) {
      const bool acts = own.acts.at(t, game)[0] = ActsIn(game)[agent];
      const std::span<bool> mask = own.mask.at(t, game);
      std::ranges::fill(own.observation.at(t, game), 0.0F);
      game_->Observe(state, agent, own.observation.at(t, game));
      std::ranges::fill(mask, true);
      if (acts && !mask.empty()) game_->Mask(state, agent, mask);
      ++agent;
    }
    std::ranges::fill(cells.global.at(t, game), 0.0F);
    game_->ObserveGlobal(state, cells.global.at(t, game));
  }

  // Q-learning bootstraps from the actions that they would have had.
  void MaskTruncated(const ObservationCells& cells, int64_t t,
                     int64_t game) const {
    for (int agent = 0; agent < agents_; ++agent) {
      const std::span<bool> mask = cells.agents[agent].mask.at(t, game);
      if (!outcomes_[agent].truncated || mask.empty()) continue;
      game_->Mask(StateOf(game), agent, mask);
      if (std::ranges::count(mask, true) == 0) std::ranges::fill(mask, true);
    }
  }

  JointAction::Move MoveOf(const StepCells::Own& cells, int64_t t, int64_t game,
                           int agent) {
    Limits& limits = limits_[agent];
    JointAction::Move move = {
        .acts = ActsIn(game)[agent], .index = 0, .values = limits.clipped};
    for (size_t i = 0; cells.values && i < limits.clipped.size(); ++i) {
      limits.clipped[i] = move.acts ? std::clamp(cells.values->at(t, game)[i],
                                                 limits.low[i], limits.high[i])
                                    : 0;
    }
    if (!cells.index || !move.acts) return move;
    move.index = cells.index->at(t, game)[0];
    const std::span<bool> allowed(limits.allowed.data_ptr<bool>(),
                                  limits.allowed.numel());
    std::ranges::fill(allowed, true);
    game_->Mask(StateOf(game), agent, allowed);
    TORCH_CHECK(move.index >= 0 && move.index < std::ssize(allowed) &&
                    allowed[move.index],
                "the action of ", Quoted(traits_.agents[agent]), " is ",
                move.index, " in row ", game, ", which is not allowed");
    return move;
  }

  void StepAll(const StepCells& cells, int64_t t, const Context& context) {
    const RowStreams streams = context.NewRowStreams();
    for (int64_t game = 0; game < batch(); ++game) {
      TORCH_CHECK(episode_steps_[game] >= 0, "row ", game,
                  " was stepped before it was reset");
      for (int agent = 0; agent < agents_; ++agent)
        moves_[agent] = MoveOf(cells.agents[agent], t, game, agent);
      std::ranges::fill(outcomes_, Outcome());
      Rng rng = streams[game];
      game_->Step(StateOf(game), JointAction(moves_), outcomes_, rng);
      cells.game.Set(t, game, Settle(game));
      for (int agent = 0; agent < agents_; ++agent)
        cells.agents[agent].outcome.Set(t, game, outcomes_[agent]);
      Observe(cells.seen, t, game);
      MaskTruncated(cells.seen, t, game);
      Info info(context, game);
      if (context.info != nullptr) game_->Report(StateOf(game), info);
    }
  }

  // After a step: finds who acts next, and gives the game's own flags.
  Outcome Settle(int64_t game) {
    const std::span<bool> acts = ActsIn(game);
    bool cut = false;
    for (int agent = 0; const Outcome& own : outcomes_) {
      acts[agent] =
          !own.terminated && !own.truncated &&
          (traits_.has_turns ? game_->Acts(StateOf(game), agent) : acts[agent]);
      cut = cut || own.truncated;
      ++agent;
    }
    const bool over = std::ranges::count(acts, true) == 0;
    const bool late = ++episode_steps_[game] == traits_.state.max_episode_steps;
    return {.terminated = over && !cut, .truncated = late || (over && cut)};
  }

  std::unique_ptr<const AnyGame> game_;
  AnyGame::Traits traits_;
  int agents_;
  TensorDict state_;
  uint8_t* states_;
  int64_t* episode_steps_;  // -1 before the first reset.
  bool* acts_;
  std::vector<Limits> limits_;
  std::vector<JointAction::Move> moves_;
  std::vector<Outcome> outcomes_;
};

}  // namespace

std::unique_ptr<Env> BatchOfGames(std::unique_ptr<const AnyGame> game,
                                  AnyGame::Traits traits, int64_t batch,
                                  at::Device device) {
  return std::make_unique<PlainGames>(std::move(game), std::move(traits), batch,
                                      device);
}

}  // namespace tandem::internal
