#include "tandem/envs/env.h"

#include <ATen/ops/zeros.h>

#include <functional>
#include <utility>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/envs/registry.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/mock_envs.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Bools;
using test::Equal;
using test::Floats;
using test::Longs;
using testing::ElementsAre;

TensorDict Act(Env& env, TensorDict data) {
  return env.Step(data.Update(env.specs().action.Zero()));
}

// Its step is whatever the test says.
class Scripted final : public Env {
 public:
  explicit Scripted(std::function<void(TensorDict&)> step,
                    EnvSpecs specs = Batched({.observation = Unbounded({1}),
                                              .action = Categorical(2)},
                                             4))
      : Env(std::move(specs)), step_(std::move(step)) {}

 private:
  void DoReset(const at::Tensor& /*mask*/, TensorDict& /*observation*/,
               const Context& /*context*/) override {}
  void DoStep(const TensorDict& /*input*/, TensorDict& next,
              const Context& /*context*/) override {
    step_(next);
  }

  std::function<void(TensorDict&)> step_;
};

TEST(Env, StepsInTheUsualLayoutOnItsDevice) {
  for (const at::Device device : {at::Device(at::kCPU), test::TestDevice(1)}) {
    const auto env = MakeEnv("Counter", {.batch = 2, .device = device});
    const TensorDict step =
        env->Step(env->Reset().Set("action", Longs({2, 1})));
    EXPECT_THAT(test::KeysIn(step),
                ElementsAre("action", "done", "next/done", "next/observation",
                            "next/reward", "next/sensor/noise",
                            "next/terminated", "next/truncated", "observation",
                            "sensor/noise", "terminated", "truncated"));
    EXPECT_TRUE(Equal(step[{"next", "reward"}], Floats({2, 1}).view({2, 1})));
    EXPECT_EQ(env->device(), device);
    EXPECT_TRUE(env->specs().observation.Contains(step.GetNested("next")));
  }
}

TEST(Env, AdvanceResetsOnlyTheFinishedRows) {
  const auto env = MakeEnv("Counter", {.batch = 2});
  const TensorDict first = Act(*env, env->Reset());
  const TensorDict second = Act(*env, env->Advance(first));
  const TensorDict third = env->Advance(second);
  EXPECT_TRUE(Equal(first[{"next", "observation"}].flatten(), Floats({1, 1})));
  EXPECT_TRUE(Equal(second[{"next", "observation"}].flatten(), Floats({2, 2})));
  EXPECT_TRUE(Equal(second[{"next", "done"}].flatten(), Bools({1, 0})));
  EXPECT_TRUE(Equal(third["observation"].flatten(), Floats({0, 2})));
  EXPECT_TRUE(Equal(third["done"].flatten(), Bools({0, 0})));
  EXPECT_TRUE(Equal(third[{"sensor", "noise"}][1],
                    second[{"next", "sensor", "noise"}][1]));
}

TEST(Env, DoneIsTerminatedOrTruncated) {
  Scripted env([](TensorDict& next) {
    next["terminated"].view(-1).copy_(Bools({1, 0, 1, 0}));
    next["truncated"].view(-1).copy_(Bools({0, 1, 1, 0}));
  });
  const TensorDict next = Act(env, env.Reset()).GetNested("next");
  EXPECT_TRUE(Equal(next["done"].flatten(), Bools({1, 1, 1, 0})));
  EXPECT_TRUE(Equal(next["terminated"].flatten(), Bools({1, 0, 1, 0})));
}

TEST(Env, DoneAloneMeansTerminated) {
  Scripted env([](TensorDict& next) { next["done"][1].fill_(true); });
  EXPECT_TRUE(Equal(Act(env, env.Reset())[{"next", "terminated"}].flatten(),
                    Bools({0, 1, 0, 0})));
}

TEST(Env, DataThatBreaksTheSpecsIsAnError) {
  Scripted env([](TensorDict& next) { next.Set("reward", at::zeros({4})); });
  EXPECT_ERROR(R"("reward" is float32 [4], not float32 [4, 1])",
               Act(env, env.Reset()));
  EXPECT_ERROR(R"(no entry "action")", env.Step(env.Reset()));
  EXPECT_ERROR(R"(needs "action" to fit)",
               env.Step(env.Reset().Set("action", at::zeros({4}))));
  EXPECT_ERROR("one bool for each of the 4 rows",
               env.Reset(Bools({1}), env.Reset()));
  EXPECT_ERROR("tandem::Batched adds it",
               Scripted(nullptr, {.observation = Unbounded({1})}));
  EXPECT_ERROR("cannot load a snapshot", env.Load({}));
}

TEST(Registry, NamesTheNearestIdAndOption) {
  EXPECT_ERROR(R"(unknown environment "coridor"; did you mean "Corridor"?)",
               MakeEnv("coridor"));
  EXPECT_ERROR(R"(unknown key "lenght"; did you mean "length"?)",
               MakeEnv("Corridor", {.args = {{"lenght", "3"}}}));
  EXPECT_ERROR("at least one environment", MakeEnv("Corridor", {.batch = 0}));
}

}  // namespace
}  // namespace tandem
