// An actor-critic that corrects for its actors' lag with V-trace (Espeholt et
// al., 2018).
//
//   tandem train configs/cartpole_impala.yaml

#include "tandem/objectives/loss_head.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/minibatches.h"
#include "tandem/trainers/update/policy_checks.h"

namespace tandem {
namespace {

class Impala final : public Algorithm {
 public:
  explicit Impala(const AlgorithmInputs& inputs)
      : Impala(inputs, inputs.config.Section("impala")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    minibatches_.Start(round.rollout, {"next"});
    options_.entropy_coef = entropy_.At(round.frames_before);
    for (minibatches_.Shuffle(rng); minibatches_.Next();)
      step_.Take(rng, round.frames_before);
    return optimizer_.TakeMetrics();
  }

  std::vector<Key> RolloutKeys() const override {
    return minibatches_.RolloutKeys();
  }

  TensorDict Save() const override {
    return TensorDict().Set("adam", optimizer_.Save());
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
  }

 private:
  Impala(const AlgorithmInputs& inputs, const Args& impala)
      : model_(inputs.model),
        optimizer_(inputs, ActorCriticParameters(inputs, "IMPALA")),
        minibatches_(inputs, impala, {.count = 1, .whole_unrolls = true}),
        entropy_(
            ReadSchedule(impala, "entropy_coef", 0.01, inputs.decay_frames)),
        options_{
            .vtrace =
                VTraceOptions{
                    .gamma = impala.Get("gamma", 0.99, {.min = 0, .max = 1}),
                    .lambda = impala.Get("lambda", 1.0, {.min = 0, .max = 1}),
                    .max_rho = impala.Get("max_rho", 1.0, {.min = 1e-6}),
                    .max_c = impala.Get("max_c", 1.0, {.min = 1e-6})},
            .value_coef =
                impala.Get("value_coef", 0.5, {.min = 0, .max = 1e6})},
        step_(inputs, optimizer_, minibatches_,
              ImpalaLossHead(*model_.policy, *model_.value, &options_)) {}

  Model model_;
  Optimizer optimizer_;
  Minibatches minibatches_;
  Schedule entropy_;
  ImpalaLossOptions options_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("impala", Impala);

}  // namespace
}  // namespace tandem
