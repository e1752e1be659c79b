// Each algorithm's update on two learners.

#include <ATen/Parallel.h>

#include <array>
#include <map>
#include <string>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/distributed/actor/shard_runner.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/tests/support/ranks.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::internal {
namespace {

// Of two learners' unequal parts, and the end.
constexpr std::array<int64_t, 3> kFirstRows = {0, 2, 7};
constexpr int64_t kSteps = 16;

struct Outcome {
  TensorDict gradients;
  TensorDict parameters;
  Metrics metrics;
};

using Options = std::vector<std::pair<std::string, std::string>>;

// Those of one learner, and then of each of two.
std::array<Outcome, 3> Updated(const std::string& algorithm,
                               const Options& options) {
  const AlgorithmEntry entry = FindAlgorithm(algorithm);
  const Job job = {.env_id = algorithm == "dqn" ? "CartPole-v1" : "Pendulum-v1",
                   .model_id = entry.model};
  const auto env = MakeEnv(job.env_id, {.batch = kFirstRows.back()});
  std::array<Model, 3> models;
  for (Model& model : models) model = MakeJobModel(job, env->specs(), at::kCPU);
  const TensorDict rollout = Rollout(env, models[0].policy, {.steps = kSteps});

  std::array<Outcome, 3> outcomes;
  const auto update = [&](Group& group) {
    at::init_num_threads();
    const int index = group.size() == 1 ? 0 : 1 + group.rank();
    const int64_t first = index == 0 ? 0 : kFirstRows[group.rank()];
    const int64_t rows = kFirstRows[index == 0 ? 2 : index] - first;
    Args config;
    for (const auto& [name, value] : options)
      config.Set({.name = name, .items = {value}});
    const Model& model = models[index];
    Rng rng(group.rank());
    Outcome& outcome = outcomes[index];
    outcome.metrics =
        entry
            .factory({.specs = env->specs(),
                      .model = model,
                      .config = config,
                      .learners = Learners(group),
                      .unroll_length = kSteps,
                      .own_envs = rows,
                      .fewest_envs = 2})
            ->Update({.rollout = rollout.Apply(
                          [&](const at::Tensor& leaf) {
                            return leaf.narrow(0, first, rows).clone();
                          },
                          {rows, kSteps}),
                      .frames = 7 * kSteps},
                     rng);
    config.CheckAllRead();
    outcome.parameters.Set("policy", model.policy->Parameters());
    if (model.value != nullptr)
      outcome.parameters.Set("value", model.value->Parameters());
    outcome.gradients = outcome.parameters.Apply(
        [](const at::Tensor& leaf) { return leaf.grad(); });
  };
  Group alone;
  update(alone);
  test::OnRanks(2, update);
  EXPECT_TRUE(test::Equal(outcomes[2].parameters, outcomes[1].parameters));
  EXPECT_EQ(outcomes[2].metrics, outcomes[1].metrics);
  return outcomes;
}

TEST(SeveralLearners, ComputeTheGradientOfOneOnTheJoinedBatch) {
  for (const auto& [algorithm, options] :
       std::map<std::string, Options>{{"ppo",
                                       {{"ppo.epochs", "1"},
                                        {"ppo.minibatches", "1"},
                                        {"ppo.entropy_coef", "0.1"}}},
                                      {"impala", {}}}) {
    SCOPED_TRACE(algorithm);
    const auto [expected, first, second] = Updated(algorithm, options);
    EXPECT_GT(expected.metrics.at("grad_norm"), 1);
    EXPECT_TRUE(test::Near(first.gradients, expected.gradients, 1e-4, 1e-4));
    for (const auto& [name, value] : expected.metrics) {
      EXPECT_NEAR(first.metrics.at(name), value, 1e-5 * (1 + std::abs(value)))
          << name;
    }
  }
}

TEST(SeveralLearners, StopPpoAtTheSameStep) {
  const Options eager = {{"ppo.epochs", "50"},
                         {"ppo.minibatches", "2"},
                         {"optimizer.lr", "0.001"},
                         {"ppo.max_kl", "0.003"}};
  for (const Outcome& outcome : Updated("ppo", eager)) {
    EXPECT_GT(outcome.metrics.at("gradient_steps"), 1);
    EXPECT_LT(outcome.metrics.at("gradient_steps"), 100);
    EXPECT_LE(outcome.metrics.at("kl_approx"), 0.003);
  }
}

TEST(SeveralLearners, ReplayAtThePaceOfOneAndWeighTheirBatchesAsOne) {
  for (const char* algorithm : {"dqn", "sac"}) {
    SCOPED_TRACE(algorithm);
    const auto [expected, first, second] =
        Updated(algorithm, {{"replay.warmup_frames", "100"},
                            {"replay.steps_per_frame", "0.25"},
                            {"replay.batch_size", "1001"},
                            {"replay.capacity", "500"}});
    EXPECT_EQ(expected.metrics.at("gradient_steps"), 3);
    EXPECT_EQ(first.metrics.at("gradient_steps"), 3);
    EXPECT_NEAR(
        first.metrics.at("grad_norm") / expected.metrics.at("grad_norm"), 1,
        0.3);
  }
}

}  // namespace
}  // namespace tandem::internal
