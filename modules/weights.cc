#include "tandem/modules/weights.h"

#include <ATen/core/grad_mode.h>

#include <vector>

#include "tandem/tensordict/core/restore.h"
#include "tandem/tensordict/core/same_layout.h"
#include "tandem/tensordict/join.h"
#include "tandem/tensordict/value_ops.h"

namespace tandem {

TensorDict Weights(const TensorDictModule& module) {
  return TensorDict()
      .Set("parameters", module.Parameters())
      .Set("buffers", module.Buffers());
}

void LoadWeights(TensorDictModule& module, const TensorDict& weights) {
  internal::Restore(Weights(module), weights,
                    "the weights do not fit the module");
}

void LoadParameters(TensorDictModule& module, const TensorDict& parameters) {
  internal::Restore(module.Parameters(), parameters,
                    "the parameters do not fit the module");
}

TensorDict StackWeights(const std::vector<ModulePtr>& modules) {
  TORCH_CHECK(!modules.empty(), "there are no modules to stack");
  std::vector<TensorDict> weights;
  for (const ModulePtr& module : modules) {
    TORCH_CHECK(module != nullptr, "cannot stack a null module");
    weights.push_back(Weights(*module));
    internal::CheckSameLayout(
        weights.back(), weights.front(),
        c10::str("module ", weights.size() - 1, " differs from the first"));
  }
  const at::NoGradGuard no_grad;
  TensorDict stacked = Stack(weights);
  for (const auto& [key, tensor] : weights.front().Leaves()) {
    stacked.Set(key, stacked.Get(key).detach().set_requires_grad(
                         tensor.requires_grad()));
  }
  return stacked;
}

}  // namespace tandem
