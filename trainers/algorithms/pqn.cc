// Parallelised Q-learning (Gallici et al., 2025): Q(lambda) on fresh rollouts
// of many environments, without replay or a target network. Layer norm keeps it
// stable.
//
//   tandem train configs/cartpole_pqn.yaml

#include <algorithm>
#include <functional>

#include "tandem/objectives/autograd_head.h"
#include "tandem/objectives/value_estimators.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/minibatches.h"
#include "tandem/trainers/update/q_policy.h"

namespace tandem {
namespace {

class Pqn final : public Algorithm {
 public:
  explicit Pqn(const AlgorithmInputs& inputs)
      : Pqn(inputs, inputs.config.Section("pqn")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    TensorDict rollout = round.rollout.ShallowCopy();
    rollout.Set("next", policy_.Successors(rollout));
    TdLambda(policy_.q(), rollout, returns_,
             {.rng = &rng, .time = minibatches_.time()});
    minibatches_.Start(rollout, {"value_target"});
    for (int epoch = 0; epoch < epochs_; ++epoch) {
      for (minibatches_.Shuffle(rng); minibatches_.Next();)
        step_.Take(rng, round.frames_before);
    }
    Metrics metrics = optimizer_.TakeMetrics();
    metrics["epsilon"] = policy_.UpdateEpsilon(round.frames);
    return metrics;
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
  Pqn(const AlgorithmInputs& inputs, const Args& pqn)
      : policy_(inputs, "PQN", pqn,
                {.frames = std::max<int64_t>(inputs.decay_frames / 10, 1)}),
        optimizer_(inputs, policy_.q().Parameters(), {.max_grad_norm = 10}),
        epochs_(pqn.Get("epochs", 2, {.min = 1, .max = 100'000})),
        minibatches_(inputs, pqn, {.count = 16}),
        // A state is worth its best action.
        returns_{.gamma = pqn.Get("gamma", 0.99, {.min = 0, .max = 1}),
                 .lambda = pqn.Get("lambda", 0.65, {.min = 0, .max = 1}),
                 .keys = {.state_value = "chosen_action_value"}},
        step_(inputs, optimizer_, minibatches_,
              AutogradHead(std::bind_front(&Pqn::Loss, this))) {
    policy_.UpdateEpsilon(0);
  }

  // (Q(s, a) - the lambda-return)^2 / 2
  TensorDict Loss(const TensorDict& batch, ForwardPasses& passes,
                  const Context& context) const {
    const at::Tensor values =
        passes
            .Run(policy_.q(), batch, {"action_value"}, context)["action_value"]
            .gather(-1, batch[policy_.action()].unsqueeze(-1));
    const at::Tensor errors = values.sub(batch["value_target"]).squeeze(-1);
    return {{{"loss", BatchMean(errors.square(), batch).div(2)},
             {"q_mean", BatchMean(values.detach().squeeze(-1), batch)}},
            {}};
  }

  QPolicy policy_;
  Optimizer optimizer_;
  int epochs_;
  Minibatches minibatches_;
  LambdaOptions returns_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("pqn", Pqn, "q_network");

}  // namespace
}  // namespace tandem
