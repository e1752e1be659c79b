// Proximal policy optimisation with a clipped objective (Schulman et al.,
// 2017).
//
//   tandem train configs/cartpole_ppo.yaml

#include <ATen/ops/arange.h>
#include <ATen/ops/full_like.h>

#include <memory>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/base/at_startup.h"
#include "tandem/modules/sequential.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/gae.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/tensordict/shape_ops.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer_config.h"

namespace tandem::internal {
namespace {

at::Tensor Permutation(int64_t size, Rng& rng) {
  at::Tensor order = at::arange(size, at::kLong);
  auto* rows = order.data_ptr<int64_t>();
  for (int64_t i = size - 1; i > 0; --i)
    std::swap(rows[i], rows[rng.Integer(0, i)]);
  return order;
}

TensorDict ParametersOf(const Model& model) {
  if (model.value == nullptr)
    throw ArgError("PPO needs a model with a value module");
  const Composite carried = model.policy->state_spec();
  for (const auto& [key, spec] :
       Sequential({model.policy, model.value})->state_spec().Leaves()) {
    if (carried.Has(key)) continue;
    throw ArgError(
        c10::str("actors run only the policy, so the value module cannot have "
                 "the recurrent state ",
                 key, " to itself; share the policy's with SharedActorCritic"));
  }
  return TensorDict()
      .Set("policy", model.policy->Parameters())
      .Set("value", model.value->Parameters());
}

class Ppo final : public Algorithm {
 public:
  Ppo(const AlgorithmInputs& inputs, const Args& ppo, const Args& optimizer)
      : model_(inputs.model),
        learners_(inputs.learners),
        epochs_(ppo.Get("epochs", 4, {.min = 1})),
        minibatches_(ppo.Get("minibatches", 4, {.min = 1})),
        gae_{.gamma = ppo.Get("gamma", 0.99, {.min = 0, .max = 1}),
             .lambda = ppo.Get("gae_lambda", 0.95, {.min = 0, .max = 1})},
        clip_(ReadSchedule(ppo, "clip_epsilon", 0.2, inputs.decay_frames)),
        loss_{.value_coef = ppo.Get("value_coef", 0.5, {.min = 0, .max = 1e6}),
              .entropy_coef =
                  ppo.Get("entropy_coef", 0.0, {.min = 0, .max = 1e6}),
              .normalize_advantage = false},
        normalize_advantage_(ppo.Get("normalize_advantage", true)),
        learning_rate_(
            ReadSchedule(optimizer, "lr", 3e-4, inputs.decay_frames)),
        adam_(ParametersOf(model_), ReadAdamOptions(optimizer)) {
    if (minibatches_ > inputs.frames_per_learner) {
      ppo.Refuse(
          "minibatches",
          absl::StrCat("is ", minibatches_, ", but an update has only ",
                       inputs.frames_per_learner, " frames for a learner"));
    }
    for (const ModulePtr& module : {model_.policy, model_.value}) {
      loss_keys_.insert(loss_keys_.end(), module->in_keys().begin(),
                        module->in_keys().end());
    }
  }

  Metrics Update(TensorDict rollout, int64_t frames, Rng& rng) override {
    const Context context = {.rng = &rng};
    const double learning_rate = learning_rate_.At(frames);
    loss_.clip_epsilon = clip_.At(frames);

    // A recurrent model starts each step from the state that the actor had.
    Gae(*model_.value, rollout, gae_, context);
    const TensorDict data =
        Reshape(rollout.Select(loss_keys_, /*strict=*/false), {-1});

    Metrics metrics;
    for (int epoch = 0; epoch < epochs_; ++epoch) {
      for (const at::Tensor& rows : Permutation(data.batch_size()[0], rng)
                                        .to(model_.policy->device())
                                        .tensor_split(minibatches_)) {
        TensorDict batch = data.Apply(
            [&](const at::Tensor& leaf) { return leaf.index_select(0, rows); },
            rows.sizes());
        const Learners::Pooled advantage = learners_.Pool(batch["advantage"]);
        if (normalize_advantage_)
          batch.Set("advantage", advantage.Standardised(batch["advantage"]));
        const TensorDict terms =
            PpoLoss(*model_.policy, *model_.value, batch, loss_, context);
        adam_.ZeroGrad();
        terms["loss"].backward(at::full_like(terms["loss"], advantage.share));
        learners_.Sum(adam_.Gradients());
        metrics["grad_norm"] += advantage.share * adam_.Step(learning_rate);
        for (const auto& [name, term] : terms.Entries())
          metrics[name] += advantage.share * term.tensor()->item<double>();
      }
    }
    learners_.Sum(metrics);
    for (auto& [name, sum] : metrics)
      sum /= static_cast<double>(epochs_) * minibatches_;
    metrics["lr"] = learning_rate;
    return metrics;
  }

  TensorDict Save() const override {
    return TensorDict().Set("adam", adam_.Save());
  }
  void Load(const TensorDict& state) override {
    adam_.Load(state.GetNested("adam"));
  }

 private:
  Model model_;
  Learners learners_;
  int epochs_;
  int minibatches_;
  GaeOptions gae_;
  Schedule clip_;
  PpoLossOptions loss_;
  // Done here, over all learners, and not by the loss.
  bool normalize_advantage_;
  Schedule learning_rate_;
  Adam adam_;
  std::vector<Key> loss_keys_ = {"action", "action_log_prob", "advantage",
                                 "value_target"};
};

std::unique_ptr<Algorithm> MakePpo(const AlgorithmInputs& inputs) {
  return std::make_unique<Ppo>(inputs, inputs.config.Section("ppo"),
                               inputs.config.Section("optimizer"));
}

TANDEM_INTERNAL_AT_STARTUP(Algorithms().Add("ppo", MakePpo));

}  // namespace
}  // namespace tandem::internal
