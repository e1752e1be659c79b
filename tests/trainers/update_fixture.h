// A made-up round, and an algorithm's inputs for it.

#ifndef TANDEM_TESTS_TRAINERS_UPDATE_FIXTURE_H_
#define TANDEM_TESTS_TRAINERS_UPDATE_FIXTURE_H_

#include <ATen/Context.h>
#include <ATen/ops/rand.h>
#include <ATen/ops/randn.h>

#include <cstdint>
#include <string_view>

#include "tandem/distributed/collective/group.h"
#include "tandem/trainers/algorithm.h"

namespace tandem::test {

inline constexpr int64_t kEnvs = 3;
inline constexpr int64_t kSteps = 12;
inline constexpr int64_t kFrames = kEnvs * kSteps;

// One learner, whose environments show two numbers. `model` and `config` are
// the sections' options.
class Learning {
 public:
  Learning(std::string_view model_id, const Spec& action, const Args& model,
           const Args& config)
      : inputs_{.specs = Batched(
                    {.observation = Composite{{"observation", Unbounded({2})}},
                     .action = action},
                    kEnvs),
                .config = config,
                .learners = Learners(alone_),
                .unroll_length = kSteps,
                .own_envs = kEnvs,
                .fewest_envs = kEnvs,
                .decay_frames = 1000} {
    at::manual_seed(1);
    inputs_.model = MakeModel(model_id, inputs_.specs, model, Rng(1));
  }

  AlgorithmInputs& inputs() { return inputs_; }

  // Episodes are terminated and truncated at random. Recurrent states are
  // noise, so that a stored one differs from one that is reached.
  Round NextRound() {
    const auto chance = [](double p) {
      return at::rand({kEnvs, kSteps, 1}).lt(p);
    };
    const at::Tensor terminated = chance(0.1);
    const at::Tensor done = terminated.logical_or(chance(0.1));
    const at::Tensor now = at::randn({kEnvs, kSteps, 2});
    const at::Tensor next =
        at::randn({kEnvs, kSteps, 2}).where(done, now.roll(-1, 1));
    Rng rng(frames_);
    TensorDict rollout =
        inputs_.model.policy->state_spec().Rand(rng, {kEnvs, kSteps});
    rollout.Set("observation", now)
        .Set("action", inputs_.specs.action["action"]
                           .Rand(rng, {kSteps})
                           .transpose(0, 1)
                           .contiguous())
        .Set("is_init", done.roll(1, 1))
        .Set({"next", "observation"}, next)
        .Set({"next", "is_init"}, chance(0))
        .Set({"next", "reward"}, at::randn({kEnvs, kSteps, 1}).add(1))
        .Set({"next", "terminated"}, terminated)
        .Set({"next", "done"}, done);
    frames_ += kFrames;
    return {rollout, frames_ - kFrames, frames_};
  }

 private:
  Group alone_;
  AlgorithmInputs inputs_;
  int64_t frames_ = 0;
};

// An entry of one step.
inline at::Tensor At(const TensorDict& rollout, const Key& key, int64_t env,
                     int64_t t) {
  const at::Tensor entry = rollout[key][env][t];
  return entry.is_floating_point() ? entry.to(at::kDouble) : entry;
}

inline bool Flag(const TensorDict& rollout, const char* name, int64_t env,
                 int64_t t) {
  return At(rollout, {"next", name}, env, t).item<bool>();
}

}  // namespace tandem::test

#endif  // TANDEM_TESTS_TRAINERS_UPDATE_FIXTURE_H_
