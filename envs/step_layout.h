// The containers of one step, as an environment's specs shape them.

#ifndef TANDEM_ENVS_STEP_LAYOUT_H_
#define TANDEM_ENVS_STEP_LAYOUT_H_

#include <initializer_list>
#include <vector>

#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline std::vector<Key> KeysOf(std::initializer_list<Composite> parts) {
  std::vector<Key> keys;
  for (const Composite& part : parts) {
    for (const auto& [key, spec] : part.Leaves()) keys.push_back(key);
  }
  return keys;
}

// What a policy sees: the observation and the flags.
inline TensorDict ZeroRoot(const EnvSpecs& specs) {
  return specs.observation.Zero().Update(specs.done.Zero());
}

inline TensorDict ZeroNext(const EnvSpecs& specs) {
  return specs.observation.Zero()
      .Update(specs.reward.Zero())
      .Update(specs.done.Zero());
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_STEP_LAYOUT_H_
