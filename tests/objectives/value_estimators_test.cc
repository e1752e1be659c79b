#include "tandem/objectives/value_estimators.h"

#include <ATen/Context.h>
#include <ATen/TensorOperators.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/empty.h>
#include <ATen/ops/full.h>
#include <ATen/ops/pow.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <torch/csrc/autograd/autograd.h>

#include <algorithm>
#include <cmath>
#include <functional>
#include <limits>
#include <span>
#include <vector>

#include "gtest/gtest.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/core/value_pass.h"
#include "tandem/objectives/impala_loss.h"
#include "tandem/tensordict/indexing.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tests/support/device/test_device.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/tensors.h"

namespace tandem {
namespace {

using test::Near;

constexpr int64_t kRows = 6;
constexpr int64_t kSteps = 25;
constexpr double kGamma = 0.9;

ModulePtr Value(const Key& out_key = "state_value") {
  return Wrap([](const at::Tensor& x) { return x.mul(3); }, {"observation"},
              {out_key});
}

ModulePtr Policy() { return SampleCategorical("logits", "action"); }

// Each "next" is unrelated to the following step, so that taking one for the
// other shows.
TensorDict RandomRollout() {
  at::manual_seed(0);
  const auto column = [] { return at::rand({kRows, kSteps, 1}, at::kDouble); };
  const at::Tensor terminated = column().lt(0.15);
  return {{{"observation", column()},
           {"logits", at::randn({kRows, kSteps, 3}, at::kDouble)},
           {"action", at::randint(3, {kRows, kSteps}, at::kLong)},
           {"action_log_prob", column().squeeze(-1).mul(-2)},
           {{"next", "observation"}, column()},
           {{"next", "reward"}, column()},
           {{"next", "terminated"}, terminated},
           {{"next", "done"}, terminated.logical_or(column().lt(0.15))}},
          {kRows, kSteps}};
}

struct Step {
  double value;
  double reward;
  double future;
  double ratio;

