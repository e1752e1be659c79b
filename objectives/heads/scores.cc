#include "tandem/objectives/heads/scores.h"

#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/modules/operations/columns.h"
#include "tandem/objectives/heads/head.h"

namespace tandem::internal {

JointScore::JointScore(plan::Lowering& lowering, TensorDictModule& policy,
                       const TensorDict& batch, const Key& action) {
  std::vector<plan::Slot> log_probs;
  std::vector<plan::Slot> entropies;
  for (const auto& [module, scored] : ScorersOf(policy, batch, action)) {
    if (!scored) {
      lowering.Add(*module);
      continue;
    }
    const plan::Score score = lowering.AddScoring(*module, *scored);
    log_probs.push_back(
        OneForEachRow(lowering, score.log_prob, kActionLogProb));
    entropies.push_back(OneForEachRow(lowering, score.entropy, "entropy"));
  }
  log_prob =
      log_probs.size() == 1 ? log_probs[0] : EmitSum(lowering, log_probs);
  entropy = entropies.size() == 1 ? entropies[0] : EmitSum(lowering, entropies);
}

}  // namespace tandem::internal
