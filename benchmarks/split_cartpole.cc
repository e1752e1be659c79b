// The tandem program with one more environment, which derives from Env as a
// user's would: CartPole with a Dict observation (form=dict), or with a mask
// (form=mask).

#include <algorithm>
#include <array>
#include <cstdint>
#include <vector>

#include "tandem/envs/classic/cartpole.h"
#include "tandem/envs/env.h"
#include "tandem/envs/registry.h"

namespace tandem::internal {
namespace {

class SplitCartPole final : public Env {
 public:
  SplitCartPole(const Args& args, int64_t batch, at::Device device)
      : Env(Batched(SpecsOf(args), batch, device)),
        masked_(!specs().action_masks.empty()),
        states_(batch),
        steps_(batch) {}

 private:
  static EnvSpecs SpecsOf(const Args& args) {
    EnvSpecs specs = CartPole::Specs();
    if (args.Choose("form", {"dict", "mask"}) == "dict") {
      specs.observation =
          Composite{{"cart", Unbounded({2})}, {"pole", Unbounded({2})}};
    } else {
      specs.observation.Set("action_mask", Binary(2, {}, at::kBool));
      specs.action_masks = {{"action", "action_mask"}};
    }
    return specs;
  }

  void DoReset(const at::Tensor& mask, TensorDict& observation,
               const Context& context) override {
    const RowStreams streams = context.NewRowStreams();
    const auto starts = mask.accessor<bool, 1>();
    for (int64_t row = 0; row < std::ssize(states_); ++row) {
      if (!starts[row]) continue;
      Rng rng = streams[row];
      states_[row] = CartPole::Reset(rng);
      steps_[row] = 0;
    }
    Observe(observation);
  }

  void DoStep(const TensorDict& input, TensorDict& next,
              const Context& context) override {
    const auto* actions = input["action"].const_data_ptr<int64_t>();
    auto* rewards = next["reward"].data_ptr<float>();
    auto* terminated = next["terminated"].data_ptr<bool>();
    auto* truncated = next["truncated"].data_ptr<bool>();
    Rng unused = context.NewStream();
    for (size_t row = 0; row < states_.size(); ++row) {
      const Outcome outcome =
          CartPole::Step(states_[row], actions[row], unused);
      rewards[row] = outcome.reward;
      terminated[row] = outcome.terminated;
      truncated[row] = ++steps_[row] >= CartPole::kMaxEpisodeSteps;
    }
    Observe(next);
  }

  void Observe(TensorDict& out) const {
    auto* first = out[masked_ ? "observation" : "cart"].data_ptr<float>();
    float* second = masked_ ? first : out["pole"].data_ptr<float>();
    // NOLINTNEXTLINE(misc-const-correctness): it is written through.
    bool* allowed = masked_ ? out["action_mask"].data_ptr<bool>() : nullptr;
    for (const CartPole::State& state : states_) {
      std::array<float, 4> all = {};
      CartPole::Observe(state, all);
      first = std::copy_n(all.begin(), masked_ ? 4 : 2, first);
      if (masked_) {
        // It may not push further out.
        *allowed++ = state.position > -2;
        *allowed++ = state.position < 2;
      } else {
        second = std::copy_n(all.begin() + 2, 2, second);
      }
    }
  }

  bool masked_;
  std::vector<CartPole::State> states_;
  std::vector<int64_t> steps_;
};

TANDEM_REGISTER_ENV("SplitCartPole", SplitCartPole);

}  // namespace
}  // namespace tandem::internal
