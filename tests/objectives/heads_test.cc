// Holds each head, with the plans under it, to the loss that autograd
// differentiates.

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/core/grad_mode.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randint.h>
#include <ATen/ops/randn.h>
#include <ATen/ops/randn_like.h>
#include <ATen/ops/scalar_tensor.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gtest/gtest.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/exploration.h"
#include "tandem/objectives/heads/dqn_head.h"
#include "tandem/objectives/heads/impala_head.h"
#include "tandem/objectives/heads/ppo_head.h"
#include "tandem/objectives/heads/sac_head.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/model_cases.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using test::ModelCase;
using test::ParametersOf;

// A head and its options.
struct Loss {
  std::function<TensorDict(const TensorDict&, const Context&)> backward;
  std::function<size_t()> general;

  bool IsPlanned(const TensorDict& batch) const {
    return !backward(batch, {})["loss"].requires_grad();
  }
};

template <typename Type, typename Options, typename... Parts>
Loss Bound(const Options& options, Parts&... parts) {
  const auto head = std::make_shared<Type>(parts...);
  return {[=](const TensorDict& batch, const Context& context) {
            return head->Backward(batch, options, context, 0.75);
          },
          [=] { return head->general().size(); }};
}

Exploration& ExplorerIn(const Model& model) {
  return dynamic_cast<Exploration&>(*LeavesOf(*model.policy).front());
}

// With all that any of the losses reads. Most steps lead to the following one.
TensorDict Batch(const ModelCase& given, at::IntArrayRef size) {
  const at::NoGradGuard no_grad;
  at::manual_seed(size[0]);
  Rng rng(size[0]);
  const TensorDict inputs = test::RandomInputs(given, size, rng);
  const TensorDict drawn =
      given.model.policy->Forward(inputs.ShallowCopy(), {.rng = &rng});
  TensorDict batch = inputs.ShallowCopy();
  for (const auto& [key, spec] : given.specs.action.Leaves())
    batch.Set(key, drawn[key]);
  batch.Update(drawn.Select({"action_index"}, /*strict=*/false));
  const auto column = [&] { return at::randn(size).unsqueeze(-1); };
  const at::Tensor terminated = column().gt(1);
  TensorDict next = inputs.Apply([&](const at::Tensor& leaf) {
    return leaf.roll(-1, std::ssize(size) - 1);
  });
  next.Set("reward", column())
      .Set("terminated", terminated)
      .Set("done", terminated.logical_or(column().gt(1)));
  return batch.Set("next", next)
      .Set("action_log_prob", drawn.Get("action_log_prob", at::zeros(size))
                                  .add(at::randn(size), 0.3))
      .Set("advantage", column())
      .Set("state_value", column())
      .Set("value_target", column());
}

// As from a prioritized buffer of n-step transitions.
TensorDict Weighted(TensorDict batch) {
  const int64_t rows = batch.batch_size()[0];
  return batch.Set("weight", at::rand({rows}))
      .Set("steps_to_next_obs", at::randint(1, 4, {rows, 1}, at::kLong));
}

// The terms and the gradients, which do not start from zeros, to show that they
// are added to.
TensorDict Outcome(const Loss& loss, const TensorDict& parameters,
                   const TensorDict& batch, TimeMode time) {
  for (const auto& [key, parameter] : parameters.Leaves())
    parameter.mutable_grad() = at::full_like(parameter, 1.0 / 64);
  Rng rng(7);
  const TensorDict terms = loss.backward(batch, {.rng = &rng, .time = time});
  return TensorDict()
      .Set("terms",
           terms.Apply([](const at::Tensor& term) { return term.detach(); }))
      .Set("gradients", parameters.Apply([](const at::Tensor& parameter) {
        return parameter.grad().clone();
      }))
      .Set("next_draw", at::scalar_tensor(rng.Uniform()));
}

