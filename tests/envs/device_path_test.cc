// A collector with `device_inference`, on the test device.

#include <cstdint>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "tandem/accelerator/captured_step.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/classic/cartpole.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/rollouts/collection.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Counts;
using test::Equal;
using test::Near;
using test::TestDevice;

struct Arrangement {
  std::string env_id = "CartPole-v1";
  at::Device simulator = at::kCPU;
  std::string model = "actor_critic";
  Args model_args;
  Args transforms;
};

class Shard {
 public:
  Shard(const Arrangement& setup, at::Device device,
        ModulePtr shared = nullptr) {
    const at::Device simulator = device.is_cpu() ? device : setup.simulator;
    const auto make = [&](at::Device where) {
      return Transformed(MakeEnv(setup.env_id, {.batch = 3, .device = where}),
                         MakeTransforms(setup.transforms));
    };
    policy = shared != nullptr ? std::move(shared)
                               : MakeModel(setup.model, make(at::kCPU)->specs(),
                                           setup.model_args, Rng(0))
                                     .policy;
    policy->To(device);
    env = internal::Primed(make(simulator), policy);
    collector = std::make_unique<Collector>(
        *env, policy,
        CollectorOptions{.steps = kSteps, .device_inference = true});
  }

  TensorDict Collect(int unroll) const {
    return collector->Collect(Rng(unroll)).Clone();
  }

  static constexpr int64_t kSteps = 24;
  ModulePtr policy;
  std::unique_ptr<Env> env;
  std::unique_ptr<Collector> collector;
};

// Gives the costs of a steady unroll.
test::DeviceCounts ExpectAsOnTheCpuAndAsEager(const Arrangement& setup) {
  const Shard on_cpu(setup, at::kCPU);
  const Shard captured(setup, TestDevice(1));
  internal::SetCaptureEnabled(false);
  const Shard eager(setup, TestDevice(1));
  internal::SetCaptureEnabled(true);
  test::DeviceCounts costs;
  for (int unroll = 0; unroll < 2; ++unroll) {
    const test::DeviceCounts before = Counts();
    const TensorDict data = captured.Collect(unroll);
    costs = Counts() - before;
    EXPECT_TRUE(Equal(data, eager.Collect(unroll)));
    EXPECT_TRUE(Near(data, on_cpu.Collect(unroll), 1e-3));
  }
  EXPECT_THAT(internal::TakeCaptureFailures(), testing::IsEmpty());
  EXPECT_EQ(costs.replays, Shard::kSteps);
  return costs;
}

TEST(DevicePath, ASimulatorOnTheHostCostsOneWaitAStep) {
  for (const Arrangement& setup : std::vector<Arrangement>{
           {},
           {.model_args = {{"recurrent", "lstm"}}},
           {.model_args = {{"recurrent", "gru"}}},
           {.env_id = "Pendulum-v1",
            .model_args = {{"normalize_actions", "true"}}},
           {.model = "q_network"},
           {.env_id = "Pendulum-v1", .model = "soft_actor_critic"}}) {
    const test::DeviceCounts costs = ExpectAsOnTheCpuAndAsEager(setup);
    EXPECT_EQ(costs.waits, Shard::kSteps) << setup.model;
    // And for the unroll, the state on its way up and all else on its way down.
    EXPECT_LE(costs.copies, 2 * Shard::kSteps + 2) << setup.model;
  }
}

TEST(DevicePath, AnEnvironmentThatResetsItselfCostsNone) {
  const Args transforms = {{"0.id", "StepCounter"},
                           {"0.max_steps", "7"},
                           {"1.id", "RunningObservationNorm"},
                           {"2.id", "RunningReturnNorm"},
                           {"3.id", "CatFrames"},
                           {"4.id", "RewardSum"}};
  for (const Arrangement& setup :
       std::vector<Arrangement>{{"DeviceCartPole-v1", TestDevice(1)},
                                {"DeviceCartPole-v1",
                                 TestDevice(1),
                                 "actor_critic",
                                 {{"recurrent", "lstm"}}},
                                {"DeviceCartPole-v1",
                                 TestDevice(1),
                                 "actor_critic",
                                 {},
                                 transforms}}) {
    EXPECT_EQ(ExpectAsOnTheCpuAndAsEager(setup).waits, 0);
  }
}

TEST(DevicePath, ASnapshotGoesOnInAFreshCollector) {
  for (const Arrangement& setup :
       std::vector<Arrangement>{{.model_args = {{"recurrent", "lstm"}}},
                                {"DeviceCartPole-v1",
                                 TestDevice(1),
                                 "actor_critic",
                                 {{"recurrent", "gru"}}}}) {
    const Shard first(setup, TestDevice(1));
    first.Collect(0);
    const Shard second(setup, TestDevice(1));
    second.collector->Load(
        first.collector->Save().value_or(TensorDict()).To(at::kCPU));
    EXPECT_TRUE(Equal(second.Collect(1), first.Collect(1)));
  }
}

