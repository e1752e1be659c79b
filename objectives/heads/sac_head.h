#ifndef TANDEM_OBJECTIVES_HEADS_SAC_HEAD_H_
#define TANDEM_OBJECTIVES_HEADS_SAC_HEAD_H_

#include <memory>
#include <optional>
#include <vector>

#include "tandem/objectives/heads/head.h"
#include "tandem/objectives/sac_loss.h"

namespace tandem::internal {

// SacLoss, with the same draws. With e = value - TD target, each row adds:
//
//   critics      weight e^2 for each, so d value = 2 weight e
//   actor        alpha log_prob - min(values), for the policy's own action,
//                so d log_prob = alpha, and d value = -1 / n for each of the
//                n least critics. That flows only to the action
//   temperature  log_alpha (-log_prob - target_entropy), only to log_alpha
class SacHead final : public Head<SacLossOptions> {
 public:
  // The modules must outlive it, and keep their specs.
  SacHead(TensorDictModule& policy, TensorDictModule& q,
          TensorDictModule& target, at::Tensor log_alpha);
  ~SacHead() override;

  struct Plans;

 private:
  std::vector<GeneralPath> Lower(const TensorDict& example,
                                 const SacLossOptions& options,
                                 const Context& context) override;
  std::optional<TensorDict> Run(const TensorDict& batch,
                                const SacLossOptions& options,
                                const Context& context, double weight) override;
  TensorDict Reference(const TensorDict& batch, const SacLossOptions& options,
                       const Context& context) override;

  TensorDictModule& policy_;
  TensorDictModule& q_;
  TensorDictModule& target_;
  at::Tensor log_alpha_;
  std::unique_ptr<Plans> plans_;
};

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_HEADS_SAC_HEAD_H_