// A head goes through batches of several sizes, on several numbers of threads,
// while the weights change. Without the kernels it is the public loss.
void ExpectAgreement(const ModelCase& given, const std::function<Loss()>& make,
                     const TensorDict& parameters,
                     const std::function<TensorDict(int64_t)>& batch_of,
                     TimeMode time = TimeMode::kStep) {
  SCOPED_TRACE(given.name);
  const absl::Cleanup restore = [threads = at::get_num_threads()] {
    at::set_num_threads(threads);
  };
  test::OnEveryInstructionSet([&] {
    const Loss planned = make();
    for (const auto& [rows, threads] :
         {std::pair{1, 2}, {203, 4}, {130, 1}, {157, 3}, {1100, 2}}) {
      SCOPED_TRACE(c10::str(rows, " rows on ", threads, " threads"));
      at::set_num_threads(threads);
      for (const auto& [key, parameter] : parameters.Leaves())
        parameter.detach().mul_(0.95).add_(at::randn_like(parameter), 0.03);
      const TensorDict batch = batch_of(rows);
      const TensorDict actual = Outcome(planned, parameters, batch, time);
      ASSERT_FALSE(
          planned.backward(batch, {.time = time})["loss"].requires_grad());
      EXPECT_EQ(planned.general(), given.opaque_learning);
      EXPECT_TRUE(
          test::Equal(Outcome(planned, parameters, batch, time), actual));
      test::WithoutKernels([&] {
        EXPECT_TRUE(test::Near(
            actual, Outcome(planned, parameters, batch, time), 2e-5, 1e-4));
        EXPECT_TRUE(
            planned.backward(batch, {.time = time})["loss"].requires_grad());
      });
    }
  });
}

TimeMode TimeOf(const ModelCase& given) {
  return given.model.policy->state_spec().Leaves().empty()
             ? TimeMode::kStep
             : TimeMode::kSequence;
}

// Of about so many rows.
TensorDict Unrolls(const ModelCase& given, int64_t rows) {
  return Batch(given, {rows / 7 + 1, 7});
}

Loss Ppo(const Model& model,
         const PpoLossOptions& options = {.normalize_advantage = false}) {
  return Bound<PpoHead>(options, *model.policy, *model.value);
}

void ExpectPpoAgrees(const ModelCase& given, const PpoLossOptions& options,
                     TimeMode time) {
  ExpectAgreement(
      given, [&] { return Ppo(given.model, options); },
      ParametersOf(given.model),
      [&](int64_t rows) {
        return time == TimeMode::kStep ? Batch(given, {rows})
                                       : Unrolls(given, rows);
      },
      time);
}

TEST(PpoHead, AgreesWithAutograd) {
  const std::vector<ModelCase> cases = test::ActorCriticCases();
  for (const ModelCase& given : cases) {
    ExpectPpoAgrees(given,
                    {.clip_epsilon = 0.1,
                     .value_clip = 0.5,
                     .value_coef = 2,
                     .entropy_coef = 0.3,
                     .normalize_advantage = false},
                    TimeOf(given));
  }
  for (const size_t i : {0, 1, 5})
    ExpectPpoAgrees(cases[i], {.normalize_advantage = false}, TimeMode::kStep);
}

TEST(PpoHead, TakesLargeImagesInChunks) {
  // 32 of them fill a chunk.
  const EnvSpecs specs = {.observation = Bounded(0, 255, {512, 512}, at::kByte),
                          .action = Categorical(2)};
  const Args args = {{"conv.0.channels", "1"},
                     {"conv.0.stride", "64"},
                     {"conv_features", "3"},
                     {"conv_activation", "tanh"},
                     {"recurrent", "gru"}};
  const ModelCase given = {
      .specs = specs,
      .model = MakeModel("actor_critic", Batched(specs, 1), args, Rng(0))};
  const TensorDict batch = Batch(given, {5, 14});
  const auto outcome = [&] {
    return Outcome(Ppo(given.model), ParametersOf(given.model), batch,
                   TimeMode::kSequence);
  };
  const TensorDict actual = outcome();
  test::WithoutKernels(
      [&] { EXPECT_TRUE(test::Near(actual, outcome(), 2e-5, 1e-4)); });
}

TEST(PpoHead, AllowsAFrozenLayerAndACategoryThatCannotBeDrawn) {
  const ModelCase given = test::ActorCriticCases().front();
  given.model.value->Parameters()[{"head", "0", "weight"}].set_requires_grad(
      false);
  given.model.policy->Parameters()[{"head", "2", "bias"}]
      .detach()
      .select(0, 2)
      .fill_(-std::numeric_limits<float>::infinity());
  ExpectPpoAgrees(given, {.entropy_coef = 0.1, .normalize_advantage = false},
                  TimeMode::kStep);
}

