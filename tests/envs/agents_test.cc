// Rosters, and the transitions that a Match records for each agent.

#include <ATen/ops/zeros.h>

#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/agents/agent_specs.h"
#include "tandem/envs/agents/group_unroll.h"
#include "tandem/envs/agents/match.h"
#include "tandem/envs/agents/padding.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/modules/model.h"
#include "tandem/modules/wrap.h"
#include "tandem/tensordict/layout/numbers.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;
using Texts = std::vector<std::string>;

// "scout" sees more than the others.
Roster RosterOf(const Texts& agents, const Args& section = {}) {
  std::vector<EnvSpecs> own;
  own.reserve(agents.size());
  for (const std::string& agent : agents) {
    own.push_back({.observation = Unbounded({agent == "scout" ? 2 : 1}),
                   .action = Categorical(2)});
  }
  return Roster::Read(section, Batched(SpecsOfGame(agents, own), 1));
}

Texts Shown(const std::vector<AgentSet>& sets) {
  Texts texts;
  for (const AgentSet& set : sets)
    texts.push_back(absl::StrCat(set.name, ":", absl::StrJoin(set.agents, "")));
  return texts;
}

TEST(Roster, GroupsBySpacesAndTakesSidesByName) {
  const Texts agents = {"red_10", "scout", "red_2", "blue_0"};
  const Roster roster = RosterOf(agents);
  EXPECT_THAT(roster.agents, ElementsAre("blue_0", "red_2", "red_10", "scout"));
  EXPECT_THAT(Shown(roster.groups), ElementsAre("blue_red:012", "scout:3"));
  EXPECT_THAT(Shown(roster.sides), ElementsAre("blue:0", "red:12", "scout:3"));
  EXPECT_THAT(Shown(RosterOf(agents, {{"share", "false"}}).groups),
              ElementsAre("blue:0", "red_2:1", "red_10:2", "scout:3"));
  EXPECT_THAT(Shown(RosterOf(agents, {{"groups.hot", "red"}}).groups),
              ElementsAre("blue:0", "hot:12", "scout:3"));
  EXPECT_THAT(Shown(RosterOf({"p_0", "p_1"}).sides),
              ElementsAre("p_0:0", "p_1:1"));
}

TEST(Roster, NamesWhatIsWrong) {
  const Texts agents = {"red_0", "red_1", "scout"};
  EXPECT_ERROR("which is no agent", RosterOf(agents, {{"groups.a", "rde"}}));
  EXPECT_ERROR("listed twice",
               RosterOf(agents, {{"sides.a", "red"}, {"sides.b", "red_1"}}));
  EXPECT_ERROR("which is no group", RosterOf(agents, {{"frozen", "red_0"}}));
  EXPECT_ERROR("no global state", RosterOf(agents, {{"critic", "state"}}));
  EXPECT_ERROR("needs a name", RosterOf(agents, {{"groups.a/b", "red"}}));
  EXPECT_ERROR("shar", RosterOf(agents, {{"shar", "false"}}));
}

// One game of "Shifts", whose agents are one group.
class Shifts {
 public:
  explicit Shifts(int64_t steps, const Args& model = {},
                  const TransformPtr& transforms = nullptr) {
    std::unique_ptr<Env> games = MakeEnv("Shifts");
    const Roster roster = Roster::Read({}, games->specs());
    group_ = roster.groups.at(0).name;
    policy_ = MakeModel("actor_critic",
                        SpecsOfGroup(roster, roster.groups[0], games->specs()),
                        model, Rng(0))
                  .policy;
    match_ = std::make_unique<Match>(
        std::move(games),
        MatchOptions{
            .groups = {{.roster = roster,
                        .transforms = transforms,
                        .policy = policy_,
                        .recorded_steps = steps,
                        .wants = [](const Key& /*key*/) { return true; }}}});
    collector_ = std::make_unique<Collector>(*match_, nullptr,
                                             CollectorOptions{.steps = steps});
  }

  // [agents, steps]
  TensorDict Collect() {
    const TensorDict rollout = collector_->Collect(Rng(calls_++));
    match_->FinishUnroll();
    earned_ += rollout[{"next", "reward"}].sum().item<double>();
    return RolloutOfGroup(group_, match_->WithTurns(rollout)).Clone();
  }

  Collector& collector() { return *collector_; }
  TensorDictModule& policy() { return *policy_; }
  double earned() const { return earned_; }

 private:
  std::string group_;
  ModulePtr policy_;
  std::unique_ptr<Match> match_;
  std::unique_ptr<Collector> collector_;
  int64_t calls_ = 0;
  double earned_ = 0;
};

// What it saw, what it earned, and what it saw next.
Texts Transitions(const TensorDict& rollout, int64_t agent) {
  Texts texts;
  for (int64_t t = 0; t < rollout.batch_size()[1]; ++t) {
    const auto at = [&](const Key& key) {
      return rollout[key][agent][t].item<int>();
    };
    if (at(PaddingMask()) == 0) continue;
    texts.push_back(absl::StrCat(
        at("is_init") == 1 ? "first " : "", at("observation"), " +",
        at({"next", "reward"}), " ", at({"next", "observation"}),
        at({"next", "terminated"}) == 1 ? " terminated" : "",
        at({"next", "truncated"}) == 1 ? " truncated" : ""));
  }
  return texts;
}

