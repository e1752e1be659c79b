#include "tandem/specs/env_specs.h"

#include "tandem/tensordict/layout/layout.h"

namespace tandem {

Composite internal::FlagSpecs() {
  const Spec flag = Categorical(2, {1}, at::kBool);
  return {{"done", flag}, {"terminated", flag}, {"truncated", flag}};
}

EnvSpecs Batched(const EnvSpecs& single, int64_t batch, at::Device device) {
  TORCH_CHECK(batch > 0, "a batch needs at least one environment, not ", batch);
  const auto batched = [&](const Composite& part) {
    return part.Expand(internal::ReplacePrefix(part.shape(), 0, {batch}))
        .To(device);
  };
  return {.observation = batched(single.observation),
          .action = batched(single.action),
          .reward = batched(single.reward),
          .done = batched(single.done),
          .action_masks = single.action_masks};
}

}  // namespace tandem
