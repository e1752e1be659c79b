#include "tandem/objectives/ppo_loss.h"

#include <ATen/ops/mse_loss.h>

#include "tandem/objectives/core/actor_critic_terms.h"
#include "tandem/objectives/core/per_row.h"
#include "tandem/objectives/core/run_model.h"
#include "tandem/specs/env_specs.h"

namespace tandem {
namespace {

using internal::MeanOfSteps;
using internal::OnePerRow;

at::Tensor CriticLoss(const at::Tensor& values, const TensorDict& batch,
                      const PpoLossOptions& options) {
  const at::Tensor target =
      OnePerRow(batch, options.keys.value_target).detach();
  if (std::isinf(options.value_clip)) {
    return MeanOfSteps(at::mse_loss(values, target, at::Reduction::None),
                       batch);
  }
  const at::Tensor old = OnePerRow(batch, options.keys.state_value).detach();
  const at::Tensor clipped =
      values.clamp(old.sub(options.value_clip), old.add(options.value_clip));
  return MeanOfSteps(
      values.sub(target).square().maximum(clipped.sub(target).square()), batch);
}

}  // namespace

TensorDict PpoLoss(TensorDictModule& policy, TensorDictModule& value,
                   const TensorDict& batch, const PpoLossOptions& options,
                   const Context& context) {
  return internal::PpoLossWithSchedules(policy, value, batch, options, context,
                                        {}, {});
}

TensorDict internal::PpoLossWithSchedules(
    TensorDictModule& policy, TensorDictModule& value, const TensorDict& batch,
    const PpoLossOptions& options, const Context& context,
    const at::Tensor& clip_epsilon, const at::Tensor& entropy_coef) {
  const ObjectiveKeys& keys = options.keys;
  const internal::ActorCriticOutputs pass =
      internal::RunActorCritic(policy, value, batch, keys.action, context);
  const at::Tensor log_ratio = internal::ZeroPadding(
      pass.log_prob.sub(OnePerRow(batch, keys.action_log_prob)), batch);
  const at::Tensor ratio = log_ratio.exp();

  at::Tensor advantage = OnePerRow(batch, keys.advantage).detach();
  if (options.normalize_advantage && batch.Contains(internal::PaddingMask())) {
    const at::Tensor centred = advantage.sub(MeanOfSteps(advantage, batch));
    advantage =
        centred.div(MeanOfSteps(centred.square(), batch).sqrt().add(1e-8));
  } else if (options.normalize_advantage && advantage.numel() > 1) {
    advantage = advantage.sub(advantage.mean()).div(advantage.std().add(1e-8));
  }
  // The surrogate is the lesser of the plain and the clipped product. Where
  // that is the clipped one it is constant, so the choice needs no gradient,
  // and backward has two operators to undo. Every unclipped row is a tie, where
  // clamp_max would pass on half the gradient in newer versions of libtorch.
  const at::Tensor clipped =
      clip_epsilon.defined()
          ? ratio.detach().clamp(clip_epsilon.neg().add(1), clip_epsilon.add(1))
          : ratio.detach().clamp(1 - options.clip_epsilon,
                                 1 + options.clip_epsilon);
  const at::Tensor plain = ratio.mul(advantage);
  const at::Tensor limit = clipped.mul(advantage);
  const at::Tensor objective =
      MeanOfSteps(limit.where(plain.gt(limit), plain), batch).neg();

  return internal::ActorCriticTerms(
             batch, objective,
             CriticLoss(OnePerRow(pass.data, keys.state_value), batch, options),
             pass, log_ratio, options.value_coef, options.entropy_coef,
             entropy_coef)
      .Set("clip_fraction",
           MeanOfSteps(clipped.ne(ratio.detach()).to(ratio.scalar_type()),
                       batch));
}

}  // namespace tandem
