#ifndef TANDEM_OBJECTIVES_HEADS_FUSED_LOSS_H_
#define TANDEM_OBJECTIVES_HEADS_FUSED_LOSS_H_

#include <functional>
#include <memory>
#include <optional>
#include <utility>

#include "tandem/modules/context.h"
#include "tandem/objectives/core/loss_pass.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// A loss for one model and many batches, whose gradient is worked out by hand
// where that can be done, and otherwise by autograd. Not thread-safe.
template <typename Options>
class FusedLoss {
 public:
  FusedLoss(const FusedLoss&) = delete;
  FusedLoss& operator=(const FusedLoss&) = delete;

  LossPass operator()(const TensorDict& batch, const Options& options,
                      const Context& context) {
    std::optional<LossPass> pass = by_hand_ == nullptr
                                       ? std::nullopt
                                       : by_hand_->Run(batch, options, context);
    return pass ? *std::move(pass)
                : ByAutograd(general_(batch, options, context));
  }

  class ByHand {
   public:
    virtual ~ByHand() = default;

    // Nothing, and no draw, if the kernels do not apply to this batch.
    virtual std::optional<LossPass> Run(const TensorDict& batch,
                                        const Options& options,
                                        const Context& context) = 0;
  };

 protected:
  using General = std::function<TensorDict(const TensorDict&, const Options&,
                                           const Context&)>;

  // `by_hand` is null for a model that only autograd knows.
  FusedLoss(std::unique_ptr<ByHand> by_hand, General general)
      : by_hand_(std::move(by_hand)), general_(std::move(general)) {}

 private:
  std::unique_ptr<ByHand> by_hand_;
  General general_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_FUSED_LOSS_H_
