// The easy way to write an environment: describe one instance, and Tandem
// batches and snapshots it.
//
//   class Corridor {
//    public:
//     // Trivially copyable, and all that ever changes.
//     struct State { float position; };
//
//     tandem::EnvSpecs Specs() const;  // Of one instance.
//     State Reset(tandem::Rng& rng) const;
//     tandem::Outcome Step(State& state, int64_t action, tandem::Rng&) const;
//     void Observe(const State& state, std::span<float> zeros) const;
//
//     // Optional: options, a time limit, and a version of State's layout.
//     explicit Corridor(const tandem::Args& args);
//     static constexpr int64_t kMaxEpisodeSteps = 200;
//     static constexpr int64_t kStateVersion = 2;
//     // Optional: numbers for the user after each step; see info.h.
//     void Report(const State& state, tandem::Info& info) const;
//   };
//
// The observation is one float32 tensor. The action is Categorical(n), or one
// float32 tensor, which Step takes as std::span<const float>, clipped to its
// bounds. Every such environment also has the option max_episode_steps, where 0
// means no limit.

#ifndef TANDEM_ENVS_PLAIN_ENV_H_
#define TANDEM_ENVS_PLAIN_ENV_H_

#include <concepts>
#include <cstdint>
#include <cstring>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "tandem/base/args.h"
#include "tandem/base/rng.h"
#include "tandem/envs/core/plain_batch.h"
#include "tandem/envs/info.h"

namespace tandem {

struct Outcome {
  float reward = 0;
  bool terminated = false;  // A terminal state: no bootstrap.
  // A truncation, as at a time limit: the value is bootstrapped.
  bool truncated = false;
};

namespace internal {

template <typename Simulator>
Simulator MakePlain(const Args& args) {
  if constexpr (std::constructible_from<Simulator, const Args&>) {
    return Simulator(args);
  } else {
    return Simulator();
  }
}

template <typename Simulator>
PlainState PlainStateOf(const Args& args) {
  using State = Simulator::State;
  static_assert(
      std::is_trivially_copyable_v<State>,
      "State is saved byte for byte, so it must be trivially copyable");
  PlainState state = {
      .size = sizeof(State), .version = 1, .max_episode_steps = 0};
  if constexpr (requires { Simulator::kStateVersion; })
    state.version = Simulator::kStateVersion;
  if constexpr (requires { Simulator::kMaxEpisodeSteps; })
    state.max_episode_steps = Simulator::kMaxEpisodeSteps;
  state.max_episode_steps =
      args.Get("max_episode_steps", state.max_episode_steps, {.min = 0});
  return state;
}

}  // namespace internal

template <typename Simulator>
class PlainEnv final : public internal::PlainBatch {
 public:
  PlainEnv(const Args& args, int64_t batch, at::Device device = at::kCPU)
      : PlainEnv(internal::MakePlain<Simulator>(args), args, batch, device) {}

 private:
  using State = Simulator::State;

  static constexpr bool kDiscrete =
      requires(const Simulator& simulator, State& state, Rng& rng) {
        simulator.Step(state, int64_t{0}, rng);
      };

  PlainEnv(Simulator simulator, const Args& args, int64_t batch,
           at::Device device)
      : PlainBatch(simulator.Specs(), batch, device,
                   {kDiscrete, internal::PlainStateOf<Simulator>(args)}),
        simulator_(std::move(simulator)),
        states_(batch) {}

  void ResetRows(const bool* mask, float* observation,
                 const RowStreams& streams) override {
    const size_t size = observation_size();
    for (size_t i = 0; i < states_.size(); ++i) {
      if (!mask[i]) continue;
      Rng own = streams[i];
      states_[i] = simulator_.Reset(own);
      simulator_.Observe(states_[i], std::span(observation + i * size, size));
    }
  }

  void StepRows(const Rows& rows, const RowStreams& streams) override {
    const size_t size = observation_size();
    for (size_t i = 0; i < states_.size(); ++i) {
      Rng own = streams[i];
      Outcome outcome;
      if constexpr (kDiscrete) {
        outcome = simulator_.Step(states_[i], rows.indices[i], own);
      } else {
        outcome = simulator_.Step(
            states_[i],
            std::span(rows.controls + i * action_size(), action_size()), own);
      }
      rows.reward[i] = outcome.reward;
      rows.terminated[i] = outcome.terminated;
      rows.truncated[i] = outcome.truncated;
    }
    // Apart, or each would wait for the end of its step.
    for (size_t i = 0; i < states_.size(); ++i) {
      simulator_.Observe(states_[i],
                         std::span(rows.observation + i * size, size));
    }
  }

  void ReportRows([[maybe_unused]] const Context& context) const override {
    if constexpr (requires(const State& state, Info& info) {
                    simulator_.Report(state, info);
                  }) {
      for (int64_t row = 0; const State& state : states_) {
        Info info(context, row++);
        simulator_.Report(state, info);
      }
    }
  }

  const void* States() const override { return states_.data(); }

  void SetStates(const void* bytes) override {
    std::memcpy(states_.data(), bytes, states_.size() * sizeof(State));
  }

  const Simulator simulator_;
  std::vector<State> states_;
};

}  // namespace tandem

#endif  // TANDEM_ENVS_PLAIN_ENV_H_