TEST(PpoHead, LeavesToAutogradWhatItCannotServe) {
  const ModelCase given = test::ActorCriticCases().front();
  const TensorDict batch = Batch(given, {20});
  const Loss loss = Ppo(given.model);
  EXPECT_TRUE(loss.IsPlanned(batch));
  EXPECT_FALSE(
      Ppo(given.model, {.normalize_advantage = true}).IsPlanned(batch));
  const TensorDict tracked = batch.Clone();
  tracked["observation"].requires_grad_();
  EXPECT_FALSE(loss.IsPlanned(tracked));
  EXPECT_ERROR(
      "out of bounds",
      loss.backward(batch.ShallowCopy().Set("action", batch["action"].add(1)),
                    {}));
  EXPECT_ERROR("advantage", loss.backward(Exclude(batch, {"advantage"}), {}));
  for (const Loss& either : {loss, Ppo(given.model)}) {
    EXPECT_ERROR(
        "takes 5 features",
        either.backward(
            batch.ShallowCopy().Set("observation", at::zeros({20, 4})), {}));
  }

  // A hook is called, whether it comes after the plan or before.
  const at::Tensor hooked =
      given.model.value->Parameters()[{"head", "0", "bias"}];
  hooked.register_hook(
      [](const at::Tensor& gradient) { return gradient.mul(0); });
  hooked.grad().zero_();
  EXPECT_FALSE(loss.IsPlanned(batch));
  const Loss later = Ppo(given.model);
  EXPECT_TRUE(later.IsPlanned(batch));
  EXPECT_EQ(later.general(), 1);
  EXPECT_FALSE(hooked.grad().any().item<bool>());
}

TEST(ImpalaHead, AgreesWithAutograd) {
  const ImpalaLossOptions options = {
      .vtrace = {.gamma = 0.9, .lambda = 0.8, .max_rho = 1.2},
      .entropy_coef = 0.3};
  for (const ModelCase& given : test::ActorCriticCases()) {
    ExpectAgreement(
        given,
        [&] {
          return Bound<ImpalaHead>(options, *given.model.policy,
                                   *given.model.value);
        },
        ParametersOf(given.model),
        [&](int64_t rows) { return Unrolls(given, rows); }, TimeOf(given));
  }
}

// Each row's first `steps` are real, and the last of those ends an episode.
TensorDict Padded(TensorDict unrolls, int64_t steps) {
  const at::Tensor done = unrolls[{"next", "done"}];
  const at::Tensor mask = at::full_like(done, 0);
  mask.slice(1, 0, steps).fill_(1);
  done.slice(1, steps - 1).fill_(1);
  return unrolls.Set(PaddingMask(), mask);
}

TEST(Heads, LeaveOutPadding) {
  const ModelCase given = test::ActorCriticCases().front();
  const TensorDict parameters = ParametersOf(given.model);
  for (const Loss& loss :
       {Ppo(given.model, {.value_clip = 0.5,
                          .entropy_coef = 0.3,
                          .normalize_advantage = false}),
        Bound<ImpalaHead>(ImpalaLossOptions{.entropy_coef = 0.3},
                          *given.model.policy, *given.model.value)}) {
    const TensorDict padded = Padded(Unrolls(given, 200), 4);
    const TensorDict real = Exclude(padded, {"collector"})
                                .Apply(
                                    [](const at::Tensor& leaf) {
                                      return leaf.slice(1, 0, 4).contiguous();
                                    },
                                    {padded.batch_size()[0], 4});
    const auto outcome = [&](const TensorDict& batch) {
      TensorDict all = Outcome(loss, parameters, batch, TimeMode::kStep);
      // Some terms have a number for each step.
      return all.Set("terms",
                     all.GetNested("terms").Apply([](const at::Tensor& term) {
                       return term.dim() == 2 ? term.slice(1, 0, 4) : term;
                     }));
    };
    const TensorDict expected = outcome(real);
    EXPECT_TRUE(loss.IsPlanned(padded));
    EXPECT_TRUE(test::Near(outcome(padded), expected, 2e-5, 1e-4));
    test::WithoutKernels([&] {
      EXPECT_TRUE(test::Near(outcome(padded), expected, 2e-5, 1e-4));
    });
    padded[PaddingMask()].zero_();
    EXPECT_EQ(loss.backward(padded, {})["loss"].item<float>(), 0);
  }
}

