#include "tandem/objectives/target_network.h"

#include <ATen/core/grad_mode.h>

#include "tandem/modules/weights.h"

namespace tandem {

TargetNetwork::TargetNetwork(const TensorDictModule& source)
    : module_(source.Clone()) {
  module_->SetTraining(false);
  const TensorDict originals = Weights(source);
  for (const auto& [key, own] : Weights(*module_).Leaves()) {
    pairs_.push_back({.own = own.set_requires_grad(false),
                      .source = originals.Get(key),
                      .is_parameter = key.names().front() == "parameters"});
  }
}

void TargetNetwork::SoftUpdate(double tau) {
  TORCH_CHECK(tau >= 0 && tau <= 1, "tau must lie from 0 to 1, but is ", tau);
  const at::NoGradGuard no_grad;
  for (const auto& [own, source, is_parameter] : pairs_) {
    if (is_parameter && tau < 1) {
      own.lerp_(source, tau);
    } else {
      own.copy_(source);
    }
  }
}

}  // namespace tandem
