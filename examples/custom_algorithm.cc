// An algorithm and a model of your own, linked into the `tandem` program:
//
//   cd examples
//   ../bazelw run :custom_algorithm -- train custom_algorithm.yaml
//
// Remote actors, several learners, checkpoints, eval and export then work as
// for those that are built in.

#include "tandem/modules/mlp.h"
#include "tandem/modules/model.h"
#include "tandem/modules/observation_encoder.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"

namespace {

using tandem::TensorDict;

// An encoder for any observations, and one MLP, under both policy and value.
tandem::Model MakeSharedModel(const tandem::EnvSpecs& specs,
                              const tandem::Args& args) {
  const int64_t width = args.Get("width", 64, {.min = 1, .max = 4096});
  const tandem::ObservationEncoder encoder =
      tandem::MakeObservationEncoder(specs, args, "encoded");
  const int64_t actions = specs.action["action"].categories();
  return tandem::SharedActorCritic(
      tandem::Sequential(
          {encoder.module,
           tandem::Wrap(tandem::Mlp(encoder.features, {width}, width),
                        {"encoded"}, {"features"})}),
      tandem::Sequential({tandem::Wrap(tandem::Mlp(width, {}, actions),
                                       {"features"}, {"logits"}),
                          tandem::SampleCategorical("logits", "action")}),
      tandem::Wrap(tandem::Mlp(width, {width}, 1), {"features"},
                   {"state_value"}));
}

// Advantage actor-critic: one gradient step on each round.
class A2c final : public tandem::Algorithm {
 public:
  explicit A2c(const tandem::AlgorithmInputs& inputs)
      : model_(inputs.model),
        learners_(inputs.learners),
        gamma_(inputs.config.Get("a2c.gamma", 0.99, {.min = 0, .max = 1})),
        optimizer_(inputs, ParametersOf(model_)) {}

  tandem::Metrics Update(const tandem::Round& round,
                         tandem::Rng& rng) override {
    const tandem::Context context = {.rng = &rng};
    TensorDict data = round.rollout.ShallowCopy();
    tandem::TdLambda(*model_.value, data, {.gamma = gamma_}, context);
    const at::Tensor advantage = data["advantage"].squeeze(-1);
    const tandem::Learners::Pooled all = learners_.Pool(advantage);

    const at::Tensor log_prob = model_.policy->ActionDistribution(data, context)
                                    ->LogProb(data["action"]);
    const at::Tensor actor =
        log_prob.mul(all.Standardized(advantage)).mean().neg();
    const at::Tensor critic =
        model_.value->Forward(data, context)["state_value"]
            .sub(data["value_target"])
            .square()
            .mean();
    optimizer_.Step(
        {{{"loss", actor.add(critic)}, {"loss_critic", critic}}, {}},
        round.frames_before, all.share);
    return optimizer_.TakeMetrics();
  }

  TensorDict Save() const override { return optimizer_.Save(); }
  void Load(const TensorDict& state) override { optimizer_.Load(state); }

 private:
  static TensorDict ParametersOf(const tandem::Model& model) {
    if (model.value == nullptr)
      throw tandem::ArgError("A2C needs a model with a value module");
    return {{{"policy", model.policy->Parameters()},
             {"value", model.value->Parameters()}},
            {}};
  }

  tandem::Model model_;
  tandem::Learners learners_;
  double gamma_;
  tandem::Optimizer optimizer_;
};

TANDEM_REGISTER_MODEL("shared", MakeSharedModel);
TANDEM_REGISTER_ALGORITHM("a2c", A2c, "shared");

}  // namespace
