// A head for a loss of your own. You write it in ATen, and autograd
// differentiates only that formula, while the networks run on the kernels:
//
//   AutogradHead([&](const TensorDict& batch, Passes& passes,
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

// How a formula calls its modules, which must outlive the head.
class Passes {
 public:
  // A new container with `outputs`, which are some of the module's out-keys.
  // Unless a NoGradGuard is in force, their gradients flow to the module's
  // parameters, and to any input that has one. They take part only in the
  // head's own backward pass, so a loss that differentiates twice calls Forward
  // instead.
  TensorDict Run(TensorDictModule& module, const TensorDict& data,
                 const std::vector<Key>& outputs, const Context& context);

  // Likewise, but only to the inputs: for a critic in its actor's loss.
  TensorDict RunFrozen(TensorDictModule& module, const TensorDict& data,
                       const std::vector<Key>& outputs, const Context& context);

 private:
  friend class internal::PlannedCalls;
  explicit Passes(internal::PlannedCalls& calls) : calls_(calls) {}

  internal::PlannedCalls& calls_;
};

// Returns "loss", without dims, and any other terms.
//
// On a GPU a GradientStep captures it, and then replays its operators without
// calling it. So it must take the same branches each time, and read no tensor's
// values on the host. A number that changes between steps must be a tensor on
// the device, which you change in place. For noise, use a module or a
// Distribution with the context's stream.
using LossFormula = std::function<TensorDict(
    const TensorDict& batch, Passes& passes, const Context& context)>;

std::unique_ptr<LossHead> AutogradHead(LossFormula formula);

// The mean of `losses`, which have the batch's shape. It is by "weight" if the
// batch has that, and leaves out any padding.
at::Tensor BatchMean(const at::Tensor& losses, const TensorDict& batch,
                     const ObjectiveKeys& keys = {});

// The TD target of each transition, of one step or from NStepTransitions: its
// reward plus the discounted `future`, which a terminated step has none of.
// Both have the batch's shape.
at::Tensor TdTarget(const TensorDict& batch, const at::Tensor& future,
                    double gamma, const ObjectiveKeys& keys = {});

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_AUTOGRAD_HEAD_H_
