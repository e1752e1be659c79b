#include "tandem/modules/weights.h"

#include <ATen/core/grad_mode.h>

#include "tandem/tensordict/same_layout.h"

namespace tandem {

TensorDict Weights(const TensorDictModule& module) {
  return TensorDict()
      .Set("parameters", module.Parameters())
      .Set("buffers", module.Buffers());
}

void LoadWeights(TensorDictModule& module, const TensorDict& weights) {
  const at::NoGradGuard no_grad;
  TensorDict own = Weights(module);
  internal::CheckSameLayout(weights, own, "the weights do not fit the module");
  own.UpdateInPlace(weights);
}

}  // namespace tandem
