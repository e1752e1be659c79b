// Soft actor-critic with twin critics and a learned temperature (Haarnoja et
// al., 2018).
//
//   tandem train configs/pendulum_sac.yaml

#include <ATen/ops/scalar_tensor.h>
#include <c10/util/accumulate.h>

#include <cmath>
#include <functional>
#include <limits>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/core/samplers.h"
#include "tandem/modules/weights.h"
#include "tandem/objectives/heads/sac_head.h"
#include "tandem/objectives/target_network.h"
#include "tandem/tensordict/core/restore.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/backward_pass.h"
#include "tandem/trainers/algorithms/off_policy.h"
#include "tandem/trainers/algorithms/policy_checks.h"
#include "tandem/trainers/optimizer.h"

namespace tandem::internal {
namespace {

constexpr const char* kNeeds =
    R"(SAC needs a model like "soft_actor_critic": EpsilonGreedy round a policy that ends with SampleTanhNormal, and a value module that writes "state_action_value")";

const TensorDictModule& CriticsOf(const Model& model) {
  if (model.value == nullptr ||
      !Has(model.value->out_keys(), "state_action_value")) {
    throw ArgError(kNeeds);
  }
  return *model.value;
}

double ElementsOf(const Composite& actions) {
  int64_t elements = 0;
  for (const auto& [key, spec] : actions.Leaves())
    elements += c10::multiply_integers(spec.shape().slice(1));
  return static_cast<double>(elements);
}

class Sac final : public Algorithm, public RunsPlans {
 public:
  explicit Sac(const AlgorithmInputs& inputs)
      : Sac(inputs, inputs.config.Section("sac")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    if (!loss_.prepared())
      loss_.Prepare(experience_.Example(round), options_, {});
    experience_.Learn(round, rng, backward_, optimizer_,
                      [this](int64_t /*step*/) { target_.SoftUpdate(tau_); });
    AlignBuffers(learners_, target_.module());
    Explore(round.frames);
    return optimizer_.TakeMetrics();
  }

  std::vector<Key> RolloutKeys() const override {
    return experience_.RolloutKeys();
  }

  std::vector<GeneralPath> general() const override {
    return backward_.General(loss_.general());
  }

  TensorDict Save() const override {
    return {{{"adam", optimizer_.Save()},
             {"target", Weights(target_.module())},
             {"log_alpha", log_alpha_.detach()}},
            {}};
  }
  void Load(const TensorDict& state) override {
    Restore(Save(), state, "the checkpoint does not fit SAC");
    optimizer_.Load(state.GetNested("adam"));
  }
  ReplayBuffer* replay() override { return &experience_.buffer(); }

 private:
  Sac(const AlgorithmInputs& inputs, const Args& sac)
      : model_(inputs.model),
        learners_(inputs.learners),
        explorer_(ExplorerOf(model_, "action_log_prob", kNeeds)),
        target_(CriticsOf(model_)),
        log_alpha_(
            at::scalar_tensor(
                std::log(sac.Get("alpha", 1.0, {.min = 1e-12, .max = 1e6})),
                explorer_.device())
                .set_requires_grad(sac.Get("learn_alpha", true))),
        optimizer_(inputs,
                   {{{"policy", explorer_.Parameters()},
                     {"value", model_.value->Parameters()},
                     {"log_alpha", log_alpha_}},
                    {}},
                   {.max_grad_norm = std::numeric_limits<double>::infinity()}),
        experience_(inputs, sac, SampledActions(explorer_.inner())),
        loss_(explorer_.inner(), *model_.value, target_.module(), log_alpha_),
        options_{.gamma = experience_.gamma(),
                 .target_entropy =
                     sac.Get("target_entropy", -ElementsOf(inputs.specs.action),
                             {.min = -1e6, .max = 1e6}),
                 .keys = ObjectiveKeys(),
                 .normalize_entropy = sac.Get("normalize_entropy", false)},
        tau_(sac.Get("tau", 0.005, {.min = 0, .max = 1})),
        backward_(inputs, optimizer_, std::bind_front(&Sac::Loss, this)) {
    RefuseUnscoredActions(explorer_.inner(), inputs.specs);
    Explore(0);
  }

  // Until the warm-up ends, every action is drawn from its spec.
  void Explore(int64_t frames) {
    explorer_.SetAmount(experience_.IsWarmingUp(frames) ? 1 : 0);
  }

  TensorDict Loss(const TensorDict& picked, Rng& rng, double weight) {
    return loss_.Backward(experience_.Take(picked), options_, {.rng = &rng},
                          weight);
  }

  Model model_;
  Learners learners_;
  Exploration& explorer_;
  TargetNetwork target_;
  at::Tensor log_alpha_;
  Optimizer optimizer_;
  Experience experience_;
  SacHead loss_;
  SacLossOptions options_;
  double tau_;
  BackwardPass backward_;
};

TANDEM_REGISTER_ALGORITHM("sac", Sac, "soft_actor_critic");

}  // namespace
}  // namespace tandem::internal
