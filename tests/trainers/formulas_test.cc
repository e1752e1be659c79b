// Holds the losses that autograd differentiates to their papers' formulas, step
// by step in float64.

#include <ATen/ops/arange.h>
#include <ATen/ops/randn_like.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cmath>
#include <memory>
#include <utility>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/tensordict/join.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"
#include "tandem/tests/trainers/update_fixture.h"
#include "tandem/trainers/update/replay_batches.h"

namespace tandem::test {
namespace {

constexpr double kGamma = 0.9;
constexpr Context kGreedy = {.actions = ActionMode::kDeterministic};

// With this rate and no clip, an update leaves its gradient to be read.
std::unique_ptr<Algorithm> Motionless(const char* id, Learning& learning) {
  learning.inputs().config.Set({.name = "optimizer.lr", .items = {"0"}});
  learning.inputs().config.Set(
      {.name = "optimizer.max_grad_norm", .items = {"inf"}});
  return internal::FindAlgorithm(id).factory(learning.inputs());
}

ModulePtr InDouble(const TensorDictModule& module) {
  ModulePtr copy = module.Clone();
  copy->To(at::kDouble);
  return copy;
}

// Makes the target network under `key` differ from `module`, and returns a
// copy.
ModulePtr Shaken(Algorithm& algorithm, const Key& key,
                 const TensorDictModule& module) {
  const ModulePtr copy = module.Clone();
  for (const auto& [name, parameter] : copy->Parameters().Leaves())
    parameter.detach().add_(at::randn_like(parameter), 0.3);
  algorithm.Load(
      algorithm.Save().Clone().Set(key / "parameters", copy->Parameters()));
  return InDouble(*copy);
}

void ExpectLoss(double actual, const TensorDictModule& module,
                const at::Tensor& expected, const TensorDictModule& in_double) {
  EXPECT_NEAR(actual, expected.item<double>(), 1e-5);
  expected.backward();
  const auto gradients = [](const TensorDictModule& of) {
    return of.Parameters().Apply(
        [](const at::Tensor& leaf) { return leaf.grad().to(at::kDouble); });
  };
  EXPECT_TRUE(Near(gradients(module), gradients(in_double), 1e-5, 1e-4));
}

TensorDict Seeing(const at::Tensor& observation) {
  return TensorDict().Set("observation", observation);
}

TEST(Pqn, RegressesOnLambdaReturnsOfTheBestActions) {
  OnEveryPath([] {
    Learning learning("q_network", Categorical(3),
                      {{"hidden", "7"}, {"layer_norm", "true"}},
                      {{"pqn.epochs", "1"},
                       {"pqn.minibatches", "1"},
                       {"pqn.gamma", "0.9"},
                       {"pqn.lambda", "0.6"}});
    const TensorDictModule& policy = *learning.inputs().model.policy;
    const ModulePtr q = InDouble(policy);
    const Round round = learning.NextRound();
    const TensorDict& data = round.rollout;
    const auto values = [&](const Key& key, int64_t env, int64_t t) {
      return q->Forward(Seeing(At(data, key, env, t)), kGreedy)["action_value"];
    };
    std::vector<at::Tensor> errors;
    for (int64_t env = 0; env < kEnvs; ++env) {
      double target = 0;
      for (int64_t t = kSteps; t-- > 0;) {
        auto future =
            values({"next", "observation"}, env, t).max().item<double>();
        if (t + 1 < kSteps && !Flag(data, "done", env, t))
          future = 0.4 * future + 0.6 * target;
        target = At(data, {"next", "reward"}, env, t).item<double>() +
                 (Flag(data, "terminated", env, t) ? 0 : kGamma * future);
        errors.push_back(
            values("observation", env, t)[At(data, "action", env, t)].sub(
                target));
      }
    }
    Rng rng(0);
    const std::unique_ptr<Algorithm> pqn = Motionless("pqn", learning);
    ExpectLoss(pqn->Update(round, rng).at("loss"), policy,
               at::stack(errors).square().mean().div(2), *q);
  });
}

// The second round brings one gradient step, on a batch with uneven priorities.
// Returns its metrics, and the batch.
std::pair<Metrics, TensorDict> Replayed(Algorithm& algorithm,
                                        ReplayBatches& twin, const Round& first,
                                        const Round& second, Rng& rng) {
  Rng own = rng;
  EXPECT_EQ(algorithm.Update(first, own).at("gradient_steps"), 0);
  twin.Start(first, rng);
  const at::Tensor index = at::arange(kFrames);
  for (ReplayBuffer* buffer : {algorithm.replay(), twin.replay()}) {
    buffer->UpdatePriorities(index,
                             index.floor_divide(4).remainder(3).mul(3).add(1));
  }
  twin.Start(second, rng);
  EXPECT_TRUE(twin.Next());
  return {algorithm.Update(second, own), twin.Get()};
}

Args WithOneStep(Args config) {
  for (const Args::Entry& entry : Args{{"warmup_frames", "71"},
                                       {"steps_per_frame", "1"},
                                       {"batch_size", "20"},
                                       {"capacity", "100"},
                                       {"sampler", "prioritized"},
                                       {"alpha", "1"}}
                                      .Given())
    config.Section("replay").Set(entry);
  return config;
}

TEST(Td3, TrainsItsCriticsOnASmoothedTargetAndItsActorOnTheFirst) {
  OnEveryPath([] {
    Learning learning("deterministic_actor_critic", Bounded(1, 5, {2}),
                      {{"hidden", "7"}, {"normalize_actions", "false"}},
                      WithOneStep({{"td3.gamma", "0.9"},
                                   {"td3.policy_delay", "1"},
                                   {"td3.target_noise", "0.8"},
                                   {"td3.target_noise_clip", "0.9"}}));
    const Model& model = learning.inputs().model;
    const std::unique_ptr<Algorithm> td3 = Motionless("td3", learning);
    const ModulePtr next_actor = Shaken(*td3, "actor_target", *model.policy);
    const ModulePtr next_critics = Shaken(*td3, "critic_target", *model.value);
    ReplayBatches twin(learning.inputs(),
                       learning.inputs().config.Section("td3"));
    const Round first = learning.NextRound();
    Rng rng(0);
    const auto [metrics, batch] =
        Replayed(*td3, twin, first, learning.NextRound(), rng);

    const ModulePtr actor = InDouble(*model.policy);
    const ModulePtr critics = InDouble(*model.value);
    const ModulePtr judges = InDouble(*model.value);
    const auto q = [](const ModulePtr& of, const at::Tensor& seen,
                      const at::Tensor& action) {
      return of->Forward(
          Seeing(seen).Set("action", action))["state_action_value"];
    };
    const auto act = [](const ModulePtr& by, const at::Tensor& seen) {
      return by->Forward(Seeing(seen), kGreedy)["loc"].tanh().mul(2).add(3);
    };
    Rng noise = rng.Split();
    std::vector<at::Tensor> critic_losses;
    std::vector<at::Tensor> actor_losses;
    for (int64_t i = 0; i < 20; ++i) {
      const auto row = [&](const Key& key) {
        return batch[key][i].to(at::kDouble);
      };
      const at::Tensor next = row({"next", "observation"});
      const at::Tensor smoothed = act(next_actor, next).detach();
      for (int64_t k = 0; k < 2; ++k)
        smoothed[k].add_(2 * std::clamp(0.8 * noise.Normal(), -0.9, 0.9));
      const auto future =
          q(next_critics, next, smoothed.clamp(1, 5)).min().item<double>();
      const at::Tensor target =
          row({"next", "reward"})
              .add(row({"next", "terminated"}).neg().add(1), kGamma * future);
      const at::Tensor seen = row("observation");
      critic_losses.push_back(q(critics, seen, row("action"))
                                  .sub(target)
                                  .square()
                                  .sum()
                                  .mul(row("weight")));
      actor_losses.push_back(q(judges, seen, act(actor, seen))[0].neg());
    }
    ExpectLoss(metrics.at("loss"), *model.value,
               at::stack(critic_losses).mean(), *critics);
    ExpectLoss(metrics.at("loss_actor"), *model.policy,
               at::stack(actor_losses).mean(), *actor);
  });
}

// Of the 4 steps from `start` on: their action values, and those of their
// successors.
std::vector<std::pair<at::Tensor, at::Tensor>> Unrolled(TensorDictModule& q,
                                                        const TensorDict& data,
                                                        int64_t env,
                                                        int64_t start) {
  const int64_t from = start == 0 ? 0 : start - 3;
  TensorDict state;
  for (const auto& [key, spec] : q.state_spec().Leaves())
    state.Set(key, At(data, key, env, from));
  const auto step = [&](const Key& level, int64_t t) {
    return q.Forward(
        state.ShallowCopy()
            .Set("observation", At(data, level / "observation", env, t))
            .Set("is_init", At(data, level / "is_init", env, t)),
        kGreedy);
  };
  std::vector<std::pair<at::Tensor, at::Tensor>> values;
  for (int64_t t = from; t < start + 4; ++t) {
    const TensorDict now = step("now", t);
    if (now.Contains("next")) state = now.GetNested("next");
    if (t < start) {
      state = state.Apply([](const at::Tensor& leaf) { return leaf.detach(); });
    } else {
      values.emplace_back(now["action_value"], step("next", t)["action_value"]);
    }
  }
  return values;
}

void ExpectR2d2Follows(const char* memory) {
  Learning learning(
      "recurrent_q_network", Categorical(3),
      {{"hidden", "7"}, {"recurrent", memory}, {"recurrent_size", "5"}},
      WithOneStep({{"r2d2.gamma", "0.9"},
                   {"r2d2.n_steps", "2"},
                   {"r2d2.sequence_length", "4"},
                   {"r2d2.burn_in", "3"},
                   {"replay.beta", "0.5"}}));
  const TensorDictModule& policy = *learning.inputs().model.policy;
  const std::unique_ptr<Algorithm> r2d2 = Motionless("r2d2", learning);
  const ModulePtr target = Shaken(*r2d2, "target", policy);
  ReplayBatches twin(learning.inputs(),
                     learning.inputs().config.Section("r2d2"),
                     {.sequences = true});
  const Round first = learning.NextRound();
  const Round second = learning.NextRound();
  Rng rng(0);
  const auto [metrics, batch] = Replayed(*r2d2, twin, first, second, rng);
  TensorDict data = Cat({first.rollout, second.rollout});
  data.Set("now", data.Select({"observation", "is_init"}));

  const ModulePtr q = InDouble(policy);
  const at::Tensor priorities = r2d2->replay()->Save()[{"sampler", "weights"}];
  std::vector<at::Tensor> losses;
  for (int64_t i = 0; i < 20; ++i) {
    const auto index = batch["index"][i][3].item<int64_t>();
    const int64_t env = index / kSteps;
    const int64_t start = index % kSteps;
    ASSERT_EQ(start % 4, 0);
    const auto own = Unrolled(*q, data, env, start);
    const auto other = Unrolled(*target, data, env, start);
    std::vector<at::Tensor> errors;
    for (int64_t k = 0; k < 4; ++k) {
      const int64_t last =
          k == 3 || Flag(data, "done", env, start + k) ? k : k + 1;
      double sum =
          Flag(data, "terminated", env, start + last)
              ? 0
              : other[last].second[own[last].second.argmax()].item<double>();
      for (int64_t j = last; j >= k; --j) {
        sum = At(data, {"next", "reward"}, env, start + j).item<double>() +
              kGamma * sum;
      }
      errors.push_back(
          own[k].first[At(data, "action", env, start + k)].sub(sum));
    }
    const at::Tensor sizes = at::stack(errors).abs();
    losses.push_back(sizes.square().mean().mul(batch["weight"][i][0]));
    EXPECT_TRUE(
        Near(priorities.narrow(0, index, 4),
             sizes.max().mul(0.9).add(sizes.mean(), 0.1).detach().expand({4}),
             1e-5));
  }
  EXPECT_LT(batch["weight"].min().item<double>(), 0.8);
  ExpectLoss(metrics.at("loss"), policy, at::stack(losses).mean().div(2), *q);
}

TEST(R2d2, LearnsNStepTargetsFromTheStateThatABurnInReaches) {
  OnEveryPath([] {
    for (const char* memory : {"lstm", "gru", "none"}) {
      SCOPED_TRACE(memory);
      ExpectR2d2Follows(memory);
    }
  });
}

}  // namespace
}  // namespace tandem::test
