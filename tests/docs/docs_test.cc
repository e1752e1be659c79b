// Compiles and runs the C++ in the README and the docs, which snippets.awk has
// made into macros. Each test supplies the names that its block leaves out.

#include <ATen/Context.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/eye.h>
#include <ATen/ops/full.h>
#include <ATen/ops/ones.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/zeros.h>
#include <torch/nn/modules/linear.h>
#include <torch/nn/modules/rnn.h>

#include <filesystem>
#include <functional>
#include <iostream>
#include <memory>
#include <span>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gmock/gmock.h"
#include "gtest/gtest.h"
#include "nlohmann/json.hpp"
#include "tandem/envs/batched/batched_env.h"
#include "tandem/envs/check_env.h"
#include "tandem/envs/collector.h"
#include "tandem/envs/exported_policy.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/casts.h"
#include "tandem/envs/transforms/history.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/scaling.h"
#include "tandem/envs/transforms/transform_registry.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/func/grad.h"
#include "tandem/modules/func/vmap.h"
#include "tandem/modules/functional.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/replay/replay_buffer.h"
#include "tandem/tensordict/arithmetic.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tensordict/reductions.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/tensordict/value_ops.h"
#include "tandem/tests/compatibility/fixtures.h"
#include "tandem/tests/support/files.h"
#include "tandem/trainers/run/train.h"
#include "tests/docs/snippets.inc"

