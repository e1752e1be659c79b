#include "tandem/objectives/dqn_loss.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/mse_loss.h>
#include <ATen/ops/smooth_l1_loss.h>

#include <optional>
#include <vector>

#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"

namespace tandem {
namespace {

using internal::Evaluated;
using internal::OnePerRow;

at::Tensor ValueOf(const TensorDict& outputs, const at::Tensor& action,
                   const ObjectiveKeys& keys) {
  return outputs.Get(keys.action_value)
      .gather(-1, action.unsqueeze(-1))
      .squeeze(-1);
}

}  // namespace

TensorDict DqnLoss(TensorDictModule& q, TensorDictModule& target,
                   const TensorDict& batch, const DqnLossOptions& options,
                   const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  at::Tensor td_target;
  {
    const at::NoGradGuard no_grad;
    const TensorDict next = internal::SuccessorsOf(batch, options.mask);
    const TensorDict by_target = Evaluated(target, next, context);
    const at::Tensor best =
        OnePerRow(options.double_q ? Evaluated(q, next, context) : by_target,
                  keys.action);
    td_target = internal::Bootstrapped(batch, ValueOf(by_target, best, keys),
                                       options.gamma, keys);
  }
  const at::Tensor values = ValueOf(Evaluated(q, batch, context),
                                    OnePerRow(batch, keys.action), keys);
  const at::Tensor losses =
      options.huber ? at::smooth_l1_loss(values, td_target, at::Reduction::None)
                    : at::mse_loss(values, td_target, at::Reduction::None);
  return {{{"loss", internal::Weighted(losses, batch, keys).mean()},
           {"q_mean", values.detach().mean()},
           {"td_error", values.detach().sub(td_target).abs()}},
          {}};
}

}  // namespace tandem
