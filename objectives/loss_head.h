// LossHead: a loss bound to its model, for a GradientStep. On a CPU it runs the
// networks on Tandem's kernels; docs/fast_path.md says which layers have one.

#ifndef TANDEM_OBJECTIVES_LOSS_HEAD_H_
#define TANDEM_OBJECTIVES_LOSS_HEAD_H_

#include <memory>
#include <vector>

#include "tandem/modules/module.h"
#include "tandem/objectives/dqn_loss.h"
#include "tandem/objectives/impala_loss.h"
#include "tandem/objectives/ppo_loss.h"
#include "tandem/objectives/sac_loss.h"

namespace tandem {

// A head is compiled for the layout of its first batch, and is fast for further
// batches with that layout. Not thread-safe.
class LossHead {
 public:
  virtual ~LossHead() = default;

  // Returns the loss's terms, and accumulates `weight` times the gradient of
  // "loss" in the parameters' gradients. The next call may overwrite the terms.
  virtual TensorDict Backward(const TensorDict& batch, const Context& context,
                              double weight) = 0;

  // Internal: the parts that Backward ran off the fast path.
  virtual std::vector<internal::GeneralPath> general() const { return {}; }
};

// The heads of PpoLoss and the others, with their terms. For a loss of your
// own, see autograd_head.h.
//
// Modules and options must outlive the head. Between two calls you may change
// `clip_epsilon` and `entropy_coef`; a captured step keeps the other options as
// they were.

// It runs on the kernels only if `normalize_advantage` is false. Minibatches
// can normalise the advantages instead.
std::unique_ptr<LossHead> PpoLossHead(TensorDictModule& policy,
                                      TensorDictModule& value,
                                      const PpoLossOptions* options);

// Its terms also have each step's "value_target" and "value_error".
std::unique_ptr<LossHead> ImpalaLossHead(TensorDictModule& policy,
                                         TensorDictModule& value,
                                         const ImpalaLossOptions* options);

std::unique_ptr<LossHead> DqnLossHead(TensorDictModule& q,
                                      TensorDictModule& target,
                                      const DqnLossOptions* options);

std::unique_ptr<LossHead> SacLossHead(TensorDictModule& policy,
                                      TensorDictModule& q,
                                      TensorDictModule& target,
                                      const at::Tensor& log_alpha,
                                      const SacLossOptions* options);

}  // namespace tandem

#endif  // TANDEM_OBJECTIVES_LOSS_HEAD_H_
