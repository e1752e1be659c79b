#include "tandem/envs/batched/joined_specs.h"

#include <algorithm>
#include <utility>
#include <variant>
#include <vector>

#include "tandem/specs/spec_ops.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

Spec JoinedLeaf(const Key& key, const std::vector<Composite>& parts,
                int64_t rows) {
  const Spec first = Index(parts.front()[key], {0});
  const auto repeats_first = [&](const Composite& part) {
    return part[key] == first.Expand(ReplacePrefix(first.shape(), 0,
                                                   {part.shape().front()}));
  };
  if (std::ranges::all_of(parts, repeats_first))
    return first.Expand(ReplacePrefix(first.shape(), 0, {rows}));

  std::vector<Spec> each;
  for (size_t worker = 0; worker < parts.size(); ++worker) {
    const Spec spec = parts[worker][key];
    TORCH_CHECK(spec.shape().slice(1) == first.shape() &&
                    spec.dtype() == first.dtype() &&
                    spec.device() == first.device(),
                "worker ", worker, " has ", key, " as ", spec,
                ", unlike worker 0, whose rows are ", first);
    for (int64_t row = 0; row < spec.shape().front(); ++row)
      each.push_back(Index(spec, {row}));
  }
  return Stack(each);
}

// Nested levels keep the batch dims that they have beyond the first.
Composite Levels(const Composite& model, int64_t rows) {
  Composite levels({}, ReplacePrefix(model.shape(), 1, {rows}), model.device());
  for (const auto& [name, value] : model.Entries()) {
    if (const auto* nested = std::get_if<Composite>(&value))
      levels.Set(name, Levels(*nested, rows));
  }
  return levels;
}

template <typename Part>
Composite Joined(const std::vector<EnvSpecs>& workers,
                 Part EnvSpecs::* member) {
  std::vector<Composite> parts;
  int64_t rows = 0;
  for (const EnvSpecs& specs : workers)
    rows += parts.emplace_back(specs.*member).shape().front();

  const auto leaves = parts.front().Leaves();
  for (size_t worker = 0; worker < parts.size(); ++worker) {
    const auto key_of = &std::pair<Key, Spec>::first;
    TORCH_CHECK(
        std::ranges::equal(parts[worker].Leaves(), leaves, {}, key_of, key_of),
        "worker ", worker,
        " has other keys than worker 0, or another order of them: ",
        parts[worker]);
  }
  Composite joined = Levels(parts.front(), rows);
  for (const auto& [key, spec] : leaves)
    joined.Set(key, JoinedLeaf(key, parts, rows));
  return joined;
}

}  // namespace

EnvSpecs JoinedSpecs(const std::vector<EnvSpecs>& workers) {
  return {.observation = Joined(workers, &EnvSpecs::observation),
          .action = Joined(workers, &EnvSpecs::action),
          .reward = Joined(workers, &EnvSpecs::reward),
          .done = Joined(workers, &EnvSpecs::done),
          .action_masks = workers.front().action_masks};
}

}  // namespace tandem::internal
