// Twin delayed deep deterministic policy gradient (Fujimoto et al., 2018).
//
//   tandem train configs/pendulum_td3.yaml

#include <ATen/core/grad_mode.h>

#include <functional>
#include <limits>

#include "tandem/modules/weights.h"
#include "tandem/objectives/target_network.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/policy_checks.h"
#include "tandem/trainers/update/replay_batches.h"

namespace tandem {
namespace {

constexpr const char* kTd3Needs =
    R"(TD3 needs a model like "deterministic_actor_critic": EpsilonGreedy round GaussianNoise round the actor, and a value module that writes "state_action_value")";
constexpr const char* kQ = "state_action_value";
constexpr Args::Range kNoise = {.min = 0, .max = 100};
constexpr OptimizerDefaults kNoClip = {std::numeric_limits<double>::infinity()};

class Td3 final : public Algorithm {
 public:
  explicit Td3(const AlgorithmInputs& inputs)
      : Td3(inputs, inputs.config.Section("td3")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    for (replay_.Start(round, rng); replay_.Next();) {
      critic_step_.Take(rng, round.frames_before);
      if (replay_.step() % policy_delay_ != 0) continue;
      actor_step_.Take(rng, round.frames_before);
      next_actor_.SoftUpdate(tau_);
      next_critics_.SoftUpdate(tau_);
    }
    BroadcastModuleBuffers(learners_, next_actor_.module());
    BroadcastModuleBuffers(learners_, next_critics_.module());
    warm_up_.SetAmount(replay_.IsWarmingUp(round.frames) ? 1 : 0);
    Metrics metrics = critic_adam_.TakeMetrics();
    if (Metrics actor = actor_adam_.TakeMetrics(); actor.contains("loss"))
      metrics["loss_actor"] = actor["loss"];
    return metrics;
  }

  std::vector<Key> RolloutKeys() const override {
    return replay_.RolloutKeys();
  }
  ReplayBuffer* replay() override { return replay_.replay(); }

  TensorDict Save() const override {
    return {{{"actor_adam", actor_adam_.Save()},
             {"critic_adam", critic_adam_.Save()},
             {"actor_target", Weights(next_actor_.module())},
             {"critic_target", Weights(next_critics_.module())}},
            {}};
  }
  void Load(const TensorDict& state) override {
    actor_adam_.Load(state.GetNested("actor_adam"));
    critic_adam_.Load(state.GetNested("critic_adam"));
    LoadWeights(next_actor_.module(), state.GetNested("actor_target"));
    LoadWeights(next_critics_.module(), state.GetNested("critic_target"));
  }

 private:
  Td3(const AlgorithmInputs& inputs, const Args& td3)
      : model_(inputs.model),
        learners_(inputs.learners),
        warm_up_(
            RequireExploration(*model_.policy, "EpsilonGreedy", kTd3Needs)),
        noise_(
            RequireExploration(warm_up_.inner(), "GaussianNoise", kTd3Needs)),
        next_actor_(*GaussianNoise(
            ModulePtr(model_.policy, &noise_.inner()),
            td3.Get("target_noise", 0.2, kNoise),
            {.spec = inputs.specs.action,
             .noise_clip = td3.Get("target_noise_clip", 0.5, kNoise),
             .relative_to_bounds = true})),
        next_critics_(RequireOutput(model_.value.get(), kQ, kTd3Needs)),
        actor_adam_(inputs, UnsharedParameters(noise_, *model_.value), kNoClip),
        critic_adam_(inputs, model_.value->Parameters(), kNoClip),
        replay_(inputs, td3),
        policy_delay_(td3.Get("policy_delay", 2, {.min = 1})),
        tau_(td3.Get("tau", 0.005, {.min = 0, .max = 1})),
        actor_step_(inputs, actor_adam_, replay_,
                    AutogradHead(std::bind_front(&Td3::ActorLoss, this))),
        critic_step_(inputs, critic_adam_, replay_,
                     AutogradHead(std::bind_front(&Td3::CriticLoss, this))) {
    warm_up_.SetAmount(replay_.IsWarmingUp(0) ? 1 : 0);
    noise_.SetAmount(td3.Get("noise", 0.1, kNoise));
  }

  // The sum over critics of (Q(s, a) - (r + gamma min Q'(s', a')))^2, where a'
  // is the target actor's action with clipped noise.
  TensorDict CriticLoss(const TensorDict& batch, ForwardPasses& passes,
                        const Context& context) const {
    const at::Tensor q = passes.Run(*model_.value, batch, {kQ}, context)[kQ];
    at::Tensor target;
    {
      const at::NoGradGuard no_grad;
      TensorDict next = batch.GetNested("next").ShallowCopy();
      next.Update(
          passes.Run(next_actor_.module(), next, noise_.actions(), context));
      next = passes.Run(next_critics_.module(), next, {kQ}, context);
      target = TdTarget(batch, next[kQ].amin(-1), replay_.gamma());
    }
    const at::Tensor errors = q.sub(target.unsqueeze(-1));
    return {{{"loss", BatchMean(errors.square().sum(-1), batch)},
             {"q_mean", q.detach().mean()},
             {"td_error", errors.detach().abs().amax(-1)}},
            {}};
  }

  // Minus the first critic's value of the actor's own action.
  TensorDict ActorLoss(const TensorDict& batch, ForwardPasses& passes,
                       const Context& context) const {
    TensorDict own = batch.ShallowCopy();
    own.Update(passes.Run(noise_.inner(), batch, noise_.actions(), context));
    const at::Tensor q =
        passes.RunFrozen(*model_.value, own, {kQ}, context)[kQ];
    return TensorDict().Set("loss", q.select(-1, 0).mean().neg());
  }

  Model model_;
  Learners learners_;
  Exploration& warm_up_;
  Exploration& noise_;
  TargetNetwork next_actor_;
  TargetNetwork next_critics_;
  Optimizer actor_adam_;
  Optimizer critic_adam_;
  ReplayBatches replay_;
  int policy_delay_;
  double tau_;
  GradientStep actor_step_;
  GradientStep critic_step_;
};

TANDEM_REGISTER_ALGORITHM("td3", Td3, "deterministic_actor_critic");

}  // namespace
}  // namespace tandem
