#include "tandem/objectives/sac_loss.h"

#include <ATen/core/grad_mode.h>
#include <c10/util/accumulate.h>

#include <memory>
#include <vector>

#include "absl/cleanup/cleanup.h"
#include "tandem/modules/core/module_tensors.h"
#include "tandem/objectives/core/columns.h"
#include "tandem/objectives/core/passes.h"

namespace tandem {
namespace {

struct Choice {
  // The state with the action.
  TensorDict data;
  at::Tensor log_prob;
};

Choice Choose(TensorDictModule& policy, const TensorDict& state,
              const ObjectiveKeys& keys, const Context& context) {
  TensorDict scratch = state.ShallowCopy();
  const std::unique_ptr<Distribution> distribution =
      policy.ActionDistribution(scratch, context);
  Rng rng = context.NewStream();
  const at::Tensor action = context.actions == ActionMode::kSample
                                ? distribution->Sample(rng)
                                : distribution->Mode();
  scratch.Set(keys.action_log_prob, distribution->LogProb(action));
  return {.data = state.ShallowCopy().Set(keys.action, action),
          .log_prob = internal::OnePerRow(scratch, keys.action_log_prob)};
}

at::Tensor ValuesOf(TensorDictModule& q, const TensorDict& data,
                    const ObjectiveKeys& keys, const Context& context) {
  at::Tensor values =
      internal::Evaluated(q, data, context).Get(keys.state_action_value);
  TORCH_CHECK(values.dim() == data.batch_dims() + 1, keys.state_action_value,
              " must have one dim, of critics, after the batch size ",
              data.batch_size(), ", but its shape is ", values.sizes());
  return values;
}

// Their gradient flows to the action, but not to the critics' parameters.
at::Tensor FrozenValuesOf(TensorDictModule& q, const TensorDict& data,
                          const ObjectiveKeys& keys, const Context& context) {
  std::vector<at::Tensor> frozen;
  const absl::Cleanup thaw = [&] {
    for (const at::Tensor& parameter : frozen)
      parameter.set_requires_grad(true);
  };
  for (const internal::Slot& slot : internal::TensorsByKey(q)) {
    if (slot.tensor.requires_grad())
      frozen.push_back(slot.tensor.set_requires_grad(false));
  }
  return ValuesOf(q, data, keys, context);
}

}  // namespace

TensorDict SacLoss(TensorDictModule& policy, TensorDictModule& q,
                   TensorDictModule& target, const at::Tensor& log_alpha,
                   const TensorDict& batch, const SacLossOptions& options,
                   const Context& context) {
  const ObjectiveKeys& keys = options.keys;
  TORCH_CHECK(log_alpha.dim() == 0,
              "log_alpha must have no dims, but its shape is ",
              log_alpha.sizes());
  const at::Tensor alpha = log_alpha.detach().exp();

  at::Tensor wanted;
  {
    const at::NoGradGuard no_grad;
    const Choice next = Choose(policy, batch.GetNested("next"), keys, context);
    const at::Tensor soft_value = ValuesOf(target, next.data, keys, context)
                                      .amin(-1)
                                      .sub(next.log_prob.mul(alpha));
    wanted = internal::Bootstrapped(batch, soft_value, options.gamma, keys);
  }
  const at::Tensor values = ValuesOf(q, batch, keys, context);
  const at::Tensor errors = values.sub(wanted.unsqueeze(-1));
  const at::Tensor critic =
      internal::WeightedMean(errors.mul(errors).sum(-1), batch, keys);

  const Choice own = Choose(policy, batch, keys, context);
  const at::Tensor log_prob = own.log_prob.mean();
  const at::Tensor actor = log_prob.mul(alpha).sub(
      FrozenValuesOf(q, own.data, keys, context).amin(-1).mean());

  const at::Tensor entropy = log_prob.detach().neg();
  const int64_t elements = c10::multiply_integers(
      batch.Get(keys.action).sizes().slice(batch.batch_dims()));
  const at::Tensor temperature = log_alpha.mul(entropy.sub(
      options.target_entropy.value_or(-static_cast<double>(elements))));
  return {{{"loss", critic.add(actor).add(temperature)},
           {"loss_critic", critic},
           {"loss_actor", actor},
           {"loss_alpha", temperature},
           {"alpha", alpha},
           {"entropy", entropy},
           {"q_mean", values.detach().mean()},
           {"td_error", errors.detach().abs().amax(-1)}},
          {}};
}

}  // namespace tandem
