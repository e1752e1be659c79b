#include "tandem/modules/models/combinations.h"

#include <ATen/ops/arange.h>
#include <ATen/ops/cat.h>
#include <ATen/ops/stack.h>

#include <algorithm>
#include <cstdint>
#include <optional>
#include <utility>
#include <vector>

#include "absl/strings/str_cat.h"
#include "tandem/accelerator/host_values.h"
#include "tandem/base/args.h"
#include "tandem/modules/exploration.h"
#include "tandem/modules/models/actions.h"
#include "tandem/modules/q_values.h"
#include "tandem/tensordict/layout/layout.h"

namespace tandem::internal {
namespace {

// For each combination, the index of each element of each leaf. The last
// element changes fastest.
at::Tensor CombinationTable(const std::vector<ActionLeaf>& leaves,
                            int64_t count) {
  std::vector<at::Tensor> columns;
  int64_t period = count;
  for (const ActionLeaf& leaf : leaves) {
    for (const int64_t values : leaf.form.counts()) {
      period /= values;
      columns.push_back(
          at::arange(count, at::kLong).floor_divide(period).remainder(values));
    }
  }
  return at::stack(columns, 1);
}

const char* HasNoKernel(TensorDictModule& /*self*/,
                        plan::Lowering& /*lowering*/) {
  return "it has no kernel";
}

ModulePtr JoinMasks(const EnvSpecs& specs,
                    const std::vector<ActionLeaf>& leaves,
                    const at::Tensor& table, const Key& joint) {
  std::vector<Key> masks;
  // For each combination, its places in the masks when they lie side by side.
  std::vector<at::Tensor> places;
  std::vector<int64_t> widths;
  for (int64_t column = 0, start = 0; const ActionLeaf& leaf : leaves) {
    const int64_t first = start;
    for (const int64_t values : leaf.form.counts()) {
      if (leaf.mask) {
        places.push_back(
            table.select(1, column).add(std::exchange(start, start + values)));
      }
      ++column;
    }
    if (const std::optional<Key> mask = leaf.mask) {
      masks.push_back(*mask);
      widths.push_back(start - first);
    }
  }
  if (masks.empty()) return nullptr;
  const auto dims = std::ssize(specs.observation[masks[0]].shape()) - 1;
  const auto join = [widths, dims, all = at::stack(places, 1)](
                        const std::vector<at::Tensor>& inputs) {
    const at::IntArrayRef batch =
        inputs[0].sizes().slice(0, inputs[0].dim() - dims);
    std::vector<at::Tensor> flat;
    flat.reserve(widths.size());
    for (size_t i = 0; i < widths.size(); ++i) {
      flat.push_back(inputs[i].to(at::kBool).reshape(
          ReplacePrefix({widths[i]}, 0, batch)));
    }
    const at::Tensor allowed =
        at::cat(flat, -1)
            .index_select(-1, FromHost(all.flatten(), flat[0].device()))
            .unflatten(-1, all.sizes())
            .all(-1);
    // An episode's last masks may allow nothing.
    return std::vector{
        allowed.logical_or(allowed.any(-1, /*keepdim=*/true).logical_not())};
  };
  return FunctionLayer("JoinMasks", masks, {joint}, join, HasNoKernel);
}

}  // namespace

Combinations CombinationsOf(const EnvSpecs& specs) {
  const std::vector<ActionLeaf> leaves = ActionLeaves(specs);
  if (!std::ranges::all_of(leaves, [](const ActionLeaf& leaf) {
        return leaf.form.is_discrete();
      })) {
    throw ArgError(
        c10::str("a Q-network needs discrete actions, but the environment has ",
                 specs.action));
  }
  constexpr int64_t kMaxCombinations = 4096;
  if (const ActionLeaf& first = leaves.front();
      leaves.size() == 1 && IsIndex(first.form.spec()))
    return {first.form.spec().categories(), first.key, first.mask};
  int64_t count = 1;
  std::vector<Key> keys;
  for (const ActionLeaf& leaf : leaves) {
    keys.push_back(leaf.key);
    for (const int64_t values : leaf.form.counts()) {
      count *= values;
      if (count <= kMaxCombinations) continue;
      throw ArgError(absl::StrCat("the actions have more than ",
                                  kMaxCombinations,
                                  " combinations, each of which needs a value; "
                                  "ppo and impala take any number"));
    }
  }
  const at::Tensor table = CombinationTable(leaves, count);
  const auto decode = [leaves, table](const std::vector<at::Tensor>& inputs) {
    const at::Tensor rows =
        FromHost(table, inputs[0].device()).index({inputs[0]});
    std::vector<at::Tensor> actions;
    actions.reserve(leaves.size());
    for (int64_t first = 0; const ActionLeaf& leaf : leaves) {
      actions.push_back(
          leaf.form.FromVector(rows.narrow(-1, first, leaf.form.size())));
      first += leaf.form.size();
    }
    return actions;
  };
  const Key index = "action_index";
  const Key mask = "action_index_mask";
  const ModulePtr join = JoinMasks(specs, leaves, table, mask);
  return {count, index, join == nullptr ? std::nullopt : std::optional(mask),
          join,
          FunctionLayer("DecodeActions", {index}, keys, decode, HasNoKernel)};
}

ModulePtr GreedyPolicy(NamedParts values, const Combinations& actions,
                       double epsilon_spread) {
  values.emplace_back("masks", actions.join_masks);
  values.emplace_back(
      "greedy", GreedyAction(actions.count,
                             {.mask = actions.mask, .action = actions.index}));
  const ModulePtr explorer = EpsilonGreedy(Named(std::move(values)), 1,
                                           {.action = actions.index,
                                            .mask = actions.mask,
                                            .epsilon_spread = epsilon_spread});
  return actions.decode == nullptr
             ? explorer
             : Named({{"", explorer}, {"decode", actions.decode}});
}

}  // namespace tandem::internal
