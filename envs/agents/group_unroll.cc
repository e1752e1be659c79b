#include "tandem/envs/agents/group_unroll.h"

#include "tandem/specs/step_keys.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {

Key InUnroll(const std::string& group, const Key& key) {
  const Key level = {kGroups, group};
  if (key == Key("next")) return Next(level);
  const std::optional<Key> successor = WithinNext(key);
  return successor ? Next(level / *successor) : level / key;
}

void AddToUnroll(const std::string& group, const TensorDict& turns,
                 TensorDict& unroll) {
  const int64_t games = unroll.batch_size().front();
  for (const auto& [key, leaf] : turns.Leaves()) {
    unroll.Set(
        InUnroll(group, key),
        leaf.unflatten(1, {games, leaf.size(1) / games}).transpose(0, 1));
  }
}

TensorDict RolloutOfGroup(const std::string& group, const TensorDict& unroll) {
  const Key level = {kGroups, group};
  const TensorDict all = unroll.GetNested(level).ShallowCopy().Set(
      "next", unroll.GetNested(Next(level)));
  const at::IntArrayRef size = all[Next("done")].sizes();
  return all.Apply(
      [](const at::Tensor& leaf) {
        return leaf.transpose(1, 2).flatten(0, 1).contiguous();
      },
      {size[0] * size[2], size[1]});
}

}  // namespace tandem::internal
