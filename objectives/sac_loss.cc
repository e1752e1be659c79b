#include "tandem/objectives/sac_loss.h"

#include <ATen/core/grad_mode.h>

#include <memory>
#include <vector>

#include "tandem/modules/core/samplers.h"
#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/objectives/core/soft_actions.h"

namespace tandem {
namespace {

struct OwnAction {
  // The state with the action.
  TensorDict data;
  at::Tensor log_prob;
};

OwnAction Choose(TensorDictModule& policy, const TensorDict& state,
                 const internal::SoftActions& actions,
                 const ObjectiveKeys& keys, const Context& context) {
  TensorDict scratch = state.ShallowCopy();
  OwnAction own = {.data = state.ShallowCopy()};
  const std::vector<TensorDictModule*> leaves = internal::LeavesOf(policy);
  const std::vector<internal::Choice> choices = internal::ChoicesIn(leaves);
  Key log_prob = keys.action_log_prob;
  if (!choices.empty() && choices.front().leaf + 1 < leaves.size()) {
    scratch = policy.Forward(scratch, context);
    own.data.Update(scratch.Select(actions.keys));
    log_prob = internal::JointLogProb(choices);
  } else {
    const std::unique_ptr<Distribution> distribution =
        policy.ActionDistribution(scratch, context);
    Rng rng = context.NewStream();
    const at::Tensor action = context.actions == ActionMode::kSample
                                  ? distribution->Sample(rng)
                                  : distribution->Mode();
    scratch.Set(log_prob, distribution->LogProb(action));
    own.data.Set(actions.keys.front(), action);
  }
  own.log_prob = internal::OnePerRow(scratch, log_prob).add(actions.log_unit);
  return own;
}

at::Tensor ValuesIn(const TensorDict& outputs, const ObjectiveKeys& keys) {
  at::Tensor values = outputs.Get(keys.state_action_value);
  TORCH_CHECK(values.dim() == outputs.batch_dims() + 1, keys.state_action_value,
              " must have one dim, of critics, after the batch size ",
              outputs.batch_size(), ", but its shape is ", values.sizes());
  return values;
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
  const internal::SoftActions actions(policy, batch, options);
  const at::Tensor alpha = log_alpha.detach().exp();

  at::Tensor td_target;
  {
    const at::NoGradGuard no_grad;
    const OwnAction next =
        Choose(policy, batch.GetNested("next"), actions, keys, context);
    const at::Tensor soft_value =
        ValuesIn(internal::Evaluated(target, next.data, context), keys)
            .amin(-1)
            .sub(next.log_prob.mul(alpha));
    td_target = internal::Bootstrapped(batch, soft_value, options.gamma, keys);
  }
  const at::Tensor values =
      ValuesIn(internal::Evaluated(q, batch, context), keys);
  const at::Tensor errors = values.sub(td_target.unsqueeze(-1));
  const at::Tensor critic =
      internal::Weighted(errors.mul(errors).sum(-1), batch, keys).mean();

  const OwnAction own = Choose(policy, batch, actions, keys, context);
  const at::Tensor log_prob = own.log_prob.mean();
  const at::Tensor actor = log_prob.mul(alpha).sub(
      ValuesIn(internal::EvaluatedFrozen(q, own.data, context), keys)
          .amin(-1)
          .mean());

  const at::Tensor entropy = log_prob.detach().neg();
  const at::Tensor temperature =
      log_alpha.mul(entropy.sub(actions.target_entropy));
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
