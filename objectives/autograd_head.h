// AutogradHead: a LossHead for a custom loss. You write the loss in ATen.
// Autograd differentiates only that formula, while the networks run on Tandem's
// kernels:
//
//   AutogradHead([&](const TensorDict& batch, ForwardPasses& passes,
//                    const Context& context) {
//     TensorDict own = passes.Run(critic, batch, {"value"}, context);
//     at::Tensor errors = own["value"].sub(batch["value_target"]).squeeze(-1);
//     return TensorDict().Set("loss", BatchMean(errors.square(), batch));
//   })

#ifndef TANDEM_OBJECTIVES_AUTOGRAD_HEAD_H_
#define TANDEM_OBJECTIVES_AUTOGRAD_HEAD_H_

#include <functional>
#include <memory>
#include <vector>

#include "tandem/objectives/keys.h"
#include "tandem/objectives/loss_head.h"

namespace tandem {

namespace internal {
class PlannedCalls;
}  // namespace internal

// Runs the forward passes of a LossFormula. The modules must outlive the head.
class ForwardPasses {
 public:
  // Returns a new container with `outputs`, a subset of the module's out-keys.
  // Outside a NoGradGuard, their gradients flow to the module's parameters and
  // to any input that requires one. They support only the head's own backward
  // pass, so a loss with second derivatives must call the module's Forward
  // instead.
  TensorDict Run(TensorDictModule& module, const TensorDict& data,
                 const std::vector<Key>& outputs, const Context& context);

  // As Run, but gradients flow only to the inputs, as for a critic in its
  // actor's loss.
  TensorDict RunFrozen(TensorDictModule& module, const TensorDict& data,
                       const std::vector<Key>& outputs, const Context& context);

 private:
  friend class internal::PlannedCalls;
  explicit ForwardPasses(internal::PlannedCalls& calls) : calls_(calls) {}

  internal::PlannedCalls& calls_;
};

// Returns the scalar "loss", and any other terms to log.
//
// On a GPU, a GradientStep captures the formula in a CUDA graph, and stops
// calling it. So it must take the same branches each time, and read no tensor's
// values on the host. A number that changes between steps must be a device
// tensor that you update in place. For noise, use a module or a Distribution
// with the context's generator.
using LossFormula = std::function<TensorDict(
    const TensorDict& batch, ForwardPasses& passes, const Context& context)>;

std::unique_ptr<LossHead> AutogradHead(LossFormula formula);

// The mean of `losses`, which has the batch's shape. It applies the importance
// weights under "weight", if any, and leaves out padding.
at::Tensor BatchMean(const at::Tensor& losses, const TensorDict& batch,
                     const ObjectiveKeys& keys = {});

// reward + gamma^n * future for each transition, or the reward alone if it
// terminated. n is 1, or comes from NStepTransitions. `future` and the result
// have the batch's shape.
at::Tensor TdTarget(const TensorDict& batch, const at::Tensor& future,
                    double gamma, const ObjectiveKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_AUTOGRAD_HEAD_H_
