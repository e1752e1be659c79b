#include "tandem/modules/core/samplers.h"

#include <algorithm>
#include <optional>
#include <vector>

#include "tandem/specs/step_keys.h"

namespace tandem::internal {
namespace {

std::optional<Choice> ChoiceOf(TensorDictModule& module, size_t leaf) {
  const ModuleParts& parts = PartsOf(module);
  const std::vector<Key>& written = module.out_keys();
  if (parts.wraps) {
    TensorDictModule& inner = *parts.modules.front().second;
    const std::vector<Choice> choices = ChoicesIn(LeavesOf(inner));
    if (choices.empty()) return std::nullopt;
    return Choice{leaf, SampledActions(inner), JointLogProb(choices)};
  }
  if (!parts.actions.empty())
    return Choice{leaf, parts.actions, written.back()};
  if (!Has(written, kActionLogProb)) return std::nullopt;
  if (Has(written, "action")) return Choice{leaf, {"action"}, kActionLogProb};
  if (written.size() != 2) return std::nullopt;
  return Choice{leaf,
                {written[written[0] == Key(kActionLogProb) ? 1 : 0]},
                kActionLogProb};
}

// Whether a leaf after the choice's and before `end` has its action among
// `keys`.
bool IsTouched(const Choice& choice,
               const std::vector<TensorDictModule*>& leaves, size_t end,
               const std::vector<Key>& (TensorDictModule::*keys)() const) {
  for (size_t leaf = choice.leaf + 1; leaf < end; ++leaf) {
    for (const Key& action : choice.actions) {
      if (Has((leaves[leaf]->*keys)(), action)) return true;
    }
  }
  return false;
}

}  // namespace

std::vector<TensorDictModule*> LeavesOf(TensorDictModule& module) {
  if (!PartsOf(module).sequential) return {&module};
  std::vector<TensorDictModule*> leaves;
  for (const auto& [name, part] : PartsOf(module).modules) {
    const std::vector<TensorDictModule*> own = LeavesOf(*part);
    leaves.insert(leaves.end(), own.begin(), own.end());
  }
  return leaves;
}

std::vector<Choice> ChoicesIn(const std::vector<TensorDictModule*>& leaves) {
  std::vector<Choice> choices;
  for (size_t leaf = 0; leaf < leaves.size(); ++leaf) {
    const std::optional<Choice> choice = ChoiceOf(*leaves[leaf], leaf);
    if (choice &&
        !IsTouched(*choice, leaves, leaves.size(), &TensorDictModule::out_keys))
      choices.push_back(*choice);
  }
  if (!choices.empty() && Has(choices.back().actions, "action")) {
    std::erase_if(
        choices, [&, end = choices.back().leaf + 1](const Choice& choice) {
          return IsTouched(choice, leaves, end, &TensorDictModule::in_keys);
        });
  }
  return choices;
}

Key JointLogProb(const std::vector<Choice>& choices) {
  const Key& first = choices.front().log_prob;
  return std::ranges::count(choices, first, &Choice::log_prob) ==
                 std::ssize(choices)
             ? first
             : kActionLogProb;
}

std::vector<Key> SampledActions(TensorDictModule& policy) {
  std::vector<Key> actions;
  for (const Choice& choice : ChoicesIn(LeavesOf(policy)))
    actions.insert(actions.end(), choice.actions.begin(), choice.actions.end());
  return actions;
}

std::vector<Scorer> ScorersOf(TensorDictModule& policy, const TensorDict& batch,
                              const Key& action) {
  const std::vector<TensorDictModule*> leaves = LeavesOf(policy);
  std::vector<Scorer> scorers;
  scorers.reserve(leaves.size());
  for (TensorDictModule* leaf : leaves) scorers.push_back({leaf});
  const std::vector<Choice> choices = ChoicesIn(leaves);
  for (const Choice& choice : choices) {
    TORCH_CHECK(choice.actions.size() == 1, "cannot score the actions of ",
                leaves[choice.leaf]->name(),
                ", which wraps several samplers; wrap each by itself");
    scorers[choice.leaf].action = choice.actions.front();
  }
  const std::optional<TensorDict::Value> given = batch.Find(action);
  if (choices.empty() || (choices.front().leaf + 1 == leaves.size() && given &&
                          given->tensor() != nullptr)) {
    scorers.back().action = action;
  }
  return scorers;
}

}  // namespace tandem::internal
