// Deep Q-learning (Mnih et al., 2015), by default with double Q-learning. The
// dueling head is an option of the model, and priorities are one of the replay
// buffer.
//
//   tandem train configs/cartpole_dqn.yaml

#include "tandem/modules/weights.h"
#include "tandem/objectives/loss_head.h"
#include "tandem/objectives/target_network.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/optimizer.h"
#include "tandem/trainers/update/gradient_step.h"
#include "tandem/trainers/update/q_policy.h"
#include "tandem/trainers/update/replay_batches.h"

namespace tandem {
namespace {

class Dqn final : public Algorithm {
 public:
  explicit Dqn(const AlgorithmInputs& inputs)
      : Dqn(inputs, inputs.config.Section("dqn")) {}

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
  Dqn(const AlgorithmInputs& inputs, const Args& dqn)
      : learners_(inputs.learners),
        policy_(inputs, "DQN", dqn),
        target_(policy_.q()),
        optimizer_(inputs, policy_.q().Parameters(), {.max_grad_norm = 10}),
        replay_(inputs, dqn),
        options_{.gamma = replay_.gamma(),
                 .double_q = dqn.Get("double", true),
                 .huber = dqn.Get("huber", true),
                 .mask = policy_.mask(),
                 .keys = {.action = policy_.action()}},
        target_every_(dqn.Get("target_every_steps", int64_t{250}, {.min = 1})),
        tau_(dqn.Get("tau", 1.0, {.min = 0, .max = 1})),
        step_(inputs, optimizer_, replay_,
              DqnLossHead(policy_.q(), target_.module(), &options_)) {
    policy_.UpdateEpsilon(0, replay_.IsWarmingUp(0));
  }

  Learners learners_;
  QPolicy policy_;
  TargetNetwork target_;
  Optimizer optimizer_;
  ReplayBatches replay_;
  DqnLossOptions options_;
  int64_t target_every_;
  double tau_;
  GradientStep step_;
};

TANDEM_REGISTER_ALGORITHM("dqn", Dqn, "q_network");

}  // namespace
}  // namespace tandem