TEST(Match, RecordsEachAgentFromTurnToTurn) {
  Shifts game(6);
  for (int i = 0; i < 2; ++i) {
    const TensorDict rollout = game.Collect();
    EXPECT_THAT(Transitions(rollout, 0),
                ElementsAre("first 0 +1 1", "1 +2 2 terminated"));
    EXPECT_THAT(
        Transitions(rollout, 1),
        ElementsAre("first 13 +14 14", "14 +15 15", "15 +16 16 truncated"));
    EXPECT_THAT(
        Transitions(rollout, 2),
        ElementsAre("first 20 +43 22", "22 +47 24", "24 +51 26 truncated"));
  }
  EXPECT_NEAR(game.earned(), 2 * (3 + 45 + 141) / 3.0, 1e-9);
}

TEST(Match, CarriesATurnOverUnrollsAndSnapshots) {
  Shifts game(3);
  const TensorDict first = game.Collect();
  EXPECT_THAT(Transitions(first, 1), IsEmpty());
  EXPECT_THAT(Transitions(first, 2), ElementsAre("first 20 +43 22 truncated"));
  Shifts other(3);
  other.collector().Load(game.collector().Save().value_or(TensorDict()));
  for (Shifts* either : {&game, &other}) {
    EXPECT_THAT(Transitions(either->Collect(), 2),
                ElementsAre("22 +47 24", "24 +51 26 truncated"));
  }
}

TEST(Match, TransformsSeeOneStepFromTurnToTurn) {
  const TransformPtr transforms = MakeTransforms({{"0.id", "CatFrames"},
                                                  {"0.frames", "2"},
                                                  {"0.out_keys", "two"},
                                                  {"1.id", "RewardClipping"},
                                                  {"1.low", "0"},
                                                  {"1.high", "45"},
                                                  {"2.id", "StepCounter"},
                                                  {"2.max_steps", "2"}});
  const TensorDict rollout = Shifts(4, {}, transforms).Collect();
  EXPECT_THAT(Transitions(rollout, 2),
              ElementsAre("first 20 +43 22", "22 +45 24 truncated"));
  EXPECT_THAT(ToVector<float>(rollout[{"next", "two"}][2].slice(0, 0, 2)),
              ElementsAre(20, 22, 22, 24));
  EXPECT_THAT(Transitions(rollout, 1),
              ElementsAre("first 13 +14 14 truncated"));
}

TEST(Match, AdvancesMemoryOnlyOnAnAgentsOwnTurns) {
  Shifts game(12, {{"recurrent", "gru"}});
  const TensorDict rollout = game.Collect();
  const at::Tensor real = rollout[PaddingMask()].squeeze(-1);
  const at::Tensor again = game.policy().Forward(
      rollout.ShallowCopy(), {.actions = ActionMode::kDeterministic,
                              .time = TimeMode::kSequence})["logits"];
  EXPECT_EQ(real.sum().item<int>(), 16);
  EXPECT_TRUE(
      test::Near(again.index({real}), rollout["logits"].index({real}), 1e-5));
}

TEST(Padding, IsFilledWithRealStepsThatEndWhereTheyAreCut) {
  const TensorDict rollout = Shifts(6).Collect();
  const TensorDict filled = WithPaddingFilled(rollout, /*recurrent=*/false);
  EXPECT_THAT(Transitions(filled, 0),
              ElementsAre("first 0 +1 1", "1 +2 2 terminated", "first 0 +1 1",
                          "1 +2 2 terminated", "first 13 +14 14", "14 +15 15"));
  EXPECT_THAT(ToVector<float>(WithoutPadding(
                  rollout, rollout[PaddingMask()])["observation"]),
              ElementsAre(0, 1, 13, 14, 15, 20, 22, 24));
  EXPECT_ERROR("must leave those out itself",
               WithPaddingFilled(rollout, /*recurrent=*/true));
}

// Its only agent may not choose 1, and is truncated at once.
struct Hurry {
  struct State {};
  static Texts Agents() { return {"one"}; }
  static EnvSpecs Specs(int /*agent*/) {
    return {.observation = Unbounded({1}), .action = Categorical(2)};
  }
  static State Reset(Rng& /*rng*/) { return {}; }
  static void Step(State& /*state*/, const JointAction& /*moves*/,
                   std::span<Outcome> outcomes, Rng& /*rng*/) {
    outcomes[0].truncated = true;
  }
  static void Observe(const State& /*state*/, int /*agent*/,
                      std::span<float> /*zeros*/) {}
  static void Mask(const State& /*state*/, int /*agent*/,
                   std::span<bool> allowed) {
    allowed[1] = false;
  }
};
TANDEM_REGISTER_ENV("Hurry", Hurry);

TEST(PlainAgents, KeepTheMaskOfAnAgentThatIsTruncated) {
  const TensorDict next =
      Rollout(MakeEnv("Hurry"), nullptr, {}).GetNested("next");
  EXPECT_THAT(ToVector<int64_t>(next[OfAgent("one", "action_mask")]),
              ElementsAre(1, 0));
  EXPECT_TRUE(next["truncated"].item<bool>());
}

TEST(PlainAgents, RefuseAnActionThatTheMaskForbids) {
  const std::unique_ptr<Env> env = MakeEnv("ConnectFour-v0");
  const ModulePtr stubborn = Wrap(
      [](const at::Tensor& x) {
        const at::Tensor first = at::zeros({x.size(0)}, at::kLong);
        return std::vector<at::Tensor>{first, first};
      },
      {OfAgent("player_0", "observation")},
      {OfAgent("player_0", "action"), OfAgent("player_1", "action")});
  Rollout(env, stubborn, {.steps = 6});
  EXPECT_ERROR(
      R"(the action of "player_0" is 0 in row 0, which is not allowed)",
      Rollout(env, stubborn, {.steps = 7}));
}

}  // namespace
}  // namespace tandem::internal
