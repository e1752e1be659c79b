// Holds each fused loss to the loss that autograd differentiates.

#include <ATen/Context.h>
#include <ATen/Parallel.h>
#include <ATen/ops/full_like.h>
#include <ATen/ops/ones.h>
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
#include <string>
#include <utility>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "gtest/gtest.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/weights.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/heads/fused_dqn_loss.h"
#include "tandem/objectives/heads/fused_ppo_loss.h"
#include "tandem/objectives/heads/fused_sac_loss.h"
#include "tandem/specs/spec.h"
#include "tandem/tensordict/key_ops.h"
#include "tandem/tests/support/expect.h"
#include "tandem/tests/support/kernel_paths.h"
#include "tandem/tests/support/tensors.h"

namespace tandem::internal {
namespace {

using Loss = std::function<LossPass(const TensorDict&, const Context&)>;
using Reference = std::function<TensorDict(const TensorDict&, const Context&)>;

constexpr int64_t kStateSize = 5;

Model Made(const char* id, const Spec& action, Args args = {},
           uint64_t seed = 0) {
  args.Set({.name = "hidden", .items = {"70", "33"}, .is_list = true});
  return MakeModel(
      id,
      Batched({.observation = Unbounded({kStateSize}), .action = action}, 1),
      args, Rng(seed));
}

Args Option(const std::string& name, const std::string& value) {
  Args args;
  args.Set({.name = name, .items = {value}});
  return args;
}

TensorDict ParametersOf(const Model& model) {
  TensorDict all = TensorDict().Set("policy", model.policy->Parameters());
  return model.value == nullptr ? all
                                : all.Set("value", model.value->Parameters());
}

TensorDictModule& Inner(const Model& model) {
  return dynamic_cast<Exploration&>(*model.policy).inner();
}

// With all that any of the losses reads.
TensorDict Batch(int64_t rows, const Spec& action) {
  at::manual_seed(rows);
  Rng rng(rows);
  return {{{"observation", at::randn({rows, kStateSize})},
           {"action", action.Rand(rng, {rows})},
           {"action_log_prob",
            at::randn({rows}).mul(0.3).sub(action.is_discrete() ? 1 : 2.5)},
           {"advantage", at::randn({rows, 1})},
           {"state_value", at::randn({rows, 1})},
           {"value_target", at::randn({rows, 1})},
           {{"next", "observation"}, at::randn({rows, kStateSize})},
           {{"next", "reward"}, at::randn({rows, 1})},
           {{"next", "terminated"}, at::rand({rows, 1}).lt(0.2)}},
          {rows}};
}

// As from a prioritized buffer of n-step transitions.
TensorDict Weighted(TensorDict batch) {
  const int64_t rows = batch.batch_size()[0];
  return batch.Set("weight", at::rand({rows}))
      .Set("steps_to_next_obs", at::randint(1, 4, {rows, 1}, at::kLong));
}

// The terms and the gradients, which start from ones, to show that they are
// added to.
TensorDict Outcome(const Loss& loss, const TensorDict& parameters,
                   const TensorDict& batch) {
  for (const auto& [key, parameter] : parameters.Leaves())
    parameter.mutable_grad() = at::full_like(parameter, 1.0 / 64);
  Rng rng(7);
  const LossPass pass = loss(batch, {.rng = &rng});
  pass.add_gradients(0.75);
  return TensorDict()
      .Set("terms", pass.terms.Apply(
                        [](const at::Tensor& term) { return term.detach(); }))
      .Set("gradients", parameters.Apply([](const at::Tensor& parameter) {
        return parameter.grad();
      }))
      .Set("next_draw", at::scalar_tensor(rng.Uniform()));
}

bool IsByHand(const Loss& loss, const TensorDict& batch) {
  return !loss(batch, {}).terms["loss"].requires_grad();
}

// One fused loss goes through batches of several sizes, on several numbers of
// threads, while the weights change.
void ExpectAgreement(const std::function<Loss()>& make,
                     const Reference& reference, const TensorDict& parameters,
                     const std::function<TensorDict(int64_t)>& batch_of) {
  const absl::Cleanup restore = [threads = at::get_num_threads()] {
    at::set_num_threads(threads);
  };
  const Loss by_autograd = [&](const TensorDict& batch,
                               const Context& context) {
    return ByAutograd(reference(batch, context));
  };
  test::OnEveryInstructionSet([&] {
    const Loss fused = make();
    for (const auto& [rows, threads] :
         {std::pair{1, 2}, {203, 4}, {130, 1}, {100, 2}, {157, 3}, {1100, 2}}) {
      SCOPED_TRACE(c10::str(rows, " rows on ", threads, " threads"));
      at::set_num_threads(threads);
      const TensorDict batch = batch_of(rows);
      for (const auto& [key, parameter] : parameters.Leaves())
        parameter.detach().mul_(0.9).add_(at::randn_like(parameter), 0.05);
      ASSERT_TRUE(IsByHand(fused, batch));
      const TensorDict actual = Outcome(fused, parameters, batch);
      EXPECT_TRUE(test::Equal(Outcome(fused, parameters, batch), actual));
      test::WithoutKernels([&] {
        EXPECT_FALSE(IsByHand(fused, batch));
        EXPECT_TRUE(test::Near(actual, Outcome(by_autograd, parameters, batch),
                               2e-5, 1e-4));
      });
    }
  });
}

template <typename Fused, typename Options, typename... Parts>
Loss Bound(const Options& options, Parts&... parts) {
  return [options, loss = std::make_shared<Fused>(parts...)](
             const TensorDict& batch, const Context& context) {
    return (*loss)(batch, options, context);
  };
}

Loss Ppo(const Model& model,
         const PpoLossOptions& options = {.normalize_advantage = false}) {
  return Bound<FusedPpoLoss>(options, *model.policy, *model.value);
}

void ExpectPpoAgrees(const Model& model, const Spec& action,
                     const PpoLossOptions& options) {
  ExpectAgreement(
      [&] { return Ppo(model, options); },
      [&](const TensorDict& batch, const Context& context) {
        return PpoLoss(*model.policy, *model.value, batch, options, context);
      },
      ParametersOf(model), [&](int64_t rows) { return Batch(rows, action); });
}

TEST(FusedPpoLoss, AgreesWithAutograd) {
  for (const Spec& action : {Categorical(3), Unbounded({2})}) {
    ExpectPpoAgrees(Made("actor_critic", action), action,
                    {.normalize_advantage = false});
    ExpectPpoAgrees(Made("actor_critic", action, Option("activation", "relu")),
                    action,
                    {.clip_epsilon = 0.1,
                     .value_clip = 0.5,
                     .value_coef = 2,
                     .entropy_coef = 0.3,
                     .normalize_advantage = false});
  }
}

TEST(FusedPpoLoss, ServesAModelOfTheUsersOwnWithAFrozenLayer) {
  const Model model = {
      .policy = Sequential(
          {Sequential({Wrap(Mlp(kStateSize, {}, 4), {"observation"}, {"x"})}),
           SampleCategorical("x", "action")}),
      .value = Wrap(Mlp(kStateSize, {8}, 1), {"observation"}, {"state_value"})};
  model.value->Parameters()[{"0", "weight"}].set_requires_grad(false);
  ExpectPpoAgrees(model, Categorical(4), {.normalize_advantage = false});
}

TEST(FusedPpoLoss, AllowsACategoryThatCannotBeDrawn) {
  const Model model = Made("actor_critic", Categorical(4));
  model.policy->Parameters()[{"head", "2", "bias"}].detach().select(0, 3).fill_(
      -std::numeric_limits<float>::infinity());
  ExpectPpoAgrees(model, Categorical(3),
                  {.entropy_coef = 0.1, .normalize_advantage = false});
}

TEST(FusedPpoLoss, LeavesToAutogradWhatItDoesNotKnow) {
  const TensorDict batch = Batch(20, Categorical(3));
  const Model model = Made("actor_critic", Categorical(3));
  const auto with_policy = [&](const std::vector<ModulePtr>& parts) {
    const Model other = {.policy = Sequential(parts), .value = model.value};
    return IsByHand(Ppo(other),
                    batch.ShallowCopy()
                        .Set("mask", at::ones({20, 3}, at::kBool))
                        .Set("y", at::zeros({20, 3}).requires_grad_()));
  };
  const ModulePtr head = Wrap(Mlp(kStateSize, {8}, 3), {"observation"}, {"x"});
  const ModulePtr sampler = SampleCategorical("x", "action");
  EXPECT_TRUE(with_policy({head, sampler}));
  EXPECT_FALSE(
      with_policy({head, SampleCategorical("x", "action", {.mask = "mask"})}));
  EXPECT_FALSE(with_policy({head, SampleCategorical("y", "action")}));
  EXPECT_FALSE(with_policy(
      {head, Wrap([](const at::Tensor& x) { return x.neg(); }, {"x"}, {"x"}),
       sampler}));
  EXPECT_FALSE(
      with_policy({Wrap(Mlp(kStateSize, {8}, 3), {"observation"}, {"x"},
                        {.spec = Bounded(0, 1, {3}), .safe = true}),
                   sampler}));
  EXPECT_FALSE(IsByHand(Ppo(model, {.normalize_advantage = true}), batch));

  const Model hooked = Made("actor_critic", Categorical(3));
  hooked.value->Parameters()[{"head", "0", "bias"}].register_hook(
      [](const at::Tensor& gradient) { return gradient.mul(0); });
  EXPECT_FALSE(IsByHand(Ppo(hooked), batch));

  const TensorDict tracked = batch.Clone();
  tracked["observation"].requires_grad_();
  EXPECT_FALSE(IsByHand(Ppo(model), tracked));
  EXPECT_ERROR(
      "out of bounds",
      Ppo(model)(batch.ShallowCopy().Set("action", batch["action"].add(1)),
                 {}));
  EXPECT_ERROR("advantage", Ppo(model)(Exclude(batch, {"advantage"}), {}));
  EXPECT_ERROR(
      "takes 5 features",
      Ppo(model)(batch.ShallowCopy().Set("observation", at::zeros({20, 4})),
                 {}));
}

TEST(FusedSacLoss, AgreesWithAutograd) {
  const Spec action = Bounded(test::Floats({-2, 1}), test::Floats({2, 4}));
  for (const bool weighted : {false, true}) {
    const Model model = Made("soft_actor_critic", action);
    const Model other = Made("soft_actor_critic", action, {}, 1);
    const at::Tensor log_alpha = at::scalar_tensor(-0.7).requires_grad_();
    // Some rows' scales are then clamped.
    if (weighted) {
      Inner(model)
          .Parameters()[{"head", "2", "bias"}]
          .detach()
          .select(0, 3)
          .fill_(2.3);
    }
    const SacLossOptions options = {
        .gamma = 0.9,
        .target_entropy = weighted ? std::optional(0.5) : std::nullopt};
    ExpectAgreement(
        [&] {
          return Bound<FusedSacLoss>(options, Inner(model), *model.value,
                                     *other.value, log_alpha);
        },
        [&](const TensorDict& batch, const Context& context) {
          return SacLoss(Inner(model), *model.value, *other.value, log_alpha,
                         batch, options, context);
        },
        ParametersOf(model).Set("log_alpha", log_alpha),
        [&](int64_t rows) {
          return weighted ? Weighted(Batch(rows, action)) : Batch(rows, action);
        });
  }
}

TEST(FusedDqnLoss, AgreesWithAutograd) {
  for (const char* dueling : {"false", "true"}) {
    for (const bool plain : {false, true}) {
      const Model model =
          Made("q_network", Categorical(3), Option("dueling", dueling));
      const Model other =
          Made("q_network", Categorical(3), Option("dueling", dueling), 1);
      const DqnLossOptions options = {
          .gamma = 0.9, .double_q = !plain, .huber = !plain};
      ExpectAgreement(
          [&] {
            return Bound<FusedDqnLoss>(options, Inner(model), Inner(other));
          },
          [&](const TensorDict& batch, const Context& context) {
            return DqnLoss(Inner(model), Inner(other), batch, options, context);
          },
          ParametersOf(model),
          [&](int64_t rows) {
            return plain ? Batch(rows, Categorical(3))
                         : Weighted(Batch(rows, Categorical(3)));
          });
    }
  }
}

// A run ends when its loss is not finite, so none may hide that.
TEST(FusedLosses, KeepNan) {
  const Spec vector = Bounded(-1, 1, {2});
  const Model discrete = Made("actor_critic", Categorical(3));
  const Model continuous = Made("actor_critic", vector);
  const Model soft = Made("soft_actor_critic", vector);
  const Model q = Made("q_network", Categorical(3));
  const at::Tensor log_alpha = at::scalar_tensor(0);
  const auto expect = [](const Loss& loss, const Spec& action, const Key& key,
                         const char* term) {
    const TensorDict batch = Batch(20, action);
    batch[{"next", "terminated"}].zero_();
    batch[key].select(0, 11).fill_(std::numeric_limits<float>::quiet_NaN());
    ASSERT_TRUE(IsByHand(loss, batch));
    EXPECT_TRUE(loss(batch, {}).terms[term].isnan().item<bool>())
        << key << " " << term;
  };
  for (const char* term : {"loss_objective", "loss_critic"}) {
    expect(Ppo(discrete), Categorical(3), "observation", term);
    expect(Ppo(continuous), vector, "observation", term);
  }
  expect(Ppo(discrete), Categorical(3), "advantage", "loss");
  for (const Key& key : {Key("observation"), Key{"next", "observation"},
                         Key{"next", "reward"}}) {
    expect(Bound<FusedSacLoss>(SacLossOptions(), Inner(soft), *soft.value,
                               *soft.value, log_alpha),
           vector, key, "loss");
    expect(Bound<FusedDqnLoss>(DqnLossOptions(), Inner(q), Inner(q)),
           Categorical(3), key, "loss");
  }
}

}  // namespace
}  // namespace tandem::internal
