// The C++ side of test_simulators.py:
//
//   env_bridge ID ROWS STEPS OUT
//
// Saves a rollout of a plain environment, with the bytes of each row's state
// before each step as "state", and the specs' bounds. Odd rows push along their
// last observation, which solves the tasks that random actions do not.

#include <iostream>
#include <memory>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "tandem/base/status.h"
#include "tandem/envs/registry.h"
#include "tandem/tensordict/files.h"
#include "tandem/tensordict/join.h"

namespace tandem {
namespace {

TensorDict Record(const std::string& id, int64_t rows, int64_t steps) {
  const std::unique_ptr<Env> env = MakeEnv(id, {.batch = rows});
  const Spec actions = env->specs().action["action"];
  const Spec observations = env->specs().observation["observation"];
  Rng rng(0);
  const Context context = {.rng = &rng};
  std::vector<TensorDict> recorded;
  TensorDict step = env->Reset(context);
  for (int64_t t = 0; t < steps; ++t) {
    env->RandomAction(step, context);
    for (int64_t row = 1; row < rows; row += 2) {
      step["action"][row].copy_(step["observation"][row][-1].item<float>() > 0
                                    ? actions.high()[row]
                                    : actions.low()[row]);
    }
    step.Set("state", env->Save().value_or(EnvSnapshot()).state["states"]);
    recorded.push_back(env->Step(step, context));
    step = env->Advance(step, context);
  }
  return {{{"steps", Stack(recorded, 1)},
           {"low", observations.low()[0]},
           {"high", observations.high()[0]},
           {"action_low", actions.low()[0]},
           {"action_high", actions.high()[0]}},
          {}};
}

}  // namespace
}  // namespace tandem

// NOLINTNEXTLINE(bugprone-exception-escape): only if memory has run out.
int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const absl::Status status = tandem::internal::Catching([&] {
    return Save(tandem::Record(words.at(1), std::stoll(words.at(2)),
                               std::stoll(words.at(3))),
                words.at(4));
  });
  std::cerr << status.message();
  return status.ok() ? 0 : 1;
}
