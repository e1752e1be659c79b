// Environments whose data a test can predict. Each is also registered under its
// class's name.

#ifndef TANDEM_TESTS_SUPPORT_MOCK_ENVS_H_
#define TANDEM_TESTS_SUPPORT_MOCK_ENVS_H_

#include <cstdint>
#include <optional>
#include <span>

#include "tandem/base/args.h"
#include "tandem/envs/env.h"
#include "tandem/envs/plain_env.h"

namespace tandem::test {

// A plain environment: walk left (0) or right (1), from a random start below 2
// to `length`.
class Corridor {
 public:
  struct State {
    float position;
  };

  explicit Corridor(const Args& args)
      : length_(args.Get("length", 5.0F, {.min = 2})) {}

  EnvSpecs Specs() const;
  static State Reset(Rng& rng) { return {rng.Uniform(0, 2)}; }
  Outcome Step(State& state, int64_t action, Rng& rng) const;
  static void Observe(const State& state, std::span<float> out) {
    out[0] = state.position;
  }

 private:
  float length_;
};

// A general environment, on any device. "observation" counts the episode's
// steps, and row i terminates after i + 2. {"sensor", "noise"} is random, and
// the reward is the action. With the option snapshots=false it cannot be saved.
class Counter final : public Env {
 public:
  Counter(const Args& args, int64_t batch, at::Device device);

  std::optional<EnvSnapshot> Save() const override;
  void Load(const EnvSnapshot& snapshot) override;

 private:
  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override;
  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override;
  void Observe(TensorDict& out, const Context& context) const;

  bool snapshots_;
  at::Tensor count_;  // [batch, 1]
};

}  // namespace tandem::test

#endif  // TANDEM_TESTS_SUPPORT_MOCK_ENVS_H_
