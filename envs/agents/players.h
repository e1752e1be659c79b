#ifndef TANDEM_ENVS_AGENTS_PLAYERS_H_
#define TANDEM_ENVS_AGENTS_PLAYERS_H_

#include <cstdint>
#include <map>
#include <memory>
#include <vector>

#include "tandem/envs/agents/row_copier.h"
#include "tandem/modules/module.h"
#include "tandem/modules/plan/inference.h"

namespace tandem::internal {

// Runs a policy, or others with the same inputs and outputs, on some rows of a
// container. Not thread-safe.
class Players {
 public:
  // One row for each of `root`, with all that `policy` reads there and writes,
  // on the CPU. `root` needs values that the policy can take.
  static TensorDict LayoutFor(TensorDictModule& policy, const TensorDict& root);

  // Run reads `turn`, and writes those outputs that it has.
  Players(const ModulePtr& policy, TensorDict layout, const TensorDict& turn);

  // The weights may have changed.
  void Start();
  void Run(const ModulePtr& policy, RowCopier::Rows rows,
           const Context& context);

  const std::vector<GeneralPath>& general() const { return general_; }

 private:
  RowInference& InferenceOf(const ModulePtr& policy);

  // The rows of one call, side by side.
  TensorDict packed_;
  std::vector<int64_t> packed_rows_;
  RowCopier gather_;
  RowCopier scatter_;
  std::map<ModulePtr, std::unique_ptr<RowInference>> inferences_;
  std::vector<GeneralPath> general_;
};

}  // namespace tandem::internal

#endif  // TANDEM_ENVS_AGENTS_PLAYERS_H_
