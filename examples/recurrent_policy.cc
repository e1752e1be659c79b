// A task that needs memory: a cue is shown on an episode's first step, and must
// be repeated on its last. One call to PrimersFor fits the environment to the
// model.
//
//   ./bazelw run //examples:recurrent_policy

#include <ATen/Context.h>

#include <iostream>
#include <span>

#include "tandem/envs/collector.h"
#include "tandem/envs/registry.h"
#include "tandem/envs/transforms/primer.h"
#include "tandem/envs/transforms/transformed_env.h"
#include "tandem/modules/mlp.h"
#include "tandem/modules/policies.h"
#include "tandem/modules/recurrent.h"
#include "tandem/modules/sequential.h"
#include "tandem/modules/wrap.h"
#include "tandem/objectives/adam.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/objectives/value_estimators.h"

namespace {

class Recall {
 public:
  struct State {
    int64_t cue;
    int64_t steps;
  };

  explicit Recall(const tandem::Args& args)
      : length_(args.Get("length", 4, {.min = 2})) {}

  static tandem::EnvSpecs Specs() {
    return {.observation = tandem::Bounded(-1, 1, {1}),
            .action = tandem::Categorical(2)};
  }
  static State Reset(tandem::Rng& rng) {
    return {.cue = rng.Integer(0, 1), .steps = 0};
  }
  tandem::Outcome Step(State& state, int64_t action,
                       tandem::Rng& /*rng*/) const {
    const bool last = ++state.steps == length_;
    return {.reward = last && action == state.cue ? 1.0F : 0.0F,
            .terminated = last};
  }
  static void Observe(const State& state, std::span<float> out) {
    out[0] = state.steps == 0 ? 2 * static_cast<float>(state.cue) - 1 : 0;
  }

 private:
  int length_;
};

TANDEM_REGISTER_ENV("Recall-v0", Recall);

float ShareRecalled(const tandem::TensorDict& data) {
  return (data[{"next", "reward"}].sum() / data[{"next", "done"}].sum())
      .item<float>();
}

}  // namespace

// NOLINTNEXTLINE(bugprone-exception-escape): a misused tensor may abort.
int main() {
  at::manual_seed(0);
  const tandem::Model model = tandem::SharedActorCritic(
      tandem::Gru({.input_size = 1, .hidden_size = 16}),
      tandem::Sequential(
          {tandem::Wrap(tandem::Mlp(16, {}, 2), {"features"}, {"logits"}),
           tandem::SampleCategorical("logits", "action")}),
      tandem::Wrap(tandem::Mlp(16, {}, 1), {"features"}, {"state_value"}));
  const auto env = tandem::Transformed(
      tandem::MakeEnv("Recall-v0", {.batch = 64}), tandem::PrimersFor(model));
  std::cout << *model.policy << "\nrecalled at first: "
            << ShareRecalled(Rollout(env, model.policy, {.steps = 100}))
            << '\n';

  tandem::Collector collector(*env, model.policy, {.steps = 10});
  tandem::Adam adam(tandem::TensorDict()
                        .Set("policy", model.policy->Parameters())
                        .Set("value", model.value->Parameters()));
  for (int round = 0; round < 40; ++round) {
    tandem::TensorDict data = collector.Collect(tandem::Rng(round));
    Gae(*model.value, data);
    for (int epoch = 0; epoch < 4; ++epoch) {
      adam.ZeroGrad();
      // In sequence mode, gradients flow back through time to the cue.
      PpoLoss(*model.policy, *model.value, data, {},
              {.time = tandem::TimeMode::kSequence})["loss"]
          .backward();
      adam.Step(/*learning_rate=*/0.01);
    }
  }
  std::cout << "recalled in the end: "
            << ShareRecalled(
                   Rollout(env, model.policy,
                           {.steps = 100,
                            .actions = tandem::ActionMode::kDeterministic}))
            << '\n';
}
