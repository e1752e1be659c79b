#include "tandem/envs/transforms/primer.h"

#include <memory>
#include <tuple>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/q_values.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/mock_envs.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using at::Tensor;
using at::indexing::Slice;
using test::Equal;
using test::Floats;
using test::KeysIn;
using test::Near;
using testing::ElementsAre;

ModulePtr Memory(const Key& state_key = "recurrent_state") {
  return Gru(
      {.input_size = 1, .hidden_size = 5, .layers = 2, .state_key = state_key});
}

ModulePtr Head() {
  return Sequential({Wrap([](const Tensor& x) { return x.narrow(-1, 0, 3); },
                          {"features"}, {"action_value"}),
                     GreedyAction(3)});
}

ModulePtr Buried() {
  return EpsilonGreedy(Sequential({Sequential({Memory()}), Head()}), 0.3);
}

// Row i ends its episodes after i + 2 steps.
std::unique_ptr<Env> Primed(const TransformPtr& primers,
                            at::Device device = at::kCPU) {
  return Transformed(MakeEnv("Counter", {.batch = 3, .device = device}),
                     primers);
}

// Counts the steps of its episode.
ModulePtr Tally() {
  const auto step = [](const Tensor& count) {
    return std::tuple(count.add(1), count.to(at::kLong).remainder(3));
  };
  return Wrap(step, {"count"}, {{"next", "count"}, "action"},
              {.state_spec = {{"count", Unbounded({})}}});
}

TEST(PrimersFor, ABuriedGruRunsThroughEpisodeEndsOnAnyDevice) {
  for (const at::Device device : {at::Device(at::kCPU), test::TestDevice(1)}) {
    const ModulePtr policy = Buried();
    policy->To(device);
    const TensorDict data =
        Rollout(Primed(PrimersFor(policy), device), policy, {.steps = 13});
    EXPECT_EQ(data["recurrent_state"].device(), device);
    EXPECT_TRUE(Equal(data["is_init"], data["observation"].eq(0)));
    EXPECT_FALSE((data[{"next", "is_init"}].any().item<bool>()));

    // Each step starts from the last one's state, or from zeros after an
    // episode's end.
    const TensorDict before =
        Index(data, {Slice(), Slice(0, -1)}).GetNested("next");
    EXPECT_TRUE(Equal(data["recurrent_state"].slice(1, 1),
                      before["recurrent_state"].masked_fill(
                          before["done"].unsqueeze(-1), 0)));

    // A learner gets the same from the observations alone.
    const TensorDict again = policy->Forward(
        data.Select({"observation", "is_init"}), {.time = TimeMode::kSequence});
    EXPECT_TRUE(Near(again["action_value"], data["action_value"], 1e-6));
    EXPECT_TRUE(Near(again[{"next", "recurrent_state"}],
                     data[{"next", "recurrent_state"}], 1e-6));
  }
}

TEST(PrimersFor, ServesAModuleOfOnesOwnAlsoBehindAnotherTransform) {
  const ModulePtr policy = Tally();
  const auto env = Transformed(Primed(PrimersFor(policy)), Compose({}));
  EXPECT_TRUE(Equal(Rollout(env, policy, {.steps = 7})["count"][1],
                    Floats({0, 1, 2, 0, 1, 2, 0})));

  TensorDict step = env->Reset();
  for (int t = 0; t < 3; ++t)
    step = env->Advance(env->Step(policy->Forward(step)));
  EXPECT_TRUE(Equal(step["count"], Floats({1, 0, 3})));
  EXPECT_TRUE(Equal(step["is_init"].flatten(), test::Bools({0, 1, 0})));
}

TEST(PrimersFor, StateIsPartOfTheSnapshot) {
  const ModulePtr policy = Buried();
  const auto env = Primed(PrimersFor(policy));
  const auto other_env = Primed(PrimersFor(policy));
  Collector collector(*env, policy, {.steps = 5});
  Collector other(*other_env, policy, {.steps = 5});
  collector.Collect(Rng(0));
  other.Collect(Rng(9));
  other.Collect(Rng(9));
  other.Load(collector.Save().value_or(TensorDict()));
  const TensorDict data = collector.Collect(Rng(1));
  EXPECT_TRUE(data["recurrent_state"].select(1, 0).any().item<bool>());
  EXPECT_TRUE(Equal(other.Collect(Rng(1)), data));
}

TEST(PrimersFor, PrimesEachRnnOnceAndChangesNothingForNone) {
  const auto added = [](const TransformPtr& primers) {
    return KeysIn(Primed(primers)->specs().observation.Zero());
  };
  EXPECT_THAT(added(PrimersFor(Head())),
              ElementsAre("observation", "sensor/noise"));
  EXPECT_THAT(
      added(PrimersFor(Sequential(
          {Memory("a"), Lstm({.hidden_size = 2, .state_key = "b"})}))),
      ElementsAre("a", "b_c", "b_h", "is_init", "observation", "sensor/noise"));
  EXPECT_THAT(
      added(PrimersFor(SharedActorCritic(Memory("a"), Head(), Memory("b")))),
      ElementsAre("a", "b", "is_init", "observation", "sensor/noise"));
  EXPECT_ERROR("two recurrent modules", PrimersFor(Model{Memory(), Memory()}));
  EXPECT_ERROR(R"(cannot prime "observation")",
               Primed(Primer({{"observation", Unbounded({1})}})));
}

TEST(Primer, KeepsWhatNobodyWritesAndSuppliesWhatIsMissing) {
  const Composite state = {{"goal", Unbounded({})}};
  const auto env = Primed(Primer(state));
  const TensorDict step = env->Step(env->Reset()
                                        .Set("goal", Floats({4, 5, 6}))
                                        .Set("action", test::Longs({0, 0, 0})));
  EXPECT_TRUE(Equal(step[{"next", "goal"}], Floats({4, 5, 6})));
  EXPECT_TRUE(Equal(Primer(state)->Forward(TensorDict({2}), {})["goal"],
                    Floats({0, 0})));
}

TEST(Collector, RefusesAPolicyWhoseStateWouldBeLost) {
  EXPECT_ERROR("transform it with PrimersFor(policy)",
               Rollout(Primed(InitTracker()), Buried(), {}));
  const ModulePtr uncarried =
      Wrap([](const Tensor& x, const Tensor& /*last*/) { return x; },
           {"observation", "last"}, {"last"}, {.optional_keys = {"last"}});
  EXPECT_ERROR(R"(reads "last" before writing it)",
               Rollout(MakeEnv("Counter"), uncarried, {}));
}

TEST(Gae, BootstrapsARecurrentValueFromItsOwnEpisode) {
  const ModulePtr trunk = Memory();
  const Model model =
      SharedActorCritic(trunk, Head(),
                        Wrap([](const Tensor& x) { return x.sum(-1, true); },
                             {"features"}, {"state_value"}));
  TensorDict data =
      Rollout(Primed(PrimersFor(model)), model.policy, {.steps = 9});
  data[{"next", "terminated"}].zero_();
  const Tensor target = data[{"next", "reward"}].add(model.value->Forward(
      data.GetNested("next").ShallowCopy())["state_value"]);

  // What the actor stored is not needed.
  data[{"next", "recurrent_state"}].zero_();
  Gae(*model.value, data, {.gamma = 1, .lambda = 0});
  EXPECT_TRUE(Near(data["value_target"], target, 1e-5));
}

}  // namespace
}  // namespace tandem
