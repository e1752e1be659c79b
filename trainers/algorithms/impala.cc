// An actor-critic that corrects for its actors' lag with V-trace (Espeholt et
// al., 2018).
//
//   tandem train configs/cartpole_impala.yaml

#include <functional>

#include "tandem/objectives/heads/impala_head.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/backward_pass.h"
#include "tandem/trainers/algorithms/explained_variance.h"
#include "tandem/trainers/algorithms/on_policy.h"
#include "tandem/trainers/optimizer.h"

namespace tandem::internal {
namespace {

class Impala final : public Algorithm, public RunsPlans {
 public:
  explicit Impala(const AlgorithmInputs& inputs)
      : Impala(inputs, inputs.config.Section("impala")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    RowPicker data = minibatches_.Arrange(round.rollout, {"next"});
    options_.entropy_coef = entropy_.At(round.frames_before);
    for (Minibatches::Epoch pass(minibatches_, data, rng,
                                 /*standardize=*/false);
         !pass.done();) {
      const double share = pass.share();
      const TensorDict terms = backward_.Run(pass.picked(), rng, share);
      Descend(optimizer_,
              WithValueSums(terms, terms["value_target"], terms["value_error"],
                            minibatches_.MaskOf(pass.picked()), share),
              round.frames_before, share, [&] { pass.Advance(); });
    }
    return WithExplainedVariance(optimizer_.TakeMetrics());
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
  Impala(const AlgorithmInputs& inputs, const Args& impala)
      : model_(inputs.model),
        optimizer_(inputs, ActorCriticParameters(inputs, "IMPALA")),
        minibatches_(inputs, impala, 1, /*whole_unrolls=*/true),
        entropy_(ReadEntropyCoef(impala, 0.01, inputs.decay_frames)),
        loss_(*model_.policy, *model_.value, entropy_.decay != Decay::kNone),
        options_{
            .vtrace =
                VTraceOptions{
                    .gamma = impala.Get("gamma", 0.99, {.min = 0, .max = 1}),
                    .lambda = impala.Get("lambda", 1.0, {.min = 0, .max = 1}),
                    .max_rho = impala.Get("max_rho", 1.0, {.min = 1e-6}),
                    .max_c = impala.Get("max_c", 1.0, {.min = 1e-6})},
            .value_coef =
                impala.Get("value_coef", 0.5, {.min = 0, .max = 1e6})},
        backward_(inputs, optimizer_, std::bind_front(&Impala::Loss, this)) {}

  TensorDict Loss(const TensorDict& picked, Rng& rng, double weight) {
    return loss_.Backward(minibatches_.Take(picked), options_,
                          {.rng = &rng, .time = minibatches_.time()}, weight);
  }

  Model model_;
  Optimizer optimizer_;
  Minibatches minibatches_;
  Schedule entropy_;
  ImpalaHead loss_;
  ImpalaLossOptions options_;
  BackwardPass backward_;
};

TANDEM_REGISTER_ALGORITHM("impala", Impala);

}  // namespace
}  // namespace tandem::internal
