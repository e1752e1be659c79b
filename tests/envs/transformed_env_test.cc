#include "tandem/envs/transforms/transformed_env.h"

#include <cstdint>
#include <memory>
#include <utility>

#include "gtest/gtest.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/modules/transform.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/mock_envs.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Equal;
using test::Floats;
using test::Longs;

// Observations go out as x * scale + shift, and actions come in likewise.
class Affine final : public Transform {
 public:
  Affine(int64_t scale, int64_t shift) : scale_(scale), shift_(shift) {}

  TensorDict Forward(TensorDict data, const Context& /*context*/) override {
    return Change(std::move(data), "observation");
  }
  TensorDict Inverse(TensorDict data, const Context& /*context*/) override {
    return Change(std::move(data), "action");
  }

 private:
  TensorDict Change(TensorDict data, const Key& key) const {
    return data.Set(key, data[key].mul(scale_).add(shift_));
  }

  int64_t scale_;
  int64_t shift_;
};

// Has state: adds the episode's reward so far to the observation, as "score".
class Score final : public Transform {
 public:
  EnvSpecs TransformSpecs(EnvSpecs specs) override {
    specs.observation.Set("score", specs.reward["reward"]);
    score_ = specs.reward["reward"].Zero();
    return specs;
  }
  TensorDict Step(const TensorDict& /*input*/, TensorDict next,
                  const Context& /*context*/) override {
    score_ = score_.add(next["reward"]);
    return next.Set("score", score_);
  }
  TensorDict Reset(const at::Tensor& mask, TensorDict observation,
                   const Context& /*context*/) override {
    score_ = score_.masked_fill(mask.unsqueeze(1), 0);
    return observation.Set("score", score_);
  }
  TensorDict Save() const override { return TensorDict().Set("score", score_); }
  void Load(const TensorDict& state) override { score_ = state["score"]; }

 private:
  at::Tensor score_;
};

TransformPtr Both() {
  return Compose(
      {std::make_shared<Affine>(2, 0), std::make_shared<Affine>(1, 1)});
}

std::unique_ptr<Env> Scored() {
  return Transformed(
      MakeEnv(
          "Corridor",
          {.batch = 3, .args = {{"max_episode_steps", "3"}, {"length", "9"}}}),
      Compose({std::make_shared<Score>()}));
}

TEST(Compose, GoesForwardsInOrderAndBackInReverse) {
  const TensorDict data({{"observation", Floats({5})}, {"action", Longs({5})}},
                        {1});
  EXPECT_TRUE(Equal(Both()->Forward(data.ShallowCopy(), {})["observation"],
                    Floats({11})));
  EXPECT_TRUE(
      Equal(Both()->Inverse(data.ShallowCopy(), {})["action"], Longs({12})));
  EXPECT_TRUE(Equal(Compose({})->Forward(data.ShallowCopy(), {}), data));
  EXPECT_ERROR("null transform", Compose({nullptr}));
}

TEST(TransformedEnv, ChangesBothDirectionsButNotTheCallersData) {
  const auto env = Transformed(MakeEnv("Counter"), Both());
  const TensorDict step = env->Step(env->Reset().Set("action", Longs({0})));
  EXPECT_EQ(step["observation"].item<float>(), 1);
  EXPECT_EQ(step["action"].item<int>(), 0);
  EXPECT_EQ((step[{"next", "observation"}].item<float>()), 3);
  EXPECT_EQ((step[{"next", "reward"}].item<float>()), 2);
}

TEST(TransformedEnv, EditsACopyOfTheSpecs) {
  std::unique_ptr<Env> base = MakeEnv("Corridor");
  const Env& inner = *base;
  const auto env = Transformed(std::move(base), std::make_shared<Score>());
  EXPECT_TRUE(env->specs().observation.Has("score"));
  EXPECT_FALSE(inner.specs().observation.Has("score"));
}

TEST(TransformedEnv, WithoutChangesGivesTheSameData) {
  EXPECT_TRUE(Equal(
      Rollout(Transformed(MakeEnv("Corridor", {.batch = 4}), Compose({})),
              nullptr, {.steps = 60}),
      Rollout(MakeEnv("Corridor", {.batch = 4}), nullptr, {.steps = 60})));
}

TEST(TransformedEnv, ResetsAndSnapshotsATransformsState) {
  const auto env = Scored();
  const auto other_env = Scored();
  Collector collector(*env, nullptr, {.steps = 4});
  Collector other(*other_env, nullptr, {.steps = 4});
  EXPECT_TRUE(Equal(collector.Collect(Rng(0))["score"][0].flatten(),
                    Floats({0, -1, -2, 0})));
  other.Load(collector.Save().value_or(TensorDict()));
  EXPECT_TRUE(Equal(other.Collect(Rng(1)), collector.Collect(Rng(1))));
}

}  // namespace
}  // namespace tandem