TEST(SacHead, AgreesWithAutograd) {
  for (const bool weighted : {false, true}) {
    const std::vector<ModelCase> others = test::SoftActorCriticCases(1);
    for (size_t i = 0; const ModelCase& given : test::SoftActorCriticCases()) {
      TensorDictModule& policy = ExplorerIn(given.model).inner();
      TensorDictModule& target = *others[i++].model.value;
      const at::Tensor log_alpha = at::scalar_tensor(-0.7).requires_grad_();
      // Some rows' scales are then clamped.
      if (weighted) {
        policy.Parameters()[{"head", "2", "bias"}].detach().select(0, -1).fill_(
            2.3);
      }
      const SacLossOptions options = {
          .gamma = 0.9,
          .target_entropy = weighted ? std::optional(0.5) : std::nullopt,
          .normalize_entropy = weighted};
      ExpectAgreement(
          given,
          [&] {
            return Bound<SacHead>(options, policy, *given.model.value, target,
                                  log_alpha);
          },
          ParametersOf(given.model).Set("log_alpha", log_alpha),
          [&](int64_t rows) {
            return weighted ? Weighted(Batch(given, {rows}))
                            : Batch(given, {rows});
          });
    }
  }
}

TEST(DqnHead, AgreesWithAutograd) {
  for (const bool plain : {false, true}) {
    const std::vector<ModelCase> others = test::QNetworkCases(1);
    for (size_t i = 0; const ModelCase& given : test::QNetworkCases()) {
      Exploration& explorer = ExplorerIn(given.model);
      TensorDictModule& target = ExplorerIn(others[i++].model).inner();
      const bool masked = !given.specs.action_masks.empty();
      const DqnLossOptions options = {
          .gamma = 0.9,
          .double_q = !plain,
          .huber = !plain,
          .mask = masked ? std::optional<Key>("legal") : std::nullopt,
          .keys = {.action = PartsOf(explorer).actions.front()}};
      ExpectAgreement(
          given,
          [&] { return Bound<DqnHead>(options, explorer.inner(), target); },
          ParametersOf(given.model),
          [&](int64_t rows) {
            const TensorDict batch = Batch(given, {rows});
            // As at an episode's end.
            if (masked) batch[{"next", "legal"}][0].zero_();
            return plain ? batch : Weighted(batch);
          });
    }
  }
}

// A run ends when its loss is not finite, so none may hide that.
TEST(Heads, KeepNan) {
  const auto expect = [](const Loss& loss, const ModelCase& given,
                         const Key& key, const char* term) {
    const TensorDict batch = Batch(given, {20});
    batch[{"next", "terminated"}].zero_();
    batch[key].select(0, 11).fill_(std::numeric_limits<float>::quiet_NaN());
    ASSERT_TRUE(loss.IsPlanned(batch));
    EXPECT_TRUE(loss.backward(batch, {})[term].isnan().item<bool>())
        << given.name << ": " << key << " " << term;
  };
  for (const ModelCase& given : test::ActorCriticCases()) {
    if (!given.specs.observation.Has("observation") ||
        given.specs.observation["observation"].is_discrete())
      continue;
    for (const char* term : {"loss_objective", "loss_critic"})
      expect(Ppo(given.model), given, "observation", term);
    expect(Ppo(given.model), given, "advantage", "loss");
  }
  const ModelCase soft = test::SoftActorCriticCases().front();
  const ModelCase q = test::QNetworkCases().front();
  const at::Tensor log_alpha = at::scalar_tensor(0);
  for (const Key& key : {Key("observation"), Key{"next", "observation"},
                         Key{"next", "reward"}}) {
    expect(Bound<SacHead>(SacLossOptions(), ExplorerIn(soft.model).inner(),
                          *soft.model.value, *soft.model.value, log_alpha),
           soft, key, "loss");
    expect(Bound<DqnHead>(DqnLossOptions(), ExplorerIn(q.model).inner(),
                          ExplorerIn(q.model).inner()),
           q, key, "loss");
  }
}

}  // namespace
}  // namespace tandem::internal