  double error() const { return reward + kGamma * future - value; }
};

// From one step to the end of its episode, or of the rollout.
using Episode = std::span<const Step>;

// What `definition` gives for the episode that starts at each step.
at::Tensor Naive(const TensorDict& rollout,
                 const std::function<double(Episode)>& definition) {
  const at::Tensor p =
      rollout["logits"].softmax(-1).gather(-1, rollout["action"].unsqueeze(-1));
  at::Tensor result = at::empty({kRows, kSteps, 1}, at::kDouble);
  for (int64_t row = 0; row < kRows; ++row) {
    std::vector<Step> episode;
    for (int64_t t = 0; t < kSteps; ++t) {
      const auto read = [&](const Key& key) {
        return rollout[key][row][t].item<double>();
      };
      episode.push_back({.value = 3 * read("observation"),
                         .reward = read({"next", "reward"}),
                         .future = read({"next", "terminated"}) == 1
                                       ? 0
                                       : 3 * read({"next", "observation"}),
                         .ratio = p[row][t].item<double>() /
                                  std::exp(read("action_log_prob"))});
      if (read({"next", "done"}) == 0 && t + 1 < kSteps) continue;
      for (int64_t i = 0; i < std::ssize(episode); ++i) {
        result[row][t + 1 - std::ssize(episode) + i] =
            definition(Episode(episode).subspan(i));
      }
      episode.clear();
    }
  }
  return result;
}

double NStepReturn(Episode episode, size_t n) {
  n = std::min(n, episode.size());
  double sum = std::pow(kGamma, n) * episode[n - 1].future;
  for (size_t k = 0; k < n; ++k) sum += std::pow(kGamma, k) * episode[k].reward;
  return sum;
}

void ExpectTargets(const TensorDict& rollout,
                   const std::function<double(Episode)>& definition) {
  const at::Tensor expected = Naive(rollout, definition);
  EXPECT_TRUE(Near(rollout["value_target"], expected, 1e-12));
  EXPECT_TRUE(Near(rollout["advantage"],
                   expected.sub(rollout["observation"], 3), 1e-12));
  EXPECT_TRUE(
      test::Equal(rollout["state_value"], rollout["observation"].mul(3)));
}

TEST(Td0, MatchesTheDefinition) {
  TensorDict rollout = RandomRollout();
  Td0(*Value(), rollout, {.gamma = kGamma});
  ExpectTargets(rollout,
                [](Episode episode) { return NStepReturn(episode, 1); });
}

TEST(NStep, MatchesTheDefinitionAndSoDoItsTransitions) {
  for (const int64_t n : {1, 4, 100}) {
    TensorDict rollout = RandomRollout();
    const TensorDict jumps =
        NStepTransitions(rollout, {.gamma = kGamma, .steps = n});
    EXPECT_TRUE(test::Equal(rollout, RandomRollout()));
    NStep(*Value(), rollout, {.gamma = kGamma, .steps = n});
    ExpectTargets(rollout,
                  [n](Episode episode) { return NStepReturn(episode, n); });

    const at::Tensor future = jumps[{"next", "observation"}].mul(3).masked_fill(
        jumps[{"next", "terminated"}], 0);
    EXPECT_TRUE(Near(jumps[{"next", "reward"}].addcmul(
                         future, at::pow(kGamma, jumps["steps_to_next_obs"].to(
                                                     at::kDouble))),
                     rollout["value_target"], 1e-12));
  }
}

TEST(TdLambda, IsTheWeightedMeanOfAllNStepReturns) {
  for (const double lambda : {0.0, 0.7, 1.0}) {
    TensorDict rollout = RandomRollout();
    TdLambda(*Value(), rollout, {.gamma = kGamma, .lambda = lambda});
    ExpectTargets(rollout, [lambda](Episode episode) {
      double sum = std::pow(lambda, episode.size() - 1) *
                   NStepReturn(episode, episode.size());
      for (size_t n = 1; n < episode.size(); ++n)
        sum += (1 - lambda) * std::pow(lambda, n - 1) * NStepReturn(episode, n);
      return sum;
    });
  }
}

TEST(Gae, IsTheDiscountedSumOfTdErrors) {
  for (const double lambda : {0.0, 0.95, 1.0}) {
    TensorDict rollout = RandomRollout();
    Gae(*Value(), rollout, {.gamma = kGamma, .lambda = lambda});
    ExpectTargets(rollout, [lambda](Episode episode) {
      double sum = episode[0].value;
      for (size_t k = 0; k < episode.size(); ++k)
        sum += std::pow(kGamma * lambda, k) * episode[k].error();
      return sum;
    });
  }
}

VTraceOptions Clipping() {
  return {.gamma = kGamma, .lambda = 0.8, .max_rho = 1.5, .max_c = 0.9};
}

// Equation 1 of the paper.
double VTraceTarget(Episode episode) {
  double sum = episode[0].value;
  double weight = 1;
  for (const Step& step : episode) {
    sum += weight * std::min(step.ratio, Clipping().max_rho) * step.error();
    weight *=
        kGamma * Clipping().lambda * std::min(step.ratio, Clipping().max_c);
  }
  return sum;
}

double VTraceAdvantage(Episode episode) {
  const double correction =
      episode.size() == 1 ? 0
                          : VTraceTarget(episode.subspan(1)) - episode[1].value;
  return std::min(episode[0].ratio, Clipping().max_rho) *
         (episode[0].error() + kGamma * correction);
}

TEST(VTrace, MatchesThePaper) {
  TensorDict rollout = RandomRollout();
  VTrace(*Policy(), *Value(), rollout, Clipping());
  EXPECT_TRUE(
      Near(rollout["value_target"], Naive(rollout, VTraceTarget), 1e-12));
  EXPECT_TRUE(
      Near(rollout["advantage"], Naive(rollout, VTraceAdvantage), 1e-12));
}

TEST(ImpalaLoss, MatchesThePaperAndItsGradients) {
  for (const TimeMode time : {TimeMode::kSequence, TimeMode::kStep}) {
    const TensorDict rollout = RandomRollout();
    const at::Tensor target = Naive(rollout, VTraceTarget);
    const at::Tensor advantage = Naive(rollout, VTraceAdvantage);
    const std::vector<at::Tensor> inputs = {
        rollout["logits"].requires_grad_(),
        rollout["observation"].requires_grad_()};
    const at::Tensor log_p = inputs[0].log_softmax(-1);
    const at::Tensor expected =
        -(log_p.gather(-1, rollout["action"].unsqueeze(-1)) * advantage)
             .mean() +
        2 * (3 * inputs[1] - target).square().mean() +
        0.3 * (log_p.exp() * log_p).sum(-1).mean();
    const at::Tensor actual =
        ImpalaLoss(*Policy(), *Value(), rollout,
                   {.vtrace = Clipping(), .value_coef = 2, .entropy_coef = 0.3},
                   {.time = time})["loss"];
    EXPECT_TRUE(Near(actual, expected, 1e-12));
    const auto gradient = [&](const at::Tensor& loss) {
      return at::cat(torch::autograd::grad({loss}, inputs), -1);
    };
    EXPECT_TRUE(Near(gradient(actual), gradient(expected), 1e-12));
  }
}

using Estimator =
    std::function<void(TensorDictModule&, TensorDict&, const ObjectiveKeys&)>;

std::vector<Estimator> AllEstimators() {
  return {[](auto& value, auto& data, const auto& keys) {
            Td0(value, data, {.keys = keys});
          },
          [](auto& value, auto& data, const auto& keys) {
            NStep(value, data, {.keys = keys});
          },
          [](auto& value, auto& data, const auto& keys) {
            TdLambda(value, data, {.keys = keys});
          },
          [](auto& value, auto& data, const auto& keys) {
            Gae(value, data, {.keys = keys});
          },
          [](auto& value, auto& data, const auto& keys) {
            VTrace(*Policy(), value, data, {.keys = keys});
          }};
}

TEST(Estimators, WorkWithOneBatchDimOnAnyDeviceAndWithOtherKeys) {
  const ObjectiveKeys keys = {.action_log_prob = "p",
                              .reward = "r",
                              .done = "d",
                              .terminated = "t",
                              .state_value = "v",
                              .advantage = "a",
                              .value_target = {"for", "critic"}};
  for (const Estimator& estimate : AllEstimators()) {
    TensorDict all = RandomRollout();
    TensorDict one = Index(all, {2}).To(test::TestDevice(1));
    for (const auto member :
         {&ObjectiveKeys::action_log_prob, &ObjectiveKeys::reward,
          &ObjectiveKeys::done, &ObjectiveKeys::terminated}) {
      one.Set(keys.*member, one[ObjectiveKeys().*member])
          .Erase(ObjectiveKeys().*member);
    }
    estimate(*Value(), all, {});
    estimate(*Value("v"), one, keys);
    EXPECT_TRUE(Near(one["a"], all["advantage"][2], 1e-12));
    EXPECT_TRUE(Near(one[keys.value_target], all["value_target"][2], 1e-12));
  }
}

TEST(Estimators, IgnoreWhatFollowsATermination) {
  for (const Estimator& estimate : AllEstimators()) {
    TensorDict clean = RandomRollout();
    TensorDict spoilt = RandomRollout();
    spoilt[{"next", "observation"}].masked_fill_(
        spoilt[{"next", "terminated"}],
        std::numeric_limits<double>::quiet_NaN());
    estimate(*Value(), clean, {});
    estimate(*Value(), spoilt, {});
    EXPECT_TRUE(Near(spoilt["advantage"], clean["advantage"], 1e-12));
  }
}

TEST(Estimators, RefuseShapesThatWouldBroadcastAndBadNumbers) {
  TensorDict rollout = RandomRollout();
  EXPECT_ERROR("gamma and lambda must lie from 0 to 1",
               Gae(*Value(), rollout, {.lambda = 2}));
  EXPECT_ERROR("cannot have 0 steps", NStep(*Value(), rollout, {.steps = 0}));
  rollout.Set({"next", "reward"}, at::rand({kRows, kSteps, 2}));
  for (const Estimator& estimate : AllEstimators()) {
    EXPECT_ERROR(R"(one "next/reward" for each)",
                 estimate(*Value(), rollout, {}));
  }
}

TEST(Gae, ReusesAnMlpsValueOnlyWhereTheSuccessorIsTheFollowingStep) {
  TensorDict rollout = RandomRollout();
  const at::Tensor now = at::randn({kRows, kSteps, 3});
  // Those that are not the following step differ from it in one element.
  const at::Tensor next = now.roll(-1, 1);
  next.select(-1, 2).add_(rollout[{"next", "done"}].squeeze(-1));
  rollout.Set("observation", now).Set({"next", "observation"}, next);
  Mlp mlp(3, {16}, 1);
  const auto hidden = [&](const at::Tensor& x) { return mlp->forward(x); };

  for (const TimeMode time : {TimeMode::kStep, TimeMode::kSequence}) {
    TensorDict expected = rollout.ShallowCopy();
    TensorDict actual = rollout.ShallowCopy();
    Gae(*Wrap(hidden, {"observation"}, {"state_value"}), expected, {},
        {.time = time});
    Gae(*Wrap(mlp, {"observation"}, {"state_value"}), actual, {},
        {.time = time});
    EXPECT_TRUE(test::Equal(actual, expected));
  }
  // Values that the Mlp would never give show where they are taken over.
  const TensorDict marked({{"state_value", at::full({kRows, kSteps, 1}, 1e6F)}},
                          {kRows, kSteps});
  const at::Tensor follows = rollout[{"next", "done"}].logical_not();
  follows.select(1, -1).zero_();
  EXPECT_TRUE(test::Equal(
      internal::ValuePass(*Wrap(mlp, {"observation"}, {"state_value"}),
                          "state_value")
          .Next(rollout, marked, {})["state_value"]
          .eq(1e6),
      follows));
}

}  // namespace
}  // namespace tandem
