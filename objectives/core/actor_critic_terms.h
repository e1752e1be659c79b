#ifndef TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_
#define TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_

#include <ATen/core/grad_mode.h>
#include <ATen/ops/scalar_tensor.h>

#include <memory>

#include "tandem/accelerator/host_values.h"
#include "tandem/objectives/core/columns.h"
#include "tandem/objectives/core/passes.h"
#include "tandem/tensordict/tensordict.h"

namespace tandem::internal {

// The scalars that the PPO and IMPALA losses have in common; see ppo_loss.h.
// With `entropy_varies`, a captured step reads `entropy_coef` at each replay.
inline TensorDict ActorCriticTerms(
    const TensorDict& batch, const at::Tensor& objective,
    const at::Tensor& critic, const ActorCriticPass& pass,
    const at::Tensor& log_ratio, double value_coef, const double& entropy_coef,
    bool entropy_varies) {
  at::Tensor loss = objective.add(critic, value_coef);
  const bool bonus = entropy_coef != 0 || entropy_varies;
  const at::AutoGradMode only_for_bonus(bonus && at::GradMode::is_enabled());
  at::Tensor entropy;
  for (const std::unique_ptr<Distribution>& distribution : pass.distributions) {
    const at::Tensor own = MeanOfSteps(distribution->Entropy(), batch);
    entropy = entropy.defined() ? entropy.add(own) : own;
  }
  if (entropy_varies && !loss.is_cpu()) {
    loss = loss.sub(entropy.mul(MadeOnHost(loss.device(), [&entropy_coef] {
      return at::scalar_tensor(entropy_coef, at::kFloat);
    })));
  } else if (bonus) {
    loss = loss.sub(entropy, entropy_coef);
  }
  const at::Tensor shift = log_ratio.detach();
  return {{{"loss", loss},
           {"loss_objective", objective},
           {"loss_critic", critic},
           {"entropy", entropy},
           {"kl_approx", MeanOfSteps(shift.exp().sub(shift).sub(1), batch)}},
          {}};
}

}  // namespace tandem::internal

#endif  // TANDEM_OBJECTIVES_CORE_ACTOR_CRITIC_TERMS_H_
