#ifndef TANDEM_OBJECTIVES_CORE_LOSS_PASS_H_
#define TANDEM_OBJECTIVES_CORE_LOSS_PASS_H_

#include <ATen/ops/full_like.h>

#include <functional>

#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// A loss on one batch, and the way to its gradient.
struct LossPass {
  TensorDict terms;
  // Adds `weight` times the gradient of the term "loss" to those of the
  // parameters. Call it at most once, and before the loss's next pass.
  std::function<void(double weight)> add_gradients;
};

inline LossPass ByAutograd(const TensorDict& terms) {
  return {terms, [loss = terms["loss"]](double weight) {
            loss.backward(at::full_like(loss, weight));
          }};
}

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_LOSS_PASS_H_
