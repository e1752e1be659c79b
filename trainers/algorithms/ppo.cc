// Proximal policy optimisation with a clipped objective (Schulman et al.,
// 2017).
//
//   tandem train configs/cartpole_ppo.yaml

#include <algorithm>
#include <limits>
#include <optional>

#include "tandem/objectives/loss_head.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/minibatches.h"
#include "tandem/trainers/update/policy_checks.h"
#include "tandem/trainers/update/value_norm.h"

namespace tandem {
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

class Ppo final : public Algorithm {
 public:
  explicit Ppo(const AlgorithmInputs& inputs)
      : Ppo(inputs, inputs.config.Section("ppo")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    TensorDict rollout = round.rollout.ShallowCopy();
    const Context context = {.rng = &rng, .time = minibatches_.time()};
    if (value_norm_) {
      value_norm_->Gae(*model_.value, rollout, gae_, context);
    } else {
      Gae(*model_.value, rollout, gae_, context);
    }
    minibatches_.Start(rollout, {"advantage", "state_value", "value_target"});
    options_.clip_epsilon = clip_.At(round.frames_before);
    options_.entropy_coef = entropy_.At(round.frames_before);
    RunEpochs(round.frames_before, rng);

    Metrics metrics = optimizer_.TakeMetrics();
    if (target_kl_ > 0) {
      optimizer_.SetLearningRate(RateForKl(
          optimizer_.learning_rate(), metrics.at("kl_approx"), target_kl_));
    }
    return metrics;
  }

  std::vector<Key> RolloutKeys() const override {
    return minibatches_.RolloutKeys();
  }

  TensorDict Save() const override {
    TensorDict state = TensorDict().Set("adam", optimizer_.Save());
    if (value_norm_) state.Set("value_norm", value_norm_->Save());
    return state;
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
    if (!value_norm_) return;
    if (!state.Contains("value_norm")) {
      throw ArgError(
          "ppo.normalize_values cannot be turned on in a resumed run");
    }
    value_norm_->Load(state.GetNested("value_norm"));
  }

 private:
  Ppo(const AlgorithmInputs& inputs, const Args& ppo)
      : model_(inputs.model),
        learners_(inputs.learners),
        optimizer_(inputs, ActorCriticParameters(inputs, "PPO")),
        epochs_(ppo.Get("epochs", 4, {.min = 1, .max = 100'000})),
        minibatches_(
            inputs, ppo,
            {.normalize_advantage = ppo.Get("normalize_advantage", true)}),
        gae_{.gamma = ppo.Get("gamma", 0.99, {.min = 0, .max = 1}),
             .lambda = ppo.Get("gae_lambda", 0.95, {.min = 0, .max = 1})},
        clip_(ReadSchedule(ppo, "clip_epsilon", 0.2, inputs.decay_frames)),
        entropy_(ReadSchedule(ppo, "entropy_coef", 0, inputs.decay_frames)),
        options_{
            .value_clip = ppo.Get("value_clip", kNever, {.min = 0}),
            .value_coef = ppo.Get("value_coef", 0.5, {.min = 0, .max = 1e6}),
            .normalize_advantage = false},
        max_kl_(ppo.Get("max_kl", kNever, {.min = 0})),
        target_kl_(ppo.Get("target_kl", 0.0, {.min = 0, .max = 1e6})),
        step_(inputs, optimizer_, minibatches_,
              PpoLossHead(*model_.policy, *model_.value, &options_)) {
    if (ppo.Get("normalize_values", false)) value_norm_.emplace(inputs);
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
    const auto trains = [](const auto& leaf) {
      return leaf.second.requires_grad();
    };
    if (std::ranges::none_of(model_.policy->Parameters().Leaves(), trains))
      ppo.Refuse("target_kl", "needs a policy that is not wholly frozen");
  }

  void RunEpochs(int64_t frames, Rng& rng) {
    bool stepped = false;
    for (int epoch = 0; epoch < epochs_; ++epoch) {
      for (minibatches_.Shuffle(rng); minibatches_.Next(); stepped = true) {
        const TensorDict terms = step_.Backward(rng);
        if (stepped && max_kl_ != kNever &&
            learners_.Sum(minibatches_.share() *
                          terms["kl_approx"].item<double>()) > max_kl_) {
          return;
        }
        step_.Apply(terms, frames);
      }
    }
  }

  Model model_;
  Learners learners_;
  Optimizer optimizer_;
  int epochs_;
  Minibatches minibatches_;
  LambdaOptions gae_;
  std::optional<ValueNorm> value_norm_;
  Schedule clip_;
  Schedule entropy_;
  PpoLossOptions options_;
  double max_kl_;
  double target_kl_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("ppo", Ppo);

}  // namespace
}  // namespace tandem
