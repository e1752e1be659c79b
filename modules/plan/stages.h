// Recognises models that are made of Tandem's own modules, for code that does
// their work without libtorch.

#ifndef TANDEM_MODULES_PLAN_STAGES_H_
#define TANDEM_MODULES_PLAN_STAGES_H_

#include <cstdint>
#include <vector>

#include "tandem/kernels/normal.h"
#include "tandem/modules/module.h"
#include "tandem/modules/plan/fused_mlp.h"
#include "tandem/modules/plan/stock.h"

namespace tandem::internal {

// A module's parts, in the order in which they run, however its Sequentials
// nest. The module must outlive this.
class Stages {
 public:
  explicit Stages(const TensorDictModule& module);

  // Passes the next part and returns it, if it is of this kind and reads these
  // keys, or any if none is given. Otherwise null.
  const TensorDictModule* Take(Stock kind,
                               const std::vector<Key>& in_keys = {});

  bool done() const { return next_ == stages_.size(); }

 private:
  void Add(const TensorDictModule& module);

  std::vector<const TensorDictModule*> stages_;
  size_t next_ = 0;
};

// Requires Stock::kMlp.
const MlpLayers& LayersOf(const TensorDictModule& stage);

// Requires Stock::kTanhNormal. One for each element of the action, or none if
// its spec is no float32 vector on the CPU.
std::vector<kernels::Squash> SquashesOf(const TensorDictModule& stage);

// Requires Stock::kLearnedScale. Null unless its parameter is so many plain
// floats.
const float* LogScalesOf(const TensorDictModule& stage, int64_t size);

}  // namespace tandem::internal

#endif  // TANDEM_MODULES_PLAN_STAGES_H_