namespace {

using tandem::TensorDict;
using testing::ElementsAre;

// NOLINTBEGIN(misc-const-correctness): the docs are kept short.

SNIPPET_LIBRARY_1
SNIPPET_MODULES_5
SNIPPET_CONTRIBUTING_1
SNIPPET_CONTRIBUTING_2
SNIPPET_CUSTOM_ALGORITHM_1

// Makes a folder the working one, for as long as the result lives.
auto WorkIn(const std::filesystem::path& folder) {
  const std::filesystem::path before = std::filesystem::current_path();
  std::filesystem::current_path(folder);
  return absl::Cleanup([before] {
    std::error_code ignored;
    std::filesystem::current_path(before, ignored);
  });
}

int64_t EpisodesEnded(const TensorDict& rollout) {
  return rollout[{"next", "done"}].sum().item<int64_t>();
}

tandem::ModulePtr Critic() {
  return tandem::Wrap(tandem::Mlp(4, {8}, 1), {"observation"}, {"value"});
}

TEST(Docs, TheReadmeLearnsToBalance) {
  SNIPPET_README_1
  // At random, about 70 would.
  EXPECT_LT(EpisodesEnded(tandem::Rollout(env, policy, {.steps = 100})), 5);
}

TEST(Docs, TheFirstProgramPrintsItsRollout) {
  testing::internal::CaptureStdout();
  const int status = RunSnippet();
  EXPECT_THAT(testing::internal::GetCapturedStdout(),
              testing::HasSubstr("[4, 100, 1]"));
  EXPECT_EQ(status, 0);
}

TEST(Docs, Contributing) {
  const tandem::CheckEnvReport report = tandem::CheckEnvSpecs(
      [] { return tandem::MakeEnv("Brink-v0", {.batch = 4}); });
  EXPECT_GT(report.episodes_ended, 0);

  const auto env = tandem::Transformed(
      tandem::MakeEnv("CartPole-v1"),
      tandem::MakeTransforms({{"0.id", "AliveBonus"}, {"0.bonus", "2"}}));
  const TensorDict step = env->Step(env->RandomAction(env->Reset()));
  EXPECT_EQ((step[{"next", "reward"}].item<float>()), 3);
}

TEST(Docs, TheGuidesAlgorithmLearns) {
  const std::filesystem::path out = tandem::test::NewFolder() / "run";
  const absl::Status status =
      tandem::internal::Train({{"algorithm", "a2c"},
                               {"env.id", "CartPole-v1"},
                               {"env.envs_per_shard", "4"},
                               {"unroll_length", "16"},
                               {"total_frames", "200000"},
                               {"optimizer.lr", "0.002"},
                               {"a2c.gamma", "0.98"},
                               {"actors.count", "0"},
                               {"out", out.native()}});
  ASSERT_TRUE(status.ok()) << status;
  // A policy that acts at random gets about 22.
  EXPECT_GT(nlohmann::json::parse(tandem::test::ReadFile(
                out / "summary.json"))["eval_return_mean"],
            200);
}

TEST(Docs, Devices) {
  const auto run = [] {
    SNIPPET_TRANSFORMS_2
    return env->Reset()["pixels"].is_cuda();
  };
  if (at::hasCUDA()) {
    EXPECT_TRUE(run());
  } else {
    EXPECT_ANY_THROW(run());
  }
}

TEST(Docs, Environments) {
  const tandem::ModulePtr policy =
      tandem::Wrap(tandem::Mlp(11, {}, 3), {"observation"}, {"action"});
  const at::NoGradGuard no_grad;
  SNIPPET_ENVIRONMENTS_1
  EXPECT_THAT(step.batch_size(), ElementsAre(64));
}

TEST(Docs, Export) {
  const auto leave = WorkIn(tandem::test::Unpacked("1.0.0") / "sac");
  const TensorDict observation({{"observation", at::zeros({1, 3})}}, {1});
  const at::Tensor is_init = at::ones({1}, at::kBool);
  SNIPPET_EXPORT_1
  EXPECT_THAT(action["action"].sizes(), ElementsAre(1, 1));
}

TEST(Docs, FunctionTransforms) {
  const at::Tensor weight = at::ones({2});
  const at::Tensor samples = at::eye(2);
  const at::Tensor x = samples[0];
  SNIPPET_FUNC_1
  EXPECT_TRUE(gradient.equal(x.mul(2)));
  EXPECT_TRUE(per_sample.equal(samples.mul(2)));
}

TEST(Docs, Modules) {
  SNIPPET_MODULES_1
  EXPECT_THAT(data["action"].sizes(), ElementsAre(64, 100));

  SNIPPET_MODULES_2
  const TensorDict far({{"observation", at::full({3}, 1e6)}}, {});
  EXPECT_EQ(actor->Forward(far)["action"].abs().item<float>(), 2);

  SNIPPET_MODULES_3
  EXPECT_THAT(cell->state_spec()["memory"].shape(), ElementsAre(8));
}

TEST(Docs, SeveralSamplers) {
  SNIPPET_MODULES_6
  const TensorDict data =
      policy->Forward({{{"observation", at::ones({5, 4})}}, {5}});
  EXPECT_THAT(data.GetNested("action").Keys(),
              ElementsAre("supplier", "amount"));
  EXPECT_THAT(data["action_log_prob"].sizes(), ElementsAre(5));
}

TEST(Docs, FunctionalCalls) {
  std::vector<tandem::ModulePtr> critics(10);
  std::ranges::generate(critics, Critic);
  const TensorDict data({{"observation", at::ones({3, 4})}}, {3});
  SNIPPET_MODULES_4
  EXPECT_THAT(values.batch_size(), ElementsAre(10, 3));

  const tandem::ModulePtr scaled =
      tandem::Wrap(std::make_shared<Scaled>(), {"observation"}, {"out"});
  EXPECT_EQ(tandem::MakeFunctional(scaled).module->parameter_count(), 3);
}

TEST(Docs, Objectives) {
  const auto env = tandem::MakeEnv("Pendulum-v1", {.batch = 2});
  const tandem::Model model = {
      .policy = tandem::Sequential(
          {tandem::Wrap(tandem::Mlp(3, {8}, 1), {"observation"}, {"loc"}),
           tandem::LearnedScale(1, "loc", "scale"),
           tandem::SampleNormal("loc", "scale", "action")}),
      .value = tandem::Wrap(tandem::Mlp(3, {8}, 1), {"observation"},
                            {"state_value"})};
  TensorDict rollout = tandem::Rollout(env, model.policy, {.steps = 10});
  Rename(rollout, "action", "torque");
  const TensorDict before = model.policy->Parameters().Clone();
  tandem::Adam adam(model.policy->Parameters());
  SNIPPET_OBJECTIVES_1
  EXPECT_FALSE(AllEqual(before, model.policy->Parameters()));
}

TEST(Docs, Replay) {
  const TensorDict rollout({{"observation", at::ones({3, 5, 2})}}, {3, 5});
  const at::Tensor errors = at::ones({256});
  tandem::Rng rng(0);
  SNIPPET_REPLAY_1
  EXPECT_THAT(batch["observation"].sizes(), ElementsAre(256, 2));
}

TEST(Docs, Specs) {
  const at::Tensor allowed = at::eye(4, at::kBool)[2];
  SNIPPET_SPECS_1
  EXPECT_THAT(data.batch_size(), ElementsAre(100, 8));
  EXPECT_TRUE(data["action"].eq(2).all().item<bool>());
}

TEST(Docs, TensorDict) {
  const auto leave = WorkIn(tandem::test::NewFolder());
  SNIPPET_TENSORDICT_1
  EXPECT_THAT(recent.batch_size(), ElementsAre(8, 10));
  EXPECT_TRUE(status.ok()) << status;

  const TensorDict scout(
      {{"health", at::ones({8})}, {"view", at::ones({8, 5})}}, {8});
  const TensorDict guard(
      {{"health", at::ones({8})}, {"view", at::ones({8, 2})}}, {8});
  TensorDict step({}, {8});
  SNIPPET_TENSORDICT_2
  EXPECT_THAT((step[{"agents", "health"}].sizes()), ElementsAre(8, 2));
}

TEST(Docs, TorchRl) {
  SNIPPET_FROM_TORCHRL_1
  EXPECT_THAT(data["observation"].sizes(), ElementsAre(8, 3));
}

TEST(Docs, Transforms) {
  SNIPPET_TRANSFORMS_1
  EXPECT_THAT(env->Reset()["observation"].sizes(), ElementsAre(8, 12));
}

// NOLINTEND(misc-const-correctness)

}  // namespace
