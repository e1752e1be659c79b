// Recurrent DQN from replayed sequences, with double Q-learning, n-step returns
// and priorities (Kapturowski et al., 2019).
//
//   tandem train configs/cartpole_novelocity_dqn.yaml

#include <ATen/core/grad_mode.h>

#include <functional>

#include "tandem/modules/weights.h"
#include "tandem/objectives/target_network.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/q_policy.h"
#include "tandem/trainers/update/replay_batches.h"

namespace tandem {
namespace {

class R2d2 final : public Algorithm {
 public:
  explicit R2d2(const AlgorithmInputs& inputs)
      : R2d2(inputs, inputs.config.Section("r2d2")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    for (replay_.Start(round, rng); replay_.Next();) {
      step_.Take(rng, round.frames_before);
      if (replay_.step() % target_every_ == 0) target_.SoftUpdate(tau_);
    }
    BroadcastModuleBuffers(learners_, target_.module());
    Metrics metrics = optimizer_.TakeMetrics();
    metrics["epsilon"] =
        policy_.UpdateEpsilon(round.frames, replay_.IsWarmingUp(round.frames));
    return metrics;
  }

  std::vector<Key> RolloutKeys() const override {
    return replay_.RolloutKeys();
  }
  ReplayBuffer* replay() override { return replay_.replay(); }

  TensorDict Save() const override {
    return {
        {{"adam", optimizer_.Save()}, {"target", Weights(target_.module())}},
        {}};
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
    LoadWeights(target_.module(), state.GetNested("target"));
  }

 private:
  R2d2(const AlgorithmInputs& inputs, const Args& r2d2)
      : learners_(inputs.learners),
        policy_(inputs, "R2D2", r2d2, {.start = 0.4, .end = 0.4}),
        target_(policy_.q()),
        optimizer_(inputs, policy_.q().Parameters(), {.max_grad_norm = 40}),
        replay_(inputs, r2d2,
                {.sequences = true,
                 .n_steps = 5,
                 .batch_size = 64,
                 .steps_per_frame = 1.0 / 256,
                 .prioritized = true,
                 .priorities = {.alpha = 0.9, .beta = 0.6}}),
        target_every_(r2d2.Get("target_every_steps", 250, {.min = 1})),
        tau_(r2d2.Get("tau", 1.0, {.min = 0, .max = 1})),
        eta_(r2d2.Get("priority_eta", 0.9, {.min = 0, .max = 1})),
        step_(inputs, optimizer_, replay_,
              AutogradHead(std::bind_front(&R2d2::Loss, this))) {
    policy_.UpdateEpsilon(0, replay_.IsWarmingUp(0));
  }

  // Each step's "action_value", and under "next" its successor's with the best
  // action. A successor goes on from the state that its step has reached.
  TensorDict Unroll(TensorDictModule& q, const TensorDict& batch,
                    ForwardPasses& passes, Context context) const {
    const TensorDict steps = replay_.AfterBurnIn(batch, q, passes, context);
    std::vector<Key> outputs = {"action_value"};
    for (const auto& [key, spec] : q.state_spec().Leaves())
      outputs.push_back(Key("next") / key);
    const TensorDict now = passes.Run(q, steps, outputs, context);
    const at::NoGradGuard no_grad;
    TensorDict next = policy_.Successors(steps);
    if (now.Contains("next")) next.Update(now.GetNested("next"));
    context.time = TimeMode::kStep;
    next.Update(
        passes.Run(q, next, {"action_value", policy_.action()}, context));
    return steps.ShallowCopy().Update(now).Set("next", next);
  }

  // (Q(s, a) - the n-step target)^2 / 2. A sequence's priority is eta times its
  // greatest error, plus 1 - eta times their mean.
  TensorDict Loss(const TensorDict& batch, ForwardPasses& passes,
                  const Context& context) const {
    const auto of = [](const at::Tensor& values, const at::Tensor& action) {
      return values.gather(-1, action.unsqueeze(-1)).squeeze(-1);
    };
    const TensorDict own = Unroll(policy_.q(), batch, passes, context);
    at::Tensor target;
    {
      const at::NoGradGuard no_grad;
      const TensorDict other = Unroll(target_.module(), batch, passes, context);
      const ObjectiveKeys keys;
      TensorDict ahead = own.Select({keys.reward, keys.done, keys.terminated});
      ahead.Set({"next", "value"}, of(other[{"next", "action_value"}],
                                      own[Key("next") / policy_.action()]));
      ahead = NStepTransitions(ahead, replay_.n_step());
      target = TdTarget(ahead, ahead[{"next", "value"}], replay_.gamma());
    }
    const at::Tensor q = of(own["action_value"], own[policy_.action()]);
    const at::Tensor mask = own[{"collector", "mask"}];
    const at::Tensor errors = q.sub(target).where(mask, 0);
    const at::Tensor sizes = errors.detach().abs();
    const at::Tensor mean = sizes.sum(1).div(mask.sum(1).clamp_min(1));
    return {
        {{"loss", BatchMean(errors.square(), own).div(2)},
         {"q_mean", q.detach().mul(mask).sum().div(mask.sum().clamp_min(1))},
         {"td_error", mean.lerp(sizes.amax(1), eta_)}},
        {}};
  }

  Learners learners_;
  QPolicy policy_;
  TargetNetwork target_;
  Optimizer optimizer_;
  ReplayBatches replay_;
  int target_every_;
  double tau_;
  double eta_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("r2d2", R2d2, "recurrent_q_network");

}  // namespace
}  // namespace tandem
