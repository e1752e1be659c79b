// Deep Q-learning (Mnih et al., 2015), by default with double Q-learning. The
// dueling head is an option of the model, and priorities are one of the replay
// buffer.
//
//   tandem train configs/cartpole_dqn.yaml

#include <functional>

#include "tandem/modules/core/module_specs.h"
#include "tandem/modules/weights.h"
#include "tandem/objectives/heads/dqn_head.h"
#include "tandem/objectives/target_network.h"
#include "tandem/trainers/algorithm.h"
#include "tandem/trainers/algorithms/backward_pass.h"
#include "tandem/trainers/algorithms/off_policy.h"
#include "tandem/trainers/optimizer.h"

namespace tandem::internal {
namespace {

class Dqn final : public Algorithm, public RunsPlans {
 public:
  explicit Dqn(const AlgorithmInputs& inputs)
      : Dqn(inputs, inputs.config.Section("dqn")) {}

  Metrics Update(const Round& round, Rng& rng) override {
    if (!loss_.prepared())
      loss_.Prepare(experience_.Example(round), options_, {});
    experience_.Learn(round, rng, backward_, optimizer_, [this](int64_t step) {
      if (step % target_every_steps_ == 0) target_.SoftUpdate(tau_);
    });
    AlignBuffers(learners_, target_.module());
    explorer_.SetAmount(EpsilonAt(round.frames));
    Metrics metrics = optimizer_.TakeMetrics();
    metrics["epsilon"] = static_cast<float>(EpsilonAt(round.frames));
    return metrics;
  }

  std::vector<Key> RolloutKeys() const override {
    return experience_.RolloutKeys();
  }

  std::vector<GeneralPath> general() const override {
    return backward_.General(loss_.general());
  }

  TensorDict Save() const override {
    return {
        {{"adam", optimizer_.Save()}, {"target", Weights(target_.module())}},
        {}};
  }
  void Load(const TensorDict& state) override {
    optimizer_.Load(state.GetNested("adam"));
    LoadWeights(target_.module(), state.GetNested("target"));
  }
  ReplayBuffer* replay() override { return &experience_.buffer(); }

 private:
  Dqn(const AlgorithmInputs& inputs, const Args& dqn)
      : model_(inputs.model),
        learners_(inputs.learners),
        explorer_(ExplorerOf(
            model_, "action_value",
            R"(DQN needs a model like "q_network": EpsilonGreedy round a policy that ends with GreedyAction)")),
        target_(explorer_.inner()),
        optimizer_(inputs, explorer_.Parameters(), {.max_grad_norm = 10}),
        experience_(inputs, dqn, PartsOf(explorer_).actions),
        loss_(explorer_.inner(), target_.module()),
        options_{.gamma = experience_.gamma(),
                 .double_q = dqn.Get("double", true),
                 .huber = dqn.Get("huber", true),
                 .keys = {.action = PartsOf(explorer_).actions.front()}},
        target_every_steps_(
            dqn.Get("target_every_steps", int64_t{250}, {.min = 1})),
        tau_(dqn.Get("tau", 1.0, {.min = 0, .max = 1})),
        epsilon_{
            .start = dqn.Get("epsilon_start", 1.0, {.min = 0, .max = 1}),
            .decay = Decay::kLinear,
            .horizon = dqn.Get("epsilon_frames", int64_t{10'000}, {.min = 1}),
            .end = dqn.Get("epsilon_end", 0.05, {.min = 0, .max = 1})},
        backward_(inputs, optimizer_, std::bind_front(&Dqn::Loss, this)) {
    for (const auto& [action, mask] : inputs.specs.action_masks) {
      if (Has(explorer_.in_keys(), mask)) options_.mask = mask;
    }
    explorer_.SetAmount(EpsilonAt(0));
  }

  // Actors get it with the weights.
  double EpsilonAt(int64_t frames) const {
    return experience_.IsWarmingUp(frames) ? 1 : epsilon_.At(frames);
  }

  TensorDict Loss(const TensorDict& picked, Rng& rng, double weight) {
    return loss_.Backward(experience_.Take(picked), options_, {.rng = &rng},
                          weight);
  }

  Model model_;
  Learners learners_;
  Exploration& explorer_;
  TargetNetwork target_;
  Optimizer optimizer_;
  Experience experience_;
  DqnHead loss_;
  DqnLossOptions options_;
  int64_t target_every_steps_;
  double tau_;
  Schedule epsilon_;
  BackwardPass backward_;
};

TANDEM_REGISTER_ALGORITHM("dqn", Dqn, "q_network");

}  // namespace
}  // namespace tandem::internal
