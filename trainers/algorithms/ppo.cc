// Proximal policy optimisation with a clipped objective (Schulman et al.,
// 2017).
//
//   tandem train configs/cartpole_ppo.yaml

#include <algorithm>
#include <functional>
#include <limits>

#include "tandem/modules/core/module_specs.h"
#include "tandem/objectives/heads/ppo_head.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/backward_pass.h"
#include "tandem/trainers/algorithms/explained_variance.h"
#include "tandem/trainers/algorithms/on_policy.h"
#include "tandem/trainers/optimizer.h"

namespace tandem::internal {
namespace {

constexpr double kNever = std::numeric_limits<double>::infinity();

// One step towards a rate at which `kl` is within a factor 2 of `target`. It
// moves no further than to 1e-6 or 0.01.
double RateForKl(double rate, double kl, double target) {
  constexpr double kFactor = 1.5;
  if (kl > 2 * target) return std::clamp(1e-6, rate / kFactor, rate);
  if (kl < target / 2) return std::clamp(0.01, rate, rate * kFactor);
  return rate;
}

class Ppo final : public Algorithm, public RunsPlans {
 public:
  explicit Ppo(const AlgorithmInputs& inputs)
      : Ppo(inputs, inputs.config.Section("ppo")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    TensorDict rollout = round.rollout.ShallowCopy();
    Gae(*model_.value, rollout, gae_,
        {.rng = &rng, .time = minibatches_.time()});
    RowPicker data = minibatches_.Arrange(
        rollout, {"advantage", "state_value", "value_target"});

    options_.clip_epsilon = clip_.At(round.frames_before);
    options_.entropy_coef = entropy_.At(round.frames_before);
    bool stepped = false;
    for (int epoch = 0; epoch < epochs_; ++epoch) {
      for (Minibatches::Epoch pass(minibatches_, data, rng,
                                   normalize_advantage_);
           !pass.done();) {
        const double share = pass.share();
        TensorDict terms = backward_.Run(pass.picked(), rng, share);
        if (!stepped) {
          terms = WithValueSums(
              terms, rollout["value_target"], rollout["advantage"],
              rollout.Get(PaddingMask(), at::Tensor()), share);
        }
        if (stepped && max_kl_ != kNever &&
            learners_.Sum(share * terms["kl_approx"].item<double>()) >
                max_kl_) {
          return FinishUpdate();
        }
        Descend(optimizer_, terms, round.frames_before, share,
                [&] { pass.Advance(); });
        stepped = true;
      }
    }
    return FinishUpdate();
  }

  std::vector<Key> RolloutKeys() const override {
    return minibatches_.RolloutKeys();
  }

  std::vector<GeneralPath> general() const override {
    return backward_.General(loss_.general());
  }

  TensorDict Save() const override {
    return TensorDict().Set("adam", optimizer_.Save());
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
  }

 private:
  Ppo(const AlgorithmInputs& inputs, const Args& ppo)
      : model_(inputs.model),
        learners_(inputs.learners),
        optimizer_(inputs, ActorCriticParameters(inputs, "PPO")),
        epochs_(ppo.Get("epochs", 4, {.min = 1, .max = 100'000})),
        minibatches_(inputs, ppo, 4, /*whole_unrolls=*/false),
        gae_{.gamma = ppo.Get("gamma", 0.99, {.min = 0, .max = 1}),
             .lambda = ppo.Get("gae_lambda", 0.95, {.min = 0, .max = 1})},
        clip_(ReadSchedule(ppo, "clip_epsilon", 0.2, inputs.decay_frames)),
        entropy_(ReadEntropyCoef(ppo, 0, inputs.decay_frames)),
        loss_(*model_.policy, *model_.value, entropy_.decay != Decay::kNone),
        options_{
            .value_clip = ppo.Get("value_clip", kNever, {.min = 0}),
            .value_coef = ppo.Get("value_coef", 0.5, {.min = 0, .max = 1e6}),
            .normalize_advantage = false},
        normalize_advantage_(ppo.Get("normalize_advantage", true)),
        max_kl_(ppo.Get("max_kl", kNever, {.min = 0})),
        target_kl_(ppo.Get("target_kl", 0.0, {.min = 0, .max = 1e6})),
        backward_(inputs, optimizer_, std::bind_front(&Ppo::Loss, this)) {
    if (target_kl_ == 0) return;
    if (inputs.config.Get("optimizer.lr_decay", "none") != "none") {
      ppo.Refuse("target_kl",
                 "would undo the decay; set optimizer.lr_decay=none");
    }
    if (epochs_ == 1 && minibatches_.count() == 1) {
      ppo.Refuse("target_kl",
                 "needs several epochs or minibatches, since the KL is "
                 "measured before each step");
    }
  }

  Metrics FinishUpdate() {
    Metrics metrics = WithExplainedVariance(optimizer_.TakeMetrics());
    if (target_kl_ > 0) {
      optimizer_.SetLearningRate(RateForKl(
          optimizer_.learning_rate(), metrics.at("kl_approx"), target_kl_));
    }
    return metrics;
  }

  TensorDict Loss(const TensorDict& picked, Rng& rng, double weight) {
    return loss_.Backward(minibatches_.Take(picked), options_,
                          {.rng = &rng, .time = minibatches_.time()}, weight);
  }

  Model model_;
  Learners learners_;
  Optimizer optimizer_;
  int epochs_;
  Minibatches minibatches_;
  LambdaOptions gae_;
  Schedule clip_;
  Schedule entropy_;
  PpoHead loss_;
  PpoLossOptions options_;
  // Done here, over all learners, and not by the loss.
  bool normalize_advantage_;
  double max_kl_;
  double target_kl_;
  BackwardPass backward_;
};

TANDEM_REGISTER_ALGORITHM("ppo", Ppo);

}  // namespace
}  // namespace tandem::internal
