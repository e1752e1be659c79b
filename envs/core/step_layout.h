// The containers of one step, as an environment's specs shape them.

#ifndef TANDEM_ENVS_CORE_STEP_LAYOUT_H_
#define TANDEM_ENVS_CORE_STEP_LAYOUT_H_

#include <ATen/ops/where.h>
#include <ATen/ops/zeros.h>

#include <cstdint>
#include <initializer_list>
#include <string>
#include <vector>

#include "tandem/specs/env_specs.h"
#include "tandem/tensordict/layout/layout.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

inline std::vector<Key> KeysOf(std::initializer_list<Composite> parts) {
  std::vector<Key> keys;
  for (const Composite& part : parts) {
    for (const auto& [key, spec] : part.Leaves()) keys.push_back(key);
  }
  return keys;
}

// And none is stacked.
inline bool AreOnCpu(const EnvSpecs& specs) {
  for (const Composite& part : std::initializer_list<Composite>{
           specs.observation, specs.action, specs.reward, specs.done}) {
    if (part.is_stacked()) return false;
    for (const auto& [key, spec] : part.Leaves()) {
      if (!spec.device().is_cpu()) return false;
    }
  }
  return true;
}

struct FlagKeys {
  Key done;
  Key terminated;
  Key truncated;
};

// For each level that has all three.
inline std::vector<FlagKeys> FlagLevels(const Composite& flags) {
  std::vector<FlagKeys> levels;
  for (const auto& [key, spec] : flags.Leaves()) {
    const auto beside = [&](const char* name) {
      std::vector<std::string> names(key.names().begin(), key.names().end());
      names.back() = name;
      return Key(names);
    };
    const FlagKeys level = {key, beside("terminated"), beside("truncated")};
    if (key == beside("done") && flags.Has(level.terminated) &&
        flags.Has(level.truncated)) {
      levels.push_back(level);
    }
  }
  return levels;
}

// The shape of `mask` is the start of the others'.
inline at::Tensor WhereRows(const at::Tensor& mask, const at::Tensor& chosen,
                            const at::Tensor& other) {
  std::vector<int64_t> shape = mask.sizes().vec();
  shape.resize(chosen.dim(), 1);
  return at::where(mask.to(chosen.device()).reshape(shape), chosen, other);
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

// Zeros for so many steps, each laid out as `step`, with time first.
inline TensorDict ZeroSteps(const TensorDict& step, int64_t steps) {
  return step.Apply(
      [steps](const at::Tensor& leaf) {
        return at::zeros(ReplacePrefix(leaf.sizes(), 0, {steps}),
                         leaf.options());
      },
      ReplacePrefix(step.batch_size(), 0, {steps}));
}

// The same for every entry of an environment's step.
inline TensorDict StepBuffers(const EnvSpecs& specs, int64_t steps) {
  return ZeroSteps(
      ZeroRoot(specs).Update(specs.action.Zero()).Set("next", ZeroNext(specs)),
      steps);
}

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_CORE_STEP_LAYOUT_H_
