// Finds a policy's samplers, which together make one joint distribution.

#ifndef TANDEM_MODULES_CORE_SAMPLERS_H_
#define TANDEM_MODULES_CORE_SAMPLERS_H_

#include <optional>
#include <vector>

#include "tandem/modules/module.h"

namespace tandem::internal {

inline constexpr const char* kActionLogProb = "action_log_prob";

// The modules that do its work, in order, however its Sequentials nest.
std::vector<TensorDictModule*> LeavesOf(TensorDictModule& module);

// What one leaf draws. Only a wrapper has several actions.
struct Choice {
  size_t leaf;
  std::vector<Key> actions;
  Key log_prob;
};

// A sampler is one of Tandem's, or any module that writes "action_log_prob"
// beside "action" or beside one other key. Left out are one whose draw is
// written over, and a latent: a draw that leads to a last sampler of "action".
std::vector<Choice> ChoicesIn(const std::vector<TensorDictModule*>& leaves);

// Where the sum of their log-probabilities goes. There must be a choice.
Key JointLogProb(const std::vector<Choice>& choices);

// Those of all its choices.
std::vector<Key> SampledActions(TensorDictModule& policy);

// A leaf, and the batch's action that it scores if it is a sampler.
struct Scorer {
  TensorDictModule* module;
  std::optional<Key> action;
};

// How to score a batch's actions. A policy that ends with its only sampler, or
// has none that is known, scores `action` with its last leaf.
std::vector<Scorer> ScorersOf(TensorDictModule& policy, const TensorDict& batch,
                              const Key& action);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_CORE_SAMPLERS_H_
