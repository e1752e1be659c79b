#include "tandem/specs/env_specs.h"

#include <algorithm>
#include <utility>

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
          .action_masks = single.action_masks,
          .provenance = single.provenance};
}

bool internal::IsMask(const Key& key, const EnvSpecs& specs) {
  return std::ranges::count(specs.action_masks, key,
                            &std::pair<Key, Key>::second) > 0;
}

bool internal::IsRaw(const Key& key, const EnvSpecs& specs) {
  return key.names().front() == "raw" && !specs.provenance.IsOwn(key);
}

bool internal::IsBookkeeping(const Key& key, const EnvSpecs& specs) {
  const bool named = key == Key("is_init") || key == Key("step_count") ||
                     key == Key("episode_reward");
  return IsRaw(key, specs) || (named && !specs.provenance.IsOwn(key));
}

}  // namespace tandem
