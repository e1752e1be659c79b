// Soft actor-critic with twin critics and a learned temperature (Haarnoja et
// al., 2018).
//
//   tandem train configs/pendulum_sac.yaml

#include <ATen/ops/scalar_tensor.h>
#include <c10/util/accumulate.h>

#include <cmath>
#include <limits>

#include "tandem/modules/weights.h"
#include "tandem/objectives/loss_head.h"
#include "tandem/objectives/target_network.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/policy_checks.h"
#include "tandem/trainers/update/replay_batches.h"

namespace tandem {
namespace {

constexpr const char* kSacNeeds =
    R"(SAC needs a model like "soft_actor_critic": EpsilonGreedy round a policy that ends with SampleTanhNormal, and a value module that writes "state_action_value")";

double ElementsOf(const Composite& actions) {
  int64_t elements = 0;
  for (const auto& [key, spec] : actions.Leaves())
    elements += c10::multiply_integers(spec.shape().slice(1));
  return static_cast<double>(elements);
}

class Sac final : public Algorithm {
 public:
  explicit Sac(const AlgorithmInputs& inputs)
      : Sac(inputs, inputs.config.Section("sac")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    for (replay_.Start(round, rng); replay_.Next();) {
      step_.Take(rng, round.frames_before);
      target_.SoftUpdate(tau_);
    }
    BroadcastModuleBuffers(learners_, target_.module());
    Explore(round.frames);
    return optimizer_.TakeMetrics();
  }

  std::vector<Key> RolloutKeys() const override {
    return replay_.RolloutKeys();
  }
  ReplayBuffer* replay() override { return replay_.replay(); }

  TensorDict Save() const override {
    return {{{"adam", optimizer_.Save()},
             {"target", Weights(target_.module())},
             {"log_alpha", log_alpha_.detach()}},
            {}};
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
    LoadWeights(target_.module(), state.GetNested("target"));
    log_alpha_.detach().copy_(state["log_alpha"].view(at::IntArrayRef()));
  }

 private:
  Sac(const AlgorithmInputs& inputs, const Args& sac)
      : model_(inputs.model),
        learners_(inputs.learners),
        explorer_(
            RequireExploration(*model_.policy, "EpsilonGreedy", kSacNeeds)),
        actor_(RequireOutput(&explorer_.inner(), "action_log_prob", kSacNeeds)),
        target_(
            RequireOutput(model_.value.get(), "state_action_value", kSacNeeds)),
        log_alpha_(
            at::scalar_tensor(
                std::log(sac.Get("alpha", 1.0, {.min = 1e-12, .max = 1e6})),
                actor_.device())
                .set_requires_grad(sac.Get("learn_alpha", true))),
        optimizer_(inputs,
                   {{{"policy", actor_.Parameters()},
                     {"value", model_.value->Parameters()},
                     {"log_alpha", log_alpha_}},
                    {}},
                   {.max_grad_norm = std::numeric_limits<double>::infinity()}),
        replay_(inputs, sac),
        options_{.gamma = replay_.gamma(),
                 .target_entropy =
                     sac.Get("target_entropy", -ElementsOf(inputs.specs.action),
                             {.min = -1e6, .max = 1e6}),
                 .keys = ObjectiveKeys(),
                 .normalize_entropy = sac.Get("normalize_entropy", false)},
        tau_(sac.Get("tau", 0.005, {.min = 0, .max = 1})),
        step_(inputs, optimizer_, replay_,
              SacLossHead(actor_, *model_.value, target_.module(), log_alpha_,
                          &options_)) {
    RequireLogProbs(actor_, inputs.specs);
    Explore(0);
  }

  // Until the warm-up ends, every action is drawn from its spec.
  void Explore(int64_t frames) {
    explorer_.SetAmount(replay_.IsWarmingUp(frames) ? 1 : 0);
  }

  Model model_;
  Learners learners_;
  Exploration& explorer_;
  TensorDictModule& actor_;
  TargetNetwork target_;
  at::Tensor log_alpha_;
  Optimizer optimizer_;
  ReplayBatches replay_;
  SacLossOptions options_;
  double tau_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("sac", Sac, "soft_actor_critic");

}  // namespace
}  // namespace tandem
