// PPO on several learners.
#include <ATen/Parallel.h>

#include <array>

#include "gtest/gtest.h"
#include "tandem/distributed/shard_runner.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {
namespace {

// Of two learners' unequal parts, and the end.
constexpr std::array<int64_t, 3> kFirstRows = {0, 2, 7};

TensorDict RowsOf(const TensorDict& rollout, const Group& group) {
  if (group.size() == 1) return rollout.Clone();
  const int64_t first = kFirstRows[group.rank()];
  const int64_t rows = kFirstRows[group.rank() + 1] - first;
  return rollout.Apply(
      [&](const at::Tensor& leaf) {
        return leaf.narrow(0, first, rows).clone();
      },
      {rows, rollout.batch_size().back()});
}

struct Outcome {
  TensorDict gradients;
  TensorDict parameters;
  Metrics metrics;
};

Outcome OneStep(const Model& model, const TensorDict& rollout, Group& group) {
  at::init_num_threads();
  const Args config = {{"ppo.epochs", "1"},
                       {"ppo.minibatches", "1"},
                       {"ppo.entropy_coef", "0.1"}};
  Rng rng(group.rank());
  const Metrics metrics = Algorithms()
                              .Find("ppo")({.model = model,
                                            .config = config,
                                            .learners = Learners(group),
                                            .frames_per_learner = 1,
                                            .decay_frames = 1})
                              ->Update(RowsOf(rollout, group), 0, rng);
  const TensorDict parameters = TensorDict()
                                    .Set("policy", model.policy->Parameters())
                                    .Set("value", model.value->Parameters());
  return {parameters.Apply([](const at::Tensor& leaf) { return leaf.grad(); }),
          parameters, metrics};
}

TEST(Ppo, TwoLearnersComputeTheGradientOfOneOnTheJoinedBatch) {
  const Job job = {.env_id = "Pendulum-v1"};
  const auto env = MakeEnv(job.env_id, {.batch = kFirstRows.back()});
  std::array<Model, 3> models;
  for (Model& model : models) model = MakeJobModel(job, env->specs(), at::kCPU);
  const TensorDict rollout = Rollout(env, models[2].policy, {.steps = 16});

  Group alone;
  const Outcome expected = OneStep(models[2], rollout, alone);
  std::array<Outcome, 2> ranks;
  test::OnRanks(2, [&](Group& group) {
    ranks[group.rank()] = OneStep(models[group.rank()], rollout, group);
  });

  EXPECT_GT(expected.metrics.at("grad_norm"), 1);
  EXPECT_TRUE(test::Near(ranks[0].gradients, expected.gradients, 1e-4, 1e-4));
  for (const auto& [name, value] : expected.metrics) {
    EXPECT_NEAR(ranks[0].metrics.at(name), value, 1e-5 * (1 + std::abs(value)))
        << name;
  }
  EXPECT_TRUE(test::Equal(ranks[1].parameters, ranks[0].parameters));
  EXPECT_EQ(ranks[1].metrics, ranks[0].metrics);
}

}  // namespace
}  // namespace tandem::internal
