#include "tandem/envs/agents/match.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/modules/core/step_view.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/shape_ops.h"

namespace tandem::internal {
namespace {

constexpr int64_t kMatchVersion = 1;

EnvSpecs SpecsOfMatch(int64_t games) {
  return Batched(
      {.observation = Composite({{"opponent", Unbounded({1}, at::kLong)},
                                 {"score", Bounded(0, 1, {1})}}),
       .reward = Unbounded({1}, at::kDouble)},
      games);
}

}  // namespace

// The "next" of some steps.
struct Match::Results {
  explicit Results(const TensorDict& next)
      : reward(next["reward"]),
        opponent(next["opponent"]),
        score(next["score"]),
        terminated(next["terminated"]),
        truncated(next["truncated"]),
        done(next["done"]) {}

  RawSteps<double> reward;
  RawSteps<int64_t> opponent;
  RawSteps<float> score;
  RawSteps<bool> terminated;
  RawSteps<bool> truncated;
  RawSteps<bool> done;
};

Match::Match(std::unique_ptr<Env> games, MatchOptions options)
    : Env(SpecsOfMatch(games->batch())),
      options_(std::move(options)),
      games_(std::move(games), options_.groups.front().roster.agents),
      scoreboard_(options_.groups.front().roster, games_),
      seats_(batch()) {
  for (const GroupRunnerOptions& runner : options_.groups) {
    runners_.emplace_back(
        runner, games_,
        std::bind_front(&Match::StepFrom, this, runners_.size() + 1));
  }
}

void Match::SetOpponents(std::vector<Opponent> opponents) {
  opponents_ = std::move(opponents);
}

TensorDict Match::WithTurns(const TensorDict& rollout) const {
  TensorDict unroll = rollout.ShallowCopy();
  for (const GroupRunner& runner : runners_) {
    const GroupRunnerOptions& own = runner.options();
    if (const std::optional<TensorDict> turns = runner.Recorded())
      AddToUnroll(own.roster.groups[own.group].name, *turns, unroll);
  }
  return unroll;
}

void Match::FinishUnroll() {
  for (GroupRunner& runner : runners_) runner.FinishRecording();
}

std::optional<EnvSnapshot> Match::Save() const {
  const std::optional<TensorDict> games = games_.steps().Save();
  if (!games) return std::nullopt;
  TensorDict state(
      {{"games", *games}, {"scoreboard", scoreboard_.state().Clone()}}, {});
  for (size_t i = 0; const GroupRunner& runner : runners_) {
    const std::optional<TensorDict> own = runner.Save();
    if (!own) return std::nullopt;
    state.Set({"groups", absl::StrCat(i++)}, *own);
  }
  return EnvSnapshot{.version = kMatchVersion, .state = state};
}

void Match::Load(const EnvSnapshot& snapshot) {
  TORCH_CHECK(snapshot.version == kMatchVersion,
              "the snapshot has the version ", snapshot.version,
              ", but that of several agents has ", kMatchVersion);
  games_.steps().Load(snapshot.state.GetNested("games"));
  Restore(scoreboard_.state(), snapshot.state.GetNested("scoreboard"),
          "the snapshot does not fit the agents");
  for (size_t i = 0; GroupRunner& runner : runners_)
    runner.Load(snapshot.state.GetNested({"groups", absl::StrCat(i++)}));
}

BoundEnv Match::DoBind(const TensorDict& steps,
                       const std::vector<Key>& /*carried*/) {
  const Results results(steps.GetNested("next"));
  BoundEnv bound = {
      .step = [this, results](
                  int64_t t,
                  const Context& context) { Play(results, t, context); },
      .reset_finished =
          [this, results](int64_t t, const Context& context) {
            BeginGames(results.done[t], /*is_restart=*/false, context);
          },
      .general = games_.steps().general()};
  for (const GroupRunner& runner : runners_) {
    for (const GeneralPath& path : runner.general()) {
      if (std::ranges::count(bound.general, path) == 0)
        bound.general.push_back(path);
    }
  }
  return bound;
}

void Match::DoReset(const at::Tensor& mask, TensorDict& /*observation*/,
                    const Context& context) {
  TORCH_CHECK(mask.all().item<bool>(), "only a Collector can run a Match");
  BeginGames({mask.const_data_ptr<bool>(), mask.nbytes()}, /*is_restart=*/true,
             context);
  ++restarts_;
  for (GroupRunner& runner : runners_) runner.Restart(context);
}

void Match::DoStep(const TensorDict& /*input*/, TensorDict& /*next*/,
                   const Context& /*context*/) {
  TORCH_CHECK(false, "only a Collector can run a Match");
}

void Match::BeginGames(std::span<const bool> mask, bool is_restart,
                       const Context& context) {
  if (std::ranges::count(mask, true) == 0) return;
  games_.steps().Reset(std::vector<uint8_t>(mask.begin(), mask.end()), context);
  const RowStreams streams = context.NewRowStreams();
  const auto sides = std::ssize(options_.groups.front().roster.sides);
  for (int64_t game = 0; game < batch(); ++game) {
    if (!mask[game]) continue;
    Rng rng = streams[game];
    double point = rng.UniformDouble();
    const auto opponent = std::ranges::find_if(
        opponents_,
        [&](const Opponent& one) { return (point -= one.chance) < 0; });
    scoreboard_.Begin(
        game,
        is_restart && options_.rotate_sides
            ? (restarts_ * batch() + game) % sides
            : rng.Integer(0, sides - 1),
        opponent == opponents_.end() ? Scoreboard::kNoOpponent : opponent->id);
  }
}

void Match::Act(Context context) {
  if (options_.always_sample) context.actions = ActionMode::kSample;
  for (int64_t game = 0; game < batch(); ++game) {
    const auto found = std::ranges::find(opponents_, scoreboard_.opponent(game),
                                         &Opponent::id);
    seats_[game] = static_cast<int>(
        std::min(found - opponents_.begin() + 1, std::ssize(opponents_)));
  }
  std::vector<ModulePtr> policies;
  for (size_t i = 0; i < runners_.size(); ++i) {
    const GroupRunnerOptions& own = runners_[i].options();
    policies = {own.policy};
    for (const Opponent& opponent : opponents_) {
      policies.push_back(opponent.policies.empty() ? nullptr
                                                   : opponent.policies[i]);
    }
    const auto seating = [&](int64_t game, int agent) {
      const int seat = scoreboard_.IsOurs(game, agent) ? 0 : seats_[game];
      const bool plays = seat == 0 ? !own.is_rival
                                   : policies[seat] != nullptr ||
                                         opponents_[seat - 1].policies.empty();
      return plays ? seat : GroupRunner::kNobody;
    };
    runners_[i].Act(policies, seating, context);
  }
}

void Match::StepFrom(size_t first, const Context& context) {
  if (first < runners_.size()) {
    runners_[first].Step(context);
    return;
  }
  TORCH_CHECK(!std::exchange(stepped_, true),
              "a transform that repeats steps, such as FrameSkip, cannot serve "
              "several agents");
  games_.steps().Step(context, /*whole=*/options_.on_step != nullptr);
}

void Match::Play(const Results& results, int64_t t, const Context& context) {
  if (t == 0) {
    for (GroupRunner& runner : runners_) runner.Start();
  }
  scoreboard_.NoteTurns();
  games_.steps().ClearActions();
  Act(context);
  stepped_ = false;
  StepFrom(0, context);
  for (GroupRunner& runner : runners_) runner.TruncateGames();
  for (GroupRunner& runner : runners_) runner.EndTurns();
  for (int64_t game = 0; game < batch(); ++game) {
    const Outcome outcome = games_.GameOutcome(game);
    results.reward[t][game] = scoreboard_.AddRewards(game);
    results.terminated[t][game] = outcome.terminated;
    results.truncated[t][game] = outcome.truncated;
    results.done[t][game] = games_.HasEnded(game);
    results.opponent[t][game] = scoreboard_.opponent(game);
    results.score[t][game] = games_.HasEnded(game)
                                 ? scoreboard_.Report(game, Info(context, game))
                                 : 0;
  }
  if (options_.on_step) options_.on_step(games_.steps().last());
}

}  // namespace tandem::internal
