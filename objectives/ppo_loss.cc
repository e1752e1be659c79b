#include "tandem/objectives/ppo_loss.h"

#include <ATen/core/grad_mode.h>
#include <ATen/ops/mse_loss.h>

namespace tandem {
namespace {

// Broadcasting [N] against [N, 1] would give a wrong loss and no error, so
// shapes are checked.
at::Tensor OnePerRow(const TensorDict& data, const Key& key) {
  const at::Tensor tensor = data.Get(key);
  const int64_t extra = tensor.dim() - data.batch_dims();
  TORCH_CHECK(extra == 0 || (extra == 1 && tensor.size(-1) == 1),
              "the PPO loss needs one ", key, " for each element of the batch ",
              data.batch_size(), ", but its shape is ", tensor.sizes());
  return extra == 0 ? tensor : tensor.squeeze(-1);
}

}  // namespace

TensorDict PpoLoss(TensorDictModule& policy, TensorDictModule& value,
                   const TensorDict& batch, const PpoLossOptions& options,
                   const Context& context) {
  TensorDict data = batch.ShallowCopy();
  const std::unique_ptr<Distribution> distribution =
      policy.ActionDistribution(data, context);
  data.Set("action_log_prob", distribution->LogProb(batch.Get("action")));
  const at::Tensor log_ratio = OnePerRow(data, "action_log_prob")
                                   .sub(OnePerRow(batch, "action_log_prob"));
  const at::Tensor ratio = log_ratio.exp();

  at::Tensor advantage = OnePerRow(batch, "advantage").detach();
  if (options.normalize_advantage && advantage.numel() > 1) {
    advantage = advantage.sub(advantage.mean()).div(advantage.std().add(1e-8));
  }

  // The surrogate is the lesser of the plain and the clipped product. Where
  // that is the clipped one it is constant, so the choice needs no gradient,
  // and backward has two operators to undo.
  const at::Tensor clipped =
      ratio.detach().clamp(1 - options.clip_epsilon, 1 + options.clip_epsilon);
  const at::Tensor clipped_gain = clipped.mul(advantage);
  const at::Tensor objective =
      ratio.mul(advantage).clamp_max(clipped_gain).mean().neg();

  const at::Tensor critic = at::mse_loss(
      OnePerRow(value.Forward(batch.ShallowCopy(), context), "state_value"),
      OnePerRow(batch, "value_target").detach());
  at::Tensor loss = objective.add(critic, options.value_coef);

  const bool bonus = options.entropy_coef != 0;
  const at::AutoGradMode only_for_bonus(bonus && at::GradMode::is_enabled());
  const at::Tensor entropy = distribution->Entropy().mean();
  if (bonus) loss = loss.sub(entropy, options.entropy_coef);

  const at::NoGradGuard no_grad;
  return TensorDict(
      {{"loss", loss},
       {"loss_objective", objective},
       {"loss_critic", critic},
       {"entropy", entropy},
       {"kl_approx", ratio.sub(log_ratio).sub(1).mean()},
       {"clip_fraction", ratio.ne(clipped).mean(ratio.scalar_type())}},
      {});
}

}  // namespace tandem