TEST(DevicePath, TwoCollectionsTakeTurnsAndGiveWhatEachDoesAlone) {
  for (const char* model : {"memory", "dropout", "batch_norm"}) {
    const Arrangement setup = {.model = model};
    const Shard a(setup, TestDevice(0));
    const Shard b(setup, TestDevice(0), a.policy);
    internal::Collection first(*a.collector, Rng(0));
    internal::Collection second(*b.collector, Rng(1));
    int64_t turns = 0;
    for (bool over = false; !over; ++turns) {
      over = first.Advance();
      // Its actions are on their way while the other simulates.
      EXPECT_TRUE(over || test::PendingTransfers() > 0) << turns;
      EXPECT_EQ(second.Advance(), over);
    }
    EXPECT_EQ(turns, Shard::kSteps + 1);
    EXPECT_TRUE(
        Equal(a.collector->Layout(), Shard(setup, TestDevice(0)).Collect(0)));
    EXPECT_TRUE(
        Equal(b.collector->Layout(), Shard(setup, TestDevice(0)).Collect(1)));
    EXPECT_THAT(internal::TakeCaptureFailures(), testing::IsEmpty()) << model;
  }
}

// It carries a sum of its own through a Primer, and has no state_spec.
ModulePtr Summing() {
  return Sequential({Wrap([](const at::Tensor& sum,
                             const at::Tensor& x) { return sum.add(x); },
                          {"sum", "observation"}, {{"next", "sum"}}),
                     Wrap(Mlp(4, {}, 2), {"sum"}, {"logits"}),
                     SampleCategorical("logits", "action")});
}

class RewardsLogits final : public Transform {
  TensorDict Step(const TensorDict& input, TensorDict next,
                  const Context& /*context*/) override {
    return next.Set("reward", input["logits"].slice(1, 1));
  }
};

TEST(DevicePath, TheEnvironmentGetsWhateverItCanReadOfThePolicy) {
  for (const TransformPtr& more :
       {Compose({}), TransformPtr(std::make_shared<RewardsLogits>())}) {
    const ModulePtr policy = Summing();
    const auto collect = [&](at::Device device) {
      policy->To(device);
      const std::unique_ptr<Env> env =
          Transformed(MakeEnv("CartPole-v1", {.batch = 2}),
                      Compose({Primer({{"sum", Unbounded({4})}}), more}));
      return Collector(*env, policy, {.steps = 9, .device_inference = true})
          .Collect(Rng(0));
    };
    const TensorDict expected = collect(at::kCPU);
    EXPECT_TRUE(Near(collect(TestDevice(0)), expected, 1e-5));
  }
}

TEST(DevicePath, FollowsWeightsThatMoveAndAChangeOfMode) {
  const auto play = [](bool capture) {
    internal::SetCaptureEnabled(capture);
    const Shard shard({.model = "dropout"}, TestDevice(0));
    shard.Collect(0);
    const Adam moves(shard.policy->Parameters());
    shard.Collect(1);
    shard.policy->SetTraining(false);
    return shard.Collect(2);
  };
  const TensorDict eager = play(false);
  EXPECT_TRUE(Equal(play(true), eager));
}

TEST(DeviceCartPole, IsSoundOnAnyDevice) {
  for (const at::Device device : {at::Device(at::kCPU), TestDevice(0)}) {
    const CheckEnvReport report = CheckEnvSpecs(
        [&] {
          return MakeEnv("DeviceCartPole-v1", {.batch = 3, .device = device});
        },
        {.steps = 40});
    EXPECT_TRUE(report.has_snapshots);
    EXPECT_GT(report.episodes_ended, 0);
  }
}

TEST(DeviceCartPole, MovesAsCartPoleDoes) {
  const TensorDict data = Rollout(MakeEnv("DeviceCartPole-v1", {.batch = 2}),
                                  nullptr, {.steps = 100});
  const at::Tensor before = data["observation"].flatten(0, 1).to(at::kDouble);
  const at::Tensor actions = data["action"].flatten();
  const TensorDict next = Reshape(data.GetNested("next"), {-1});
  Rng rng(0);
  for (int64_t i = 0; i < before.size(0); ++i) {
    const auto* x = before[i].const_data_ptr<double>();
    internal::CartPole::State state = {x[0], x[1], x[2], x[3]};
    const Outcome outcome =
        internal::CartPole::Step(state, actions[i].item<int64_t>(), rng);
    EXPECT_TRUE(Near(next["observation"][i],
                     test::Floats({state.position, state.velocity, state.angle,
                                   state.angular_velocity}),
                     1e-5));
    EXPECT_EQ(next["terminated"][i].item<bool>(), outcome.terminated);
    EXPECT_EQ(next["reward"][i].item<float>(), outcome.reward);
  }
}

}  // namespace
}  // namespace tandem
