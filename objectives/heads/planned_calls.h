#ifndef TANDEM_OBJECTIVES_HEADS_PLANNED_CALLS_H_
#define TANDEM_OBJECTIVES_HEADS_PLANNED_CALLS_H_

#include <memory>
#include <vector>

#include "tandem/objectives/autograd_head.h"

namespace tandem::internal {

// The calls of modules that a loss's formula makes, each by a plan of its own.
//
// A planned call's outputs are leaves of autograd's graph. Once the loss has
// given them gradients, the calls go back through their plans, the last first,
// and each hands its inputs' gradients to autograd again. A call that no plan
// serves is an ordinary part of the graph. Not thread-safe.
class PlannedCalls {
 public:
  PlannedCalls();
  ~PlannedCalls();

  // For the next batch.
  ForwardPasses Begin();

  // As ForwardPasses::Run, or RunFrozen.
  TensorDict Run(TensorDictModule& module, const TensorDict& data,
                 const std::vector<Key>& outputs, const Context& context,
                 bool frozen);

  // Adds `weight` times the gradient of `loss` to those of the parameters.
  void Backward(const at::Tensor& loss, double weight);

  std::vector<GeneralPath> General() const;

 private:
  class Call;

  std::vector<std::unique_ptr<Call>> calls_;
  // Since Begin, in order.
  std::vector<Call*> made_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_PLANNED_CALLS_H_
